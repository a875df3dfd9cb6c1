"""The keys whose signatures count in each team."""

from collections.abc import Sequence

from sqlalchemy import or_, select

from handrail.errors import Conflict, InvalidInput, NotFound
from handrail.refs import DEFAULT_TEAM, checked_person, checked_word
from handrail.v1 import access_pb2 as pb
from handrail_services.registry import approval, catalogue, revocation
from handrail_services.registry.schema import expert_keys, rule_sets, signatures, versions
from handrail_services.registry.transaction import AnyRow, Transaction, checked_text
from handrail_services.serving.callers import Ability

_MAX_WARNINGS = 20


def _describe(key: AnyRow, **changes: str) -> pb.ExpertKey:
    return pb.ExpertKey(
        **{field.name: getattr(key, field.name) for field in pb.ExpertKey.DESCRIPTOR.fields} | changes
    )


def _signed_with(tx: Transaction, key: AnyRow) -> Sequence[AnyRow]:
    query = select(versions).join(signatures).where(signatures.c.fingerprint == key.fingerprint)
    return tx.all(query.where(versions.c.team == key.team).order_by(versions.c.number))


def add(tx: Transaction, request: pb.AddExpertKeyRequest) -> pb.AddExpertKeyResponse:
    from handrail.keys import public_key  # asyncssh is slow to import.

    team, person = checked_word(request.team or DEFAULT_TEAM, "team"), checked_person(request.person)
    tx.caller.require(Ability.ADMINISTER, team)
    key = public_key(checked_text(request.public_key, "key"))
    for known in tx.all(select(expert_keys).where(expert_keys.c.fingerprint == key.fingerprint)):
        if known.status == "revoked" and tx.caller.may(Ability.READ, known.team):
            raise Conflict(f"the key {key.fingerprint} was revoked in team {known.team}: make a new one")
        if known.team != team:
            continue
        if (known.person, known.status) == (person, "active"):
            return pb.AddExpertKeyResponse(key=_describe(known))
        raise Conflict(
            f"the key {key.fingerprint} is already {known.person}'s ({known.status}), "
            "and a key counts once: make a new one"
        )
    facts = {"person": person, "public_key": key.line}
    row = tx.insert(
        expert_keys, fingerprint=key.fingerprint, team=team, status="active", created_at=tx.now, **facts
    )
    tx.record("key.add", team, key.fingerprint, **facts)
    # Imported versions may already carry its signature.
    for version in _signed_with(tx, row):
        approval.settle(tx, version.number)
    return pb.AddExpertKeyResponse(key=_describe(row))


def _find(tx: Transaction, key: str, team: str = "") -> Sequence[AnyRow]:
    """One key's rows, in the teams that the caller administers."""
    key = checked_text(key, "key")
    query = select(expert_keys).where(
        or_(expert_keys.c.fingerprint == key, expert_keys.c.person == key.lower()),
        tx.in_teams(expert_keys.c.team, Ability.ADMINISTER),
    )
    rows = tx.all(query.where(expert_keys.c.team == checked_word(team, "team")) if team else query)
    fingerprints = sorted({row.fingerprint for row in rows})
    if not rows:
        raise NotFound(f"there is no expert or key {key} in your teams: see `handrail experts list`")
    if len(fingerprints) > 1:
        raise InvalidInput(f"{key} has several keys: name one of {', '.join(fingerprints)}")
    return rows


def _change(tx: Transaction, key: AnyRow, **values: str) -> None:
    tx.update(
        expert_keys, expert_keys.c.fingerprint == key.fingerprint, expert_keys.c.team == key.team, **values
    )


def _out_of_reach(tx: Transaction, keys: Sequence[AnyRow]) -> list[str]:
    warnings = []
    for key in keys:
        left = len(catalogue.team_experts(tx, key.team))
        short = select(rule_sets).where(rule_sets.c.team == key.team, rule_sets.c.quorum > left)
        rows = tx.all(short.order_by(rule_sets.c.name).limit(_MAX_WARNINGS))
        warnings += [catalogue.shortfall(row.name, row.quorum, left) for row in rows]
    return warnings


def retire(tx: Transaction, request: pb.RetireExpertKeyRequest) -> pb.RetireExpertKeyResponse:
    keys = _find(tx, request.key, request.team)
    for key in keys:
        if key.status == "active":
            _change(tx, key, status="retired", retired_at=tx.now)
            tx.record("key.retire", key.team, key.fingerprint, person=key.person)
    after = _find(tx, request.key, request.team)
    return pb.RetireExpertKeyResponse(keys=map(_describe, after), warnings=_out_of_reach(tx, keys))


def revoke(tx: Transaction, request: pb.RevokeExpertKeyRequest) -> pb.RevokeExpertKeyResponse:
    # By fingerprint, since other teams may list the same key under another name.
    keys = _find(tx, _find(tx, request.key)[0].fingerprint)
    reason = checked_text(request.reason, "reason", required=True)
    fallen: list[AnyRow] = []
    for key in keys:
        if key.status != "revoked":
            _change(tx, key, status="revoked")
            tx.record("key.revoke", key.team, key.fingerprint, person=key.person, reason=reason)
        fallen += [
            row for row in _signed_with(tx, key) if approval.settle(tx, row.number).status == "untrusted"
        ]
    return pb.RevokeExpertKeyResponse(
        keys=[_describe(key, status="revoked") for key in keys],
        warnings=_out_of_reach(tx, keys),
        impact=revocation.contain(tx, fallen, f"{keys[0].person}'s key was revoked: {reason}"),
    )


def list_all(tx: Transaction, _: pb.ListExpertKeysRequest) -> pb.ListExpertKeysResponse:
    query = select(expert_keys).where(tx.in_teams(expert_keys.c.team))
    rows = tx.all(query.order_by(expert_keys.c.team, expert_keys.c.person, expert_keys.c.created_at))
    return pb.ListExpertKeysResponse(items=map(_describe, rows))
