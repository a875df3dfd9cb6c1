"""Better numbers for given rules, offered only if new episodes show that they are better."""

from typing import Any, NamedTuple

import numpy as np

from handrail.rules.check import failing_examples
from handrail.rules.diff import diff
from handrail.rules.ruleset import RuleSet
from handrail_engine.distillation.effort import Effort
from handrail_engine.distillation.numbers import Numbers
from handrail_engine.distillation.racing import mean, standard_error
from handrail_engine.distillation.refining import refine
from handrail_engine.distillation.trials import Floats
from handrail_engine.distillation.trimming import Trimmer


class Tuning(NamedTuple):
    rules: RuleSet
    """The rules that were given, unless the report says `improved`."""
    report: dict[str, Any]
    """JSON values, which docs/distillation.md lists."""


def tune_with(effort: Effort, source: RuleSet, random: np.random.Generator) -> Tuning:
    trials, failing = effort.trials, _failing(source)

    def tidied(trimmer: Trimmer, rules: RuleSet) -> RuleSet:
        return trimmer.rounded(trimmer.restored(rules, source), source)

    trials.stage = "playing the rules"
    trials.play([source], trials.fresh_seeds(0))
    effort.plan()
    tuned = refine(trials, [source], tidied, random, lambda rules: _failing(rules) <= failing)

    played = trials.play(list(dict.fromkeys([source, tuned])), effort.final_seeds())
    before, after = played.returns[0], played.returns[-1]
    improved = _is_clear_gain(after - before)
    if not improved:
        tuned, after = source, before
    report = {
        "improved": improved,
        "size": tuned.size,
        "return_before": mean(before),
        "return": mean(after),
        "standard_error": standard_error(after),
        "gain_standard_error": standard_error(after - before) if improved else None,
        "test_episodes": played.episodes,
        "numbers": len(Numbers(source).values),
        "numbers_changed": int(np.sum(Numbers(source).values != Numbers(tuned).values)),
        "diff": diff(source, tuned, labels=("before", "after")).text,
        "env_steps": trials.spent,
        "warnings": effort.warnings(played.episodes),
    }
    return Tuning(tuned, report)


def _failing(rules: RuleSet) -> set[int]:
    """The lines of the examples that fail."""
    return {finding.lines[0] for finding in failing_examples(rules)}


def _is_clear_gain(gains: Floats) -> bool:
    """A paired t-test at about 2.5%, one-sided. The factor is close to Student's from three episodes on."""
    if len(gains) < 3:
        return False
    return bool(gains.mean() > (1.96 + 4.7 / (len(gains) - 1)) * (standard_error(gains) or 0))
