"""Finding the best of several rule sets with few steps: the worse half drops out, again and again."""

import math
from collections.abc import Sequence

import numpy as np

from handrail.rules.ruleset import RuleSet
from handrail_engine.distillation.trials import Floats, Trials


def race(trials: Trials, candidates: Sequence[RuleSet], steps: float, keep: int = 1) -> list[RuleSet]:
    """The best `keep`, the best first. Ties, and a lack of steps, favour the earlier."""
    alive = list(dict.fromkeys(candidates))
    totals = np.zeros(len(alive))
    rounds = max(1, math.ceil(math.log2(len(alive) / keep))) if len(alive) > 1 else 0
    for _ in range(rounds):
        totals += trials.play(alive, trials.fresh_seeds(steps / rounds, len(alive))).returns.sum(axis=1)
        best = np.argsort(-totals, kind="stable")[: max(keep, math.ceil(len(alive) / 2))]
        alive, totals = [alive[index] for index in best], totals[best]
    return alive


def standard_error(returns: Floats) -> float | None:
    return float(returns.std(ddof=1)) / len(returns) ** 0.5 if len(returns) > 1 else None


def mean(returns: Floats) -> float | None:
    return float(returns.mean()) if len(returns) else None
