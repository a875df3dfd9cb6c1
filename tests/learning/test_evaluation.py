import numpy as np
import pytest

from handrail_engine.learning.dqn import train
from handrail_engine.slots import LocalSlots
from learning.toys import Constant, Counter, Lossy, quick, task


@pytest.mark.parametrize("count", [1, 3])
def test_evaluations_come_on_time_and_cut_no_training_episode_short(count):
    settings = quick(eval_freq=50, n_eval_episodes=2)
    training = train(Lossy(LocalSlots(Counter, count), 0), steps=300, seed=0, settings=settings)
    assert [each["step"] // 50 for each in training.evaluations] == list(range(7))
    assert all(each["step"] % 50 < count for each in training.evaluations)
    assert sum(episode["length"] for episode in training.episodes) > 300 - 11 * count


@pytest.mark.parametrize(("env", "share"), [("CartPole-v1", 1), ("MountainCar-v0", 0)])
def test_an_evaluation_tells_endings_from_the_time_limit(env, share):
    training = train(task(env), steps=10, seed=0, settings=quick(eval_freq=10, n_eval_episodes=3))
    assert training.evaluations[0]["ended"] == share


def test_evaluation_does_not_change_what_one_environment_trains_on():
    evaluated, not_evaluated = (
        train(task("CartPole-v1"), steps=600, seed=0, settings=quick(eval_freq=every)) for every in (100, 0)
    )
    assert evaluated.episodes == not_evaluated.episodes
    assert (len(evaluated.evaluations), not_evaluated.evaluations) == (7, [])


def test_by_default_evaluation_takes_a_quarter_as_many_steps_as_training():
    slots = Lossy(task(), 0)
    training = train(slots, steps=12_000, seed=0, settings=quick(eval_freq=None), evaluation_episodes=0)
    assert training.env_steps == slots.asked
    assert 12_000 * 0.15 < slots.asked - 12_000 <= 12_000 * 0.25 + 200
    assert (training.evaluations[0]["step"], training.evaluations[-1]["step"]) == (0, 12_000)


@pytest.mark.parametrize(("budget", "evaluations"), [(1000, 0), (1300, 0), (1900, 2)])
def test_evaluation_never_takes_steps_that_training_needs(budget, evaluations):
    slots = Lossy(task(), 0)
    settings = quick(eval_freq=100, n_eval_episodes=1)
    training = train(slots, steps=1000, seed=0, settings=settings, max_env_steps=budget)
    assert training.env_steps == slots.asked == budget
    assert len(training.evaluations) == evaluations
    assert training.policy.metadata["kept_step"] == 1000


class Misleading(Constant):
    """In training, the poorer action comes to pay more. Evaluation has its own range of seeds."""

    def reset(self, *, seed=None, options=None):
        self.rewards = (0.0, 2.0) if seed < 2**30 and len(self.played) > 1000 else (1.0, 0.0)
        return super().reset()


@pytest.mark.parametrize(("keep_best", "final"), [(True, 10), (False, 0)])
def test_the_best_checkpoint_is_kept(keep_best, final):
    settings = quick(eval_freq=200, n_eval_episodes=3, keep_best=keep_best, gamma=0.5, buffer_size=300)
    training = train(LocalSlots(Misleading), steps=2500, seed=0, settings=settings)
    assert training.evaluations[-1]["return"] == 0
    assert training.final_return == final
    assert (training.policy.metadata["kept_step"] < 2500) == keep_best


def test_the_policy_is_chosen_and_scored_on_different_seeds():
    env = Counter()
    train(LocalSlots(lambda: env), steps=300, seed=0, settings=quick(eval_freq=100), evaluation_episodes=5)
    assert not np.isin(env.seeds[-5:], env.seeds[:-5]).any()
