"""Circle and Ellipse: walk into a shape at the origin, and stay there."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from handrail.spaces import Row
from handrail_engine.tasks.checks import checked_action, checked_number

STRIDE = 0.25
_MOVES = ((0.0, STRIDE), (0.0, -STRIDE), (-STRIDE, 0.0), (STRIDE, 0.0))


class Ellipse(gymnasium.Env[Row, np.int64]):
    """A point on an open plane earns most inside an ellipse.

    Features: `x` and `y`, unbounded. Both start uniform in [-`start`, `start`].
    Actions: `up`, `down`, `left`, `right`, each a move of 0.25.
    Reward: 1 / (1 + d)^2 after each move, where d is the distance to the ellipse, and 0 inside it.
    Ending: none. The registered task is cut off after 200 steps.
    Settings: `x_axis` and `y_axis`, the semi-axes; `start`.
    """

    feature_names = ("x", "y")
    action_names = ("up", "down", "left", "right")

    def __init__(self, x_axis: float = 3.0, y_axis: float = 1.0, start: float = 4.0) -> None:
        self.x_axis, self.y_axis = _length("x_axis", x_axis), _length("y_axis", y_axis)
        self.start = _length("start", start)
        self.observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float64)
        self.action_space = spaces.Discrete(len(_MOVES))
        self._x = self._y = 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Row, dict[str, Any]]:
        super().reset(seed=seed)
        position = self.np_random.uniform(-self.start, self.start, 2)
        self._x, self._y = position.tolist()
        return position, {}

    def step(self, action: int | np.int64) -> tuple[Row, float, bool, bool, dict[str, Any]]:
        move = _MOVES[checked_action(action, len(_MOVES))]
        x = self._x = self._x + move[0]
        y = self._y = self._y + move[1]
        reward = 1.0 / (1.0 + distance_to_ellipse(x, y, self.x_axis, self.y_axis)) ** 2
        return np.array((x, y)), reward, False, False, {}


class Circle(Ellipse):
    """`Ellipse` with equal axes. Settings: `radius`; `start`."""

    def __init__(self, radius: float = 1.0, start: float = 2.0) -> None:
        super().__init__(_length("radius", radius), radius, start)


def distance_to_ellipse(x: float, y: float, a: float, b: float) -> float:
    """From (x, y) to the nearest point of the filled ellipse with semi-axes a and b."""
    if (x / a) ** 2 + (y / b) ** 2 <= 1.0:
        return 0.0
    if a == b:
        return math.hypot(x, y) - a
    # The nearest point is (a u, b v), with u = a x / (t + a^2) and v = b y / (t + b^2), for the t > 0 that
    # makes u^2 + v^2 = 1. That sum is convex and falls in t, so Newton's method climbs to t from below.
    ax, by, aa, bb = abs(a * x), abs(b * y), a * a, b * b
    t = max(0.0, ax - aa, by - bb)
    while True:
        uu, vv = (ax / (t + aa)) ** 2, (by / (t + bb)) ** 2
        excess = uu + vv - 1.0
        if excess < 1e-13:
            return t * math.hypot(x / (t + aa), y / (t + bb))
        t += excess / (2.0 * (uu / (t + aa) + vv / (t + bb)))


def _length(name: str, value: float) -> float:
    return checked_number(name, value, 1e-6, 1e6)
