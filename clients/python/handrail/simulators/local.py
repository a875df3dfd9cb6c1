"""Stepping copies of a Gymnasium environment. Workers and the kit share it, so their episodes agree."""

from collections.abc import Callable, Mapping
from typing import Any, Self, cast

import gymnasium
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from handrail.errors import InvalidInput, JobFailed
from handrail.spaces import Row, describe_env, encoder

Outcome = tuple[Row, float, bool, bool]
"""What one step gave: the next state, the reward, terminated, truncated."""
_OLD_GYM = ", as in Gymnasium and not the old Gym"


def cause(error: BaseException) -> str:
    """An exception from an environment's own code, on one line."""
    text = " ".join(str(error).split())
    return text if isinstance(error, InvalidInput) else f"{type(error).__name__}: {text}".removesuffix(": ")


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
        self.observation_space = first.observation_space
        self._envs = [_without_bookkeeping(env) for env in made]
        self._lengths = [0] * count
        self._encode = encoder(first.observation_space)
        # In the space's own type, as `sample` gives them, which Gymnasium also checks sooner than an int.
        self._values = [first.action_space.dtype.type(value) for value in self.interface.action_values]  # type: ignore[union-attr]

    def reset(self, seeds: Mapping[int, int | None]) -> dict[int, Row]:
        for slot in seeds:
            self._lengths[slot] = 0
        try:
            started = {slot: self._envs[slot].reset(seed=seed) for slot, seed in seeds.items()}
            if not all(isinstance(each, tuple) and len(each) == 2 for each in started.values()):
                raise InvalidInput(f"it must return (observation, info){_OLD_GYM}")
            return {slot: self._encode(observation) for slot, (observation, _) in started.items()}
        except Exception as error:
            raise JobFailed(f"the environment failed in reset: {cause(error)}") from error

    def step(self, actions: Mapping[int, int]) -> dict[int, Outcome]:
        outcomes = {}
        try:
            for slot, action in actions.items():
                if len(stepped := self._envs[slot].step(self._values[action])) != 5:
                    raise InvalidInput(
                        f"it must return (observation, reward, terminated, truncated, info){_OLD_GYM}"
                    )
                observation, reward, terminated, truncated, _ = stepped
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
