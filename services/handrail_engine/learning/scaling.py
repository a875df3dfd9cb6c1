"""Scaling a network's inputs by the states seen so far, so that a feature's units do not matter.

A scaling is a row of centres and a row of gains: the network is given `(inputs - centre) * gain`.
"""

from collections.abc import Sequence

import numpy as np

from handrail.policies import Layer
from handrail_engine.learning.kernels.transitions import Batch

_MOST_NUMBERS = 1_000_000


def fitted(states: Batch, scaled: int) -> Batch:
    """The scaling that standardises the first `scaled` columns, and leaves the others as they are."""
    sample = states[:: max(1, states.size // _MOST_NUMBERS)].astype(np.float64)
    centre = sample.mean(axis=0)
    # The range bounds the gain of a feature that is rarely off its usual value.
    spread = np.maximum(sample.std(axis=0), np.ptp(sample, axis=0) / 4)
    gain = 1 / np.where(spread > 1e-12 + 1e-6 * np.abs(centre), spread, 1)
    centre[scaled:], gain[scaled:] = 0, 1
    return np.array([centre, gain], np.float32)


def rescaled(layers: Sequence[Layer], old: Batch, new: Batch | None) -> list[Layer]:
    """Layers that compute the same under the `new` scaling, or under none, as these do under the `old`."""
    (weight, bias), *rest = layers
    centre, gain = (0, 1) if new is None else new.astype(np.float64)
    plain = weight.astype(np.float64) * old[1]
    first = Layer((plain / gain).astype(np.float32), (bias + plain @ (centre - old[0])).astype(np.float32))
    return [first, *rest]
