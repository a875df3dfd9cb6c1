"""What every algorithm must get right, through the public call."""

from collections import Counter

import numpy as np
import pytest

from handrail.rules import syntax
from handrail.rules.ruleset import RuleSet
from handrail.rules.support import rule_support
from handrail.traces.table import Trace
from handrail_engine import induce

pytestmark = pytest.mark.parametrize("algorithm", ["cn2", "cn2-ordered", "ripper"])


def conditions(rule):
    return rule.condition.parts if isinstance(rule.condition, syntax.AllOf) else (rule.condition,)


def accuracy(rules, states, actions):
    return np.mean(np.array(rules.actions)[rules.predict(states)] == np.asarray(actions).astype(str))


def compass(rows, seed, noise=0.1):
    """Four actions split by the diagonals. Returns the states, noisy actions and true actions."""
    random = np.random.default_rng(seed)
    states = random.normal(size=(rows, 3))
    x, y = states[:, :2].T
    true = np.argmax([-y, y, x, -x], axis=0)
    return states, np.where(random.random(rows) < noise, random.integers(4, size=rows), true), true


def test_a_box_is_found_exactly_through_noise(algorithm):
    random = np.random.default_rng(0)
    states = random.uniform(-1, 1, (6000, 4))
    true = (states[:, 0] > 0.3) & (states[:, 2] <= -0.2)
    rules = induce(states, (true ^ (random.random(6000) < 0.05)).astype(int), algorithm=algorithm)
    assert rules.size == 2, rules.text
    assert accuracy(rules, states, true.astype(int)) > 0.998


def test_a_noisy_policy_is_recovered_on_new_states(algorithm):
    rules = induce(*compass(8000, 1)[:2], algorithm=algorithm)
    states, _, true = compass(8000, 2)
    assert accuracy(rules, states, true) > 0.88
    assert "obs_2" not in rules.text.split("combine")[1]
    assert all(1 <= rule.weight <= 5 for rule in rules.rules)


@pytest.mark.parametrize("scale", [1e-300, 1e-6, 1, 1e12, 1e300])
def test_a_split_is_found_at_any_scale_and_survives_saving(algorithm, scale):
    states = np.random.default_rng(3).uniform(0, 1, (20_000, 2)) * [1, scale]
    actions = (states[:, 1] > 0.41237 * scale).astype(int)
    rules = RuleSet.parse(induce(states, actions, algorithm=algorithm).text)
    assert rules.size == 1
    assert accuracy(rules, states, actions) == 1


def test_a_small_difference_on_a_large_value_is_found(algorithm):
    states = 1000 + 1e-6 * np.random.default_rng(4).random(1000)
    actions = (states > 1000 + 5e-7).astype(int)
    assert accuracy(induce(states, actions, algorithm=algorithm), states[:, None], actions) == 1


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0.38, 0.47, 0.4), (2, 3, 2.5), (-0.3, 0.01, 0), (0.671, 0.6711, 0.67105), (-1234, -987, -1000)],
)
def test_a_threshold_is_the_shortest_decimal_between_the_data(algorithm, low, high, expected):
    rules = induce([[low]] * 20 + [[high]] * 20, [0] * 20 + [1] * 20, algorithm=algorithm)
    assert [rule.condition.right.value for rule in rules.rules] == [expected]


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_neighbouring_floats_are_told_apart(algorithm, kind):
    low = kind(0.671)
    states = np.array([[low]] * 20 + [[np.nextafter(low, kind(1))]] * 20, kind)
    actions = [0] * 20 + [1] * 20
    assert accuracy(induce(states, actions, algorithm=algorithm), states, actions) == 1


def test_one_action_gives_a_set_with_only_a_default(algorithm):
    rules = induce(np.random.default_rng(5).random((50, 2)), [2] * 50, algorithm=algorithm)
    assert (rules.size, rules.actions, rules.text.splitlines()[-1]) == (0, ("2",), "else 2")


def test_a_very_rare_action_gets_its_rule(algorithm):
    states = np.random.default_rng(6).normal(size=(30_000, 3))
    actions = np.where(states[:, 1] > 3.2, 2, states[:, 0] > -1)
    assert np.count_nonzero(actions == 2) < 30
    assert accuracy(induce(states, actions, algorithm=algorithm), states, actions) == 1


@pytest.mark.parametrize("max_size", [3, 6])
def test_the_default_is_the_majority_of_what_is_left(algorithm, max_size):
    states, actions, _ = compass(3000, 7)
    rules = induce(states, actions, algorithm=algorithm, max_size=max_size)
    left = ~rules.decide_batch(states).fired.any(axis=1)
    assert rules.text.splitlines()[-1] == f"else {np.bincount(actions[left]).argmax()}"


