"""Small environments whose right answers are known, and slots that misbehave."""

import gymnasium
import numpy as np
from gymnasium import spaces

from handrail.advice import Adviser
from handrail.rules.ruleset import RuleSet
from handrail_engine.environments import make_env
from handrail_engine.learning.settings import DqnSettings
from handrail_engine.slots import LocalSlots

TOWARDS_ORIGIN = """features x, y
actions up, down, left, right
combine first
if x > 0.5 then left
if x < -0.5 then right
if y > 0 then down
else up
"""


def task(name="handrail/Circle-v0", count=1, **settings):
    return LocalSlots(lambda: make_env(name, settings), count)


def quick(**changes):
    return DqnSettings(
        **{"net_arch": (16, 16), "learning_starts": 50, "target_update_interval": 50, "eval_freq": 0}
        | changes
    )


def adviser_for(slots, text):
    return Adviser(RuleSet.parse(text), slots.interface)


class Constant(gymnasium.Env):
    """One state. Each action has a fixed reward, and the episode stops after `length` steps."""

    observation_space = spaces.Box(-np.inf, np.inf, (1,), np.float64)

    def __init__(self, rewards=(1.0, 1.0), length=10, terminates=False, start=0, state=1.0):
        self.action_space = spaces.Discrete(len(rewards), start=start)
        self.rewards, self.length, self.terminates, self.state = rewards, length, terminates, state
        self.played = []

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return np.array([self.state]), {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.played.append(int(action))
        self.steps += 1
        over = self.steps == self.length
        reward = self.rewards[action - self.action_space.start]
        return np.array([self.state]), reward, over and self.terminates, over and not self.terminates, {}


class Parity(gymnasium.Env):
    """Pays for an action that changes too fast with the state for a small network to learn."""

    observation_space = spaces.Box(0, 1, (1,), np.float64)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.state = 0, self.np_random.random(1)
        return self.state, {}

    def step(self, action):
        reward = float(action == (np.sin(1000 * self.state[0]) > 0))
        self.steps, self.state = self.steps + 1, self.np_random.random(1)
        return self.state, reward, self.steps == 20, False, {}


class Counter(gymnasium.Env):
    """Shows which episode it is in, and the step. Odd seeds end the task, even ones are cut off."""

    observation_space = spaces.Box(0, np.inf, (2,), np.float64)
    action_space = spaces.Discrete(2)
    feature_names = ("episode", "step")

    def __init__(self):
        self.seeds = []
        self.state = np.zeros(2)  # Changed in place, as some environments do.

    def reset(self, *, seed=None, options=None):
        self.seeds.append(seed)
        self.state[:] = seed % 1000, 0
        return self.state, {}

    def step(self, action):
        self.state[1] += 1
        episode, step = self.state
        over = step == counter_length(episode)
        return self.state, 1.0, over and episode % 2 == 1, over and episode % 2 == 0, {}


def counter_length(episode):
    return 1 + episode * 7 % 11


class Lossy:
    """Slots behind a connection that drops answers: the step happens, but nobody hears of it."""

    def __init__(self, slots, chance, dead=()):
        self.interface, self.count, self.time_limit = slots.interface, slots.count, slots.time_limit
        self.slots, self.chance, self.dead = slots, chance, dead
        self.random = np.random.default_rng(0)
        self.ready, self.asked, self.lost = set(), 0, 0

    def reset(self, seeds):
        states = self._heard(self.slots.reset(seeds))
        self.ready |= set(states)
        return states

    def step(self, actions):
        assert set(actions) <= self.ready, "a slot was stepped with no reset after its loss or ending"
        outcomes = self._heard(self.slots.step(actions))
        self.asked += len(actions)
        self.lost += len(actions) - len(outcomes)
        self.ready -= {slot for slot in actions if slot not in outcomes or any(outcomes[slot][2:])}
        return outcomes

    def _heard(self, answers):
        alive = (slot for slot in answers if slot not in self.dead)
        return {slot: answers[slot] for slot in alive if self.random.random() >= self.chance}
