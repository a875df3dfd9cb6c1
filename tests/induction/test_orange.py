"""The reference engine, with the real Orange3."""

import sys

import numpy as np
import pytest

from handrail.errors import InvalidInput
from handrail.traces.table import Trace
from handrail_engine import induce
from handrail_engine.induction.api import induce_trace
from handrail_engine.induction.orange import convert_orange, fit_orange, orange_predictions
from handrail_engine.induction.settings import InductionSettings


@pytest.fixture(scope="module")
def trace():
    random = np.random.default_rng(0)
    states = np.column_stack(
        [np.full(400, np.nan), random.normal(size=(400, 2)), random.integers(3, size=400)]
    )
    actions = np.where(states[:, 3] == 1, 2, states[:, 1] > states[:, 2])
    features, modes = ("empty", "x", "y", "mode"), {"mode": ("a", "b", "c")}
    return Trace(states.astype(np.float32), actions, features, ("left", "right", "wait"), modes)


def test_an_imported_list_decides_every_row_as_orange_does(trace):
    model = fit_orange(trace, ordered=True, min_coverage=10, max_length=3)
    rules = convert_orange(model, trace, ordered=True)
    predicted = rules.predict(trace.states, trace.categories)
    assert np.array_equal(predicted, orange_predictions(model, trace.states))
    assert np.mean(predicted == trace.actions) > 0.9


def test_imported_unordered_rules_fire_where_orange_counted_them(trace):
    model = fit_orange(trace, ordered=False, min_coverage=20, max_length=2)
    rules = convert_orange(model, trace, ordered=False)
    theirs = [
        rule.evaluate_data(trace.states[:, 1:].astype(float)) for rule in model.rule_list if rule.selectors
    ]
    ours = rules.decide_batch(trace.states, trace.categories).fired.T
    assert sorted(map(bytes, theirs)) == sorted(map(bytes, ours))
    assert {rule.weight for rule in rules.rules} == {1}
    assert ours.sum(axis=1).min() >= 20


def test_the_report_says_how_often_the_two_scorings_agree(trace):
    report = induce_trace(trace, InductionSettings(engine="orange", min_coverage=20, max_length=2)).report
    assert 0.5 < report["agreement"] <= 1
    assert report["fidelity"] > 0.75


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "Orange.classification", None)
    with pytest.raises(InvalidInput, match=r"\.\[orange\]"):
        induce([[0], [1]], [0, 1], engine="orange")
