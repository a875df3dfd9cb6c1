"""Support and diff: what rules do on a trace."""

import dataclasses
import json

import numpy as np
import pytest

from handrail.errors import BindingError
from handrail.rules.diff import ForbiddenChange, diff
from handrail.rules.ruleset import RuleSet
from handrail.rules.support import rule_support
from handrail.traces.table import Trace

TRACE = Trace(
    np.array([[0, 9, 1], [1, 9, 2], [0, 9, 3], [1, 9, 4], [np.nan, 9, np.nan]], np.float32),
    np.array([1, 1, 0, 1, 0]),
    ("colour", "unused", "x"),
    ("right", "left"),
    {"colour": ("red", "blue")},
)
HEAD = "features x, colour\nactions left, right, unseen\n"
BODY = """\
if x < 2.5 then left
if colour == "red" then right weight 2
if x > 9 then unseen
if x > 3.5 never left
"""


def figures(rules, trace=TRACE):
    support = rule_support(RuleSet.parse(rules), trace)
    json.dumps(dataclasses.asdict(support), allow_nan=False)
    return support.fidelity, support.coverage, [(rule.support, rule.precision) for rule in support.rules]


def test_support_of_a_vote():
    assert figures(HEAD + BODY) == (0.4, 0.6, [(2, 1.0), (2, 0.5), (0, None), (2, 0.5)])


def test_a_rule_in_a_list_is_credited_only_with_the_rows_that_it_decides():
    assert figures(HEAD + "combine first\n" + BODY) == (0.6, 0.6, [(2, 1.0), (1, 1.0), (0, None), (2, 0.5)])


def test_numbered_features_and_actions_bind_to_a_named_trace():
    rules = 'features obs_0, obs_1, obs_2\nactions 1, 0\nif obs_0 == "blue" then 1\nelse 0'
    assert figures(rules) == (0.8, 1.0, [(2, 1.0)])


def test_a_long_trace_is_counted_across_blocks():
    long = dataclasses.replace(
        TRACE, states=np.tile(TRACE.states, (250_000, 1)), actions=np.tile(TRACE.actions, 250_000)
    )
    assert figures(HEAD + BODY, long) == (
        0.4,
        0.6,
        [(500_000, 1.0), (500_000, 0.5), (0, None), (500_000, 0.5)],
    )


@pytest.mark.parametrize("rules", ["features z\nactions left", "features x\nactions up, down"])
def test_rules_for_another_task_are_refused(rules):
    with pytest.raises(BindingError):
        rule_support(RuleSet.parse(rules), TRACE)


def test_diff_shows_the_text_and_the_states_that_change():
    old = RuleSet.parse(HEAD + BODY)
    new = RuleSet.parse("features x\nactions right, left\nif x < 3.5 then left\nif x > 3.5 never right")
    result = diff(old, new, TRACE, labels=("car@1", "car@2"))
    json.dumps(dataclasses.asdict(result), allow_nan=False)
    assert result.text.startswith("--- car@1\n+++ car@2\n")
    assert "\n-if x < 2.5 then left\n" in result.text
    (change,) = result.changes
    assert (result.rows, result.changed, change.old, change.new, change.count) == (5, 2, "right", "left", 2)
    assert [(example.row, example.state) for example in change.examples] == [
        (0, {"x": 1.0, "colour": "red"}),
        (2, {"x": 3.0, "colour": "red"}),
    ]
    assert result.forbidden == (ForbiddenChange("left", 0, 2), ForbiddenChange("right", 2, 0))


def test_diff_counts_abstentions():
    (change,) = diff(RuleSet.parse(HEAD + BODY), RuleSet.parse(HEAD + BODY + "else right"), TRACE).changes
    assert (change.old, change.new, change.count) == (None, "right", 2)
    assert change.examples[-1].state == {"x": None, "colour": None}


def test_other_line_ends_change_the_bytes_but_nothing_else():
    old, new = RuleSet.parse(HEAD + BODY), RuleSet.parse((HEAD + BODY).replace("\n", "\r\n"))
    result = diff(old, new, TRACE)
    assert (result.text, result.identical, result.changed, result.forbidden) == ("", False, 0, ())
    assert diff(old, old).identical
