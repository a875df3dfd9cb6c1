"""One rule version: its text, what it changes, and its approval."""

import asyncio
from collections.abc import Sequence

from nicegui import html, ui

from handrail.refs import is_id
from handrail.rpc.records import Record
from handrail.rules.check import check
from handrail.rules.diff import diff
from handrail.rules.ruleset import RuleSet
from handrail.rules.support import rule_support
from handrail.rules.tokens import split_lines
from handrail_web import aids
from handrail_web.addresses import address, home_of
from handrail_web.approval import Approval
from handrail_web.forms import choice, refusals_in
from handrail_web.frame import Asked, page
from handrail_web.origins import NO_TRACE, origins_of
from handrail_web.parts import (
    Link,
    Status,
    card,
    facts,
    link_button,
    notice,
    quiet,
    row,
    source_lines,
    stack,
    table,
    title,
)
from handrail_web.sessions import Visitor
from handrail_web.wording import counted, percent, when

_MOST_VERSIONS = 200
_LISTED = 8


def _history(version: Record, versions: Sequence[Record]) -> None:
    with card("Versions"):
        rows = (
            (
                f"{each.version} (this one)"
                if each.ref == version.ref
                else Link(f"version {each.version}", home_of(each.ref)),
                Status(each.status),
                ", ".join([each.author, *each.aliases]),
            )
            for each in versions[:_LISTED]
        )
        table(("Version", "Status", "Author, aliases"), rows)
        if len(versions) > _LISTED:
            html.a("All versions", href=f"/?view=versions&search={version.name}@")


@page("/rules/{ref:path}", "Rules")
async def review(visitor: Visitor, asked: Asked) -> None:
    version = await visitor.ask(lambda client: client.rules.get(asked["ref"]))
    versions, origins, rules = await asyncio.gather(
        visitor.ask(lambda client: client.rules.list(version.name, limit=_MOST_VERSIONS)),
        visitor.ask(lambda client: origins_of(client, version)),
        asyncio.to_thread(RuleSet.parse, version.source),
    )
    parent = [origins.parent] if origins.parent and not is_id(origins.parent) else []
    earlier_first = sorted(versions, key=lambda each: each.version > version.version)
    others = [*dict.fromkeys(parent + [each.ref for each in earlier_first if each.ref != version.ref])]

    async def compare() -> None:
        async with comparing:
            with refusals_in(problem):
                id, other = trace_choice.value, against.value
                trace = None if id == NO_TRACE else await visitor.ask(lambda client: client.traces.load(id))
                changes.clear()
                if other:
                    old = await visitor.ask(lambda client: RuleSet.parse(client.rules.get(other).source))
                    with changes:
                        aids.text_changes(await asyncio.to_thread(diff, old, rules))
                        aids.behaviour_changes(await asyncio.to_thread(diff, old, rules, trace))
                support = await asyncio.to_thread(rule_support, rules, trace) if trace else None
                agreement.text = (
                    f"The rules agree with {percent(support.fidelity)} of the trace's rows."
                    if support
                    else ""
                )

    async def fill() -> None:
        await compare()
        found = await asyncio.to_thread(check, rules)
        with findings.clear():
            aids.findings(found)

    with title(version.ref):
        link_button("Lineage", address("lineage", version.ref))
        if visitor.teams("author"):
            link_button("Does it help?", address("experiments", rules=version.ref))
            link_button("Train", address("train", rules=version.ref))
        link_button(
            "Edit and try" if visitor.teams("author") else "Explore",
            address("edit", version.ref),
            primary=True,
        )
    comparing = asyncio.Lock()
    with html.div().classes("columns"):
        with stack():
            with card("What changed") as changed:
                with row().classes("fields"):
                    against = choice("Since", others).on_value_change(compare)
                    trace_choice = choice("On the trace", origins.traces).on_value_change(compare)
                problem, changes = notice(tone="problem"), stack()
            changed.visible = bool(others)
            with card("The rules"):
                source_lines(
                    (str(number), line, "") for number, line in enumerate(split_lines(rules.text), 1)
                )
                with row():
                    quiet(f"{counted(len(rules.rules), 'rule')}, of size {rules.size:,}.")
                    agreement = quiet()
            with card("Checks"), stack() as findings:
                quiet("Checking…")
        with stack():
            Approval(visitor, version)
            with card("About"):
                facts(
                    {
                        "Saved": f"{when(version.created_at)} by {version.author}",
                        "Note": version.message,
                        "Made from": Link(origins.parent, home_of(origins.parent))
                        if origins.parent
                        else None,
                        "SHA-256": version.digest,
                    }
                )
            _history(version, versions)
    ui.timer(0, fill, once=True)
