"""Fit the rules to each other, and drop what does not pay for its size.

Covering learns each rule before it knows the later ones. Here each is refitted to the rows whose outcome it
decides, given all the others. Every step lowers the loss: the wrong rows, plus a price for each mention.
"""

from __future__ import annotations

import math

import numpy as np

from handrail_engine.induction import kernels
from handrail_engine.induction.board import Board
from handrail_engine.induction.cn2 import HEAVIEST_VOTE
from handrail_engine.induction.draft import Conjunction, Draft, Goal, Mask, Rule, conjoin, cost_of, without
from handrail_engine.induction.search import Search

_ROUNDS = 2
_E = 0
_MOST_ADDED = 4
_A, _B, _C, _M = 0.6, 0.2, 0.004, 0.5
_ROUNDING = 1e-6


def price_of_a_mention(errors: float) -> float:
    """The rows that a mention must mend: more than luck would, and a visible share of the errors."""
    return max(_A, _B * math.sqrt(errors), _C * errors)


def simplify(search: Search, draft: Draft) -> Draft:
    board = Board(search.sample, draft)
    price = price_of_a_mention(board.errors())
    sweep(search, board, price)
    board = _best_default(board, price)
    for _ in range(_ROUNDS):
        price = price_of_a_mention(board.errors())
        # Covering leaves a vote with rows that are covered but outvoted. A list has none.
        extended = (_E or not board.ordered) and _extend(search, board, price)
        sweep(search, board, price)
        if not extended:
            break
    return board.draft()


def _best_default(board: Board, price: float) -> Board:
    """An action with many rules may be cheaper as the default, which no change to a single rule would find."""
    best, least = board, board.loss(price)
    for action in sorted({rule.action for rule in board.rules} - {board.default}):
        trial = Board(board.sample, board.draft()._replace(default=action))
        for place, rule in reversed(list(enumerate(trial.rules))):
            if rule.action == action:
                net = trial.net(trial.fires[place] & trial.at_stake(place), action)
                if net <= price * cost_of(rule.conditions):
                    trial.remove(place)
        if (loss := trial.loss(price)) < least:
            best, least = trial, loss
    return best


def _extend(search: Search, board: Board, price: float) -> bool:
    """Add rules for the rows that are still wrong, for as long as they pay."""
    before = len(board.rules)
    for action in board.most_missed():
        for _ in range(_MOST_ADDED):
            if not add_rule(search, board, action, True, price):
                break
    return len(board.rules) > before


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


def add_rule(search: Search, board: Board, action: int, strong: bool, price: float) -> bool:
    """Add the best rule that outranks the others, or the best that yields to them, if it pays."""
    place = len(board.rules)
    strongest = 2 * place + 1 if board.ordered else HEAVIEST_VOTE
    board.put(place, Rule((), action, strongest if strong else 1))
    at_stake = board.at_stake(place)
    mended, spoiled = search.sample.weigh(at_stake, action)
    if mended <= price:
        board.remove(place)
        return False
    goal = Goal(action, kernels.M_ESTIMATE, mended / (mended + spoiled), 2 + mended * _M)
    found = search.best_rule(np.flatnonzero(at_stake), [goal])
    if found is None or not search.covers_enough(found.conditions):
        board.remove(place)
        return False
    board.put(place, board.rules[place]._replace(conditions=found.conditions))
    refit(search, board, place, price, math.inf)
    return len(board.rules) > place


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
