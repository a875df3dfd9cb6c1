"""The first page: rule sets, their versions, aliases and approvals, or on a first visit what to do."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files

from nicegui import html, ui

from handrail.client import Client
from handrail.errors import Conflict, InvalidInput
from handrail.refs import checked_name
from handrail.rpc.records import Record
from handrail.rules import syntax as s
from handrail.rules.ruleset import RuleSet
from handrail_web.addresses import address
from handrail_web.forms import button, dialog, form, text_field, words
from handrail_web.frame import Asked, page
from handrail_web.listing import NEWEST, Listing
from handrail_web.parts import Cell, Link, Status, card, link_button, quiet, title
from handrail_web.sessions import Visitor
from handrail_web.wording import some, when

_VIEWS = {
    "": "Rule sets",
    "versions": "All versions",
    "waiting": "Waiting for signatures",
    "aliases": "Aliases",
    "experts": "Experts",
}
_STEPS = {
    "Upload a trace": "A table of what an agent or an operator saw and did. It becomes a few rules.",
    "Edit and try": "Change thresholds, add what you know, and see the effect at once.",
    "Review and sign": "Experts compare the versions, comment, and approve one with their own key.",
    "Train": "The next agent learns with the signed rules, and can always be traced back to them.",
}


def _new_rule_set(visitor: Visitor) -> ui.dialog:
    async def create() -> None:
        if not words(features) or not words(actions):
            raise InvalidInput("give at least one feature and one action")
        header = (s.Language(), s.Features(tuple(words(features))), s.Actions(tuple(words(actions))))
        rules = RuleSet.from_document(s.Document((*header, s.Combine("first"), s.Remark(), s.Else(None))))
        wanted = checked_name((name.value or "").strip())
        try:
            made = await visitor.ask(lambda client: client.rules.push(wanted, rules, expected_version=0))
        except Conflict:
            raise Conflict(f"there is already a rule set called {wanted}: choose another name") from None
        ui.navigate.to(address("edit", made.ref))

    with dialog("New rule set") as opened:
        with form("Create", create) as buttons:
            name = text_field("Name", visitor.name_prefix, "reactor").props("autofocus")
            features = text_field("Features: what is measured", example="temperature, pressure")
            actions = text_field("Actions: what can be done", example="heat, hold, cool")
        with buttons:
            button("Cancel", opened.close)
    return opened


def _examples(visitor: Visitor) -> None:
    def push(client: Client) -> None:
        for file in sorted(files("handrail_web").joinpath("examples").iterdir(), key=lambda each: each.name):
            name = f"{visitor.name_prefix}example-{file.name.removesuffix('.rules')}"
            with suppress(Conflict):  # Someone else has just loaded them.
                client.rules.push(name, file.read_bytes(), message="An example.", expected_version=0)

    async def load() -> None:
        await visitor.ask(push)
        ui.navigate.reload()

    with form("Load the examples", load, primary=False) as buttons, buttons:
        quiet("Four small rule sets to look at and change. They arrive as unsigned drafts.")


def _welcome(visitor: Visitor) -> None:
    with card("Carry what one agent has learned into the next, as rules that you can read"):
        with html.ol().classes("steps"):
            for step, meaning in _STEPS.items():
                with html.li():
                    html.b(step)
                    html.p(meaning)
        if visitor.teams("author"):
            _examples(visitor)
        else:
            quiet("There are no rules in your teams yet. An author can add some.")


def _versions(versions: Sequence[Record], empty: str) -> None:
    rows = [
        (
            Link(each.ref, address("rules", each.ref)),
            Status(each.status),
            ", ".join(each.aliases),
            f"{each.size:,}",
            each.author,
            when(each.created_at),
            each.message[:200],
        )
        for each in versions
    ]
    Listing(("Version", "Status", "Aliases", "Size", "Author", "Saved", "Note"), rows, empty)


def _rule_sets(versions: Sequence[Record]) -> None:
    by_name: dict[str, list[Record]] = {}
    for version in versions:
        by_name.setdefault(version.name, []).append(version)
    rows: list[Sequence[Cell]] = []
    for name, own in by_name.items():
        newest = max(own, key=lambda each: each.version)
        approved = next((each for each in own if each.status == "approved"), None)
        rows.append(
            (
                Link(name, address("rules", newest.ref)),
                f"version {newest.version}",
                Status(newest.status),
                Link(f"version {approved.version}", address("rules", approved.ref)) if approved else "",
                ", ".join(alias for each in own for alias in each.aliases),
                some(newest.features, 6),
                f"{when(newest.created_at)} by {newest.author}",
            )
        )
    Listing(("Name", "Newest", "Status", "Last approved", "Aliases", "Features", "Changed"), rows, "")


@page("/", "Rules")
async def rule_sets(visitor: Visitor, asked: Asked) -> None:
    versions, view = await visitor.ask(lambda client: client.rules.list(limit=NEWEST)), asked.get("view", "")
    with title("Rules" if versions else "Welcome to Handrail"):
        if visitor.teams("author"):
            button("New rule set", _new_rule_set(visitor).open)
            link_button("Start from a trace", "/traces", primary=True)
    if not versions:
        _welcome(visitor)
        return
    with html.nav().classes("views").props("aria-label=Views"):
        for key, label in _VIEWS.items():
            html.a(label, href=f"/?view={key}" if key else "/").props(
                "aria-current=page" if key == view else ""
            )
    if view == "versions":
        _versions(versions, "")
    elif view == "waiting":
        _versions(
            [each for each in versions if each.status in ("draft", "rejected")], "No version is waiting."
        )
    elif view == "aliases":
        empty = "No aliases yet. An alias, such as production, names whichever approved version is in use."
        _versions([each for each in versions if each.aliases], empty)
    elif view == "experts":
        keys = await visitor.ask(lambda client: client.experts.list())
        rows = [(key.person, key.team, Status(key.status), key.fingerprint) for key in keys]
        empty = "Nobody can sign yet. An administrator adds an expert with: handrail experts add NAME KEY.pub"
        Listing(("Expert", "Team", "Key", "Fingerprint"), rows, empty)
    else:
        _rule_sets(versions)
