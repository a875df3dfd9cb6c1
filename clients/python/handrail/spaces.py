"""How an environment's observations and actions look to rules and policies: flat, and named."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from handrail.errors import InvalidInput, LimitExceeded

MAX_FEATURES = 100_000
MAX_ACTIONS = 10_000

Row = NDArray[np.float64]
"""The features of one state."""

# Features and actions of Gymnasium's own tasks, by the name of the class.
_KNOWN_NAMES = {
    "CartPoleEnv": ("cart_position cart_velocity pole_angle pole_angular_velocity", "left right"),
    "MountainCarEnv": ("position velocity", "left coast right"),
    "AcrobotEnv": (
        "cos_theta1 sin_theta1 cos_theta2 sin_theta2 angular_velocity1 angular_velocity2",
        "torque_negative torque_none torque_positive",
    ),
    "LunarLander": (
        "x y x_velocity y_velocity angle angular_velocity left_leg_contact right_leg_contact",
        "coast fire_left fire_main fire_right",
    ),
    "BlackjackEnv": ("player_sum dealer_card usable_ace", "stick hit"),
    "CliffWalkingEnv": ("cell", "up right down left"),
    "FrozenLakeEnv": ("cell", "left down right up"),
    "TaxiEnv": ("state", "south north east west pickup dropoff"),
}


@dataclass(frozen=True)
class Interface:
    """The names of an environment's features and actions."""

    features: tuple[str, ...]
    actions: tuple[str, ...]
    action_values: tuple[int, ...]
    """What the environment's `step` takes for each of `actions`."""

    def __post_init__(self) -> None:
        for kind, names in (("feature", self.features), ("action", self.actions)):
            if not names or len(set(names)) != len(names):
                raise InvalidInput(f"the {kind} names {list(names)} must be distinct, and at least one")
        if len(self.actions) != len(self.action_values):
            raise InvalidInput(
                f"{len(self.actions)} action names do not fit {len(self.action_values)} values"
            )


def describe_env(env: gymnasium.Env[Any, Any]) -> Interface:
    """Name an environment's features and actions.

    Names come from its `feature_names` and `action_names`, or from our table of Gymnasium's own tasks.
    Otherwise features are `obs_0`, `obs_1`, ... and actions are named by their values.
    """
    space = env.action_space
    if not isinstance(space, spaces.Discrete):
        kind = "continuous" if isinstance(space, spaces.Box) else type(space).__name__
        raise InvalidInput(
            f"the environment has {kind} actions, and Handrail needs Discrete ones: "
            "wrap it in an ActionWrapper that offers a fixed set of actions"
        )
    width = _width(env.observation_space)
    if width > MAX_FEATURES or space.n > MAX_ACTIONS:
        raise LimitExceeded(
            f"the environment has {width:,} features and {space.n:,} actions; "
            f"the limits are {MAX_FEATURES:,} and {MAX_ACTIONS:,}"
        )
    values = tuple(range(int(space.start), int(space.start + space.n)))
    inner = env.unwrapped
    known = (
        _KNOWN_NAMES.get(type(inner).__name__) if type(inner).__module__.startswith("gymnasium.") else None
    )
    features = _names(env, "feature_names", "observation_space", known and known[0])
    actions = _names(env, "action_names", "action_space", known and known[1])
    for attribute, names, needed in (
        ("feature_names", features, width),
        ("action_names", actions, len(values)),
    ):
        if names and len(names) != needed:
            raise InvalidInput(
                f"the environment's {attribute} lists {len(names)} names, but it needs {needed}"
            )
    positions = tuple(f"obs_{index}" for index in range(width))
    return Interface(features or positions, actions or tuple(map(str, values)), values)


def _names(env: gymnasium.Env[Any, Any], attribute: str, space: str, known: str | None) -> tuple[str, ...]:
    """The outermost names, unless a wrapper above them has changed the size of the space that they name."""

    def size(layer: gymnasium.Env[Any, Any]) -> object:
        named = getattr(layer, space)
        return named if isinstance(named, spaces.Discrete) or named.shape is None else math.prod(named.shape)

    layer = env
    while isinstance(layer, gymnasium.Wrapper) and not hasattr(layer, attribute):
        layer = layer.env
    names = getattr(layer, attribute, None)
    if size(layer) != size(env):
        return ()
    return tuple((known or "").split() if names is None else map(str, names))


def flatten(observation: Any) -> Row:
    """Any supported observation as a new flat row, widened to float64. Dict keys are sorted."""
    if isinstance(observation, Mapping):
        observation = tuple(observation[key] for key in sorted(observation))
    if isinstance(observation, tuple | list) and observation:
        return np.concatenate([flatten(part) for part in observation])
    return _flatten_array(observation)


def _flatten_array(observation: Any) -> Row:
    return np.array(observation, np.float64).ravel()


def encoder(space: gymnasium.Space[Any]) -> Callable[[Any], Row]:
    """The quickest form of `flatten` for this space, which is refused if it has no fixed features."""
    _width(space)
    return flatten if isinstance(space, spaces.Dict | spaces.Tuple) else _flatten_array


def _width(space: gymnasium.Space[Any]) -> int:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return sum(map(_width, space.values() if isinstance(space, spaces.Dict) else space))
    if isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        return math.prod(space.shape or ())
    raise InvalidInput(
        f"a {type(space).__name__} observation has no fixed features: "
        "use Box, Discrete, MultiDiscrete, MultiBinary, Tuple or Dict spaces"
    )
