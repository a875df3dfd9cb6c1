"""The records of traces and policies."""

import re
import secrets
from collections.abc import Sequence

from sqlalchemy import select

from handrail.errors import InvalidInput, LimitExceeded, NotFound
from handrail.refs import DEFAULT_TEAM, checked_word, is_id
from handrail.rpc.records import from_json, to_json, to_record
from handrail.signed import require_usable
from handrail.v1 import artifacts_pb2 as pb
from handrail_services.registry import catalogue
from handrail_services.registry.files import Staged
from handrail_services.registry.schema import artifacts, jobs, links, versions
from handrail_services.registry.transaction import AnyRow, Transaction, checked_text
from handrail_services.serving.callers import Ability

_MAX_JSON = 4 << 20
ARTIFACTS = select(
    artifacts, versions.c.ref.label("rules"), versions.c.digest.label("rules_digest")
).outerjoin(versions)


def new_id(prefix: str) -> str:
    return f"{prefix}-{secrets.token_hex(6)}"


def checked_json(text: str, what: str) -> str:
    if len(text) > _MAX_JSON:
        raise LimitExceeded(f"the {what} take {len(text):,} bytes as JSON; the limit is {_MAX_JSON:,}")
    return to_json(from_json(text))


def choose_team(tx: Transaction, asked: str, related: Sequence[str] = ()) -> str:
    """The team that was asked for, or else the first likely one where the caller may write."""
    if asked:
        tx.caller.require(Ability.WRITE, checked_word(asked, "team"))
        return asked
    likely = [*related, DEFAULT_TEAM, *tx.caller.teams(Ability.WRITE)]
    return next(team for team in likely if tx.caller.may(Ability.WRITE, team))


def describe(row: AnyRow) -> pb.Artifact:
    return pb.Artifact(**{field.name: getattr(row, field.name) for field in pb.Artifact.DESCRIPTOR.fields})


def find(tx: Transaction, id: str, ability: Ability = Ability.READ) -> AnyRow:
    row = (
        tx.first(ARTIFACTS.where(artifacts.c.id == id, tx.in_teams(artifacts.c.team, ability)))
        if is_id(id)
        else None
    )
    if row is None:
        raise NotFound(
            f"there is no policy or trace {id[:60]!r}: see `handrail policies list` and `traces list`"
        )
    return row


def add(
    tx: Transaction,
    kind: str,
    file: Staged | str,
    *,
    team: str,
    author: str,
    details_json: str,
    name: str = "",
    parents: Sequence[str] = (),
    version_number: int | None = None,
    draft: bool = False,
) -> pb.Artifact:
    """`file` is only a digest for a self-declared policy."""
    row = tx.insert(
        artifacts,
        id=new_id(kind),
        kind=kind,
        team=team,
        name=checked_text(name, "name"),
        digest=file if isinstance(file, str) else file.digest,
        author=author,
        created_at=tx.now,
        details_json=checked_json(details_json, "details"),
        version_number=version_number,
        draft=draft,
        self_declared=isinstance(file, str),
    )
    if isinstance(file, Staged):
        tx.kept_files.append(file)
    for parent in parents:
        tx.link(parent, row.id)
    artifact = describe(tx.all(ARTIFACTS.where(artifacts.c.number == row.number))[0])
    tx.record(f"{kind}.store", team, row.id, parents=list(parents), **to_record(artifact))
    return artifact


def _store_upload(
    tx: Transaction,
    kind: str,
    request: pb.StoreTraceRequest | pb.StoreTeacherRequest,
    files: Sequence[Staged],
) -> pb.Artifact:
    if len(files) != 1:
        raise InvalidInput(f"a {kind} is one file, not {len(files)}")
    team = choose_team(tx, request.team)
    same = (artifacts.c.digest == files[0].digest, artifacts.c.team == team, ~artifacts.c.self_declared)
    kinds = ("teacher", "policy") if kind == "teacher" else (kind,)
    if (known := tx.first(ARTIFACTS.where(*same, artifacts.c.kind.in_(kinds)))) is not None:
        # Uploading it again keeps its lineage, and mends a damaged file.
        tx.kept_files.append(files[0])
        return describe(known)
    return add(
        tx,
        kind,
        files[0],
        team=team,
        author=tx.caller.person,
        name=request.name,
        details_json=request.details_json,
    )


def store_trace(
    tx: Transaction, request: pb.StoreTraceRequest, files: Sequence[Staged]
) -> pb.StoreTraceResponse:
    return pb.StoreTraceResponse(trace=_store_upload(tx, "trace", request, files))


def store_teacher(
    tx: Transaction, request: pb.StoreTeacherRequest, files: Sequence[Staged]
) -> pb.StoreTeacherResponse:
    return pb.StoreTeacherResponse(teacher=_store_upload(tx, "teacher", request, files))


def declare_policy(tx: Transaction, request: pb.DeclarePolicyRequest) -> pb.DeclarePolicyResponse:
    if not re.fullmatch("[0-9a-f]{64}", request.digest):
        raise InvalidInput(
            f"{request.digest[:80]!r} is not a digest: give a SHA-256 in lower-case hexadecimal"
        )
    version = catalogue.find(tx, request.rules)
    require_usable(version._asdict(), request.allow_draft)
    policy = add(
        tx,
        "policy",
        request.digest,
        team=choose_team(tx, request.team, [version.team]),
        author=tx.caller.person,
        name=request.name,
        details_json=request.details_json,
        parents=[version.ref],
        version_number=version.number,
        draft=version.status != "approved",
    )
    return pb.DeclarePolicyResponse(policy=policy)


def get(tx: Transaction, request: pb.GetArtifactRequest) -> pb.GetArtifactResponse:
    return pb.GetArtifactResponse(artifact=describe(find(tx, request.id)))


def list_page(tx: Transaction, request: pb.ListArtifactsRequest) -> pb.ListArtifactsResponse:
    query = ARTIFACTS.where(
        artifacts.c.kind == checked_word(request.kind, "kind"), tx.in_teams(artifacts.c.team, indexed=True)
    )
    rows, cursor = tx.page(artifacts.c.number, request.page, query)
    return pb.ListArtifactsResponse(items=map(describe, rows), next=cursor)


def require_file(row: AnyRow) -> None:
    if row.self_declared:
        raise InvalidInput(f"{row.id} is self-declared, so the registry has no file of it: ask {row.author}")


def digest_to_download(tx: Transaction, id: str) -> str:
    row = find(tx, id, Ability.DOWNLOAD)
    readers = select(jobs.c.id).join(links, links.c.child == jobs.c.id)
    if not tx.first(readers.where(links.c.parent == id, jobs.c.status == "running")):
        tx.caller.require(Ability.READ, row.team)
    require_file(row)
    return str(row.digest)


def stored_files(tx: Transaction) -> dict[str, str]:
    """The digest of every file in the store, with the id of a trace or policy that has it."""
    rows = tx.all(select(artifacts.c.digest, artifacts.c.id).where(~artifacts.c.self_declared))
    return {row.digest: row.id for row in rows}
