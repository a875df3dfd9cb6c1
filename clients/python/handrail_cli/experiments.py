"""`handrail experiment`."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handrail.errors import InvalidInput
from handrail_cli.following import progress_bar
from handrail_cli.framework import AllowDraft, Result, Team, command, connect, group
from handrail_cli.terminal import note, table

if TYPE_CHECKING:
    from handrail.experiments.preparing import Made
    from handrail.experiments.running import ExperimentRun

app = group("")

Seeds = Annotated[int | None, typer.Option(min=1, max=1000, metavar="N", help="Runs of each arm.")]


def tell_stage(name: str, made: Made) -> None:
    note(f"{name}: {made.story}")


def follow(run: ExperimentRun, tell: Callable[[str, Made], None] = tell_stage) -> Result:
    """Start it, and wait with a progress bar. Ctrl-C cancels its jobs and keeps the finished ones."""
    try:
        run.start()
        # In the file's order, whichever finishes first. The bar makes way for each stage's lines.
        for stage in (*run.experiment.stages, None):
            with progress_bar() as show:
                while stage not in run.stages and not run.ended(0.1):
                    show(run.experiment.name, done := run.done, run.total, f"{done} of {run.total}")
            if stage in run.stages:
                tell(stage, run.stages[stage])
    except KeyboardInterrupt:
        run.cancel()
        run.ended(None)
        note(f"Cancelled after {run.done} of {run.total} jobs. The same command resumes.")
        raise
    summary = run.result()
    return Result(summary | {"report": str(run.out / "report.html")}, _lines(run, summary))


def _verdicts(comparisons: list[dict[str, Any]]) -> str:
    others: dict[str, list[str]] = {}
    for each in comparisons:
        others.setdefault(each["verdict"], []).append(each["against"])
    return "; ".join(f"{verdict}, against {' / '.join(arms)}" for verdict, arms in others.items())


def _lines(run: ExperimentRun, summary: dict[str, Any]) -> Iterator[str]:
    from handrail.experiments.report import figure

    for task in summary["tasks"]:
        rows = (
            (
                arm["name"],
                *(
                    figure(arm["measures"][key]["mean"]) if key in arm["measures"] else ""
                    for key in ("jumpstart", "mean_return", "asymptotic", "final_return")
                ),
                _verdicts(arm["comparisons"]),
            )
            for arm in task["arms"]
        )
        yield f"\n{task['title']}: mean {task['return_name']} over {len(summary['seeds'])} seeds"
        yield from table(("arm", "at first", "throughout", "at last", "final, greedy", "verdict"), rows)
    if summary["overall"]:
        yield "\nOver all tasks, as geometric means of ratios"
        ratios = (
            (row["arm"], row["against"], *(each and f"{each['mean']:.2f}" for each in row["ratios"].values()))
            for row in summary["overall"]
        )
        yield from table(("arm", "against", "regret", "time to threshold"), ratios)
    earlier = f", {summary['jobs_reused']:,} of them in an earlier start" if summary["jobs_reused"] else ""
    yield f"\n{summary['jobs']:,} jobs ran{earlier}, and took {summary['env_steps']:,} steps."
    yield f"The report is {run.out / 'report.html'}."
    if run.home and summary["rules"]:
        ref = [*summary["rules"].values()][-1]["ref"]
        yield f"To look around: HANDRAIL_HOME={run.home} handrail lineage {ref}"


@command(app)
def experiment(
    name_or_file: Annotated[
        str | None, typer.Argument(metavar="NAME_OR_FILE", help="Leave it out to list the built-in ones.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The report's folder. Reuse it to resume.")
    ] = None,
    seeds: Seeds = None,
    first_seed: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="The first of the seeds.")
    ] = None,
    own_home: Annotated[
        bool | None,
        typer.Option(
            "--own-home/--no-own-home",
            help="Use a registry under --out, where a throwaway key signs. Built-in experiments do, "
            "unless HANDRAIL_ADDRESS is set.",
        ),
    ] = None,
    parallel: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="The most jobs to have queued or running.")
    ] = 16,
    allow_draft: AllowDraft = False,
    team: Team = None,
) -> Result:
    """Train the arms of an experiment over many seeds, and report which did better."""
    from handrail.experiments.experiment import Experiment, built_in
    from handrail.experiments.running import ExperimentRun

    if name_or_file is None:
        return Result(titles := built_in(), table(("name", "title"), titles.items()))
    loaded = Experiment.load(name_or_file, seeds=seeds, first_seed=first_seed)
    if out is None:
        raise InvalidInput("give --out DIR, for the report and for resuming")
    if own_home is None:
        own_home = loaded.is_built_in and not os.environ.get("HANDRAIL_ADDRESS")
    client = None if own_home else connect()
    return follow(ExperimentRun(loaded, out, client, allow_draft=allow_draft, team=team, parallel=parallel))
