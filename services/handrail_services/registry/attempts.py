"""A worker's attempt at a job: claimed, kept alive by reports, and then finished or lost."""

import json
import time
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import select

from handrail.errors import Conflict, InvalidInput
from handrail.rpc.records import from_json, to_json
from handrail.v1 import jobs_pb2 as pb
from handrail_services.registry import artifacts, catalogue, jobs, publishing, schema
from handrail_services.registry.files import FileStore, Staged
from handrail_services.registry.transaction import MAX_TEXT, AnyRow, Transaction
from handrail_services.serving.callers import Ability

MAX_LOSSES = 3


def _one_line(text: str) -> str:
    """An error may quote anything, and must still be stored and shown."""
    return " ".join("".join(c if c.isprintable() else " " for c in text[:MAX_TEXT]).split())


def _held(tx: Transaction, attempt: pb.Attempt) -> AnyRow:
    job = jobs.find(tx, attempt.job, Ability.WORK)
    if (job.status, job.attempt) != ("running", attempt.number):
        raise Conflict(
            f"attempt {attempt.number} of {job.id} is over: the job is {job.status}, attempt {job.attempt}"
        )
    return job


def claim(tx: Transaction, request: pb.ClaimJobRequest, lease_seconds: float) -> pb.ClaimJobResponse:
    job = jobs.find(tx, request.id, Ability.WORK)
    if job.status != "queued":
        return pb.ClaimJobResponse()
    attempt = job.attempt + 1
    jobs.change(tx, job.id, status="running", attempt=attempt, lease_ends=time.time() + lease_seconds)
    tx.record("job.start", job.team, job.id, attempt=attempt)
    return pb.ClaimJobResponse(
        job=jobs.describe(jobs.find(tx, job.id, Ability.WORK)),
        rules=catalogue.describe(tx, job.version_number) if job.version_number else None,
        imports=pb.Imports.FromString(job.imports),
    )


def report(
    tx: Transaction, request: pb.ReportProgressRequest, lease_seconds: float
) -> pb.ReportProgressResponse:
    job = _held(tx, request.attempt)
    request.progress.message = _one_line(request.progress.message)
    jobs.change(
        tx, job.id, progress=request.progress.SerializeToString(), lease_ends=time.time() + lease_seconds
    )
    return pb.ReportProgressResponse(stop=job.error is not None)


def save_checkpoint(
    store: FileStore, tx: Transaction, request: pb.SaveCheckpointRequest, files: Sequence[Staged]
) -> pb.SaveCheckpointResponse:
    job = _held(tx, request.attempt)
    if len(files) != 1:
        raise InvalidInput(f"a checkpoint is one file, not {len(files)}")
    store.keep_checkpoint(job.id, files[0])
    # A long run that keeps advancing may outlive any number of workers.
    jobs.change(tx, job.id, losses=0)
    return pb.SaveCheckpointResponse()


def find_checkpoint(tx: Transaction, request: pb.LoadCheckpointRequest, store: FileStore) -> Path | None:
    return store.checkpoint(_held(tx, request.attempt).id)


def record_resumption(tx: Transaction, request: pb.LoadCheckpointRequest, digest: str) -> None:
    job = _held(tx, request.attempt)
    tx.record("job.resume", job.team, job.id, attempt=job.attempt, checkpoint=digest)


def _lose(tx: Transaction, job: AnyRow, reason: str, *, blameless: bool = False) -> None:
    losses = job.losses + (not blameless)
    if job.error is not None:
        jobs.end(tx, job, "cancelled", job.error_kind, job.error)
    elif losses >= MAX_LOSSES:
        jobs.end(tx, job, "failed", "JobFailed", f"it was tried {job.attempt} times; the last time, {reason}")
    else:
        jobs.change(tx, job.id, status="queued", losses=losses, lease_ends=None, progress=b"")
        tx.record("job.requeue", job.team, job.id, attempt=job.attempt, reason=reason)
        tx.queued_a_job = True


def release(tx: Transaction, request: pb.ReleaseJobRequest) -> pb.ReleaseJobResponse:
    _lose(tx, _held(tx, request.attempt), _one_line(request.reason), blameless=request.blameless)
    return pb.ReleaseJobResponse()


def active(tx: Transaction) -> Sequence[AnyRow]:
    table = schema.jobs
    query = select(table.c.id, table.c.kind, table.c.status, table.c.created_at, table.c.lease_ends)
    return tx.all(query.where(table.c.status.in_(jobs.ACTIVE)).order_by(table.c.number))


def expire(tx: Transaction) -> None:
    silent = (schema.jobs.c.status == "running", schema.jobs.c.lease_ends < time.time())
    for job in tx.all(jobs.SUMMARIES.where(*silent)):
        _lose(tx, job, "its worker stopped answering")


def finish(tx: Transaction, request: pb.FinishJobRequest, files: Sequence[Staged]) -> pb.FinishJobResponse:
    job = _held(tx, request.attempt)
    if len(files) != len(request.outputs):
        raise InvalidInput(f"{len(request.outputs)} outputs were announced, but {len(files)} files came")
    # Revoking marks the version's running jobs in its own transaction, so this also checks revocation.
    stopped = job.error is not None
    result = from_json(artifacts.checked_json(request.result_json, "results"))
    for output, file in zip(request.outputs, files, strict=True):
        if output.kind == "episodes":
            jobs.change(tx, job.id, episodes_json=json.dumps(json.loads(file.path.read_bytes())))
        elif output.kind == "rules" and job.output_name:
            if not stopped:
                source = file.path.read_bytes()
                result["output_rules"] = publishing.add_version(
                    tx, job.output_name, source, job.author, "", job.id
                ).ref
        elif output.kind in ("policy", "trace"):
            result[output.kind] = _add_artifact(tx, job, output, file, result.get("policy"))
        else:
            raise InvalidInput(f"{job.id} may not store an output of kind {output.kind!r}")
    jobs.change(tx, job.id, result_json=to_json(result))
    if stopped:
        jobs.end(tx, job, "cancelled", job.error_kind, job.error)
    elif request.error:
        jobs.end(tx, job, "failed", _one_line(request.error_kind), _one_line(request.error))
    else:
        jobs.end(tx, job, "succeeded", None, None)
    return pb.FinishJobResponse()


def _add_artifact(tx: Transaction, job: AnyRow, output: pb.Output, file: Staged, policy: str | None) -> str:
    is_policy = output.kind == "policy"
    details = from_json(output.details_json) | ({"checkpoint": True} if is_policy and job.error else {})
    return artifacts.add(
        tx,
        output.kind,
        file,
        team=job.team,
        author=job.author,
        details_json=to_json(details),
        # A run's trace was played by the policy that the run stored.
        parents=[job.id, policy] if policy and not is_policy else [job.id],
        version_number=job.version_number if is_policy else None,
        draft=is_policy and job.draft,
    ).id
