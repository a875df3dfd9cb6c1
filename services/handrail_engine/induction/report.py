"""The report that comes with induced rules. Every figure is taken from the written rules."""

from typing import Any, NamedTuple

import numpy as np

from handrail.rules.ruleset import RuleSet
from handrail.rules.support import rule_support
from handrail.traces.table import Trace
from handrail_engine.induction.learner import Learner, searched_rows
from handrail_engine.induction.orange import OrangeLearner
from handrail_engine.induction.rows import HeldOut, draw_rows, some_rows
from handrail_engine.induction.settings import InductionSettings


class Measured(NamedTuple):
    """Figures from rows that the rules were not learned from."""

    held_out: dict[str, Any]
    fidelity: float
    tradeoff: list[dict[str, Any]]
    agreement: float | None


def measure(learner: Learner | OrangeLearner, trace: Trace, held: HeldOut, seed: int) -> Measured:
    eligible = ~held.rows if held.kind == "nothing" else held.rows
    most = 2 * searched_rows(len(trace.features))
    test = some_rows(trace, draw_rows(eligible, most, np.random.default_rng(seed)))

    def point(rules: RuleSet) -> dict[str, Any]:
        fidelity = np.mean(rules.predict(test.states, test.categories) == test.actions)
        return {"size": rules.size, "fidelity": float(fidelity)}

    predicted = learner.rules.predict(test.states, test.categories)
    taken = np.bincount(test.actions, minlength=len(test.action_names))
    matched = np.bincount(test.actions[predicted == test.actions], minlength=len(taken))
    held_out = {
        "kind": held.kind,
        "rows": 0 if held.kind == "nothing" else len(test),
        "size": learner.rules.size,
        "recall": {
            name: float(matched[action] / taken[action]) if taken[action] else None
            for action, name in enumerate(test.action_names)
        },
    }
    full = point(learner.rules)
    if isinstance(learner, OrangeLearner):
        agreement = float(np.mean(predicted == learner.predict(test.states)))
        return Measured(held_out, full["fidelity"], [full], agreement)
    return Measured(held_out, full["fidelity"], [full, *map(point, learner.smaller())][::-1], None)


def describe(
    learner: Learner | OrangeLearner,
    trace: Trace,
    settings: InductionSettings,
    measured: Measured,
    refitted: bool,
) -> dict[str, Any]:
    support = rule_support(learner.rules, trace)
    report = {
        "rows": len(trace),
        "searched_rows": learner.searched_rows,
        "features": list(trace.features),
        "actions": list(trace.action_names),
        "size": learner.rules.size,
        "fidelity": measured.fidelity,
        "fidelity_note": _note(measured.held_out, refitted),
        "held_out": measured.held_out | {"same_rules": not refitted},
        "trace_fidelity": support.fidelity,
        "rules": [
            {"text": rule.text, "support": rule.support, "precision": rule.precision}
            for rule in support.rules
        ],
        "tradeoff": measured.tradeoff,
        "settings": settings.model_dump(),
        "warnings": _warnings(learner.rules, trace, settings, support.fidelity),
    }
    return report if measured.agreement is None else report | {"agreement": measured.agreement}


def _note(held_out: dict[str, Any], refitted: bool) -> str:
    if held_out["kind"] == "nothing":
        return "measured on the rows that the rules were learned from: there are too few to hold any out"
    where = f"measured on {held_out['rows']:,} rows of held-out {held_out['kind']}"
    if not refitted:
        return f"{where}, with these rules"
    return f"{where}, with rules of size {held_out['size']} learned without them; these rules use every row"


def _warnings(rules: RuleSet, trace: Trace, settings: InductionSettings, fidelity: float) -> list[str]:
    if rules.rules:
        return []
    if fidelity == 1:
        return ["the trace holds only one action, so there are no rules to learn"]
    if (settings.min_coverage or 0) > len(trace) / 2:
        return [
            f"no rule covers {settings.min_coverage:,} of the {len(trace):,} rows: lower the minimum coverage"
        ]
    return ["no rule does better than the commonest action: check that the features are what the agent saw"]
