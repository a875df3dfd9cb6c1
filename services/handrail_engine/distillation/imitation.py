"""Copying a teacher into rules, with the teacher labelling the states that the rules reach (DAgger)."""

from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np

from handrail.rules.ruleset import RuleSet
from handrail_engine.distillation.constraints import Constraints
from handrail_engine.distillation.states import spread_out
from handrail_engine.distillation.trials import Floats, Labeller, Trials
from handrail_engine.induction.api import induce

_ROUNDS = 32
_TEACHER_ROWS = 3000
_ROUND_ROWS = 1000
_LEARNED_ROWS = 4000
_RECIPES = (("cn2", 1.0), ("cn2-ordered", 1.0), ("cn2", 0.6), ("cn2-ordered", 0.6))
"""An algorithm and a share of the size. Smaller rules copy less well, yet often play better."""


def imitate(
    trials: Trials,
    teacher: Labeller,
    paths: list[Floats],
    constraints: Constraints,
    max_size: int,
    steps: float,
    random: np.random.Generator,
) -> list[RuleSet]:
    """At least one rule set, the most promising first. `paths` are the teacher's own episodes."""
    states = spread_out(paths, _TEACHER_ROWS, random)
    actions = np.array(teacher(states))
    scores: dict[RuleSet, float] = {}
    end = min(trials.limit, trials.spent + steps)
    for algorithm, size in _recipes(max_size - constraints.size):
        trials.report()
        # Each round sees other rows, which gives the race more to choose from.
        rows = np.sort(random.permutation(len(states))[: min(_LEARNED_ROWS, max(200, len(states) * 3 // 4))])
        rules = induce(
            states[rows],
            actions[rows],
            features=constraints.features,
            action_names=trials.interface.actions,
            algorithm=algorithm,
            linear=True,
            max_size=size,
        )
        rules = constraints.added_to(rules)
        if rules in scores:
            continue
        played = trials.play([rules], trials.fresh_seeds(steps / _ROUNDS), record=True)
        scores[rules] = played.returns.mean() if played.episodes else -np.inf
        if trials.spent >= end:
            break
        reached = spread_out(played.paths, _ROUND_ROWS, random)
        states, actions = np.concatenate([states, reached]), np.concatenate([actions, teacher(reached)])
    return sorted(scores, key=lambda rules: (-scores[rules], rules.size))


def _recipes(max_size: int) -> Iterator[tuple[str, int]]:
    return (
        (algorithm, max(1, round(share * max_size))) for algorithm, share in islice(cycle(_RECIPES), _ROUNDS)
    )
