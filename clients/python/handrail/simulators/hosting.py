"""A Gymnasium environment as a simulator: its declaration, and its answers to commands."""

import logging
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from handrail.errors import InvalidInput
from handrail.simulators.declarations import DEFAULT_TIMEOUT_SECONDS, check_slots, complete
from handrail.simulators.local import LocalSlots, cause
from handrail.v1 import simulator_pb2 as pb

log = logging.getLogger(__name__)

MakeEnv = Callable[[], gymnasium.Env[Any, Any]]


def _ranges(space: gymnasium.Space[Any]) -> Iterator[tuple[float, float]]:
    """Each feature's bounds, in the order of `spaces.flatten`."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for part in (space[key] for key in sorted(space.keys())) if isinstance(space, spaces.Dict) else space:
            yield from _ranges(part)
        return
    low: Any
    high: Any
    if isinstance(space, spaces.Box):
        low, high = space.low, space.high
    elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        low, high = (
            space.start,
            space.start + (space.n if isinstance(space, spaces.Discrete) else space.nvec) - 1,
        )
    else:
        low, high = np.zeros(space.shape or ()), np.ones(space.shape or ())
    yield from zip(*(np.ravel(side).astype(float).tolist() for side in (low, high)), strict=True)


def _checked(make_env: MakeEnv) -> MakeEnv:
    def make() -> gymnasium.Env[Any, Any]:
        made: object = make_env() if callable(make_env) else make_env
        if made is make_env or not isinstance(made, gymnasium.Env):
            raise InvalidInput(
                f"make_env {'is' if made is make_env else 'gave'} a {type(made).__name__}: "
                "it must be a function that makes a Gymnasium environment, such as lambda: gymnasium.make(ID)"
            )
        return made

    return make


class Host:
    """`serve_simulator` explains the arguments."""

    def __init__(
        self,
        make_env: MakeEnv,
        name: str,
        slots: int,
        *,
        version: str = "1",
        team: str | None = None,
        step_timeout: float = DEFAULT_TIMEOUT_SECONDS,
        reset_timeout: float = DEFAULT_TIMEOUT_SECONDS,
        seeded: bool = True,
        threads: bool = False,
    ) -> None:
        check_slots(slots)
        self._slots = local = LocalSlots(_checked(make_env), slots)
        self._seeded = seeded
        self._threads = ThreadPoolExecutor(slots, "slot") if threads else None
        named = zip(local.interface.features, _ranges(local.observation_space), strict=True)
        self.declaration = pb.Declaration(
            name=name,
            version=str(version),
            team=team,
            features=[pb.Feature(name=feature, low=low, high=high) for feature, (low, high) in named],
            actions=local.interface.actions,
            action_values=local.interface.action_values,
            slots=slots,
            step_timeout_seconds=step_timeout,
            reset_timeout_seconds=reset_timeout,
            max_episode_steps=local.time_limit,
            ignores_seeds=not seeded,
        )
        try:
            complete(self.declaration)
        except InvalidInput:
            self.close()
            raise

    def answer(self, command: pb.Command, reply: pb.Reply) -> None:
        """Fill in `reply`. A fault of the environment becomes its error."""
        reply.sequence, slots = command.sequence, command.slots[:]
        try:
            if command.HasField("step"):
                actions = dict(zip(slots, command.step.actions[:], strict=True))
                states, rewards, terminated, truncated = zip(
                    *self._each(self._slots.step, actions), strict=True
                )
                reply.rewards.extend(rewards)
                reply.terminated.extend(terminated)
                reply.truncated.extend(truncated)
            else:
                seeds = command.reset.seeds[:] if self._seeded else [None] * len(slots)
                states = tuple(self._each(self._slots.reset, dict(zip(slots, seeds, strict=True))))
            declared = len(self.declaration.features)
            for state in states:
                if len(state) != declared:
                    raise InvalidInput(
                        f"an observation has {len(state)} numbers, but observation_space has {declared}"
                    )
            reply.observations = np.array(states, "<f8").tobytes()
        except Exception as error:
            # A traceback helps only where it leads into the author's own code.
            if not isinstance(root := error.__cause__ or error, InvalidInput):
                log.error("%s failed", self.declaration.name, exc_info=root)
            reply.error = (str(error) if error.__cause__ else cause(error)).encode(errors="replace").decode()

    def _each(self, call: Callable[[Any], Mapping[int, Any]], given: Mapping[int, Any]) -> Any:
        if self._threads is None:
            return call(given).values()
        calls = {slot: self._threads.submit(call, {slot: value}) for slot, value in given.items()}
        wait(calls.values())  # Even after a fault, so that no slot is still busy at the next command.
        return [done.result()[slot] for slot, done in calls.items()]

    def close(self) -> None:
        if self._threads is not None:
            self._threads.shutdown()
        self._slots.close()
