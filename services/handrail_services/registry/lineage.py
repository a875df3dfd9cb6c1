"""Walking the graph of what was made from what."""

from collections.abc import Sequence

from sqlalchemy import select

from handrail.refs import is_id
from handrail.v1 import audit_pb2 as pb
from handrail_services.registry import artifacts, catalogue, jobs, schema
from handrail_services.registry.schema import links
from handrail_services.registry.transaction import AnyRow, Transaction


def walk(tx: Transaction, start: str, *, upward: bool) -> Sequence[AnyRow]:
    """Every link on a path from `start`."""
    near, far = ("child", "parent") if upward else ("parent", "child")
    found = select(links).where(links.c[near] == start).cte(recursive=True)
    found = found.union(select(links).join(found, links.c[near] == found.c[far]))
    return tx.all(select(found))


def _subject(tx: Transaction, subject: str) -> str:
    if not is_id(subject):
        return str(catalogue.find(tx, subject).ref)
    return str((jobs.find if subject.startswith(("run-", "job-")) else artifacts.find)(tx, subject).id)


def _readable(tx: Transaction, ids: list[str]) -> dict[str, pb.Node]:
    """Oldest first within each kind."""
    nodes = {}
    versions = select(schema.versions).where(catalogue.visible(tx)).order_by(schema.versions.c.number)
    rows = list(tx.among(versions, schema.versions.c.ref, [id for id in ids if not is_id(id)]))
    for version in catalogue.summaries(tx, rows, with_signatures=True):
        nodes[version.ref] = pb.Node(id=version.ref, kind="rules", rules=version)
    ids = [id for id in ids if is_id(id)]
    own_jobs = jobs.WITH_RESULTS.where(tx.in_teams(schema.jobs.c.team)).order_by(schema.jobs.c.number)
    for row in tx.among(own_jobs, schema.jobs.c.id, ids):
        nodes[row.id] = pb.Node(id=row.id, kind=row.kind, job=jobs.describe(row))
    own_files = artifacts.ARTIFACTS.where(tx.in_teams(schema.artifacts.c.team)).order_by(
        schema.artifacts.c.number
    )
    for row in tx.among(own_files, schema.artifacts.c.id, ids):
        nodes[row.id] = pb.Node(id=row.id, kind=row.kind, artifact=artifacts.describe(row))
    return nodes


def get(tx: Transaction, request: pb.GetLineageRequest) -> pb.GetLineageResponse:
    subject = _subject(tx, request.subject)
    before, after = walk(tx, subject, upward=True), walk(tx, subject, upward=False)
    sides = {link.parent: -1 for link in before} | {subject: 0} | {link.child: 1 for link in after}
    nodes = _readable(tx, list(sides))
    for number, id in enumerate(sorted(sides.keys() - nodes.keys()), 1):
        nodes[id] = pb.Node(id=f"hidden-{number}", kind="hidden")
    for id, side in sides.items():
        nodes[id].side = side
    for link in sorted((*before, *after)):
        nodes[link.child].parents.append(nodes[link.parent].id)
    return pb.GetLineageResponse(subject=subject, nodes=nodes.values())
