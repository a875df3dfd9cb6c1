"""Finding rule versions that the caller may see, and describing them."""

import json
import re
from collections.abc import Sequence

from sqlalchemy import ColumnElement, and_, or_, select

from handrail.errors import InvalidInput, NotFound
from handrail.refs import checked_name, parse_ref
from handrail.v1 import registry_pb2 as pb
from handrail_services.registry.schema import (
    alias_moves,
    expert_keys,
    reviews,
    rule_texts,
    shares,
    signatures,
    versions,
)
from handrail_services.registry.transaction import AnyRow, Transaction
from handrail_services.serving.callers import Ability

_COPIED = [name for name in pb.RuleVersion.DESCRIPTOR.fields_by_name if name in versions.c]
_SIGNATURES = (
    select(signatures, expert_keys.c.person, expert_keys.c.status, expert_keys.c.retired_at)
    .join(versions)
    .outerjoin(
        expert_keys,
        and_(expert_keys.c.fingerprint == signatures.c.fingerprint, expert_keys.c.team == versions.c.team),
    )
    .order_by(signatures.c.number)
)


def _shared(tx: Transaction, ability: Ability) -> ColumnElement[bool]:
    return versions.c.name.in_(select(shares.c.name).where(tx.in_teams(shares.c.team, ability, indexed=True)))


def visible(tx: Transaction, ability: Ability = Ability.READ) -> ColumnElement[bool]:
    return or_(tx.in_teams(versions.c.team, ability), _shared(tx, ability))


def newest(tx: Transaction, name: str) -> AnyRow | None:
    return tx.first(select(versions).where(versions.c.name == name).order_by(versions.c.version.desc()))


def by_number(tx: Transaction, number: int) -> AnyRow:
    return tx.all(select(versions).where(versions.c.number == number))[0]


def find(tx: Transaction, ref: str, ability: Ability = Ability.READ) -> AnyRow:
    """What the caller may not see is not found, so that names do not leak between teams."""
    name, version, alias = parse_ref(ref)
    named = select(versions).where(versions.c.name == name, visible(tx, ability))
    last = named.order_by(versions.c.version.desc())
    if alias is not None:
        moves = named.join(alias_moves).where(alias_moves.c.name == name, alias_moves.c.alias == alias)
        row = tx.first(moves.order_by(alias_moves.c.number.desc()))
    else:
        row = tx.first(last if version is None else named.where(versions.c.version == version))
    if row is not None:
        return row
    if (latest := tx.first(last)) is None:
        if re.fullmatch(r"(policy|trace|run|job)-[0-9a-f]+", name):
            raise NotFound(f"{name} is not a whole id: copy all 12 characters after the hyphen")
        raise NotFound(f"there is no rule set {name}: see `handrail rules list`")
    if alias is None:
        raise NotFound(f"{name} has no version {version}: its newest version is {latest.ref}")
    current = select(alias_moves.c.alias).where(alias_moves.c.name == name, alias_moves.c.current)
    known = ", ".join(sorted(move.alias for move in tx.all(current))) or "none"
    raise NotFound(f"{name} has no alias {alias}: it has {known}, and its newest version is {latest.ref}")


def find_to_change(tx: Transaction, ref: str, ability: Ability) -> AnyRow:
    """A bare name could come to mean a version that the caller has never seen."""
    row = find(tx, ref)
    tx.caller.require(ability, row.team)
    if parse_ref(ref)[1:] == (None, None):
        raise InvalidInput(f"say which version of {row.name} you mean: the newest is {row.ref}")
    return row


def source_of(tx: Transaction, row: AnyRow) -> bytes:
    return bytes(tx.all(select(rule_texts.c.source).where(rule_texts.c.digest == row.digest))[0].source)


def team_experts(tx: Transaction, team: str) -> set[str]:
    """Those who can sign today."""
    query = select(expert_keys.c.person).where(expert_keys.c.team == team, expert_keys.c.status == "active")
    return {key.person for key in tx.all(query)}


def signers(version: pb.RuleVersion) -> set[str]:
    return {signature.person for signature in version.signatures if signature.counts}


def shortfall(subject: str, quorum: int, possible: int) -> str:
    if possible >= quorum:
        return ""
    return (
        f"{subject} cannot reach its quorum of {quorum}: {possible} can sign; "
        "add experts with `handrail experts add WHO KEY.pub`"
    )


def summaries(
    tx: Transaction, rows: Sequence[AnyRow], *, with_signatures: bool = False
) -> list[pb.RuleVersion]:
    described = {
        row.number: pb.RuleVersion(
            **{name: getattr(row, name) for name in _COPIED}
            | {"features": json.loads(row.features), "actions": json.loads(row.actions)}
        )
        for row in rows
    }
    current = select(alias_moves).where(alias_moves.c.current).order_by(alias_moves.c.alias)
    for move in tx.among(current, alias_moves.c.version_number, list(described)):
        described[move.version_number].aliases.append(move.alias)
    for signed in tx.among(
        _SIGNATURES, signatures.c.version_number, list(described) if with_signatures else []
    ):
        version = described[signed.version_number]
        in_time = signed.status == "active" or (
            signed.status == "retired" and signed.signed_at <= signed.retired_at
        )
        version.signatures.add(
            person=signed.person,
            fingerprint=signed.fingerprint,
            public_key=signed.public_key,
            signature=signed.signature,
            signed_at=signed.signed_at,
            revoked=signed.status == "revoked",
            counts=in_time and not (version.exclude_author and signed.person == version.author),
        )
    return list(described.values())


def describe(tx: Transaction, number: int) -> pb.RuleVersion:
    """Everything about one version, as it stands now in this transaction."""
    row = by_number(tx, number)
    (version,) = summaries(tx, [row], with_signatures=True)
    version.source = source_of(tx, row)
    for review in tx.all(
        select(reviews).where(reviews.c.version_number == number).order_by(reviews.c.number)
    ):
        version.reviews.add(
            person=review.person, verdict=review.verdict, text=review.text, created_at=review.created_at
        )
    if row.status not in ("approved", "revoked"):
        excluded = {row.author} if row.exclude_author else set()
        version.awaiting.extend(sorted(team_experts(tx, row.team) - signers(version) - excluded))
        version.warning = shortfall(row.ref, row.quorum, len(signers(version)) + len(version.awaiting))
    if row.status != "revoked":
        same = select(versions).where(
            versions.c.digest == row.digest, versions.c.status == "revoked", visible(tx)
        )
        if twin := tx.first(same):
            caution = f"the same text was revoked as {twin.ref} ({twin.revocation_reason})"
            version.warning = "; ".join(filter(None, [caution, version.warning]))
    return version


def get(tx: Transaction, request: pb.GetRulesRequest) -> pb.GetRulesResponse:
    return pb.GetRulesResponse(rules=describe(tx, find(tx, request.ref).number))


def list_page(tx: Transaction, request: pb.ListRulesRequest) -> pb.ListRulesResponse:
    if request.name:
        ways = [versions.c.name == find(tx, checked_name(request.name)).name]
    else:
        ways = [tx.in_teams(versions.c.team, indexed=True), _shared(tx, Ability.READ)]
    rows, cursor = tx.page(versions.c.number, request.page, *map(select(versions).where, ways))
    return pb.ListRulesResponse(items=summaries(tx, rows), next=cursor)
