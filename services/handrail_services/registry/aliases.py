"""Aliases, which are the last of a history of moves."""

from datetime import UTC, date, datetime, time

from sqlalchemy import select

from handrail.errors import Conflict, InvalidInput, NotApproved, NotFound
from handrail.refs import checked_alias, parse_ref
from handrail.signed import require_usable
from handrail.v1 import registry_pb2 as pb
from handrail_services.registry import catalogue
from handrail_services.registry.schema import alias_moves, versions
from handrail_services.registry.transaction import AnyRow, Query, Transaction, timestamp
from handrail_services.serving.callers import Ability

_MOVES = select(alias_moves, versions.c.version, versions.c.digest).join(versions)


def _moves(name: str, alias: str) -> Query:
    return _MOVES.where(alias_moves.c.name == name, alias_moves.c.alias == alias)


def _describe(move: AnyRow) -> pb.AliasMove:
    return pb.AliasMove(**{field.name: getattr(move, field.name) for field in pb.AliasMove.DESCRIPTOR.fields})


def _current(tx: Transaction, name: str, alias: str) -> AnyRow | None:
    return tx.first(_moves(name, alias).order_by(alias_moves.c.number.desc()))


def _alias_in(ref: str) -> str:
    if (alias := parse_ref(ref).alias) is None:
        raise InvalidInput(f"{ref} names no alias: write NAME@ALIAS")
    return alias


def _check_expected(
    request: pb.MoveAliasRequest | pb.RollBackAliasRequest, alias: str, current: AnyRow | None
) -> None:
    if request.HasField("expected_version") and request.expected_version != (
        current.version if current else 0
    ):
        state = f"{current.person} moved it to version {current.version}" if current else "it does not exist"
        raise Conflict(f"{alias} is not at version {request.expected_version}: {state}")


def _point(
    tx: Transaction, action: str, alias: str, current: AnyRow | None, target: AnyRow, undo_to: int | None
) -> pb.AliasMove:
    if target.status in ("draft", "rejected"):
        raise NotApproved(f"{target.ref} is not approved, so no alias may point at it: have it signed first")
    require_usable(target._asdict(), allow_draft=None)
    if current is not None:
        tx.update(alias_moves, alias_moves.c.number == current.number, current=False)
    move = {"name": target.name, "alias": alias, "person": tx.caller.person, "moved_at": tx.now}
    tx.insert(alias_moves, **move, version_number=target.number, undo_to=undo_to, current=True)
    tx.record(
        action,
        target.team,
        target.name,
        alias=alias,
        version=target.version,
        before=current and current.version,
    )
    return pb.AliasMove(**move, version=target.version, digest=target.digest)


def move(tx: Transaction, request: pb.MoveAliasRequest) -> pb.MoveAliasResponse:
    target, alias = catalogue.find_to_change(tx, request.ref, Ability.WRITE), checked_alias(request.alias)
    current = _current(tx, target.name, alias)
    _check_expected(request, alias, current)
    undo_to = None
    if current is not None:
        undo_to = current.undo_to if current.version == target.version else current.number
    return pb.MoveAliasResponse(move=_point(tx, "alias.move", alias, current, target, undo_to))


def roll_back(tx: Transaction, request: pb.RollBackAliasRequest) -> pb.RollBackAliasResponse:
    alias = _alias_in(request.ref)
    current = _current(tx, catalogue.find_to_change(tx, request.ref, Ability.WRITE).name, alias)
    _check_expected(request, alias, current)
    earlier = current and tx.first(_MOVES.where(alias_moves.c.number == current.undo_to))
    if earlier is None:
        raise Conflict(
            f"{request.ref} has no earlier version to return to: move it with `handrail rules alias`"
        )
    target = catalogue.by_number(tx, earlier.version_number)
    return pb.RollBackAliasResponse(
        move=_point(tx, "alias.rollback", alias, current, target, earlier.undo_to)
    )


def _span(text: str) -> tuple[str, str]:
    try:
        if len(text) <= len("YYYY-MM-DD"):
            start, end = (
                datetime.combine(date.fromisoformat(text), edge, UTC) for edge in (time.min, time.max)
            )
        else:
            moment = datetime.fromisoformat(text)
            start = end = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        return timestamp(start), timestamp(end)
    except ValueError, OverflowError:
        raise InvalidInput(f"{text!r} is not a time: write 2027-03-03, or 2027-03-03T14:00+01:00") from None


def history(tx: Transaction, request: pb.GetAliasHistoryRequest) -> pb.GetAliasHistoryResponse:
    alias = _alias_in(request.ref)
    moves = list(tx.all(_moves(catalogue.find(tx, request.ref).name, alias).order_by(alias_moves.c.number)))
    if request.at:
        start, end = _span(request.at.strip())
        if moves[0].moved_at > end:
            raise NotFound(
                f"{request.ref} did not exist at {request.at}: it was first set at {moves[0].moved_at}"
            )
        before = [move for move in moves if move.moved_at <= start]
        moves = before[-1:] + [move for move in moves if start < move.moved_at <= end]
    return pb.GetAliasHistoryResponse(moves=map(_describe, moves))
