import numpy as np
import pytest

from handrail.advice import Advice
from handrail_engine.learning import dqn
from handrail_engine.learning.kernels.transitions import DISCOUNT, REWARD, STATE
from handrail_engine.learning.replay import Replay
from handrail_engine.learning.settings import DqnSettings
from handrail_engine.slots import LocalSlots
from learning.toys import Counter, Lossy, counter_length, quick


def test_sampling_is_uniform_over_the_latest_steps():
    replay = Replay(DqnSettings(batch_size=1000, n_steps=1), capacity=10, features=1, flags=0, seed=3)
    for step in range(25):
        replay.add(np.array([float(step)]), 0, 0.0, False, np.zeros(1))
    drawn = np.concatenate([replay.sample()[:, STATE].copy() for _ in range(20)])
    steps, counts = np.unique(drawn, return_counts=True)
    assert steps.tolist() == list(range(15, 25))
    assert np.abs(counts - 2000).max() < 150


def test_an_n_step_transition_takes_the_forbidden_actions_of_its_last_state():
    replay = Replay(DqnSettings(n_steps=2, gamma=0.5), capacity=4, features=1, flags=2, seed=0)
    first = replay.add(np.array([0.0]), 1, 1.0, False, np.array([1.0]), next_advice=Advice(forbidden=(0,)))
    replay.add(
        np.array([1.0]), 0, 4.0, False, np.array([2.0]), next_advice=Advice(forbidden=(1,)), after=first
    )
    seen = {(row[REWARD], row[DISCOUNT], *row[STATE:]) for row in replay.sample().tolist()}
    assert seen == {(3.0, 0.25, 0, 2, 0, 1), (4.0, 0.5, 1, 2, 0, 1)}


@pytest.mark.parametrize(
    ("slots", "loss", "buffer_size"), [(1, 0, 50), (5, 0, 50), (5, 0.1, 1000), (5, 0.1, 3)]
)
def test_no_transition_spans_two_episodes_or_ends_where_the_task_did_not(
    monkeypatch, slots, loss, buffer_size
):
    batches = []

    class Watched(Replay):
        def sample(self):
            batches.append(super().sample().copy())
            return batches[-1]

    monkeypatch.setattr(dqn, "Replay", Watched)
    lossy = Lossy(LocalSlots(Counter, slots), loss)
    settings = quick(
        n_steps=3,
        gamma=0.5,
        buffer_size=buffer_size,
        learning_starts=0,
        eval_freq=0,
        scale_observations=False,
    )
    training = dqn.train(lossy, steps=600, seed=0, settings=settings, evaluation_episodes=0)

    rows = np.concatenate(batches)
    episode, step, next_episode, next_step = rows[:, STATE:].T
    span = next_step - step
    ended = (next_step == counter_length(episode)) & (episode % 2 == 1)
    assert (episode == next_episode).all()
    assert set(span) == {1, 2, 3} if buffer_size > slots else set(span) <= {1, 2, 3}
    np.testing.assert_allclose(rows[:, REWARD], 2 - 2 * 0.5**span)
    np.testing.assert_allclose(rows[:, DISCOUNT], np.where(ended, 0, 0.5**span))
    assert ended.any()
    assert (lossy.lost > 0) == (loss > 0)
    assert training.env_steps == lossy.asked == 600 + lossy.lost
