"""Laying out SARSA's basis functions, from its settings and from the states of random play."""

import math
from itertools import combinations

import numpy as np

from handrail.errors import InvalidInput, LimitExceeded
from handrail.lattice import MAX_ACTIVE, Lattice
from handrail.spaces import Row
from handrail_engine.learning.sarsa_settings import SarsaSettings

USUAL_ACTIVE = 256
"""Unless told otherwise, a radial function spans as many inputs as keeps a state's functions within this."""
_FLAG_WIDTH = 0.25
"""For an input that is 0 or 1: no radial function then reaches both values."""


def lay_out(settings: SarsaSettings, seen: Row, features: int, seed: int) -> Lattice:
    """`seen` has rows of inputs: the features, and then any flags that the advice mode adds."""
    states, inputs = seen[:, :features], seen.shape[1]
    whole = (states == states.round()).all(axis=0) & (len(states) > 1)
    tabular = settings.basis == "tabular" or (settings.basis == "auto" and whole.all())
    if len(settings.widths) not in (0, 1, features):
        raise InvalidInput(
            f"widths has {len(settings.widths)} numbers: give one, or one for each of the {features} features"
        )
    widths = np.full(inputs, _FLAG_WIDTH)
    if settings.widths:
        widths[:features] = settings.widths
    else:
        measured = np.ptp(states, axis=0) / settings.resolution
        widths[:features] = np.where((measured < 1e-30) | (whole & tabular), 1.0, measured)

    together = inputs if tabular else _together(settings, inputs)
    groups = np.array(list(combinations(range(inputs), together)), np.int64)
    salts = np.random.default_rng(seed).integers(2**64, size=(len(groups), together + 1), dtype=np.uint64)
    return Lattice(
        widths, groups, np.array([not tabular], np.int64), salts | np.uint64(1), np.zeros(0, np.uint64)
    )


def _together(settings: SarsaSettings, inputs: int) -> int:
    def active(together: int) -> int:
        return int(math.comb(inputs, together) * 3**together)

    usual = max(each for each in range(1, min(inputs, 5) + 1) if each == 1 or active(each) <= USUAL_ACTIVE)
    together = min(inputs, settings.together or usual)
    if active(together) > MAX_ACTIVE:
        raise LimitExceeded(
            f"with {inputs:,} inputs taken {together} at a time, a state would switch on more than "
            f"{MAX_ACTIVE:,} radial functions: set a lower `together`, or use --learner dqn"
        )
    return together
