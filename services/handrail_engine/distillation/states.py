"""Choosing the states that stand for a set of episodes."""

from collections.abc import Sequence

import numpy as np

from handrail.rules.binding import bind_features
from handrail.rules.ruleset import RuleSet
from handrail.spaces import Interface
from handrail_engine.distillation.trials import Floats

_RESTING = 0.05
"""What a step that goes nowhere counts for, beside one of average length."""


def spread_out(paths: Sequence[Floats], most: int, random: np.random.Generator) -> Floats:
    """Up to `most` states, drawn by distance travelled, so that long waits do not crowd out the action."""
    states = np.concatenate(paths)
    scale = states.std(axis=0)
    scale[scale == 0] = 1
    moves = np.concatenate([_moves(path / scale) for path in paths])
    typical = moves.mean() or 1.0
    chances = np.minimum(moves, typical) + _RESTING * typical
    count = min(most, max(1, round(chances.sum() / chances.max())))
    return states[np.sort(random.choice(len(states), count, replace=False, p=chances / chances.sum()))]


def _moves(path: Floats) -> Floats:
    if len(path) == 1:
        return np.ones(1)
    lengths = np.linalg.norm(np.diff(path, axis=0), axis=1)
    return np.append(lengths, lengths[-1])


def seen_by(rules: RuleSet, interface: Interface, states: Floats) -> Floats:
    """The environment's states as rows of the rules' own features."""
    return states[:, bind_features(rules.features, interface.features)]
