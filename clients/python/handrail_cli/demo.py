"""`handrail demo`: the built-in experiment of that name, told step by step."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from handrail.errors import Unavailable
from handrail_cli.experiments import Seeds, follow, tell_stage
from handrail_cli.framework import Result, command, group
from handrail_cli.terminal import note

if TYPE_CHECKING:
    from handrail.experiments.preparing import Made

app = group("")


def _tell(name: str, made: Made) -> None:
    tell_stage(name, made)
    if made.version is not None:
        lines = made.version.source.decode().splitlines()
        note("", *(f"    {line}".rstrip() for line in lines), f"    Signed as {made.version.ref}.", "")


@command(app)
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")] = Path("demo-report"),
    seeds: Seeds = None,
) -> Result:
    """Run the whole method, from a trained agent to signed rules to the next agent."""
    if find_spec("handrail_services") is None:
        raise Unavailable("the demo trains agents, which handrail-client cannot: install the full `handrail`")
    from handrail.experiments.experiment import Experiment
    from handrail.experiments.running import ExperimentRun

    note(
        "Training two source agents, inducing and adapting their rules, and training new agents with them.",
        "The first run also compiles. A throwaway key signs the rules, in a registry of the demo's own.",
        "",
    )
    return follow(ExperimentRun(Experiment.load("demo", seeds=seeds), out), _tell)