@pytest.mark.parametrize("simplify", [True, False])
@pytest.mark.parametrize("max_length", [1, 2, 6])
def test_the_limits_hold_and_no_bound_is_repeated(algorithm, max_length, simplify):
    states, actions, _ = compass(4000, 8, noise=0.3)
    limits = {"max_length": max_length, "min_coverage": 150, "simplify": simplify}
    rules = induce(states, actions, algorithm=algorithm, **limits)
    assert min(rule.support for rule in rule_support(rules, Trace.from_arrays(states, actions)).rules) >= 150
    for rule in rules.rules:
        assert len(conditions(rule)) <= max_length
        assert max(Counter((part.left, part.operator) for part in conditions(rule)).values()) == 1
        assert not any(part.right.value in states for part in conditions(rule))


def test_pure_noise_gives_next_to_no_rules(algorithm):
    random = np.random.default_rng(9)
    rules = induce(random.random((5000, 5)), random.random(5000) < 0.3, algorithm=algorithm)
    assert rules.size <= 4, rules.text


def test_a_larger_budget_is_kept_and_buys_accuracy(algorithm):
    states, actions, true = compass(4000, 10)
    accuracies = []
    for max_size in (1, 3, 8, 20):
        rules = induce(states, actions, algorithm=algorithm, max_size=max_size)
        assert rules.size <= max_size
        accuracies.append(accuracy(rules, states, true))
    assert accuracies == sorted(set(accuracies))
    assert accuracies[1] > 0.72


def test_lines_describe_diagonals_in_few_words(algorithm):
    rules = induce(*compass(6000, 11)[:2], algorithm=algorithm, linear=True, max_size=12)
    states, _, true = compass(6000, 12)
    assert rules.size <= 12
    assert accuracy(rules, states, true) > 0.98


def test_a_line_is_written_with_short_numbers_whatever_the_units(algorithm):
    states = np.random.default_rng(13).normal(size=(5000, 3)) * [1, 1000, 1]
    actions = states[:, 0] - 0.0005 * states[:, 1] > 0.4
    rules = induce(states, actions, features=["y", "x", "z"], algorithm=algorithm, linear=True)
    assert rules.size == 2, rules.text
    assert rules.describe(0).startswith(("if y - 0.0005 * x > 0.4 ", "if y - 0.0005 * x <= 0.4 "))


def test_weights_decide_between_rows_that_disagree(algorithm):
    states = np.tile(np.linspace(0, 1, 200), 2)[:, None]
    first, second = states[:200, 0] > 0.3, states[:200, 0] > 0.7
    actions = np.concatenate([first, second]).astype(int)
    for weights, winner in (([3, 1], first), ([1e-9, 3e-9], second), ([0, 1], second)):
        rules = induce(states, actions, weights=np.repeat(weights, 200), algorithm=algorithm)
        assert accuracy(rules, states[:200], winner.astype(int)) == 1


def test_categories_are_grouped_and_an_identifier_is_ignored(algorithm):
    random = np.random.default_rng(14)
    colours = random.choice(["red", "green", "blue", "grey", "pink"], 2000)
    serials = np.char.add("n", random.integers(600, size=2000).astype(str))
    actions = np.where(np.isin(colours, ["red", "pink"]) ^ (random.random(2000) < 0.1), "stop", "go")
    rules = induce(np.stack([serials, colours], 1), actions, features=["id", "colour"], algorithm=algorithm)
    assert rules.size == 1
    assert [rules.actions[rules.decide(["n1", colour]).action] for colour in ("pink", "grey")] == [
        "stop",
        "go",
    ]


@pytest.mark.parametrize("linear", [False, True])
def test_a_missing_value_can_be_what_decides(algorithm, linear):
    random = np.random.default_rng(15)
    states = random.normal(size=(2000, 4))
    states[random.random(2000) < 0.2, 0] = np.nan
    states[:, 2], states[:, 3] = np.nan, 7
    actions = np.where(np.isnan(states[:, 0]), 2, states[:, 0] > 0.5)
    rules = induce(states, actions, algorithm=algorithm, linear=linear)
    assert rules.size == 2, rules.text
    assert accuracy(rules, states, actions) == 1


def test_the_same_input_gives_the_same_bytes(algorithm):
    states, actions, _ = compass(3000, 16)
    first = induce(states, actions, algorithm=algorithm, linear=True)
    assert first == induce(np.asfortranarray(states), actions.tolist(), algorithm=algorithm, linear=True)


def test_a_trace_too_large_to_search_whole_still_gives_exact_rules(algorithm):
    states = np.random.default_rng(17).random((600_000, 2), np.float32)
    actions = (states[:, 0] > 0.123456) & (states[:, 1] <= 0.87654)
    rules = induce(states, actions, algorithm=algorithm)
    assert rules.size == 2, rules.text
    assert np.array_equal(rules.predict(states), actions)
