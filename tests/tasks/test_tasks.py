import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from handrail.errors import InvalidInput
from handrail.spaces import describe_env
from handrail_engine.tasks.shapes import Circle, Ellipse, distance_to_ellipse

TASKS = [name for name in gymnasium.registry if name.startswith("handrail/")]


@pytest.mark.filterwarnings("error", "ignore:.*infinity")
@pytest.mark.parametrize("name", TASKS)
def test_every_task_conforms(name):
    env = gymnasium.make(name)
    check_env(env.unwrapped)
    interface, manual = (
        describe_env(env),
        " ".join(kind.__doc__ or "" for kind in type(env.unwrapped).__mro__),
    )
    assert all(f"`{named}`" in manual for named in interface.features + interface.actions)

    env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(env.spec.max_episode_steps):
        observation, reward, terminated, truncated, _ = env.step(env.action_space.sample())
        assert observation in env.observation_space
        assert np.isfinite(reward)
        if terminated:
            break
    assert terminated or truncated


@pytest.mark.parametrize(("kind", "start", "a"), [(Circle, 2, 1), (Ellipse, 4, 3)])
def test_starts_moves_and_rewards(kind, start, a):
    env = kind()
    starts = np.array([env.reset(seed=seed)[0] for seed in range(300)])
    assert 0.95 * start < np.abs(starts).max() <= start
    for action, move in enumerate([(0, 0.25), (0, -0.25), (-0.25, 0), (0.25, 0)]):
        before = env.reset(seed=action)[0]
        after, reward, *_ = env.step(action)
        assert after - before == pytest.approx(move)
        assert reward == 1 / (1 + distance_to_ellipse(*after, a, 1)) ** 2
    with pytest.raises(InvalidInput, match="-1 is not an action"):
        env.step(-1)


@pytest.mark.parametrize(("a", "b"), [(3, 1), (1, 1), (0.5, 2), (40, 0.1)])
def test_the_distance_is_to_the_nearest_point_of_the_shape(a, b):
    angles = np.linspace(0, 2 * np.pi, 100_001)
    edge_x, edge_y = a * np.cos(angles), b * np.sin(angles)
    points = [*np.random.default_rng(0).uniform(-6, 6, (30, 2)), (0, 5), (50, 0), (a + 1e-9, 0), (0, 0)]
    for x, y in points:
        nearest = np.hypot(edge_x - x, edge_y - y).min() if (x / a) ** 2 + (y / b) ** 2 > 1 else 0
        assert distance_to_ellipse(x, y, a, b) == pytest.approx(nearest, abs=1e-4)
