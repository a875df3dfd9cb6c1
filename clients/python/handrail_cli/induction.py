"""`handrail induce` and `handrail traces`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import handrail
from handrail.refs import is_id, name_from
from handrail.traces.options import ReadOptions
from handrail_cli import following
from handrail_cli.framework import Detach, Limit, Result, Team, assignments, command, connect, group
from handrail_cli.jobs import flattened, job_result
from handrail_cli.outputs import check_output, set_aside, write_output
from handrail_cli.terminal import fields, note, percent, table, when
from handrail_cli.trace_options import describe_reading, with_read_options

if TYPE_CHECKING:
    from handrail.client import Client
    from handrail.rpc.records import Record
    from handrail.traces.table import Trace

app = group("")
traces = group("Stored traces.")

TraceSource = Annotated[str, typer.Argument(metavar="TRACE", help="A file, or the id of a stored trace.")]
RulesOutput = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="F.rules", help="Also write the rules here.")
]


def read_file(path: str | Path, reading: ReadOptions) -> Trace:
    trace = handrail.read_trace(path, reading)
    note(*describe_reading(trace.origin, len(trace)))
    return trace


def stored_draft(client: Client, job: Record, output: Path | None) -> tuple[Record, dict[str, Any]]:
    """The version that a job stored, and what `--json` shows of both. It writes `output` too."""
    version = client.rules.get(job.result.output_rules)
    if output is not None:
        write_output(output, version.source)
    identity = {key: version[key] for key in ("ref", "name", "version", "digest")}
    return version, flattened(job) | identity | {"text": version.source}


def review_hint(ref: str) -> str:
    return f"Review it, then sign it with: handrail rules sign {ref} --key KEY"


def _report(report: Record, version: Record) -> Iterator[str]:
    yield version.source.decode()
    rows = ((f"{rule.support:,}", percent(rule.precision), rule.text) for rule in report.rules)
    yield from table(("support", "precision", "rule"), rows)
    yield f"\nStored the draft {version.ref}."
    yield from fields(
        size=report.size,
        fidelity=f"{percent(report.fidelity)}, {report.fidelity_note}",
        smaller=", ".join(f"size {point.size}: {percent(point.fidelity)}" for point in report.tradeoff[:-1]),
        agreement=percent(report.get("agreement"))
        and f"{percent(report.agreement)} with Orange's own scoring",
        warning="; ".join(report.warnings),
    )
    yield review_hint(version.ref)


@command(app)
@with_read_options
def induce(
    trace: TraceSource,
    reading: ReadOptions,
    name: Annotated[str | None, typer.Option(help="The rule set's name. By default, the file's.")] = None,
    output: RulesOutput = None,
    algorithm: Annotated[str | None, typer.Option(help="cn2 (the default), cn2-ordered or ripper.")] = None,
    engine: Annotated[str | None, typer.Option(help="handrail (the default) or orange.")] = None,
    min_coverage: Annotated[int | None, typer.Option(help="The fewest rows that a rule may cover.")] = None,
    max_length: Annotated[int | None, typer.Option(help="The most conditions in a rule.")] = None,
    max_size: Annotated[int | None, typer.Option(help="The most feature mentions in all.")] = None,
    linear: Annotated[bool, typer.Option("--linear", help="Allow conditions on two features.")] = False,
    seed: Annotated[int | None, typer.Option(help="Chooses the held-out episodes.")] = None,
    set_: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Another setting of the search.")
    ] = None,
    detach: Detach = False,
) -> Result:
    """Turn a trace into a draft rule version."""
    check_output(output, detach, trace)
    given = {
        "algorithm": algorithm,
        "engine": engine,
        "min_coverage": min_coverage,
        "max_length": max_length,
        "max_size": max_size,
        "linear": linear or None,
        "seed": seed,
    }
    settings = assignments(set_, "--set") | {key: value for key, value in given.items() if value is not None}
    client = connect()
    name = name or ("induced" if is_id(trace) else name_from(Path(trace).name.partition(".")[0]))
    stored = (
        trace if is_id(trace) else client.jobs.upload_for_induction(read_file(trace, reading), name, settings)
    )
    job = following.run(client, partial(client.jobs.induce, stored, name, settings), detach)
    if detach:
        return job_result(job)
    version, data = stored_draft(client, job, output)
    return Result(data | {"trace": stored}, _report(job.result, version))


@command(traces)
@with_read_options
def upload(
    file: Annotated[Path, typer.Argument(help="A trace in any format that Handrail reads.")],
    reading: ReadOptions,
    name: Annotated[str | None, typer.Option(help="A label. By default, the file's name.")] = None,
    team: Team = None,
) -> Result:
    """Store a trace."""
    stored = connect().traces.upload(read_file(file, reading), name or file.name, team=team)
    return Result({"trace": stored.id, **stored, **stored.details}, [f"Stored {stored.id}."])


@command(traces, "list")
def list_(limit: Limit = 50) -> Result:
    """List traces, newest first."""
    stored = connect().traces.list(limit=limit or None)
    rows = (
        (each.id, each.team, each.details.get("rows"), each.author, when(each.created_at), each.name)
        for each in stored
    )
    return Result(stored, table(("id", "team", "rows", "author", "stored", "name"), rows, "No traces yet."))


@command(traces)
def download(trace: str, file: Path) -> Result:
    """Write a stored trace to a file, which `handrail.Trace.load` and every command can read."""
    stored = (client := connect()).traces.get(trace)
    set_aside(file)
    client.traces.download(stored.id, file)
    return Result({"trace": trace, "file": str(file)}, [f"Wrote {file}."])
