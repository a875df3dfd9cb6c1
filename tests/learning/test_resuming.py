import numpy as np
import pytest

from handrail.errors import InvalidInput
from handrail_engine.learning.dqn import train
from learning.toys import TOWARDS_ORIGIN, adviser_for, quick, task


class Keeper:
    def __init__(self):
        self.saved = {}

    def due(self):
        return True

    def save(self, data):
        self.saved[len(self.saved)] = data


def circle(advice="guided", seed=0, backend="numba", device="cpu", **options):
    # Episodes of 16 steps end just when the keeper is asked, so no episode is in flight.
    slots = task(max_episode_steps=16)
    settings = quick(eval_freq=100, n_eval_episodes=2, buffer_size=150, backend=backend, device=device)
    adviser = adviser_for(slots, TOWARDS_ORIGIN + "if x > 1.5 never right")
    return train(
        slots,
        steps=400,
        seed=seed,
        settings=settings,
        adviser=adviser,
        advice=advice,
        record_episodes=20,
        **options,
    )


@pytest.mark.parametrize(
    ("advice", "backend", "device", "checkpoint"),
    [
        ("guided", "numba", "cpu", 0),
        ("guided", "numba", "cpu", 12),
        ("extra-variable", "numba", "cpu", 20),
        ("guided", "torch", "cpu", 18),
        pytest.param("guided", "torch", "cuda", 18, marks=pytest.mark.gpu),
    ],
)
def test_a_run_resumed_between_episodes_is_the_same_run(advice, backend, device, checkpoint):
    keeper = Keeper()
    whole = circle(advice, backend=backend, device=device, keeper=keeper)
    resumed = circle(advice, backend=backend, device=device, resume=keeper.saved[checkpoint])
    assert resumed.policy.to_bytes() == whole.policy.to_bytes()
    assert (resumed.episodes, resumed.evaluations) == (whole.episodes, whole.evaluations)
    assert (resumed.env_steps, resumed.rule_share) == (whole.env_steps, whole.rule_share)
    assert np.array_equal(resumed.trace.next_states, whole.trace.next_states)


def test_episodes_in_flight_are_dropped_and_no_step_is_repeated():
    keeper = Keeper()
    whole = train(task(), steps=700, seed=0, settings=quick(), keeper=keeper, evaluation_episodes=0)
    resumed = train(
        task(), steps=700, seed=0, settings=quick(), resume=keeper.saved[14], evaluation_episodes=0
    )
    assert resumed.episodes[0] == whole.episodes[0]
    assert [episode["step"] for episode in resumed.episodes] == [200, 440, 640]
    assert resumed.env_steps == 700


def test_a_checkpoint_of_another_run_and_other_bytes_are_refused():
    keeper = Keeper()
    circle(keeper=keeper)
    with pytest.raises(InvalidInput, match="from another run"):
        circle(seed=1, resume=keeper.saved[3])
    with pytest.raises(InvalidInput, match="not a checkpoint"):
        circle(resume=keeper.saved[3][:-9])
