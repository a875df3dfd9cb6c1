"""Move each threshold from the edge of its bin to the best gap in the data, and write it short."""

import math

import numpy as np

from handrail_engine.induction.board import Board
from handrail_engine.induction.decimals import gap_around, shortest_between
from handrail_engine.induction.draft import Bound, Draft, Floats, Rows, without
from handrail_engine.induction.sample import Sample
from handrail_engine.induction.search import Search


def place_thresholds(search: Search, draft: Draft, move: bool) -> Draft:
    """Without `move`, every threshold stays between the same two values of the sample.

    Going down a list, each rule's coverage is final in its turn, so a rule with too little is dropped here.
    """
    sample = search.sample
    board = Board(sample, draft)
    # A shorter number may cost a few rows, far fewer than chance moves the errors by. Exact rules stay exact.
    slack = 0.04 * math.sqrt(board.errors()) + 1e-6
    for place, rule in enumerate(draft.rules):
        search.checkpoint()
        conditions, (at_stake, reach) = rule.conditions, board.stake(place)
        for slot, bound in enumerate(conditions):
            if not isinstance(bound, Bound):
                continue
            values = bound.left_side(sample.columns)
            ordered = np.sort(values[~np.isnan(values)]) if bound.slope else sample.sorted[bound.feature]
            gaps = [gap_around(ordered, bound.threshold)]
            rows = np.flatnonzero(sample.fires(without(conditions, slot), at_stake))
            if move and (better := _best_gap(sample, bound, rule.action, rows, values, ordered, slack)):
                gaps.insert(0, better)
            for low, high in gaps:
                written = bound._replace(threshold=_short(sample, bound, ordered, low, high))
                conditions = (*conditions[:slot], written, *conditions[slot + 1 :])
                if search.is_sound(conditions, rule.action, reach):
                    break
        board.put(place, rule._replace(conditions=conditions))
        if not search.is_sound(conditions, rule.action, reach):
            board.fires[place] = False
    for place in np.flatnonzero(~board.fires.any(axis=1))[::-1].tolist():
        board.remove(place)
    board.settle_default()
    return board.draft()


def _best_gap(
    sample: Sample, bound: Bound, action: int, rows: Rows, values: Floats, ordered: Floats, slack: float
) -> tuple[float, float] | None:
    """The range of thresholds that do best on the rows which this bound decides, give or take the slack."""
    # The search has already found the right bin, so only the rows around it need sorting.
    decided = values[rows]
    nearby = np.concatenate([ordered[:1], np.sort(decided[~np.isnan(decided)]), ordered[-1:]])
    cut = int(nearby.searchsorted(bound.threshold, side="right"))  # Past every value that equals it.
    reach = max(100, len(sample) // 100)
    low, high = nearby[max(0, cut - reach)], nearby[min(len(nearby) - 1, cut + reach)]
    rows = rows[(decided >= low) & (decided <= high)]
    rows = rows[values[rows].argsort()]
    signed = np.where(sample.actions[rows] == action, sample.weights[rows], -sample.weights[rows])
    # Gap k lies between fences k and k + 1, with k of the rows at or below it.
    fences = np.concatenate([[low], values[rows], [high]])
    net = np.concatenate([[0.0], signed.cumsum(dtype=np.float64)]) * (-1 if bound.above else 1)
    gaps = np.flatnonzero(fences[1:] > fences[:-1])
    if not len(gaps):
        return None
    net = net[gaps]
    best = int(net.argmax())
    worse = np.concatenate([[-1], np.flatnonzero(net < net[best] - slack), [len(gaps)]])
    after = int(worse.searchsorted(best))
    return float(fences[gaps[worse[after - 1] + 1]]), float(fences[gaps[worse[after] - 1] + 1])


def _short(sample: Sample, bound: Bound, ordered: Floats, low: float, high: float) -> float:
    states = sample.trace.states

    def taken(value: float) -> bool:
        """A threshold never equals a value in the trace, even one outside the sample."""
        if ordered[min(int(ordered.searchsorted(value)), len(ordered) - 1)] == value:
            return True
        if bound.slope or sample.rows == len(states) or float(states.dtype.type(value)) != value:
            return False
        return bool((states[:, bound.feature] == value).any())

    return shortest_between(low, high, taken)
