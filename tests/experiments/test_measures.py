import numpy as np
import pytest

from handrail.errors import InvalidInput
from handrail.experiments.measures import of_training
from handrail.experiments.spec import Clock, Task
from handrail.experiments.uncertainty import comparison, estimate, ratio
from handrail.rpc.records import Record


def measured(task, lengths, returns, **result):
    episodes = [
        {"step": step, "length": length, "return": total, "rule_share": 0.5}
        for step, length, total in zip(np.cumsum(lengths), lengths, returns, strict=True)
    ]
    job = Record(
        id="run", rules="r@1", rules_digest="", draft=False, spec={}, result=Record(result, episodes=episodes)
    )
    return of_training(task, job, 0)


def test_areas_are_over_steps_and_the_last_episode_fills_the_budget():
    task = Task(env="", steps=100, points=4, best_return=10, first_episodes=2, last_episodes=1)
    run = measured(task, [10, 40, 30], [0, 5, 10])
    assert run.curves["training"] == pytest.approx([3, 5, 10, 10])
    assert run.measures == pytest.approx(
        {
            "jumpstart": 2.5,
            "asymptotic": 10,
            "accumulated": 700,
            "mean_return": 7,
            "regret": 300,
            "rule_share": 0.5,
        }
    )


@pytest.mark.parametrize(
    ("returns", "reached"),
    [([0, 9, 0, 9, 9, 9, 0], 30), ([0, 0, 0, 0, 0, 9, 9], 50), ([9, 9, 0] * 2 + [0], None)],
)
def test_a_threshold_must_be_held(returns, reached):
    evaluations = [{"step": 10 * at, "return": value} for at, value in enumerate(returns)]
    run = measured(Task(env="", steps=60, threshold=9), [60], [0], evaluations=evaluations)
    assert run.measures["to_threshold"] == reached


def test_a_share_of_episodes_at_the_goal_must_be_held():
    shares = [1, 0.8, 1, 1, 1, 0.8]
    evaluations = [{"step": 10 * at, "return": 0, "ended": share} for at, share in enumerate(shares)]
    run = measured(Task(env="", steps=50, goal_share=0.95), [50], [0], evaluations=evaluations)
    assert run.measures["to_goal"] == 20


def test_a_run_that_cannot_give_its_measures_is_refused():
    with pytest.raises(InvalidInput, match="ended after 30 of 50 steps"):
        measured(Task(env="", steps=50), [30], [0], trained_steps=30)
    with pytest.raises(InvalidInput, match="goal_share needs evaluations"):
        measured(Task(env="", steps=50, goal_share=1), [50], [0], trained_steps=50)


def test_a_clock_counts_episodes_once_and_ignores_what_comes_after_the_budget():
    clock = Clock(unit="hours", budget=2, key="return", summed=True, per_unit=100)
    task = Task(
        env="", steps=10**6, clock=clock, points=2, weigh="episodes", return_scale=0.1, last_episodes=1
    )
    run = measured(task, [1] * 5, [10, 90, 60, 40, 999])
    assert run.curves["training"] == pytest.approx([5, 5])
    assert (run.measures["accumulated"], run.measures["asymptotic"]) == pytest.approx((10, 4))
    with pytest.raises(InvalidInput, match=r"ended after 0\.1 of 2 hours"):
        measured(task, [1], [10])


@pytest.mark.parametrize("seeds", [3, 8, 20])
def test_arms_that_do_not_differ_seldom_get_a_verdict(seeds):
    pairs = np.random.default_rng(0).exponential(size=(200, 2, seeds))
    assert np.mean([comparison(*pair)["verdict"] != "cannot tell" for pair in pairs]) < 0.09


def test_verdicts_pair_the_seeds():
    luck = np.arange(6) * 100.0
    verdicts = [comparison(luck + gain, luck)["verdict"] for gain in (1, -1, 0)]
    assert verdicts == ["helped", "hurt", "cannot tell"]


def test_intervals_have_the_width_of_the_standard_error():
    values = np.random.default_rng(0).normal(size=100)
    found = estimate(values)
    assert found["high"] - found["low"] == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.06)


def test_ratios_are_geometric_means_of_positive_values():
    assert ratio([([1, 1], [4, 4]), ([50, 50], [50, 50])])["mean"] == pytest.approx(0.5)
    assert ratio([([1, -3], [4, 4])]) is None
