"""Pushing, reading and asking rule versions."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handrail.errors import InvalidInput
from handrail.refs import name_from
from handrail_cli.framework import AllowDraft, Limit, Ref, Result, command, connect, group
from handrail_cli.outputs import write_output
from handrail_cli.rule_files import load_file
from handrail_cli.terminal import fields, table, when

if TYPE_CHECKING:
    from handrail.rpc.records import Record

app = group("")
Expect = Annotated[
    int | None,
    typer.Option(min=0, max=2**31, metavar="VERSION", help="Refuse unless it is at this version now."),
]


def standing(version: Record) -> Iterator[str]:
    """Where a version is on its way to approval."""
    signers = list(dict.fromkeys(signature.person for signature in version.signatures if signature.counts))
    yield f"{version.ref}: {version.status}"
    yield from fields(
        sha256=version.digest,
        author=f"{version.author}, {when(version.created_at)}",
        message=version.message,
        aliases=", ".join(version.aliases),
        signed=f"{len(signers)} of {version.quorum}" + (f" ({', '.join(signers)})" if signers else ""),
        key_revoked=", ".join(signature.person for signature in version.signatures if signature.revoked),
        can_sign=", ".join(version.awaiting),
        revoked=version.revocation_reason,
        warning=version.warning,
    )
    for review in version.reviews:
        yield f"  {review.verdict} by {review.person}, {when(review.created_at)}: " + review.text.replace(
            "\n", "\n    "
        )


def version_result(version: Record) -> Result:
    return Result(version, standing(version))


@command(app)
def push(
    file: Annotated[Path, typer.Argument(metavar="F.rules")],
    name: Annotated[str | None, typer.Option(help="NAME or TEAM/NAME. By default, the file's name.")] = None,
    message: Annotated[str, typer.Option("--message", "-m", help="What changed, and why.")] = "",
    parent: Annotated[
        str | None, typer.Option(metavar="REF", help="The version that this came from.")
    ] = None,
    expect: Expect = None,
) -> Result:
    """Store a rule file as the next version of a name. It is a draft until it is signed."""
    rules, name = load_file(file), name or name_from(file.stem)
    return version_result(
        connect().rules.push(name, rules, message=message, parent=parent, expected_version=expect)
    )


@command(app, "list")
def list_(
    name: Annotated[str | None, typer.Argument(help="Only this rule set.")] = None, limit: Limit = 50
) -> Result:
    """List versions, newest first."""
    versions = connect().rules.list(name, limit=limit or None)
    rows = (
        (v.ref, v.status, ", ".join(v.aliases), v.size, v.digest[:12], v.author, when(v.created_at))
        for v in versions
    )
    headings = ("version", "status", "aliases", "size", "sha256", "author", "pushed")
    return Result(
        versions, table(headings, rows, "No rules yet: try `handrail induce` or `handrail rules push`.")
    )


@command(app)
def show(
    ref: Ref,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write its exact bytes here.")] = None,
) -> Result:
    """Show a version's text, signatures and reviews."""
    version = connect().rules.get(ref)
    if output is not None:
        write_output(output, version.source)
    return Result(
        version, [*standing(version), "", f"Wrote {output}." if output else version.source.decode().rstrip()]
    )


def _state(text: str, features: list[str]) -> list[Any]:
    """Values in order or as NAME=VALUE, where an empty one is missing."""
    cells = [cell.strip() for cell in text.strip().strip("[]()").split(";" if ";" in text else ",")]
    if all("=" in cell for cell in cells):
        named = {name.strip(): value.strip() for name, _, value in (cell.partition("=") for cell in cells)}
        if named.keys() != set(features):
            raise InvalidInput(
                f"the state names {', '.join(named)}, but the rules take {', '.join(features)}"
            )
        cells = [named[feature] for feature in features]
    if len(cells) != len(features):
        raise InvalidInput(
            f"--state has {len(cells)} values, but the rules take {len(features)}: {','.join(features)}"
        )
    return [cell or None for cell in cells]


@command(app)
def predict(
    ref: Ref,
    state: Annotated[
        str, typer.Option(help="0.1,0.2 in the rules' order, or x=0.1,y=0.2. Empty is missing.")
    ],
    allow_draft: AllowDraft = False,
) -> Result:
    """Ask what a version advises in one state."""
    client = connect()
    version = client.rules.get(ref)
    if client.rules.trust is not None:
        client.rules.load(version.ref, allow_draft=allow_draft)
    # Values go as text: the rules know which of them are numbers, and say so if one is not.
    answer = client.decide(version.ref, _state(state, version.features), allow_draft=allow_draft)
    data = {
        "action": answer.action,
        "fired": [{"line": rule.line, "text": rule.text} for rule in answer.fired],
        "forbidden": list(answer.forbidden),
        "digest": answer.digest,
        "ref": answer.ref,
        "draft": answer.draft,
    }
    lines = [
        "(abstains)" if answer.action is None else answer.action,
        *(f"  line {rule.line}: {rule.text}" for rule in answer.fired),
        *fields(forbidden=", ".join(answer.forbidden), rules=f"{answer.ref}, sha256 {answer.digest}"),
    ]
    return Result(data, lines)


@command(app)
def share(
    name: str,
    team: str,
    stop: Annotated[bool, typer.Option("--stop", help="End the sharing.")] = False,
) -> Result:
    """Let another team read and use a rule set. Its traces and runs stay private."""
    shared = connect().rules.share(name, team, stop=stop)
    return Result(
        shared, [f"{shared.name} is shared with {', '.join(shared.shared_with) or 'no other team'}."]
    )
