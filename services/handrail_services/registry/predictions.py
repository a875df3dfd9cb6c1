"""Predict. The usual call touches no database: the store's cache is dropped on every audited change."""

import asyncio
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from handrail.errors import InvalidInput, LimitExceeded
from handrail.rules.ruleset import Decision, RuleSet
from handrail.signed import require_usable, statement_of
from handrail.v1 import registry_pb2 as pb
from handrail_services.registry import catalogue, publishing
from handrail_services.registry.store import Store
from handrail_services.registry.transaction import Transaction
from handrail_services.serving.callers import Ability, Caller

_MAX_CACHED = 10_000
_MAX_EXPLAINED_FLAGS = 1 << 30
# Smaller batches take less time than handing them to a thread would.
_INLINE_BYTES = 16 << 10


@dataclass(frozen=True, eq=False)
class Served:
    rules: RuleSet
    ref: str
    team: str
    draft: bool

    def fired(self, index: int) -> pb.FiredRule:
        return pb.FiredRule(index=index, line=self.rules.rules[index].line, text=self.rules.describe(index))


_served = lru_cache(maxsize=128)(Served)


@lru_cache(maxsize=20_000)
def _response(served: Served, decision: Decision) -> pb.PredictResponse:
    actions = served.rules.actions
    return pb.PredictResponse(
        action=actions[decision.action] if decision.action >= 0 else None,
        fired=map(served.fired, decision.fired),
        forbidden=[actions[action] for action in decision.forbidden],
        digest=served.rules.digest,
        ref=served.ref,
        draft=served.draft,
    )


def _load(tx: Transaction, ref: str, allow_draft: bool) -> Served:
    row = catalogue.find(tx, ref, Ability.PREDICT)
    require_usable(row._asdict(), allow_draft)
    source = catalogue.source_of(tx, row)
    statement_of(row._asdict()).check_source(source)
    return _served(publishing.parsed(source), row.ref, row.team, row.status != "approved")


def _record_draft(tx: Transaction, served: Served) -> None:
    tx.record("predict.draft", served.team, served.ref, digest=served.rules.digest)


def _checked_places(served: Served, places: Any, width: int) -> None:
    features = served.rules.features
    if width != len(features):
        raise InvalidInput(f"{served.ref} takes {len(features)} values ({', '.join(features)}), not {width}")
    if places and max(places) >= width:
        raise InvalidInput(f"there is a category for position {max(places)}, but a state has {width} values")


def _answer_batch(served: Served, request: pb.PredictBatchRequest) -> pb.PredictBatchResponse:
    rules, data = served.rules, request.states
    _checked_places(served, request.categories, request.width)
    if len(data) % (8 * request.width):
        raise InvalidInput(f"{len(data)} bytes are not whole rows of {request.width} float64 values")
    states = np.frombuffer(data, "<f8").reshape(-1, request.width)
    categories = {rules.features[place]: list(names.names) for place, names in request.categories.items()}
    response = pb.PredictBatchResponse(
        action_names=rules.actions, digest=rules.digest, ref=served.ref, draft=served.draft
    )
    if request.explain:
        if len(states) * (len(rules.rules) + len(rules.actions)) > _MAX_EXPLAINED_FLAGS:
            raise LimitExceeded(
                f"{len(states):,} states are too many to explain at once: send fewer in a call"
            )
        actions, fired, forbidden = rules.decide_batch(states, categories)
        response.fired = np.packbits(fired, axis=1).tobytes()
        response.forbidden = np.packbits(forbidden, axis=1).tobytes()
        response.rules.extend(map(served.fired, range(len(rules.rules))))
    else:
        actions = rules.predict(states, categories)
    response.actions = actions.astype("<i4", copy=False).tobytes()
    return response


class Predictor:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._recorded_drafts: set[tuple[str, str]] = set()

    async def _fetch(self, caller: Caller, ref: str, allow_draft: bool) -> Served:
        cache = self._store.cache
        served: Served = await self._store.read(caller, _load, ref, allow_draft)
        if served.draft and (caller.token, served.ref) not in self._recorded_drafts:
            await self._store.write(caller, _record_draft, served)
            self._recorded_drafts.add((caller.token, served.ref))
        if len(cache) >= _MAX_CACHED:
            cache.clear()
        cache[caller.token, ref, allow_draft] = served
        return served

    async def predict(self, caller: Caller, request: pb.PredictRequest) -> pb.PredictResponse:
        key = (caller.token, request.ref, request.allow_draft)
        served = self._store.cache.get(key) or await self._fetch(caller, *key[1:])
        state: list[Any] = list(request.state)
        _checked_places(served, request.categories, len(state))
        for place, category in request.categories.items():
            state[place] = category
        return _response(served, served.rules.decide(state))

    async def predict_batch(self, caller: Caller, request: pb.PredictBatchRequest) -> pb.PredictBatchResponse:
        key = (caller.token, request.ref, request.allow_draft)
        served = self._store.cache.get(key) or await self._fetch(caller, *key[1:])
        if len(request.states) <= _INLINE_BYTES:
            return _answer_batch(served, request)
        return await asyncio.to_thread(_answer_batch, served, request)
