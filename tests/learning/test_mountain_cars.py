import gymnasium
import numpy as np
import pytest

from handrail.errors import InvalidInput
from handrail_engine.environments import make_env
from handrail_engine.tasks.mountain_car import MountainCar2D, MountainCar3D


def test_the_2d_car_moves_as_gymnasiums_does():
    ours, theirs = MountainCar2D(), gymnasium.make("MountainCar-v0").unwrapped
    theirs.state = state = np.array([0.2, 0.0])  # From here it rolls back into the wall.
    ours._state = state.tolist()
    ended, walls = False, 0
    while not ended:
        action = 0 if state[1] < 0 else 2
        state, reward, ended, *_ = ours.step(action)
        expected = theirs.step(action)
        np.testing.assert_allclose(state, expected[0], atol=1e-6)
        assert (reward, ended) == expected[1:3]
        walls += state[0] == -1.2
    assert walls


def test_each_axis_of_the_3d_car_is_a_2d_car():
    car, axes = MountainCar3D(start_spread=0), [MountainCar2D(start_spread=0) for _ in range(2)]
    pushes = {"coast": (1, 1), "west": (0, 1), "east": (2, 1), "south": (1, 0), "north": (1, 2)}
    for each in (car, *axes):
        each.reset(seed=0)
    for action in np.random.default_rng(0).integers(5, size=20).repeat(15):
        parts = [
            axis.step(push)[0] for axis, push in zip(axes, pushes[car.action_names[action]], strict=True)
        ]
        assert np.array_equal(car.step(action)[0], np.concatenate(parts))


@pytest.mark.parametrize(
    ("x", "y", "shaped", "reward", "ended"),
    [
        (0.55, 0.2, True, -1, False),
        (0.55, 0.35, True, 3.5, False),
        (0.55, 0.55, True, 104.5, True),
        (0.55, 0.55, False, -1, True),
    ],
)
def test_the_3d_car_needs_both_axes(x, y, shaped, reward, ended):
    car = MountainCar3D(shaped=shaped)
    car._state = [x, 0.0, y, 0.0]
    assert car.step(0)[1:3] == (pytest.approx(reward, abs=0.02), ended)


@pytest.mark.parametrize("setting", [{"thrust": "0"}, {"shaped": "maybe"}, {"start_spread": "2"}])
def test_a_bad_setting_is_refused(setting):
    with pytest.raises(InvalidInput, match=f"{next(iter(setting))} is"):
        make_env("handrail/MountainCar3D-v0", setting)
