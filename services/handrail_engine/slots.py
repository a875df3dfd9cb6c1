"""The one interface through which training and rollouts step environments, here or elsewhere."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Protocol, Self, cast

import gymnasium
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from handrail.errors import InvalidInput, JobFailed
from handrail.spaces import Interface, Row, describe_env, encoder
from handrail_engine.environments import cause

Outcome = tuple[Row, float, bool, bool]
"""What one step gave: the next state, the reward, terminated, truncated."""


class Slots(Protocol):
    """Copies of one environment, numbered from 0. Each call names the slots that it is for.

    A slot that is missing from an answer was lost, as when a simulator disconnects. Its episode is
    abandoned, and it is asked to reset until it answers. A `reset` with no slot to answer for should wait
    a moment before it returns, so that the caller can report and be cancelled, yet does not spin.
    A slot never resets itself, and a row once returned is never changed. A fault raises `JobFailed`.
    """

    interface: Interface
    count: int
    time_limit: int | None
    """The most steps that an episode takes, if the environment says."""

    def reset(self, seeds: Mapping[int, int]) -> Mapping[int, Row]:
        """Begin an episode in each of these slots, and give its first state."""

    def step(self, actions: Mapping[int, int]) -> Mapping[int, Outcome]:
        """Play an action, given as an index into `interface.actions`, in each of these slots."""


class LocalSlots:
    """Gymnasium environments in this process. Use it as a context manager, or call `close`."""

    def __init__(self, make_env: Callable[[], gymnasium.Env[Any, Any]], count: int = 1) -> None:
        if count < 1:
            raise InvalidInput(f"the number of environments is {count}: give 1 or more")
        made = [make_env() for _ in range(count)]
        first = made[0]
        if count > 1 and first.unwrapped is made[1].unwrapped:
            raise InvalidInput("make_env gave the same environment twice: it must make a new one each time")
        self.count = count
        self.interface = describe_env(first)
        self.time_limit = _time_limit(first)
        self._envs = [_without_bookkeeping(env) for env in made]
        self._lengths = [0] * count
        self._encode = encoder(first.observation_space)
        # In the space's own type, as `sample` gives them, which Gymnasium also checks sooner than an int.
        self._values = [first.action_space.dtype.type(value) for value in self.interface.action_values]  # type: ignore[union-attr]

    def reset(self, seeds: Mapping[int, int]) -> dict[int, Row]:
        for slot in seeds:
            self._lengths[slot] = 0
        try:
            return {slot: self._encode(self._envs[slot].reset(seed=seed)[0]) for slot, seed in seeds.items()}
        except Exception as error:
            raise JobFailed(f"the environment failed in reset: {cause(error)}") from error

    def step(self, actions: Mapping[int, int]) -> dict[int, Outcome]:
        outcomes = {}
        try:
            for slot, action in actions.items():
                observation, reward, terminated, truncated, _ = self._envs[slot].step(self._values[action])
                self._lengths[slot] = length = self._lengths[slot] + 1
                truncated = bool(truncated) or length == self.time_limit
                outcomes[slot] = self._encode(observation), float(reward), bool(terminated), truncated
        except Exception as error:
            raise JobFailed(f"the environment failed in step: {cause(error)}") from error
        return outcomes

    def close(self) -> None:
        for env in self._envs:
            env.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _without_bookkeeping(env: gymnasium.Env[Any, Any]) -> gymnasium.Env[Any, Any]:
    """Peel off the wrappers that `gymnasium.make` adds, whose work is done here for less."""
    while type(env) in (TimeLimit, OrderEnforcing, PassiveEnvChecker):
        env = cast(gymnasium.Wrapper[Any, Any, Any, Any], env).env
    return env


def _time_limit(env: gymnasium.Env[Any, Any]) -> int | None:
    # Not from `spec`, which is None for an environment that was not made from an id.
    limits = []
    while isinstance(env, gymnasium.Wrapper):
        limits += [env._max_episode_steps] if isinstance(env, TimeLimit) else []
        env = env.env
    return min(limits, default=None)
