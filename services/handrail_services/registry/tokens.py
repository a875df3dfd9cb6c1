"""Named tokens with roles. Only their hashes are stored."""

import json
import secrets
from collections.abc import Mapping, Sequence

from sqlalchemy import select

from handrail.chain import digest_of
from handrail.errors import Conflict, InvalidInput, NotAuthenticated, NotFound
from handrail.refs import EVERY_TEAM, checked_person, checked_word
from handrail.v1 import access_pb2 as pb
from handrail_services.registry.schema import tokens
from handrail_services.registry.transaction import AnyRow, Transaction
from handrail_services.serving.callers import ROLES, Ability, Caller


def new_secret() -> str:
    """256 random bits, so a plain hash protects it as well as a slow one would."""
    return "hr_" + secrets.token_urlsafe(32)


def _describe(row: AnyRow) -> pb.Token:
    return pb.Token(
        name=row.name,
        person=row.person,
        roles=json.loads(row.roles),
        created_at=row.created_at,
        revoked_at=row.revoked_at,
    )


def _by_name(tx: Transaction, name: str) -> AnyRow | None:
    return tx.first(select(tokens).where(tokens.c.name == checked_word(name, "token name")))


def _by_secret(tx: Transaction, secret: str) -> AnyRow | None:
    return tx.first(select(tokens).where(tokens.c.hash == digest_of(secret)))


def _administers(tx: Transaction, row: AnyRow) -> bool:
    return all(tx.caller.may(Ability.ADMINISTER, team) for team in json.loads(row.roles))


def _log_team(roles: Mapping[str, str]) -> str:
    return next(iter(roles)) if len(roles) == 1 else EVERY_TEAM


def _add(tx: Transaction, name: str, person: str, roles: Mapping[str, str], secret: str) -> AnyRow:
    tx.record("token.create", _log_team(roles), name, person=person, roles=roles)
    return tx.insert(
        tokens, name=name, hash=digest_of(secret), person=person, roles=json.dumps(roles), created_at=tx.now
    )


def _revoke(tx: Transaction, row: AnyRow) -> None:
    tx.update(tokens, tokens.c.name == row.name, revoked_at=tx.now)
    tx.record("token.revoke", _log_team(json.loads(row.roles)), row.name)


def authenticate(tx: Transaction, secret: str) -> Caller:
    row = _by_secret(tx, secret)
    if row is None:
        raise NotAuthenticated("this registry does not know the token: check HANDRAIL_TOKEN")
    if row.revoked_at:
        raise NotAuthenticated(f"the token {row.name} was revoked: ask an admin for a new one")
    return Caller(row.name, row.person, json.loads(row.roles), secret)


def adopt(tx: Transaction, secret: str, label: str, person: str, role: str) -> str | None:
    """Accept a secret that the operator configured, for every team. Returns its name, or None if revoked."""
    row = _by_secret(tx, secret) or _add(
        tx, f"{label}-{secrets.token_hex(3)}", person, {EVERY_TEAM: role}, secret
    )
    return None if row.revoked_at else str(row.name)


def carry_over(tx: Transaction, rows: Sequence[AnyRow]) -> None:
    """Keep a registry's tokens across a restore. Revoked on either side means revoked."""
    for row in rows:
        known = tx.first(select(tokens).where(tokens.c.hash == row.hash))
        if known is None:
            name = f"{row.name[:50]}-{secrets.token_hex(3)}" if _by_name(tx, row.name) else row.name
            roles = json.loads(row.roles)
            tx.record("token.create", _log_team(roles), name, person=row.person, roles=roles)
            known = tx.insert(tokens, **row._asdict() | {"name": name, "revoked_at": None})
        if row.revoked_at and not known.revoked_at:
            _revoke(tx, known)


def who_am_i(tx: Transaction, _: pb.WhoAmIRequest) -> pb.WhoAmIResponse:
    row = _by_name(tx, tx.caller.token)
    return pb.WhoAmIResponse(identity=_describe(row) if row else None)


def create(tx: Transaction, request: pb.CreateTokenRequest) -> pb.CreateTokenResponse:
    roles = dict(sorted(request.roles.items()))
    if not roles:
        raise InvalidInput(f"a token needs a role: one of {', '.join(ROLES)}")
    for team, role in roles.items():
        if role not in ROLES:
            raise InvalidInput(f"there is no role {role!r}: choose from {', '.join(ROLES)}")
        if role == "worker" and team != EVERY_TEAM:
            raise InvalidInput(
                "workers share one queue, so a worker's token is for every team: leave the team out"
            )
        tx.caller.require(Ability.ADMINISTER, team if team == EVERY_TEAM else checked_word(team, "team"))
    if _by_name(tx, request.name):
        raise Conflict(f"there is already a token named {request.name}: choose another name")
    secret = new_secret()
    row = _add(tx, request.name, checked_person(request.person or request.name), roles, secret)
    return pb.CreateTokenResponse(identity=_describe(row), token=secret)


def revoke(tx: Transaction, request: pb.RevokeTokenRequest) -> pb.RevokeTokenResponse:
    row = _by_name(tx, request.name)
    if row is None or not _administers(tx, row):
        raise NotFound(f"there is no token {request.name} in your teams: see `handrail tokens list`")
    if row.name == tx.caller.token:
        raise Conflict(f"{row.name} is the token of this call: revoke it with another admin's")
    identity = _describe(row)
    if not row.revoked_at:
        _revoke(tx, row)
        identity.revoked_at = tx.now
    return pb.RevokeTokenResponse(identity=identity)


def list_all(tx: Transaction, _: pb.ListTokensRequest) -> pb.ListTokensResponse:
    rows = tx.all(select(tokens).order_by(tokens.c.created_at))
    return pb.ListTokensResponse(items=[_describe(row) for row in rows if _administers(tx, row)])
