import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from handrail.errors import InvalidInput
from handrail.spaces import Interface, describe_env, encoder
from handrail_engine.environments import make_env
from handrail_engine.slots import LocalSlots
from learning.toys import Constant


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("cartpole", {}, "did you mean CartPole-v1"),
        ("Circle-v0", {}, "did you mean handrail/Circle-v0"),
        ("Zzz-v0", {}, "HANDRAIL_ENV_MODULES"),
        ("Pendulum-v1", {}, "Pendulum-v1: the environment has continuous actions"),
        ("CartPole-v1", {"gravity": 1}, "unexpected keyword argument 'gravity'$"),
        ("handrail/Ellipse-v0", {"x_axis": "wide"}, "x_axis is 'wide': give a number"),
        ("handrail/Circle-v0", {"max_episode_steps": "0"}, "max_episode_steps"),
        ("NeedsMore-v0", {}, "needs a package that is missing: .*a_simulator_library"),
    ],
)
def test_a_bad_environment_is_one_line(monkeypatch, name, settings, message):
    spec = gymnasium.envs.registration.EnvSpec("NeedsMore-v0", "a_simulator_library:Env")
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    with pytest.raises(InvalidInput, match=message) as caught:
        make_env(name, settings)
    assert "\n" not in str(caught.value)


def test_only_listed_modules_are_imported(tmp_path, monkeypatch):
    (tmp_path / "our_plant.py").write_text(
        "import gymnasium\ngymnasium.register('Plant-v0', 'learning.toys:Constant')\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InvalidInput, match="list it in HANDRAIL_ENV_MODULES"):
        make_env("our_plant:Plant-v0", {})
    assert "our_plant" not in sys.modules
    for name in ("Plant-v0", "our_plant:Plant-v0"):
        env = make_env(name, {"terminates": "False", "rewards": "[1, 2, 3]"}, ["our_plant"]).unwrapped
        assert (env.terminates, env.rewards) == (False, [1, 2, 3])
    del gymnasium.registry["Plant-v0"]
    with pytest.raises(InvalidInput, match="'no_plant' cannot be imported"):
        make_env("CartPole-v1", {}, ["no_plant"])


@pytest.mark.parametrize(
    "name",
    [spec.id for spec in gymnasium.registry.values() if ".toy_text." in str(spec.entry_point)]
    + ["CartPole-v1", "MountainCar-v0", "Acrobot-v1"],
)
def test_gymnasiums_tasks_have_names(name):
    env = make_env(name, {})
    interface = describe_env(env)
    assert len(interface.features) == len(encoder(env.observation_space)(env.reset(seed=0)[0]))
    assert "obs_0" not in interface.features
    assert "0" not in interface.actions


def test_other_environments_are_named_by_position_and_value():
    assert describe_env(Constant((0, 0, 0), start=-1)) == Interface(("obs_0",), ("-1", "0", "1"), (-1, 0, 1))
    stacked = gymnasium.wrappers.FrameStackObservation(make_env("MountainCar-v0", {}), 2)
    assert describe_env(stacked).features == ("obs_0", "obs_1", "obs_2", "obs_3")
    stacked = gymnasium.wrappers.FrameStackObservation(make_env("handrail/Circle-v0", {}), 2)
    assert describe_env(stacked).features == ("obs_0", "obs_1", "obs_2", "obs_3")


@pytest.mark.parametrize(("names", "message"), [(("a",), "lists 1 names"), (("a", "a"), "must be distinct")])
def test_wrong_names_are_refused(names, message):
    env = Constant()
    env.action_names = names
    with pytest.raises(InvalidInput, match=message):
        describe_env(env)


def test_nested_observations_flatten_in_one_order():
    inner = spaces.Tuple([spaces.Discrete(5, start=3), spaces.MultiBinary(2), spaces.MultiDiscrete([4, 4])])
    space = spaces.Dict([("b", spaces.Box(0, 1, (2, 1))), ("a", inner)])
    row = encoder(space)({"b": np.float32([[0.1], [0.5]]), "a": (7, np.int8([1, 0]), np.array([2, 3]))})
    assert row.tolist() == [7, 1, 0, 2, 3, float(np.float32(0.1)), 0.5]
    with pytest.raises(InvalidInput, match="a Text observation has no fixed features"):
        encoder(spaces.Dict({"note": spaces.Text(5)}))


def test_slots_step_exactly_as_the_environment_does():
    env = gymnasium.make("MountainCar-v0")
    with LocalSlots(lambda: gymnasium.make("MountainCar-v0"), 2) as slots:
        for seed in (5, 6):
            assert slots.reset({1: seed})[1].tolist() == env.reset(seed=seed)[0].tolist()
            for step in range(200):
                (state, *rest), (wanted, *wanted_rest, _) = slots.step({1: step % 3})[1], env.step(step % 3)
                assert (state.tolist(), rest) == (wanted.tolist(), wanted_rest)
    assert rest == [-1, False, True]
