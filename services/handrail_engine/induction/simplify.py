"""Fit the rules to each other, and drop what does not pay for its size.

Covering learns each rule before it knows the later ones. Here each is refitted to the rows whose outcome it
decides, given all the others. Every step raises the rows that are right, less a price for each feature mention.
"""

from __future__ import annotations

import math

import numpy as np

from handrail_engine.induction import kernels
from handrail_engine.induction.board import Board
from handrail_engine.induction.cn2 import HEAVIEST_VOTE
from handrail_engine.induction.draft import Conjunction, Draft, Goal, Mask, conjoin, cost_of, without
from handrail_engine.induction.search import Search

_SWEEPS = 3
_ROUNDING = 1e-6


def price_of_a_mention(errors: float) -> float:
    """The rows that a mention must mend: more than luck would, and a visible share of the errors."""
    return max(0.6, 0.2 * math.sqrt(errors), 0.004 * errors)


def simplify(search: Search, draft: Draft) -> Draft:
    board = Board(search.sample, draft)
    for _ in range(_SWEEPS):
        price = price_of_a_mention(board.errors())
        if sweep(search, board, price) <= price:
            break
    return board.draft()


def sweep(search: Search, board: Board, price: float, max_size: float = math.inf) -> float:
    """Refit every rule once, the last learned first, and return the improvement."""
    search.checkpoint()
    improvement = 0.0
    for place in reversed(range(len(board.rules))):
        improvement += refit(search, board, place, price, max_size)
    board.settle_default()
    return improvement


def refit(search: Search, board: Board, place: int, price: float, max_size: float) -> float:
    """Choose one rule's strength and conditions anew, or remove it. Returns the improvement."""
    at_stake, improvement = _reweigh(board, place)
    rule = board.rules[place]
    room = max_size - board.size + rule.size

    def worth(conditions: Conjunction) -> float:
        return board.net(search.sample.fires(conditions, at_stake), rule.action) - price * cost_of(conditions)

    conditions = rule.conditions
    before = best = worth(conditions)
    # Each condition in turn is replaced or dropped; the step past the end tries adding one.
    for slot in (*reversed(range(len(conditions))), search.max_length):
        for candidate in _alternatives(search, conditions, slot, at_stake, rule.action):
            if candidate == conditions or sum(condition.size for condition in candidate) > max(
                room, rule.size
            ):
                continue
            if (value := worth(candidate)) > best + _ROUNDING and search.covers_enough(candidate):
                conditions, best = candidate, value
    if best <= _ROUNDING:
        board.remove(place)
        return improvement - before
    board.put(place, rule._replace(conditions=conditions))
    return improvement + best - before


def _alternatives(
    search: Search, conditions: Conjunction, slot: int, at_stake: Mask, action: int
) -> list[Conjunction]:
    """The conditions without the one in `slot`, and with the best others in its place."""
    others = without(conditions, slot)
    alternatives = [others] if others else []
    if len(others) < search.max_length:
        rows = np.flatnonzero(search.sample.fires(others, at_stake))
        replaced = conditions[slot] if slot < len(conditions) else None
        splits = search.splits(rows, Goal(action, kernels.NET_GAIN), 1, replaced)
        alternatives += [conjoin(others, split.condition) for split in splits]
    return alternatives


def _reweigh(board: Board, place: int) -> tuple[Mask, float]:
    """Give a rule its best weight, or place in the list. Returns its rows at stake, and the improvement."""
    sample, rule = board.sample, board.rules[place]
    needed = board.needed(place)
    rows = np.flatnonzero(board.fires[place] & (needed != kernels.UNCONTESTED))
    strongest = max(other.strength for other in board.rules) + 1 if board.ordered else HEAVIEST_VOTE
    signed = np.where(sample.actions[rows] == rule.action, sample.weights[rows], -sample.weights[rows])
    net = np.bincount(needed[rows], signed, strongest + 1)[: strongest + 1].cumsum()
    strength = int(net[1:].argmax()) + 1
    improvement = float(net[strength] - net[rule.strength])
    if board.ordered and improvement <= _ROUNDING:
        strength = rule.strength
    at_stake = needed <= strength
    board.put(place, rule._replace(strength=strength))
    return at_stake, improvement
