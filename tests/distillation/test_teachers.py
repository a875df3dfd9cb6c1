"""Zips written by Stable-Baselines3 itself."""

import base64
import io
import json
import os
import pickle
import zipfile

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from handrail import load_teacher
from handrail.errors import BindingError, InvalidInput
from handrail.spaces import describe_env
from handrail.teachers import ACTIVATIONS, load_stored_teacher

BOX = spaces.Box(-3, 3, (2, 2))


class Shell(gymnasium.Env):
    def __init__(self, observations=BOX, actions=None):
        self.observation_space, self.action_space = observations, actions or spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        return self.observation_space.sample(), {}


class Doubling(FlattenExtractor):
    def forward(self, observations):
        return 2 * super().forward(observations)


def saved(folder, algorithm=DQN, env=None, policy="MlpPolicy", **policy_kwargs):
    options = {"buffer_size": 1} if algorithm is DQN else {}
    model = algorithm(policy, env or Shell(), policy_kwargs=policy_kwargs, seed=0, device="cpu", **options)
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights, std=0.6)
    model.learn(0).save(folder / "model.zip")
    return model, folder / "model.zip"


def rewritten(path, **members):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | members
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


@pytest.mark.parametrize(
    ("algorithm", "space", "options"),
    [
        (DQN, BOX, {}),
        (PPO, BOX, {}),
        (A2C, BOX, {"net_arch": []}),
        (PPO, BOX, {"net_arch": {"pi": [9] * 6, "vf": [3]}, "activation_fn": torch.nn.ReLU}),
        (DQN, spaces.Discrete(30), {}),
        (PPO, spaces.MultiDiscrete([3, 12, 2]), {}),
        (DQN, spaces.MultiBinary(6), {}),
        *((DQN, BOX, {"activation_fn": getattr(torch.nn, name)}) for name in ACTIVATIONS),
    ],
)
def test_a_converted_model_acts_as_the_original(tmp_path, algorithm, space, options):
    model, path = saved(tmp_path, algorithm, Shell(space), **options)
    (tmp_path / "stored").write_bytes(load_teacher(path).to_bytes())
    teacher = load_stored_teacher(tmp_path / "stored")
    teacher.check_fits(describe_env(Shell(space)))
    space.seed(0)
    observations = np.array([space.sample() for _ in range(300)])
    expected, _ = model.predict(observations, deterministic=True)
    assert len(set(expected)) > 1
    assert np.array_equal(teacher.best(observations.reshape(300, -1).astype(float)), expected)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"algorithm": PPO, "env": Shell(actions=spaces.Box(-1, 1, (2,)))}, "its actions are Box"),
        ({"algorithm": PPO, "env": VecNormalize(DummyVecEnv([Shell]))}, "VecNormalize"),
        ({"env": Shell(spaces.Dict(a=BOX)), "policy": "MultiInputPolicy"}, "observations are a Dict"),
        ({"env": Shell(spaces.Box(0, 255, (1, 4, 4), np.uint8))}, "images"),
        ({"features_extractor_class": Doubling}, "extractor, Doubling"),
        ({"activation_fn": torch.nn.GELU}, "activation is GELU"),
        ({"activation_fn": torch.nn.PReLU}, "more than linear layers"),
        ({"activation_fn": lambda: torch.nn.LeakyReLU(0.3)}, "activation is <function"),
    ],
)
def test_what_cannot_be_converted_is_refused_with_the_reason(tmp_path, options, reason):
    with pytest.raises(InvalidInput, match=f"model.zip cannot be converted, because .*{reason}.*distill"):
        load_teacher(saved(tmp_path, **options)[1])


def test_no_pickled_code_runs(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    _, path = saved(tmp_path)
    with zipfile.ZipFile(path) as archive:
        data = json.loads(archive.read("data"))
    for entry in data.values():
        if isinstance(entry, dict) and ":serialized:" in entry:
            entry[":serialized:"] = base64.b64encode(pickle.dumps(Trap())).decode()
    assert load_teacher(rewritten(path, data=json.dumps(data))).activation == "ReLU"
    torch.save({"q_net.q_net.0.weight": Trap()}, weights := io.BytesIO())
    with pytest.raises(InvalidInput, match="damaged"):
        load_teacher(rewritten(path, **{"policy.pth": weights.getvalue()}))
    assert not (tmp_path / "sprung").exists()


def test_other_files_and_other_environments_are_refused(tmp_path):
    _, path = saved(tmp_path)
    with pytest.raises(BindingError, match="4 features and 4 actions, but the environment has 4 and 2"):
        load_teacher(path).check_fits(describe_env(gymnasium.make("CartPole-v1")))
    np.savez(tmp_path / "trace.npz", obs=np.zeros(3))
    (tmp_path / "cut.zip").write_bytes(path.read_bytes()[:3000])
    (tmp_path / "empty").touch()
    for name in ("trace.npz", "cut.zip", "empty", "absent"):
        with pytest.raises(InvalidInput, match=name):
            load_teacher(tmp_path / name)
