"""Searching one rule set's numbers for a better return, with CMA-ES."""

import math
from collections.abc import Callable
from itertools import compress
from typing import NamedTuple

import numpy as np
from cmaes import CMA

from handrail.rules.ruleset import RuleSet
from handrail_engine.distillation.directions import Directions
from handrail_engine.distillation.numbers import Numbers
from handrail_engine.distillation.states import seen_by, spread_out
from handrail_engine.distillation.trials import Trials

Allowed = Callable[[RuleSet], bool]

_GENERATIONS = 20
"""What the steps are divided among. If episodes get shorter, there are more."""
_MOST_GENERATIONS = 100
_WIDEST_STRIDE = 4.0
_STATES = 2000
_LOOKING = 0.03
"""The share of the steps that shows which states the rules meet."""
_PATIENCE = 5


class Climb(NamedTuple):
    findings: list[RuleSet]
    """Worth a closer look. None is known to be better than the start."""
    settled: bool
    """Whether more steps would be wasted."""


def climb(
    trials: Trials, rules: RuleSet, steps: float, stride: float, random: np.random.Generator, allowed: Allowed
) -> Climb:
    """`stride` is a share of each comparison's spread. Candidates that are not `allowed` are never played."""
    end = min(trials.limit, trials.spent + steps)
    paths = trials.play([rules], trials.fresh_seeds(_LOOKING * steps, least=4), record=True).paths
    if not paths:
        return Climb([], settled=True)
    states = seen_by(rules, trials.interface, spread_out(paths, _STATES, random))
    directions = Directions(Numbers(rules), states)
    if not directions.dimensions:
        return Climb([], settled=True)
    search = _Search(trials, directions, stride, random, allowed)
    for _ in range(_MOST_GENERATIONS):
        if search.settled or trials.spent >= end:
            break
        search.generation(steps / _GENERATIONS)
    return Climb(search.findings(), search.settled)


class _Search:
    def __init__(
        self,
        trials: Trials,
        directions: Directions,
        stride: float,
        random: np.random.Generator,
        allowed: Allowed,
    ) -> None:
        self._trials, self._directions, self._random, self._allowed = trials, directions, random, allowed
        self._population = 8 + 4 * int(math.log(directions.dimensions))
        self._centres = [np.zeros(directions.dimensions)]
        self._champions: list[RuleSet] = []
        self._stride, self._record, self._idle = stride, -math.inf, 0
        self._optimiser = self._started()

    @property
    def settled(self) -> bool:
        return self._idle >= _PATIENCE

    def findings(self) -> list[RuleSet]:
        """With noisy returns, an average of late centres beats any one candidate. Without, the last best."""
        late = self._centres[-1 - len(self._centres) // 4 :]
        return [
            *filter(self._allowed, [self._directions.rules(np.mean(late, axis=0))]),
            *self._champions[-1:],
        ]

    def generation(self, steps: float) -> None:
        trials, dimensions = self._trials, self._directions.dimensions
        trials.report()
        points = [self._optimiser.ask() for _ in range(self._population)]
        candidates = [self._directions.rules(point[:dimensions]) for point in points]
        players = list(filter(self._allowed, dict.fromkeys(candidates)))
        ranks = self._ranks(players, steps)
        if ranks is None:
            return
        places = [ranks.get(rules, len(ranks)) for rules in candidates]
        if ranks and not any(places):
            # Level ground shows no way up, so look farther afield.
            self._stride = min(2 * self._stride, _WIDEST_STRIDE)
            self._optimiser = self._started()
            return
        self._optimiser.tell(list(zip(points, places, strict=True)))
        self._centres.append(self._optimiser.mean[:dimensions].copy())

    def _ranks(self, players: list[RuleSet], steps: float) -> dict[RuleSet, int] | None:
        """How many players beat each. The better half plays on, as only its order steers the search.

        None if the steps ran out.
        """
        if not players:
            return {}
        trials = self._trials
        returns = trials.play(players, trials.fresh_seeds(steps / 2, self._population)).returns
        if not returns.size:
            return None
        # Nothing is left to find once half the candidates always reach a best return that no longer rises.
        best = returns.max()
        at_ceiling = best == self._record and (returns == best).all(axis=1).mean() >= 0.5
        self._idle, self._record = self._idle + 1 if at_ceiling else 0, max(self._record, best)
        totals = returns.sum(axis=1)
        ahead = totals >= np.median(totals)
        leaders = list(compress(players, ahead))
        totals[ahead] += trials.play(leaders, trials.fresh_seeds(steps / 2, len(leaders))).returns.sum(axis=1)
        scores = list(zip(ahead.tolist(), totals.tolist(), strict=True))
        self._champions.append(players[scores.index(max(scores))])
        return {
            rules: sum(other > own for other in scores) for rules, own in zip(players, scores, strict=True)
        }

    def _started(self) -> CMA:
        centre = self._centres[-1]
        # CMA-ES needs two dimensions, so a lone number gets an idle partner.
        return CMA(
            np.pad(centre, (0, int(len(centre) == 1))),
            self._stride,
            seed=int(self._random.integers(2**31)),
            population_size=self._population,
        )
