"""Moving aliases, and asking where they pointed."""

from typing import TYPE_CHECKING, Annotated

import typer

from handrail_cli.framework import Ref, Result, command, connect, group
from handrail_cli.rules.versions import Expect
from handrail_cli.terminal import table, when

if TYPE_CHECKING:
    from handrail.rpc.records import Record

app = group("")
AliasRef = Annotated[str, typer.Argument(metavar="NAME@ALIAS")]


def _moved(move: Record) -> Result:
    return Result(move, [f"{move.name}@{move.alias} is now {move.name}@{move.version}."])


@command(app)
def alias(ref: Ref, alias: str, expect: Expect = None) -> Result:
    """Point an alias, such as production, at an approved version."""
    return _moved(connect().rules.move_alias(ref, alias, expected_version=expect))


@command(app)
def rollback(ref: AliasRef, expect: Expect = None) -> Result:
    """Undo an alias's last move."""
    return _moved(connect().rules.roll_back(ref, expected_version=expect))


@command(app)
def history(
    ref: AliasRef,
    at: Annotated[str | None, typer.Option(help="A date or time, in UTC unless it says otherwise.")] = None,
) -> Result:
    """Show an alias's moves, or where it pointed on a date."""
    moves = connect().rules.alias_history(ref, at)
    rows = (
        (when(move.moved_at), f"{move.name}@{move.version}", move.digest[:12], move.person) for move in moves
    )
    return Result(moves, table(("from", "version", "sha256", "moved by"), rows))
