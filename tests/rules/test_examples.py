"""The example files, and the rule files in the manual, do what they say."""

import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from handrail.rules.check import check
from handrail.rules.ruleset import RuleSet

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "rules"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.rules")), ids=lambda path: path.stem)
def test_an_example_file_passes_review(path):
    assert check(RuleSet.load(path)).passed


@pytest.mark.parametrize("page", ["rule-language.md", "review.md"])
def test_the_rule_files_in_the_manual_pass_review(page):
    blocks = re.findall(r"```rules\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert blocks
    assert all(check(RuleSet.parse(block)).passed for block in blocks)


@pytest.mark.parametrize(
    ("name", "task", "least"), [("cartpole", "CartPole-v1", 500), ("mountain-car", "MountainCar-v0", -130)]
)
def test_an_example_solves_its_task(name, task, least):
    rules, env = RuleSet.load(EXAMPLES / f"{name}.rules"), gymnasium.make(task)
    for seed in range(5):
        (state, _), total, done = env.reset(seed=seed), 0, False
        while not done:
            state, reward, terminated, truncated, _ = env.step(rules.predict(state))
            total, done = total + reward, terminated or truncated
        assert total >= least


def share_of_3d_cars_that_arrive(name):
    rules = RuleSet.load(EXAMPLES / f"mountain-car-3d-{name}.rules")
    thrust = 0.001 * np.array([[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]])
    position, velocity = np.random.default_rng(0).uniform(-0.6, -0.4, (50, 2)), np.zeros((50, 2))
    arrived = np.zeros(50, bool)
    for _ in range(1000):
        actions = rules.predict(np.stack([position, velocity], axis=2).reshape(50, 4))
        velocity = (velocity + thrust[actions] - 0.0025 * np.cos(3 * position)).clip(-0.07, 0.07)
        moved = position + velocity
        position = moved.clip(-1.2, 0.6)
        velocity[position != moved] = 0
        arrived |= (position >= 0.5).all(axis=1)
    return arrived.mean()


def test_serving_the_axis_with_less_energy_succeeds_where_the_printed_arbiter_fails():
    assert share_of_3d_cars_that_arrive("energy") >= 0.95
    assert share_of_3d_cars_that_arrive("thesis") == 0


def test_review_finds_the_repeated_branch_of_the_printed_arbiter():
    review = check(RuleSet.load(EXAMPLES / "mountain-car-3d-thesis.rules"))
    assert "impossible" in {finding.kind for finding in review.findings}
