"""Choosing rows: to search, to hold out, and to look at again. Nothing here copies a whole table."""

from typing import Literal, NamedTuple

import numpy as np

from handrail.rules.ruleset import RuleSet
from handrail.traces.table import Trace
from handrail_engine.induction.draft import Mask, Rows

_CHUNK = 1 << 18
_ONE_IN = 5
_BLOCKS = 25


class HeldOut(NamedTuple):
    kind: Literal["episodes", "time blocks", "nothing"]
    rows: Mask


def draw_rows(eligible: Mask, most: int, random: np.random.Generator) -> Rows:
    """Every eligible row or, if there are too many, about `most` of them."""
    share = most / np.count_nonzero(eligible)
    if share >= 1:
        return np.flatnonzero(eligible)
    drawn = np.sort(random.choice(len(eligible), int(share * len(eligible)), replace=False, shuffle=False))
    return drawn[eligible[drawn]]


def some_rows(trace: Trace, rows: Rows | Mask) -> Trace:
    return Trace(
        trace.states[rows], trace.actions[rows], trace.features, trace.action_names, trace.categories
    )


def hold_out(trace: Trace, seed: int) -> HeldOut:
    """A fifth of the episodes or else of the time: neighbouring steps are too alike to test each other."""
    if trace.episodes is not None:
        held = np.zeros(int(trace.episodes.max()) + 1, np.bool_)
        held[trace.episodes] = True
        episodes = np.random.default_rng(seed).permutation(np.flatnonzero(held))
        held[episodes[max(1, len(episodes) // _ONE_IN) :]] = False
        rows = held[trace.episodes]
        if len(trace) / 50 <= np.count_nonzero(rows) <= len(trace) / 2:
            return HeldOut("episodes", rows)
    if len(trace) < _ONE_IN:
        return HeldOut("nothing", np.zeros(len(trace), np.bool_))
    blocks = min(_BLOCKS, len(trace))
    lengths = np.diff(np.arange(blocks + 1) * len(trace) // blocks)
    return HeldOut("time blocks", np.repeat(np.arange(blocks) % _ONE_IN == _ONE_IN // 2, lengths))


def wrong_rows(rules: RuleSet, trace: Trace, eligible: Mask, most: int) -> Rows:
    """Up to `most` eligible rows on which the rules differ from the trace."""
    wrong = []
    for start in range(0, len(trace), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        differs = rules.predict(trace.states[chunk], trace.categories) != trace.actions[chunk]
        wrong.append(start + np.flatnonzero(differs & eligible[chunk]))
    rows = np.concatenate(wrong)
    return rows[:: len(rows) // most + 1]
