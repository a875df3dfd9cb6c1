"""The mountain car, in a valley with one axis or two."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from handrail.errors import InvalidInput
from handrail.spaces import Row
from handrail_engine.tasks.checks import checked_action, checked_number

LEAST_POSITION, GREATEST_POSITION, TOP_SPEED = -1.2, 0.6, 0.07
VALLEY, HIGH_GROUND, GOAL = -math.pi / 6, 0.3, 0.5
GRAVITY = 0.0025


class MountainCar2D(gymnasium.Env[Row, np.int64]):
    """A car too weak to drive out of a valley must swing back and forth.

    Features: `position` in [-1.2, 0.6] and `velocity` within 0.07. The car starts at rest, uniform within
    `start_spread` of the valley floor, -pi/6. A wall at either end stops it.
    Actions: `left`, `coast`, `right`. A push changes the velocity by `thrust`.
    Reward: -1 a step. With `shaped`, also 10 times the position from 0.3 on, and 100 at the goal.
    Ending: a position of 0.5 or more. The registered task is cut off after 1,000 steps.
    Settings: `thrust`, `start_spread`, `shaped`.
    """

    feature_names: tuple[str, ...] = ("position", "velocity")
    action_names: tuple[str, ...] = ("left", "coast", "right")
    _PUSHES: tuple[tuple[int, ...], ...] = ((-1,), (0,), (1,))

    def __init__(self, thrust: float = 0.001, start_spread: float = 0.1, shaped: bool = False) -> None:
        self.thrust = checked_number("thrust", thrust, 1e-6, TOP_SPEED)
        self.start_spread = checked_number("start_spread", start_spread, 0, 0.6)
        if not isinstance(shaped, bool):
            raise InvalidInput(f"shaped is {shaped!r}: give true or false")
        self.shaped = shaped
        axes = len(self._PUSHES[0])
        least, greatest = np.tile([[LEAST_POSITION, -TOP_SPEED], [GREATEST_POSITION, TOP_SPEED]], axes)
        self.observation_space = spaces.Box(least, greatest, dtype=np.float64)
        self.action_space = spaces.Discrete(len(self._PUSHES))
        self._state = [VALLEY, 0.0] * axes

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Row, dict[str, Any]]:
        super().reset(seed=seed)
        offsets = self.np_random.uniform(-self.start_spread, self.start_spread, len(self._PUSHES[0]))
        self._state = [number for offset in offsets.tolist() for number in (VALLEY + offset, 0.0)]
        return np.array(self._state), {}

    def step(self, action: int | np.int64) -> tuple[Row, float, bool, bool, dict[str, Any]]:
        state = self._state
        for axis, push in enumerate(self._PUSHES[checked_action(action, len(self._PUSHES))]):
            state[2 * axis : 2 * axis + 2] = _rolled(state[2 * axis], state[2 * axis + 1], push * self.thrust)
        positions = state[::2]
        lowest, reward = min(positions), -1.0
        if self.shaped and lowest >= HIGH_GROUND:
            reward += 10 * sum(positions) / len(positions) + 100 * (lowest >= GOAL)
        return np.array(state), reward, lowest >= GOAL, False, {}


class MountainCar3D(MountainCar2D):
    """`MountainCar2D` along two axes at once, of which only one can be pushed at a time.

    Features: `x_position`, `x_velocity`, `y_position`, `y_velocity`. A wall stops only its own axis.
    Actions: `coast`, `west` and `east` along x, `south` and `north` along y.
    Reward: -1 a step. With `shaped`, also 10 times the mean position once both reach 0.3; 100 at the goal.
    Ending: both positions at 0.5 or more. The registered task is cut off after 1,000 steps.
    """

    feature_names = ("x_position", "x_velocity", "y_position", "y_velocity")
    action_names = ("coast", "west", "east", "south", "north")
    _PUSHES = ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1))


def _rolled(position: float, velocity: float, push: float) -> tuple[float, float]:
    velocity += push - GRAVITY * math.cos(3 * position)
    if abs(velocity) > TOP_SPEED:
        velocity = math.copysign(TOP_SPEED, velocity)
    position += velocity
    if LEAST_POSITION < position < GREATEST_POSITION:
        return position, velocity
    return (LEAST_POSITION if position < 0 else GREATEST_POSITION), 0.0
