"""Fit the rules to each other, and drop what does not pay for its size.

Covering learns each rule before it knows the later ones. Here each is refitted to the rows whose outcome it
decides, given all the others. Every step lowers the loss: the wrong rows, plus a price for each mention.
"""

import math

import numpy as np

from handrail_engine.induction import kernels
from handrail_engine.induction.board import Board, Stake
from handrail_engine.induction.cn2 import HEAVIEST_VOTE
from handrail_engine.induction.draft import Draft, Goal, Rule, conjoin, cost_of, without
from handrail_engine.induction.search import Search

_ROUNDS = 2
_MOST_ADDED = 4
_LEAD = 0.25
_ROUNDING = 1e-6


def price_of_a_mention(board: Board) -> float:
    """The rows that a mention must mend: more than luck would, and a visible share of the errors."""
    errors = board.errors() + board.size  # On new rows, expect about one more error for each mention.
    price = max(0.7 + 0.25 * math.sqrt(errors), 0.004 * errors)
    # Among hundreds of actions, each has too few rows to pay that.
    return min(price, max(2, board.sample.rows / int(np.count_nonzero(board.sample.totals)) / 8))


def simplify(search: Search, draft: Draft) -> Draft:
    board = Board(search.sample, draft)
    price = price_of_a_mention(board)
    if not board.ordered:
        # On noisy data no rule can lead by much, so the bar follows how well the whole vote does.
        search.least_lead = _LEAD * max(0, 1 - 2 * board.errors() / board.sample.rows)
    sweep(search, board, price)
    board = _best_default(_best_prefix(board, price) if board.ordered else board, price)
    for _ in range(_ROUNDS):
        price = price_of_a_mention(board)
        # Covering leaves a vote with rows that are covered but outvoted. A list has none.
        extended = not board.ordered and _extend(search, board, price)
        sweep(search, board, price)
        if not extended:
            break
    return board.draft()


def _best_prefix(board: Board, price: float) -> Board:
    """Cut off a list's tail if it does not pay as a whole, though each of its rules props up the others."""
    sample, draft = board.sample, board.draft()
    rows, left = sample.everything, sample.totals
    spent, endings = 0.0, [(float(left.sum() - left.max()), 0, int(left.argmax()))]
    for length, rule in enumerate(draft.rules, start=1):
        fires = sample.fires(rule.conditions)
        decided = sample.action_weights(sample.narrow(rows, fires))
        rows, left = sample.narrow(rows, ~fires), left - decided
        spent += float(decided.sum() - decided[rule.action]) + price * cost_of(rule.conditions)
        endings.append((spent + float(left.sum() - left.max()), length, int(left.argmax())))
    _, length, default = min(endings)
    return Board(sample, Draft(draft.rules[:length], default, ordered=True))


def _best_default(board: Board, price: float) -> Board:
    """An action with many rules may be cheaper as the default, which no change to one rule would find."""
    best, least = board, board.loss(price)
    for action in sorted({rule.action for rule in board.rules} - {board.default}):
        trial = Board(board.sample, board.draft()._replace(default=action))
        for place, rule in reversed(list(enumerate(trial.rules))):
            if rule.action == action:
                net = trial.net(trial.fires[place] & trial.stake(place).rows, action)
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


def sweep(search: Search, board: Board, price: float, max_size: float = math.inf) -> None:
    """Refit every rule once, the last learned first."""
    for place in reversed(range(len(board.rules))):
        search.checkpoint()
        refit(search, board, place, price, max_size)
    board.settle_default()


def refit(search: Search, board: Board, place: int, price: float, max_size: float) -> None:
    """Choose one rule's strength and conditions anew, or remove it."""
    at_stake, reach = _reweigh(board, place)
    sample, rule = search.sample, board.rules[place]
    room = max_size if max_size == math.inf else rule.size + max(0, max_size - board.size)
    conditions = rule.conditions
    worth = board.net(board.fires[place] & at_stake, rule.action) - price * cost_of(conditions)
    if not search.is_sound(conditions, rule.action, reach):  # It was cut, or earlier rules grew over it.
        worth = 0.0
    # Each condition in turn is dropped or replaced; the step past the end tries adding one.
    for slot in (*reversed(range(len(conditions))), search.max_length):
        others = without(conditions, slot)
        if len(others) == search.max_length:
            continue
        decided = sample.fires(others, at_stake)
        replaced = conditions[slot] if slot < len(conditions) else None
        splits = search.splits(np.flatnonzero(decided), Goal(rule.action, kernels.NET_GAIN), 1, replaced)
        candidates = [(conjoin(others, split.condition), split.score) for split in splits]
        if others and replaced:
            candidates.insert(0, (others, board.net(decided, rule.action)))
        for candidate, estimate in candidates:
            cost = price * cost_of(candidate)
            if estimate - cost <= worth + _ROUNDING or sum(part.size for part in candidate) > room:
                continue
            value = board.net(sample.fires(candidate, at_stake), rule.action) - cost
            if value > worth + _ROUNDING and search.is_sound(candidate, rule.action, reach):
                conditions, worth = candidate, value
    if worth > _ROUNDING:
        board.put(place, rule._replace(conditions=conditions))
    else:
        board.remove(place)


def add_rule(search: Search, board: Board, action: int, strong: bool, price: float) -> bool:
    """Add the best rule that outranks the others, or the best that yields to them, if it pays."""
    place = len(board.rules)
    strongest = 2 * place + 1 if board.ordered else HEAVIEST_VOTE
    board.put(place, Rule((), action, strongest if strong else 1))
    at_stake, reach = board.stake(place)
    mended, spoiled = search.sample.weigh(at_stake, action)
    if mended <= price:
        board.remove(place)
        return False
    goal = Goal(action, kernels.M_ESTIMATE, mended / (mended + spoiled), 2 + mended / 2)
    found = search.best_rule(np.flatnonzero(at_stake), [goal])
    if found is None or not search.is_sound(found.conditions, action, reach):
        board.remove(place)
        return False
    board.put(place, board.rules[place]._replace(conditions=found.conditions))
    refit(search, board, place, price, math.inf)
    return len(board.rules) > place


def _reweigh(board: Board, place: int) -> Stake:
    """Give a rule its best weight, or place in the list. Returns its stake there."""
    sample, rule = board.sample, board.rules[place]
    needed = board.needed(place)
    rows = np.flatnonzero(board.fires[place] & (needed != kernels.UNCONTESTED))
    strongest = max(other.strength for other in board.rules) + 1 if board.ordered else HEAVIEST_VOTE
    signed = np.where(sample.actions[rows] == rule.action, sample.weights[rows], -sample.weights[rows])
    net = np.bincount(needed[rows], signed, strongest + 1)[: strongest + 1].cumsum()
    strength = int(net[1:].argmax()) + 1
    if board.ordered and net[strength] <= net[rule.strength] + _ROUNDING:
        strength = rule.strength
    stake = board.stake_at(strength)
    board.put(place, rule._replace(strength=strength))
    return stake
