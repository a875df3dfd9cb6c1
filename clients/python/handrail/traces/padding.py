"""Finds rows that only fill space at the ends of episodes, in files that do not mark them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.traces.columns import is_whole
from handrail.traces.episodes import Flags


def filler_actions(actions: NDArray[Any], names: tuple[str, ...], starts: Flags) -> Flags | np.bool_:
    """-1 is no action where it closes each of several episodes and occurs nowhere else."""
    if "-1" not in names:
        return np.False_
    last, marked = np.append(starts[1:], True), actions == names.index("-1")
    return last if 2 < np.count_nonzero(last) < len(last) and (marked == last).all() else np.False_


def rows_of_zeros(table: dict[str, NDArray[Any]], names: tuple[str, ...], starts: Flags) -> Flags | np.bool_:
    """The unused end of a buffer: zero throughout, where real states are fractions that never all vanish."""
    states = table["states"]
    last = np.append(starts[1:], True)
    if "0" not in names or states.shape[1] < 2 or states[last].any(axis=1).all() or is_whole(states[:10_000]):
        return np.False_
    zero = np.asarray(~states.any(axis=1))
    # A task that does pass through the origin shows it elsewhere than at the end of an episode.
    if (zero[:-1] & ~zero[1:] & ~last[:-1]).any():
        return np.False_
    blank = table["actions"] == names.index("0")
    if "rewards" in table:
        blank &= table["rewards"] == 0
    return zero if blank[zero].all() else np.False_
