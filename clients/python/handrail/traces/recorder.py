"""Records a trace from any agent, by wrapping its Gymnasium environment."""

from array import array
from dataclasses import replace
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from numpy.typing import NDArray

from handrail.errors import InvalidInput, TraceError
from handrail.spaces import describe_env, encoder
from handrail.traces.limits import check_limit
from handrail.traces.table import Trace


class TraceRecorder(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Keeps every step that passes through it. Given a path, `close` saves the trace there.

    Wrap the environment last, so that the trace holds the observations that the agent saw.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], path: str | Path | None = None) -> None:
        super().__init__(env)
        self._interface = describe_env(env)
        check_limit("features", len(self._interface.features), "record a smaller observation")
        self._path = None if path is None else Path(path)
        if self._path and not self._path.parent.is_dir():
            raise InvalidInput(f"the folder {self._path.parent} does not exist: create it before recording")
        self._encode = encoder(env.observation_space)
        self._float = "f" if env.observation_space.dtype == np.float32 else "d"
        self._states, self._next_states = array(self._float), array(self._float)
        self._actions, self._episodes = array("i"), array("i")
        self._rewards, self._terminated = array("d"), array("b")
        self._episode = 0
        self._state: NDArray[Any] | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._begin(observation)
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        result = observation, reward, terminated, truncated, _ = self.env.step(action)
        if self._state is None:
            # A step after an ending is how an environment that resets itself begins the next episode.
            self._begin(observation)
            return result
        following = self._encode(observation).astype(self._float)
        self._actions.append(self._interface.action_values.index(np.asarray(action).item()))
        self._states.frombytes(self._state.tobytes())
        self._next_states.frombytes(following.tobytes())
        self._episodes.append(self._episode)
        self._rewards.append(float(reward))
        self._terminated.append(bool(terminated))
        self._state = None if terminated or truncated else following
        return result

    def trace(self) -> Trace:
        """A copy of all that has been recorded so far."""
        if not self._actions:
            raise TraceError("the trace is empty: reset the recorder and take some steps first")
        shape = (len(self._actions), len(self._interface.features))
        trace = Trace.from_arrays(
            np.array(self._states).reshape(shape),
            np.array(self._actions),
            self._interface.features,
            self._interface.actions,
            np.array(self._episodes),
            rewards=np.array(self._rewards),
            terminated=np.array(self._terminated),
            next_states=np.array(self._next_states).reshape(shape),
        )
        spec = self.env.unwrapped.spec
        return replace(trace, origin=trace.origin | {"environment": spec.id if spec else None})

    def close(self) -> None:
        try:
            if self._path and self._actions:
                self.trace().save(self._path)
        finally:
            self.env.close()

    def _begin(self, observation: Any) -> None:
        self._episode += 1
        self._state = self._encode(observation).astype(self._float)
