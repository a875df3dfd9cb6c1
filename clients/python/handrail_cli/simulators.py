"""`handrail simulators`."""

import runpy
import sys
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handrail.errors import InvalidInput
from handrail.simulators.names import is_simulator
from handrail_cli.following import progress_bar
from handrail_cli.framework import Result, Team, command, connect, group
from handrail_cli.terminal import table, when

if TYPE_CHECKING:
    from handrail.rpc.records import Record

app = group("External simulators, which jobs use with --env sim:NAME.")
_HEADINGS = "name version team slots features actions fingerprint job steps attached"


@command(app, "list")
def list_() -> Result:
    """List the attached simulators."""
    attached = connect().simulators.list()
    rows = (
        (
            each.name,
            each.version,
            each.team,
            each.slots,
            len(each.features),
            len(each.actions),
            each.fingerprint,
            each.job or "idle",
            f"{each.steps:,}",
            when(each.attached_at),
        )
        for each in attached
    )
    return Result(attached, table(_HEADINGS.split(), rows, "No simulator is attached."))


def _maker(target: str) -> Any:
    import gymnasium

    from handrail.simulators.local import cause

    if target in gymnasium.registry:
        return partial(gymnasium.make, target, disable_env_checker=True)
    source, _, name = target.rpartition(":")
    if not source:
        raise InvalidInput(f"{target!r} is not a Gymnasium id: give one, sim:NAME, or FILE.py:FUNCTION")
    is_file = source.endswith(".py")
    sys.path.insert(0, str(Path(source).parent if is_file else Path.cwd()))
    try:
        names = runpy.run_path(source) if is_file else vars(import_module(source))
    except Exception as error:
        raise InvalidInput(f"{source} cannot be imported: {cause(error)}") from error
    if name not in names:
        raise InvalidInput(f"{source} has no {name!r}: name the function or class that makes the environment")
    return names[name]


def _described(report: Record) -> Iterator[str]:
    yield from (f"{each.severity}, {each.topic}: {each.message}" for each in report.findings)
    found = "" if report.findings else "No findings. "
    yield f"{found}The check took {report.env_steps:,} steps, in which {report.episodes:,} episodes ended."


@command(app)
def check(
    target: Annotated[
        str, typer.Argument(help="sim:NAME; or, with no server, FILE.py:FUNCTION, MODULE:FUNCTION or an id.")
    ],
    max_env_steps: Annotated[int, typer.Option(min=1, max=10**6, metavar="N", help="Steps to take.")] = 1000,
    slots: Annotated[int, typer.Option(min=1, metavar="N", help="Copies to make of a local one.")] = 2,
    seeded: Annotated[bool, typer.Option(help="Whether a local one follows its seed.")] = True,
    team: Team = None,
) -> Result:
    """Play random actions, and say what is wrong: shapes, ranges, seeding, endings. Fails on an error."""
    if is_simulator(target):
        with progress_bar() as show:
            report = connect().simulators.check(
                target,
                team=team,
                max_env_steps=max_env_steps,
                on_progress=lambda steps: show(target, steps, max_env_steps, ""),
            )
    else:
        from contextlib import redirect_stdout

        from handrail.simulators.checker import check_simulator

        with redirect_stdout(sys.stderr):  # What the environment prints is no part of the result.
            report = check_simulator(_maker(target), slots=slots, max_env_steps=max_env_steps, seeded=seeded)
    return Result(report, _described(report), report.passed)
