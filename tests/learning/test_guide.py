import gymnasium
import numpy as np
import pytest

from handrail import RuleSet
from handrail.advice import Adviser
from handrail.experiments.experiment import BUILT_IN
from handrail_engine.episodes import selection_seeds
from handrail_engine.learning.dqn import train
from handrail_engine.learning.settings import DqnSettings
from handrail_engine.rollout import rollout
from handrail_engine.slots import LocalSlots
from learning.toys import TOWARDS_ORIGIN, Constant, adviser_for, quick, task

AWAY = "features x, y\nactions up, down, left, right\nif x > 0 then right\nelse left"
OFF_CENTRE = TOWARDS_ORIGIN.replace("x > 0.5", "x > 1.6").replace("x < -0.5", "x < 1.4")


def on_circle(rules, seed=0, steps=4000, slots=None, **changes):
    slots = slots or task()
    adviser = rules and adviser_for(slots, rules)
    return train(slots, steps=steps, seed=seed, adviser=adviser, settings=DqnSettings(**changes))


def regret(rules):
    runs = [on_circle(rules, seed, eval_freq=0) for seed in range(4)]
    return np.mean([200 - episode["return"] for run in runs for episode in run.episodes])


def test_good_rules_cut_the_regret_and_harmful_ones_cost_little():
    plain = regret(None)
    assert regret(TOWARDS_ORIGIN) < plain / 4
    assert regret(AWAY) < plain * 1.25


def test_the_policy_starts_as_the_rules_and_leaves_them_where_they_are_poor():
    runs = [on_circle(OFF_CENTRE, seed, steps=6000) for seed in range(3)]
    for seed, run in enumerate(runs):
        alone = rollout(task(), adviser_for(task(), OFF_CENTRE), selection_seeds(seed, 1)).mean_return
        assert run.evaluations[0]["return"] == alone < 150
        assert run.policy.advice == "guided" and run.departure_share > 0.2
        assert run.final_return > 170


def test_rules_that_cannot_be_bettered_are_kept():
    slots = LocalSlots(lambda: Constant(rewards=(0.0, 1.0, 1.0)))
    adviser = adviser_for(slots, "features obs_0\nactions 0, 1, 2\nelse 1")
    training = train(slots, steps=2000, seed=0, settings=quick(), adviser=adviser)
    assert (training.final_return, training.departure_share) == (10, 0)


def with_suite_rules(env, rules, seed, steps, **changes):
    slots = LocalSlots(lambda: gymnasium.make(env))
    adviser = rules and Adviser(RuleSet.load(BUILT_IN / f"transfer/{rules}.rules"), slots.interface)
    return train(slots, steps=steps, seed=seed, adviser=adviser, settings=DqnSettings(**changes))


def test_rules_that_are_perfect_from_a_lucky_start_are_still_outgrown():
    runs = [with_suite_rules("handrail/Ellipse-v0", "ellipse-mediocre", seed, 8000) for seed in range(8)]
    lucky = [run for run in runs if run.episodes[0]["return"] > 195]
    assert len(lucky) > 1
    assert all(run.departure_share > 0.1 and run.final_return > 170 for run in lucky)


def test_rules_that_drop_the_pole_still_speed_learning():
    def early(rules):
        runs = [with_suite_rules("CartPole-v1", rules, seed, 40_000, eval_freq=0) for seed in range(3)]
        return np.mean(
            [each["return"] for run in runs for each in run.episodes if 3000 < each["step"] < 6000]
        )

    assert early("cartpole-mediocre") > 2 * early(None)


def test_rules_that_find_nothing_get_three_tries_which_the_network_does_not_start_from():
    training = with_suite_rules("handrail/MountainCar3D-v0", "mountain-car-3d-harmful", 0, 5000, eval_freq=0)
    assert [episode["rule_share"] == 1 for episode in training.episodes] == [True] * 3 + [False] * 2
    # A step costs 1, and the discount is 0.99.
    assert training.policy.values(np.array([[-0.5, 0, -0.5, 0]])) == pytest.approx(-100, abs=5)


def test_exploration_shuns_harmful_advice():
    shares = [each["rule_share"] for each in on_circle(AWAY, eval_freq=0, learning_starts=4000).episodes]
    # One of four actions is advised, and half of those draws are made again.
    assert np.mean(shares[2:]) == pytest.approx(1 / 8 + 1 / 32, abs=0.03)


def test_harmful_rules_are_tried_once():
    episodes = on_circle(AWAY, eval_freq=0).episodes
    assert [episode["rule_share"] == 1 for episode in episodes] == [True] + [False] * 19


@pytest.mark.parametrize(("scale", "shift"), [(100, 0), (0.01, 0), (1, -5)])
def test_the_scale_of_the_rewards_needs_no_tuning(scale, shift):
    def make():
        env = gymnasium.make("handrail/Circle-v0")
        return gymnasium.wrappers.TransformReward(env, lambda reward: reward * scale + shift)

    guided, plain = (
        [200 * (scale + shift) - episode["return"] for episode in training.episodes]
        for training in (
            on_circle(rules, slots=LocalSlots(make), eval_freq=0) for rules in (TOWARDS_ORIGIN, None)
        )
    )
    assert np.mean(guided) < 0.6 * np.mean(plain)


def test_parallel_environments_try_the_rules_and_the_learner_side_by_side():
    episodes = on_circle(TOWARDS_ORIGIN, steps=2400, slots=task(count=4), eval_freq=0).episodes
    assert [episode["rule_share"] == 1 for episode in episodes[:4]] == [True, False] * 2
    assert np.mean([episode["return"] for episode in episodes[4:]]) > 170


class Detour(Constant):
    """Action 0 pays 1. Action 1 pays nothing the first 12 times, and then 10."""

    observation_space = gymnasium.spaces.Box(0, 40, (2,), np.float64)

    def reset(self, *, seed=None, options=None):
        self.steps = self.patience = 0
        return np.zeros(2), {}

    def step(self, action):
        self.steps += 1
        self.patience += int(action)
        reward = 10.0 * (self.patience > 12) if action else 1.0
        return np.array([self.steps, self.patience], float), reward, self.steps == 40, False, {}


def test_rules_that_pay_early_do_not_keep_the_learner_from_a_later_prize():
    slots = LocalSlots(Detour)
    adviser = adviser_for(slots, "features obs_0, obs_1\nactions 0, 1\nelse 0")
    assert train(slots, steps=8000, seed=0, adviser=adviser).final_return > 200


def test_the_network_learns_from_forced_episodes():
    slots = LocalSlots(lambda: Constant(rewards=(0.0, 1.0, 1.0)))
    adviser = adviser_for(slots, "features obs_0\nactions 0, 1, 2\nelse 1")
    settings = quick(forced_episodes=1000, gamma=0.5, eval_freq=0)
    policy = train(slots, steps=1000, seed=0, settings=settings, adviser=adviser).policy
    state, _ = Constant().reset()
    assert policy.values(state[None])[0, 1] == pytest.approx(2, abs=0.1)
