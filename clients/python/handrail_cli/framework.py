"""What every command shares: `--json`, common options, and the client."""

import functools
import inspect
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from handrail.errors import InvalidInput
from handrail_cli.terminal import say

if TYPE_CHECKING:
    from handrail.client import Client

Ref = Annotated[str, typer.Argument(metavar="REF", help="NAME@VERSION or NAME@ALIAS.")]
AllowDraft = Annotated[bool, typer.Option("--allow-draft", help="Accept unsigned rules. This is recorded.")]
Detach = Annotated[bool, typer.Option("--detach", help="Print the job's id and return at once.")]
Team = Annotated[str | None, typer.Option(help="The team that it belongs to.")]
Limit = Annotated[int, typer.Option(min=0, help="Show the newest N; 0 shows all.")]
Reason = Annotated[str, typer.Option(help="Why, for the audit log.")]
AllowedSigners = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Your own OpenSSH allowed_signers file (HANDRAIL_ALLOWED_SIGNERS)."),
]
Quorum = Annotated[int | None, typer.Option(min=1, help="How many of those must have signed (default 1).")]

_JSON = inspect.Parameter(
    "as_json",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[bool, typer.Option("--json", help="Print one JSON document.")],
)


class Result(NamedTuple):
    data: Any
    """For `--json`."""
    lines: Iterable[str]
    """For people. A generator costs nothing when JSON was asked for."""
    ok: bool = True


def group(help: str) -> typer.Typer:
    return typer.Typer(help=help, no_args_is_help=True, add_completion=False, rich_markup_mode=None)


def command[Command: Callable[..., Result | None]](
    app: typer.Typer, name: str | None = None
) -> Callable[[Command], Command]:
    """Register a function that returns a Result, and give it `--json`."""

    def register(function: Command) -> Command:
        @functools.wraps(function)
        def run(*, as_json: bool, **options: Any) -> None:
            if (result := function(**options)) is not None:
                show(result, as_json)
                raise typer.Exit(0 if result.ok else 1)

        signature = inspect.signature(function)
        parameters = [*signature.parameters.values(), _JSON]
        run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app.command(name)(run)
        return function

    return register


def show(result: Result, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.data, indent=2, default=bytes.decode), flush=True)
    else:
        say(*result.lines)


def connect(**options: Any) -> Client:
    from handrail.client import Client  # gRPC is slow to import, and --help does not need it.

    return Client(**options)


def assignments(pairs: Iterable[str] | None, flag: str) -> dict[str, str]:
    values = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise InvalidInput(f"{flag} {pair!r} is not KEY=VALUE")
        values[key.strip()] = value.strip()
    return values
