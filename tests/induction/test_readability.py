"""Rules that a reviewer can take at their word."""

import numpy as np
import pytest

from handrail.traces.table import Trace
from handrail_engine import induce
from handrail_engine.induction.api import induce_trace
from handrail_engine.induction.settings import InductionSettings


def curved(rows, seed):
    """A border that no short rules describe, so that a vote is tempted by rules that are mostly outvoted."""
    states = np.random.default_rng(seed).normal(size=(rows, 4))
    a, b, c, d = states.T
    return states, (a + 0.7 * b - c * d > 0.2).astype(int)


@pytest.mark.parametrize("max_size", [None, 4, 10])
@pytest.mark.parametrize("seed", range(3))
def test_every_rule_of_a_vote_names_the_commonest_action_of_its_rows(seed, max_size):
    random = np.random.default_rng(seed)
    states = random.normal(size=(6000, 2)) * random.exponential(size=(6000, 1))
    x, y = states.T
    actions = np.where(random.random(6000) < 0.1, random.integers(4, size=6000), np.argmax([-y, y, x, -x], 0))
    rules = induce(states, actions, max_size=max_size)
    for rule, fired in zip(rules.rules, rules.decide_batch(states).fired.T, strict=True):
        assert str(np.bincount(actions[fired]).argmax()) == rule.action, rules.text


def test_the_final_rules_are_about_as_large_as_those_that_were_measured():
    capped = 0
    for seed in range(12):
        states, actions = curved(5000, seed)
        rules, report = induce_trace(Trace.from_arrays(states, actions), InductionSettings())
        measured = report["held_out"]["size"]
        assert rules.size <= max(measured + 8, 1.25 * measured)
        assert rules == induce(states, actions, **report["settings"])
        capped += report["settings"]["max_size"] is not None
    assert capped


@pytest.mark.parametrize("algorithm", ["cn2", "cn2-ordered", "ripper"])
@pytest.mark.parametrize("rows", [4000, 30_000])
def test_a_noisy_grid_whose_states_repeat_is_split_at_the_right_values(algorithm, rows):
    random = np.random.default_rng(0)
    states = random.integers(10, size=(rows, 2))
    true = (states[:, 0] > 6) & (states[:, 1] <= 3)
    rules = induce(states, (true ^ (random.random(rows) < 0.2)).astype(int), algorithm=algorithm)
    assert rules.size == 2, rules.text
    assert np.array_equal(rules.predict(states), true)
