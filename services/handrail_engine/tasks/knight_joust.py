"""Knight Joust: cross a board, past an opponent who closes in."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from handrail.spaces import Row
from handrail_engine.tasks.canvas import FRIEND, RIVAL, Canvas, checked_render_mode
from handrail_engine.tasks.checks import checked_action
from handrail_engine.tasks.plane import degrees_between, length, physics, uniform

EDGE = 12
"""Columns and rows run from -12 to 12."""
PRIZE = 20.0
FORWARD = 0

_WORLD = np.dtype(
    [
        ("features", np.float64, 3),
        ("player", np.complex128),
        ("opponent", np.complex128),
        ("chance", np.uint64),
    ],
    align=True,
)


class KnightJoust(gymnasium.Env[Row, np.int64]):
    """A player crosses a 25 x 25 board from the south, taking turns with an opponent from the north.

    Both start in random columns. The opponent moves sideways towards the player with chance 0.9, and at the
    same time south with chance 1 if it is north of the player, or north with chance 0.8 if it is south.
    Features: `dist_opponent`, in squares; `angle_west` and `angle_east`, in degrees at the player between the
    opponent and that end of the goal line.
    Actions: `forward` one square; `jump_west` or `jump_east`, one north and two aside, stopping at the edge.
    Reward: 20 for `forward`, and 20 for reaching the far row.
    Ending: the player reaches the far row, or the two share a square.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012
    feature_names = ("dist_opponent", "angle_west", "angle_east")
    action_names = ("forward", "jump_west", "jump_east")

    def __init__(self, render_mode: str | None = None) -> None:
        self.render_mode = checked_render_mode(render_mode, self.metadata["render_modes"])
        self.observation_space = spaces.Box(0.0, np.array([3.0 * EDGE, 180.0, 180.0]), dtype=np.float64)
        self.action_space = spaces.Discrete(3)
        self._world = np.zeros(1, _WORLD)
        self._features: Row = self._world["features"][0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Row, dict[str, Any]]:
        super().reset(seed=seed)
        _begin(self._world, self.np_random.bit_generator.random_raw() >> 1)
        return self._features.copy(), {}

    def step(self, action: int | np.int64) -> tuple[Row, float, bool, bool, dict[str, Any]]:
        reward, over = _play(self._world, checked_action(action, 3))
        return self._features.copy(), reward, over, False, {}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        canvas = Canvas(EDGE + 1.5)
        canvas.square(EDGE + 0.5)
        canvas.disc(self._world["player"][0], 0.5, FRIEND)
        canvas.disc(self._world["opponent"][0], 0.5, RIVAL)
        return canvas.frame


@physics
def _begin(worlds: Any, seed: int) -> None:
    world = worlds[0]
    world.chance = seed
    world.player = complex(int(uniform(world) * (2 * EDGE + 1)) - EDGE, -EDGE)
    world.opponent = complex(int(uniform(world) * (2 * EDGE + 1)) - EDGE, EDGE)
    _look(world)


@physics
def _play(worlds: Any, action: int) -> tuple[float, bool]:
    world = worlds[0]
    column = max(-EDGE, min(EDGE, world.player.real + (0, -2, 2)[action]))
    world.player = complex(column, world.player.imag + 1)
    way = world.player - world.opponent
    arrived = world.player.imag >= EDGE and way != 0
    if not arrived:
        aside = np.sign(way.real) * (uniform(world) < 0.9)
        ahead = np.sign(way.imag) * (way.imag < 0 or uniform(world) < 0.8)
        world.opponent += complex(aside, ahead)
    _look(world)
    return PRIZE * (action == FORWARD) + PRIZE * arrived, arrived or world.player == world.opponent


@physics
def _look(world: Any) -> None:
    threat = world.opponent - world.player
    world.features[0] = length(threat)
    world.features[1] = degrees_between(threat, complex(-EDGE, EDGE) - world.player)
    world.features[2] = degrees_between(threat, complex(EDGE, EDGE) - world.player)
