"""Make the most of a limit on size."""

import math
from collections.abc import Iterator

import numpy as np

from handrail_engine.induction.board import Board
from handrail_engine.induction.draft import Draft, without
from handrail_engine.induction.search import Search
from handrail_engine.induction.simplify import add_rule, price_of_a_mention, sweep

_SHRINK = 0.75
_SMALL = 8
"""Up to this size the choice of default matters so much that rules are also built up from each likely one."""
_ROUNDS = 6
_MOST_ACTIONS_TRIED = 6


def shrinking(search: Search, draft: Draft, stop: float = 0) -> Iterator[Draft]:
    """Ever smaller drafts, down to no rules, with a step at the size `stop` on the way."""
    board = Board(search.sample, draft)
    while board.size:
        target = int(max(stop if board.size > stop else 0, board.size * _SHRINK))
        _trim(board, target)
        sweep(search, board, price_of_a_mention(board), target)
        yield board.draft()


def within_budget(search: Search, draft: Draft, max_size: float) -> Draft:
    """The best draft found within the size, which may be infinite, by wider moves than `simplify` makes."""
    sample = search.sample
    price = price_of_a_mention(Board(sample, draft))

    def loss(candidate: Draft) -> float:
        return Board(sample, candidate).loss(price) if candidate.size <= max_size else math.inf

    # Shrinking goes on past the limit: it may find a shorter way to say as much.
    starts = [min((draft, *shrinking(search, draft, max_size)), key=loss)]
    if max_size <= _SMALL:
        likely = (-sample.totals).argsort(kind="stable")[:3].tolist()
        empty = [Draft((), action, draft.ordered) for action in likely if sample.totals[action]]
        plain = search.without_lines()
        starts.append(min((_exchange(plain, start, price, max_size) for start in empty), key=loss))
        starts += empty[:1] if search.linear else []
    return min((_exchange(search, start, price, max_size) for start in starts), key=loss)


def _exchange(search: Search, draft: Draft, price: float, max_size: float) -> Draft:
    """Add a rule for each action in turn, trim back to the budget, and keep what is better."""
    board = Board(search.sample, draft)
    loss = board.loss(price)
    for _ in range(_ROUNDS):
        before = loss
        for action in board.most_missed()[:_MOST_ACTIONS_TRIED]:
            for strong in (True, False):
                trial = Board(search.sample, board.draft())
                if not add_rule(search, trial, action, strong, price):
                    continue
                if trial.size > max_size:
                    _trim(trial, int(max_size))
                    if set(trial.draft().rules) == set(board.draft().rules):
                        continue
                sweep(search, trial, price, max_size)
                if (trial_loss := trial.loss(price)) < loss - 1e-6:
                    board, loss = trial, trial_loss
        if loss > before - price:
            break
    return board.draft()


def _trim(board: Board, max_size: int) -> None:
    """Remove the rules and conditions that lose the fewest rows for their size."""
    # A cut changes few other losses, so only the cheapest is worked out again before it is made.
    losses = [_cheapest_cut(board, place, board.size - max_size)[0] for place in range(len(board.rules))]
    while board.size > max_size:
        place = int(np.argmin(losses))
        losses[place], slot = _cheapest_cut(board, place, board.size - max_size)
        if losses[place] > min(losses):
            continue
        if slot is None:
            board.remove(place)
            losses[place] = losses[-1]
            losses.pop()
        else:
            rule = board.rules[place]
            board.put(place, rule._replace(conditions=without(rule.conditions, slot)))
    board.settle_default()


def _cheapest_cut(board: Board, place: int, excess: int) -> tuple[float, int | None]:
    """The rows lost for each mention that had to go, and which condition to drop: None for the whole rule."""
    rule, at_stake = board.rules[place], board.stake(place).rows
    net = board.net(board.fires[place] & at_stake, rule.action)
    cuts: list[tuple[float, int | None]] = [(net / min(rule.size, excess), None)]
    for slot, condition in enumerate(rule.conditions if len(rule.conditions) > 1 else ()):
        wider = board.net(board.sample.fires(without(rule.conditions, slot), at_stake), rule.action)
        cuts.append(((net - wider) / min(condition.size, excess), slot))
    return min(cuts, key=lambda cut: cut[0])
