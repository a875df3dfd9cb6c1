"""Means over seeds, with their uncertainty."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 2_000


def estimate(by_seed: NDArray[Any]) -> dict[str, Any]:
    """The mean over the first axis, with its 95% bootstrap interval."""
    seeds = len(by_seed)
    weights = np.random.default_rng(0).multinomial(seeds, [1 / seeds] * seeds, _RESAMPLES) / seeds
    low, high = np.percentile(weights @ by_seed, [2.5, 97.5], axis=0)
    return {"mean": by_seed.mean(axis=0).tolist(), "low": low.tolist(), "high": high.tolist()}


def verdict(ours: list[float], theirs: list[float]) -> str:
    """Compares runs seed by seed."""
    gain = estimate(np.subtract(ours, theirs))
    return "helped" if gain["low"] > 0 else "hurt" if gain["high"] < 0 else "cannot tell"
