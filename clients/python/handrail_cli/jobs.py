"""How jobs are shown, and `handrail runs`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handrail_cli import following
from handrail_cli.framework import Limit, Result, command, connect, group
from handrail_cli.terminal import estimate, fields, number, percent, table, when

if TYPE_CHECKING:
    from handrail.rpc.records import Record

app = group("Training runs, and other jobs.")
JobId = Annotated[str, typer.Argument(metavar="RUN", help="The id of a run or another job.")]


def flattened(job: Record) -> dict[str, Any]:
    """One level of keys, the same for a job that has not finished."""
    own = {key: value for key, value in job.items() if key != "result"}
    result: dict[str, Any] = job.result
    if job.kind != "train":
        return own | result
    return {"run": job.id, **own, "policy": None, "final_return": None, "episodes": []} | result


def described(job: Record) -> Iterator[str]:
    from handrail.lineage import simulator_of

    result, env = job.result, job.spec.get("env")
    yield f"{job.id}: {job.kind}{f' on {env.id}' if env else ''}, {job.status}"
    done = f"{job.progress.done:,} of {job.progress.total:,}  " if job.progress.total else ""
    earlier = result.get("kept_step") != result.get("trained_steps")
    yield from fields(
        progress=done + job.progress.message if job.status == "running" else None,
        simulator=simulator_of(result),
        cause=job.error,
        rules=job.rules and f"{job.rules}{' (draft)' * job.draft}, sha256 {job.rules_digest}",
        draft=result.get("output_rules"),
        **{"return": estimate(result.get("return"), result.get("standard_error"))},
        final_return=number(result.get("final_return")),
        policy_from=f"step {result.kept_step:,}, which did better than the last" if earlier else None,
        episodes=len(result.episodes) if "episodes" in result else None,
        steps_spent=f"{result.env_steps:,}" if "env_steps" in result else None,
        steps_by_rules=percent(result.get("rule_share")) if job.rules else None,
        departs_from_advice=percent(result.get("departure_share")) if job.rules else None,
        return_without_rules=number(result.get("return_without_rules")),
        policy=result.get("policy"),
        trace=result.get("trace"),
    )
    if job.status in ("queued", "running"):
        yield f"Follow it with: handrail runs watch {job.id}"


def job_result(job: Record) -> Result:
    return Result(flattened(job), described(job))


@command(app, "list")
def list_(
    all_kinds: Annotated[bool, typer.Option("--all", help="Also inductions and evaluations.")] = False,
    limit: Limit = 50,
) -> Result:
    """List runs, newest first."""
    jobs = connect().jobs.list(None if all_kinds else "train", limit=limit or None)
    rows = (
        (
            job.id,
            job.kind,
            job.status,
            job.spec.get("env", {}).get("id"),
            job.rules,
            job.author,
            when(job.created_at),
        )
        for job in jobs
    )
    return Result(
        [{"run": job.id} | {key: value for key, value in job.items() if key != "result"} for job in jobs],
        table(("id", "kind", "status", "environment", "rules", "author", "submitted"), rows, "No runs yet."),
    )


@command(app)
def show(run: JobId) -> Result:
    """Show a run's status and results."""
    return job_result(connect().jobs.get(run))


@command(app)
def watch(run: JobId) -> Result:
    """Wait for a run to end. Ctrl-C leaves it running."""
    return job_result(following.watch(connect(), run))


@command(app)
def cancel(run: JobId) -> Result:
    """Stop a run. What it has learned is kept as a checkpoint."""
    client = connect()
    client.jobs.cancel(run)
    *_, ended = client.jobs.watch(run)
    return job_result(ended)
