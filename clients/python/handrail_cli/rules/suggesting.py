"""`handrail rules suggest-mapping`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from handrail.errors import InvalidInput
from handrail_cli import following
from handrail_cli.distillation import OnSimulator
from handrail_cli.framework import Detach, Ref, Result, Team, assignments, command, connect, group
from handrail_cli.jobs import flattened, job_result
from handrail_cli.outputs import write_output
from handrail_cli.rule_files import is_file
from handrail_cli.terminal import number
from handrail_cli.training import Env, EnvSet, MaxEnvSteps, Seed

if TYPE_CHECKING:
    from handrail.rpc.records import Record

app = group("")


def _file_text(job: Record, found: Record) -> str:
    report, error = job.result, found.standard_error
    measured = (
        f"return {number(found['return'])}{f' ± {number(error)}' if error else ''} "
        f"over {report.test_episodes} new episodes, where random play earns {number(report.random_return)}"
    )
    measured = measured if report.test_episodes else "too few steps were left to measure it"
    return f"# Suggested for {job.rules} by {job.id}: {measured}.\n{found.toml}"


def _lines(job: Record, files: list[str]) -> Iterator[str]:
    report = job.result
    yield from (_file_text(job, found) for found in report.mappings)
    yield f"Tried {report.candidates:,} mappings in {report.env_steps:,} of {report.budget:,} steps."
    if not report.beats_random:
        yield "None is clearly better than random play: give more --steps, or these rules may not carry over."
    yield "Return alone chose these, so check that each pairing makes sense, above all in safety rules."
    if files:
        yield f"Wrote {', '.join(files)}."
        yield f"Apply one with: handrail rules translate {job.rules} --mapping {files[0]} --name NAME"


@command(app, "suggest-mapping")
def suggest_mapping(
    ref: Ref,
    env: Env,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write mapping-1.toml, ... here.")] = None,
    count: Annotated[
        int, typer.Option(min=1, max=2**31, metavar="N", help="The most mappings to offer.")
    ] = 3,
    steps: Annotated[
        int | None, typer.Option(min=1, max=2**62, metavar="N", help="Environment steps in all (1,000,000).")
    ] = None,
    seed: Seed = 0,
    env_set: EnvSet = None,
    max_env_steps: MaxEnvSteps = None,
    allow_draft: OnSimulator = False,
    team: Team = None,
    detach: Detach = False,
) -> Result:
    """Search for mappings under which rules earn most in another task, and offer the best for review."""
    if is_file(ref):
        raise InvalidInput(f"{ref} is a file: push it with `handrail rules push`, and give that version")
    if out is not None:
        if detach:
            raise InvalidInput(
                "--out needs the result, so it cannot go with --detach: see `runs show --json`"
            )
        # A mapping that somebody has reviewed or corrected must not be replaced.
        if earlier := next(out.glob("mapping-*.toml"), None):
            raise InvalidInput(f"{earlier} already exists: give another folder")
        out.mkdir(parents=True, exist_ok=True)
    client = connect()
    submit = partial(
        client.jobs.suggest_mapping,
        ref,
        env,
        count=count,
        seed=seed,
        steps=steps,
        env_settings=assignments(env_set, "--env-set"),
        max_env_steps=max_env_steps,
        allow_draft=allow_draft,
        team=team,
    )
    job = following.run(client, submit, detach)
    if detach:
        return job_result(job)
    files = []
    for place, found in enumerate(job.result.mappings, 1):
        if out is not None:
            write_output(file := out / f"mapping-{place}.toml", _file_text(job, found).encode())
            files.append(str(file))
    return Result(flattened(job) | {"files": files}, _lines(job, files))
