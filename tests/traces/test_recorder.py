import gymnasium
import numpy as np
import pytest

from handrail.errors import InvalidInput, TraceError
from handrail.traces import read_trace
from handrail.traces.recorder import TraceRecorder


def test_it_records_what_the_agent_saw_and_did(tmp_path):
    steps = []
    with TraceRecorder(gymnasium.make("CartPole-v1", max_episode_steps=15), tmp_path / "run.trace") as env:
        # Always pushing right falls over; alternating lasts until the time limit.
        for episode, choose in enumerate([lambda step: 1, lambda step: step % 2]):
            (state, _), done = env.reset(seed=episode), False
            while not done:
                action = choose(len(steps))
                following, reward, terminated, truncated, _ = env.step(action)
                steps.append((state, action, episode, reward, terminated, following))
                state, done = following, terminated or truncated

    trace = read_trace(tmp_path / "run.trace")
    np.testing.assert_equal(
        list(trace.arrays().values()), [np.array(each) for each in zip(*steps, strict=True)]
    )
    assert (trace.terminated.sum(), trace.terminated[-1], trace.states.dtype) == (1, False, np.float32)
    assert (trace.features[2], trace.action_names) == ("pole_angle", ("left", "right"))
    assert trace.origin["environment"] == "CartPole-v1"


def test_an_automatic_reset_is_not_a_step():
    env = TraceRecorder(gymnasium.wrappers.Autoreset(gymnasium.make("Blackjack-v1")))
    env.reset(seed=0)
    for _ in range(6):
        env.step(0)
    trace = env.trace()
    assert (trace.episodes.tolist(), trace.terminated.tolist()) == ([0, 1, 2], [True] * 3)


def test_mistakes_show_before_anything_is_recorded(tmp_path):
    with pytest.raises(InvalidInput, match="continuous"):
        TraceRecorder(gymnasium.make("Pendulum-v1"))
    with pytest.raises(InvalidInput, match="does not exist"):
        TraceRecorder(gymnasium.make("CartPole-v1"), tmp_path / "absent" / "run.trace")
    with pytest.raises(TraceError, match="empty"):
        TraceRecorder(gymnasium.make("CartPole-v1")).trace()
