"""Rules from a teacher: copy it, choose among the copies by return, and tune the best."""

from typing import Any, NamedTuple

import numpy as np

from handrail.rules.ruleset import RuleSet
from handrail_engine.distillation.constraints import Constraints
from handrail_engine.distillation.effort import Effort
from handrail_engine.distillation.imitation import imitate
from handrail_engine.distillation.racing import mean, race, standard_error
from handrail_engine.distillation.refining import refine
from handrail_engine.distillation.trials import Floats, Labeller, Trials
from handrail_engine.distillation.trimming import Trimmer

_WATCHING = 0.015
_COPYING = (0.1, 0.5)
"""The least and the greatest share of the steps. When they are few, labels are worth more than returns."""
_COPYING_EPISODES = 150
_RACING = 0.12
_LARGE = 0.7
_FIDELITY_STATES = 20_000


class Distillation(NamedTuple):
    rules: RuleSet
    report: dict[str, Any]
    """JSON values, which docs/distillation.md lists."""


def distill_with(
    effort: Effort, teacher: Labeller, constraints: Constraints, max_size: int, random: np.random.Generator
) -> Distillation:
    trials = effort.trials
    trials.stage = "watching the teacher"
    paths = trials.play_teacher(teacher, trials.fresh_seeds(0)).paths
    effort.plan()
    paths += trials.play_teacher(teacher, trials.fresh_seeds(_WATCHING * trials.left)).paths

    trials.stage = "copying the teacher"
    least, most = (share * trials.left for share in _COPYING)
    steps = min(max(_COPYING_EPISODES * trials.length, least), most)
    copies = imitate(trials, teacher, paths, constraints, max_size, steps, random)
    trials.stage = "comparing the copies"
    rules = refine(trials, _finalists(trials, copies), _tidied, random)

    seeds, bound = effort.final_seeds(), trials.limit
    if bound < np.inf:
        trials.limit -= trials.left // 2  # The other half is the teacher's.
    ours = trials.play([rules], seeds, record=True)
    trials.limit = bound
    theirs = trials.play_teacher(teacher, seeds[: ours.episodes or None])
    report = {
        "size": rules.size,
        "max_size": max_size,
        "return": mean(ours.returns[0]),
        "standard_error": standard_error(ours.returns[0]),
        "test_episodes": ours.episodes,
        "teacher_return": mean(theirs.returns[0]),
        "teacher_standard_error": standard_error(theirs.returns[0]),
        "teacher_episodes": theirs.episodes,
        "fidelity": _fidelity(rules, teacher, ours.paths),
        "fidelity_on_teacher_states": _fidelity(rules, teacher, theirs.paths),
        "env_steps": trials.spent,
        "warnings": effort.warnings(min(ours.episodes, theirs.episodes)),
    }
    return Distillation(rules, report)


def _finalists(trials: Trials, copies: list[RuleSet]) -> list[RuleSet]:
    """Small copies tend to win a race, but large ones gain more from tuning, so each kind has its own."""
    steps, middle = _RACING * trials.left, _LARGE * max(rules.size for rules in copies)
    large = race(trials, [rules for rules in copies if rules.size >= middle], 0.5 * steps, keep=2)
    small = race(trials, [rules for rules in copies if rules.size < middle], 0.4 * steps, keep=1)
    return race(trials, [*small, *large], 0.1 * steps, keep=3)


def _tidied(trimmer: Trimmer, rules: RuleSet) -> RuleSet:
    return trimmer.pruned(trimmer.rounded(trimmer.pruned(rules)))


def _fidelity(rules: RuleSet, teacher: Labeller, paths: list[Floats]) -> float | None:
    if not paths:
        return None
    states = np.concatenate(paths)
    # An odd step does not fall in with actions that alternate.
    states = states[:: len(states) // _FIDELITY_STATES | 1]
    return float(np.mean(rules.predict(states) == teacher(states)))
