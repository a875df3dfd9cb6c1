"""Withdrawing trust from a version, and finding what that touches."""

from collections.abc import Sequence

from sqlalchemy import select

from handrail.refs import is_id
from handrail.v1 import registry_pb2 as pb
from handrail_services.registry import catalogue, jobs, lineage, schema
from handrail_services.registry.transaction import AnyRow, Transaction, checked_text
from handrail_services.serving.callers import Ability


def contain(tx: Transaction, rows: Sequence[AnyRow], reason: str) -> pb.Impact:
    """Stop the jobs that use these versions, and list everything that came from them."""
    refs = {row.number: row.ref for row in rows}
    impact = pb.Impact(versions=refs.values())
    active = jobs.SUMMARIES.where(schema.jobs.c.status.in_(jobs.ACTIVE))
    for job in list(tx.among(active, schema.jobs.c.version_number, list(refs))):
        jobs.stop(tx, job, "Revoked", f"its rules, {refs[job.version_number]}, were revoked: {reason}")
        impact.stopped_jobs.append(job.id)
    later = {link.child for ref in impact.versions for link in lineage.walk(tx, ref, upward=False)}
    impact.policies.extend(sorted(id for id in later if is_id(id) and id.startswith("policy-")))
    impact.derived_rules.extend(sorted(id for id in later.difference(impact.versions) if not is_id(id)))
    moves = schema.alias_moves
    pointing = tx.among(select(moves).where(moves.c.current), moves.c.version_number, list(refs))
    impact.aliases.extend(sorted(f"{move.name}@{move.alias}" for move in pointing))
    return impact


def revoke_version(tx: Transaction, request: pb.RevokeRulesRequest) -> pb.RevokeRulesResponse:
    row = catalogue.find_to_change(tx, request.ref, Ability.REVIEW)
    reason = checked_text(request.reason, "reason", required=True)
    if row.status != "revoked":
        versions = schema.versions
        tx.update(versions, versions.c.number == row.number, status="revoked", revocation_reason=reason)
        tx.record("rules.revoke", row.team, row.ref, digest=row.digest, reason=reason)
    return pb.RevokeRulesResponse(impact=contain(tx, [row], reason))
