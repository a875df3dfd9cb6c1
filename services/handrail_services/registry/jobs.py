"""Submitting, reading and stopping jobs."""

import json
from typing import Any

from sqlalchemy import select

from handrail.errors import Conflict, LimitExceeded, NotFound
from handrail.refs import checked_word, is_id, team_of
from handrail.rpc.records import from_json
from handrail.signed import require_usable
from handrail.v1 import jobs_pb2 as pb
from handrail_services.registry import artifacts, catalogue, publishing
from handrail_services.registry.schema import jobs, versions
from handrail_services.registry.transaction import AnyRow, Transaction, checked_text
from handrail_services.serving.callers import Ability

ACTIVE = ("queued", "running")
MAX_QUEUED = 20_000
SUMMARIES = select(
    *(column for column in jobs.c if column.name not in ("result_json", "episodes_json")),
    versions.c.ref.label("rules"),
    versions.c.digest.label("rules_digest"),
).select_from(jobs.outerjoin(versions))
WITH_RESULTS = SUMMARIES.add_columns(jobs.c.result_json)
_WHOLE = WITH_RESULTS.add_columns(jobs.c.episodes_json)


def describe(row: AnyRow) -> pb.Job:
    """Takes a row of any of the three queries above."""
    values: dict[str, Any] = row._asdict() | {"progress": pb.Progress.FromString(row.progress)}
    if episodes := values.get("episodes_json"):
        values["result_json"] = json.dumps(json.loads(row.result_json) | {"episodes": json.loads(episodes)})
    return pb.Job(**{field.name: values.get(field.name) for field in pb.Job.DESCRIPTOR.fields})


def find(tx: Transaction, id: str, ability: Ability = Ability.READ) -> AnyRow:
    row = tx.first(_WHOLE.where(jobs.c.id == id, tx.in_teams(jobs.c.team, ability))) if is_id(id) else None
    if row is None:
        raise NotFound(f"there is no run or job {id[:60]!r}: see `handrail runs list`")
    return row


def change(tx: Transaction, id: str, **values: object) -> None:
    tx.update(jobs, jobs.c.id == id, **values)
    tx.changed_jobs.add(id)


def end(tx: Transaction, job: AnyRow, status: str, error_kind: str | None, error: str | None) -> None:
    change(tx, job.id, status=status, error_kind=error_kind, error=error, finished_at=tx.now, lease_ends=None)
    tx.ended_jobs.add(job.id)
    tx.record("job.finish", job.team, job.id, status=status, attempt=job.attempt, error=error)


def stop(tx: Transaction, job: AnyRow, error_kind: str, reason: str) -> None:
    """A running job ends when its worker next reports, so that it can leave a checkpoint."""
    if job.status == "queued":
        end(tx, job, "cancelled", error_kind, reason)
    elif job.status == "running" and job.error is None:
        change(tx, job.id, error_kind=error_kind, error=reason)
        tx.record("job.stop", job.team, job.id, reason=reason)


def _check_room(tx: Transaction) -> None:
    own = select(jobs.c.id).where(jobs.c.status == "queued", jobs.c.author == tx.caller.person)
    if tx.first(own.offset(MAX_QUEUED - 1)):
        raise LimitExceeded(f"{tx.caller.person} has {MAX_QUEUED:,} jobs queued: wait, or cancel some")


def submit(tx: Transaction, request: pb.SubmitJobRequest, may_import: bool) -> pb.SubmitJobResponse:
    submission, kind = request.submission, checked_word(request.kind, "kind of job")
    spec = artifacts.checked_json(request.spec_json, "settings")
    request_id = checked_text(submission.request_id, "request id") or None
    same = _WHOLE.where(
        jobs.c.author == tx.caller.person, jobs.c.request_id == request_id, tx.in_teams(jobs.c.team)
    )
    if request_id and (earlier := tx.first(same)):
        if (earlier.kind, earlier.spec_json) != (kind, spec):
            raise Conflict(
                f"the request id {request_id!r} made {earlier.id} with other settings: use a new id"
            )
        return pb.SubmitJobResponse(job=describe(earlier))

    _check_room(tx)
    sources = [artifacts.find(tx, id) for id in dict.fromkeys(request.inputs)]
    for source in sources:
        artifacts.require_file(source)
    version = catalogue.find(tx, request.rules) if request.rules else None
    if version is not None:
        require_usable(version._asdict(), request.allow_draft)
    output_name = request.output_name and publishing.writable_name(tx, request.output_name)
    related = ([team_of(output_name)] if output_name else []) + [
        row.team for row in (*sources, version) if row
    ]
    row = tx.insert(
        jobs,
        id=artifacts.new_id("run" if kind == "train" else "job"),
        kind=kind,
        team=artifacts.choose_team(tx, submission.team, related),
        status="queued",
        author=tx.caller.person,
        created_at=tx.now,
        spec_json=spec,
        output_name=output_name,
        request_id=request_id,
        version_number=version and version.number,
        draft=version is not None and version.status != "approved",
        attempt=0,
        losses=0,
        progress=b"",
        imports=submission.imports.SerializeToString() if may_import else b"",
    )
    parents = [source.id for source in sources] + ([version.ref] if version else [])
    for parent in parents:
        tx.link(parent, row.id)
    job = describe(find(tx, row.id))
    pinned = {"rules": job.rules, "rules_digest": job.rules_digest, "draft": job.draft} if version else {}
    tx.record("job.submit", row.team, row.id, kind=kind, parents=parents, spec=from_json(spec), **pinned)
    tx.queued_a_job = True
    return pb.SubmitJobResponse(job=job)


def get(tx: Transaction, request: pb.GetJobRequest | pb.WatchJobRequest) -> pb.GetJobResponse:
    return pb.GetJobResponse(job=describe(find(tx, request.id)))


def list_page(tx: Transaction, request: pb.ListJobsRequest) -> pb.ListJobsResponse:
    query = SUMMARIES.where(tx.in_teams(jobs.c.team, indexed=True))
    if request.kind:
        query = query.where(jobs.c.kind == checked_word(request.kind, "kind of job"))
    rows, cursor = tx.page(jobs.c.number, request.page, query)
    page = pb.ListJobsResponse(items=map(describe, rows), next=cursor)
    for job in page.items:
        job.progress.ClearField("curve")
    return page


def cancel(tx: Transaction, request: pb.CancelJobRequest) -> pb.CancelJobResponse:
    job = find(tx, request.id)
    tx.caller.require(Ability.WRITE, job.team)
    stop(tx, job, "Cancelled", f"{tx.caller.person} cancelled it")
    return pb.CancelJobResponse(job=describe(find(tx, job.id)))
