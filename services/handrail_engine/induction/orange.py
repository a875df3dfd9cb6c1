"""Orange3's CN2, as a reference: its learner is called, and its rules are imported at weight 1."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.errors import InvalidInput
from handrail.rules.ruleset import RuleSet
from handrail.traces.table import Trace
from handrail_engine.induction.decimals import gap_around, shortest_between
from handrail_engine.induction.draft import (
    Bound,
    Condition,
    Conjunction,
    Draft,
    Floats,
    Mask,
    Members,
    Rule,
    conjoin,
)
from handrail_engine.induction.rows import draw_rows, some_rows
from handrail_engine.induction.settings import InductionSettings
from handrail_engine.induction.writing import write_rules

MOST_ROWS = 100_000
"""Orange's time grows faster than the rows, so a larger trace is sampled."""


class OrangeLearner:
    """Learns from the eligible rows when it is made. The settings' coverage and length must be resolved."""

    def __init__(
        self, trace: Trace, settings: InductionSettings, eligible: Mask, weights: NDArray[Any] | None
    ) -> None:
        assert settings.min_coverage is not None and settings.max_length is not None
        rows = draw_rows(eligible, MOST_ROWS, np.random.default_rng(settings.seed))
        part, ordered = some_rows(trace, rows), settings.algorithm == "cn2-ordered"
        self._model = fit_orange(
            part,
            ordered=ordered,
            min_coverage=math.ceil(settings.min_coverage * len(rows) / np.count_nonzero(eligible)),
            max_length=settings.max_length,
            weights=None if weights is None else weights[rows] / weights[rows].mean(),
        )
        self.rules = convert_orange(self._model, part, ordered=ordered)
        self.searched_rows = len(rows)

    def predict(self, states: NDArray[Any]) -> NDArray[np.intp]:
        return orange_predictions(self._model, states)


def _widened(states: NDArray[Any]) -> Floats:
    return np.where(np.isfinite(states), states, np.nan).astype(np.float64)


def fit_orange(
    trace: Trace, *, ordered: bool, min_coverage: int, max_length: int, weights: NDArray[Any] | None = None
) -> Any:
    """Orange's own classifier, with its defaults but for the two limits."""
    try:
        from Orange.classification import CN2Learner, CN2UnorderedLearner
        from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
    except ImportError as error:
        raise InvalidInput(
            f"the orange engine needs Orange3 ({error}): in Handrail's folder, pip install '.[orange]'"
        ) from error

    def indexes(names: tuple[str, ...]) -> list[str]:
        return [str(index) for index in range(len(names))]

    # Variables are named by position, which survives Orange's dropping of empty columns.
    variables = [
        DiscreteVariable(str(index), indexes(trace.categories[name]))
        if name in trace.categories
        else ContinuousVariable(str(index))
        for index, name in enumerate(trace.features)
    ]
    domain = Domain(variables, DiscreteVariable("action", indexes(trace.action_names)))
    table = Table.from_numpy(domain, _widened(trace.states), trace.actions.astype(np.float64), W=weights)
    learner = CN2Learner() if ordered else CN2UnorderedLearner()
    learner.rule_finder.general_validator.min_covered_examples = min_coverage
    learner.rule_finder.general_validator.max_rule_length = max_length
    return learner(table)


def orange_predictions(model: Any, states: NDArray[Any]) -> NDArray[np.intp]:
    """The actions by Orange's own scoring."""
    from Orange.data import Domain, Table

    table = Table.from_numpy(Domain(model.original_domain.attributes), _widened(states))
    return np.asarray(model(table), np.intp)


def convert_orange(model: Any, trace: Trace, *, ordered: bool) -> RuleSet:
    """The same conditions in the rule language. `trace` is the one that the model was fitted to."""
    columns = _widened(trace.states).T
    distinct = [np.unique(values[~np.isnan(values)]) for values in columns]
    rules: list[Rule] = []
    uncovered, default = np.ones(len(trace), np.bool_), None
    for rule in model.rule_list:
        # In a list, Orange predicts from the counts, and `prediction` may break a tie otherwise.
        action = int(np.argmax(rule.curr_class_dist) if ordered else rule.prediction)
        conditions: Conjunction = ()
        for selector in rule.selectors:
            conditions = conjoin(conditions, _condition(selector, model, trace, distinct))
        if conditions:
            rules.append(Rule(conditions, action))
            uncovered &= ~np.all([condition.holds(columns) for condition in conditions], axis=0)
        elif ordered:
            default = action
            break
    if default is None:
        default = int(np.bincount(trace.actions[uncovered] if uncovered.any() else trace.actions).argmax())
    return write_rules(Draft(tuple(rules), default, ordered), trace)


def _condition(selector: Any, model: Any, trace: Trace, distinct: list[Floats]) -> Condition:
    feature = int(model.domain.attributes[selector.column].name)
    if selector.op in ("==", "!="):
        known = len(trace.categories[trace.features[feature]])
        named = frozenset([int(selector.value)])
        return Members(feature, named if selector.op == "==" else frozenset(range(known)) - named, known)
    above = selector.op == ">="
    # Orange's thresholds are data values, and include them on both sides.
    last_below = np.nextafter(selector.value, -np.inf) if above else selector.value
    return Bound(feature, above, shortest_between(*gap_around(distinct[feature], float(last_below))))
