"""Estimates over seeds, and what they allow one to say."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from handrail.experiments.measures import Numbers

FEWEST_SEEDS = 6
"""With fewer, even agreement of every seed happens by chance more than one time in twenty."""
_RESAMPLES = 4_000


@lru_cache(maxsize=64)
def _weights(seeds: int, stream: int = 0) -> Numbers:
    """Each row is one resample of the seeds."""
    return np.random.default_rng(stream).multinomial(seeds, [1 / seeds] * seeds, _RESAMPLES) / seeds


def _interval(value: Any, resampled: Numbers) -> dict[str, Any]:
    low, high = np.percentile(resampled, [2.5, 97.5], axis=0)
    return {"mean": value.tolist(), "low": low.tolist(), "high": high.tolist()}


def estimate(by_seed: ArrayLike) -> dict[str, Any]:
    """The mean over the first axis, with its 95% bootstrap interval."""
    values = np.asarray(by_seed, np.float64)
    return _interval(values.mean(axis=0), _weights(len(values)) @ values)


def comparison(ours: ArrayLike, theirs: ArrayLike) -> dict[str, Any]:
    """The mean gain, seed by seed, with a verdict from a two-sided sign-flip test at 5%."""
    gains = np.subtract(ours, theirs)
    if len(gains) <= 12:
        flips = (np.arange(2 ** len(gains))[:, None] >> np.arange(len(gains))) & 1
    else:
        flips = np.random.default_rng(0).integers(2, size=(_RESAMPLES, len(gains)))
        flips[0] = 0
    chance = float(np.mean(np.abs((1 - 2 * flips) @ gains) >= abs(gains.sum()) * (1 - 1e-9)))
    verdict = "cannot tell" if chance > 0.05 else "helped" if gains.sum() > 0 else "hurt"
    return estimate(gains) | {"p": chance, "verdict": verdict}


def ratio(tasks: Sequence[tuple[ArrayLike, ArrayLike]]) -> dict[str, Any] | None:
    """The geometric mean, over tasks, of our mean over theirs. None unless every mean is above zero."""
    logs = []
    for stream, pair in enumerate(tasks):
        values = np.array(pair, np.float64).T
        means = np.vstack([values.mean(axis=0), _weights(len(values), stream) @ values])
        if (means <= 0).any():
            return None
        logs.append(np.log(means[:, 0] / means[:, 1]))
    ratios = np.exp(np.mean(logs, axis=0))
    return _interval(ratios[0], ratios[1:])
