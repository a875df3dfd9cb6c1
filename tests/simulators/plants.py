"""Environments to serve, sound and faulty. As a script: `plants.py CLASS NAME [OPTIONS_JSON]`."""

import json
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

import handrail


class Tally(gymnasium.Env):
    """The state is the seed, the steps so far and the last action, so a false transition shows."""

    feature_names = ("seed", "steps", "last")
    action_names = ("down", "stay", "up")
    observation_space = spaces.Box(np.float64([0, 0, -1]), np.float64([1, 100, 1]), dtype=np.float64)
    action_space = spaces.Discrete(3, start=-1)
    length = 20

    def reset(self, *, seed=None, options=None):
        self.mark, self.steps = seed / 2**32, 0
        return np.array([self.mark, 0, 0]), {}

    def step(self, action):
        assert self.action_space.contains(action)
        assert self.steps < self.length
        self.steps += 1
        return np.array([self.mark, self.steps, action]), 1.0, False, self.steps == self.length, {}


class Paced(Tally):
    def step(self, action):
        time.sleep(0.001)
        return super().step(action)


class Held(Tally):
    """The 30th step of its process makes the file `held`, and then lasts until that file is removed."""

    taken = 0

    def step(self, action):
        Held.taken += 1
        if Held.taken == 30:
            (held := Path("held")).touch()
            while held.exists():
                time.sleep(0.01)
        return super().step(action)


class Hardware(Tally):
    length = 2

    def reset(self, *, seed=None, options=None):
        assert seed is None, "this cannot be seeded"
        return super().reset(seed=time.time_ns() % 2**32)

    def step(self, action):
        time.sleep(2)
        return super().step(action)


class Faulty(Tally):
    """Goes wrong in the way that the file `fault` names."""

    def step(self, action):
        state, *rest = super().step(action)
        fault = Path("fault").read_text() if self.steps == 3 else ""
        if fault == "raises":
            raise RuntimeError("the valve\nis stuck")
        return {"nan": state * [1, np.nan, 1], "short": state[:2]}.get(fault, state), *rest


class Renamed(Tally):
    feature_names = ("seed", "ticks", "last")


def cartpole():
    return gymnasium.make("CartPole-v1")


def limited():
    return TimeLimit(Tally(), 7)


if __name__ == "__main__":
    handrail.serve_simulator(globals()[sys.argv[1]], sys.argv[2], **json.loads(sys.argv[3]))
