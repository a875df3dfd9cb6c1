"""Ringworld: run from point to point on a ring, away from an opponent who always approaches."""

import cmath
import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from handrail.spaces import Row
from handrail_engine.tasks.canvas import CHALK, FRIEND, RIVAL, Canvas, checked_render_mode
from handrail_engine.tasks.checks import checked_action, checked_number
from handrail_engine.tasks.plane import at_most, degrees_between, length, physics, uniform

PLAYER_SPEED, OPPONENT_SPEED = 2.0, 1.0
STAY = 0

_WORLD = np.dtype(
    [
        ("features", np.float64, 7),
        ("player", np.complex128),
        ("opponent", np.complex128),
        ("targets", np.complex128, 2),  # The nearer first.
        ("radius", np.float64),
        ("danger_range", np.float64),
        ("chance", np.uint64),
    ],
    align=True,
)


class Ringworld(gymnasium.Env[Row, np.int64]):
    """A player on a ring has two random targets on it. The opponent starts opposite, and moves 1 m a step.

    Features: in metres `dist_opponent`; then for the near target, its distance from the player and from the
    opponent, and the angle in degrees between it and the opponent: `dist_near`, `dist_near_opponent`,
    `angle_near`; and the same for the far one: `dist_far`, `dist_far_opponent`, `angle_far`.
    Actions: `stay` for one step, or `run_near` or `run_far` at 2 m a step. After a run, the targets are new.
    Reward: the steps survived until the next decision.
    Ending: capture, whose chance at each step is 1 at no distance, and falls by a factor of e for each
    `danger_range` metres. The default is fitted to Keepaway.
    Settings: `radius`; `danger_range`.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012
    feature_names = (
        "dist_opponent",
        *("dist_near", "dist_near_opponent", "angle_near"),
        *("dist_far", "dist_far_opponent", "angle_far"),
    )
    action_names = ("stay", "run_near", "run_far")

    def __init__(
        self,
        radius: float = 9.5,
        danger_range: float = 0.9,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = checked_render_mode(render_mode, self.metadata["render_modes"])
        self.radius = checked_number("radius", radius, 0.1, 1000)
        self._world = np.zeros(1, _WORLD)
        self._world["radius"] = self.radius
        self._world["danger_range"] = checked_number("danger_range", danger_range, 0.001, 1000)
        self._features: Row = self._world["features"][0]
        far = 2.001 * self.radius
        self.observation_space = spaces.Box(0.0, np.array([far, *[far, far, 180.0] * 2]), dtype=np.float64)
        self.action_space = spaces.Discrete(3)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Row, dict[str, Any]]:
        super().reset(seed=seed)
        _begin(self._world, self.np_random.bit_generator.random_raw() >> 1)
        return self._features.copy(), {}

    def step(self, action: int | np.int64) -> tuple[Row, float, bool, bool, dict[str, Any]]:
        survived, captured = _play(self._world, checked_action(action, 3))
        return self._features.copy(), survived, captured, False, {}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        world, canvas = self._world[0], Canvas(1.15 * self.radius)
        canvas.circle(self.radius)
        for target in world["targets"]:
            canvas.disc(target, self.radius / 30, CHALK)
        canvas.disc(world["player"], self.radius / 18, FRIEND)
        canvas.disc(world["opponent"], self.radius / 18, RIVAL)
        return canvas.frame


@physics
def chase(player: complex, opponent: complex, target: complex) -> tuple[complex, complex]:
    """Where the two are after one step, in which each heads for what it saw at its start."""
    return (
        player + at_most(target - player, PLAYER_SPEED),
        opponent + at_most(player - opponent, OPPONENT_SPEED),
    )


@physics
def capture_chance(distance: Any, danger_range: float) -> Any:
    return np.exp(-distance / danger_range)


@physics
def _begin(worlds: Any, seed: int) -> None:
    world = worlds[0]
    world.chance = seed
    world.player, world.opponent = -1j * world.radius, 1j * world.radius
    _new_targets(world)
    _look(world)


@physics
def _play(worlds: Any, action: int) -> tuple[float, bool]:
    world = worlds[0]
    target = world.player if action == STAY else world.targets[action - 1]
    survived = 0.0
    while True:
        world.player, world.opponent = chase(world.player, world.opponent, target)
        distance = length(world.opponent - world.player)
        captured = uniform(world) < capture_chance(distance, world.danger_range)
        survived += not captured
        if captured or length(target - world.player) < 1e-6:
            break
    if action != STAY:
        _new_targets(world)
    _look(world)
    return survived, captured


@physics
def _new_targets(world: Any) -> None:
    near = cmath.rect(world.radius, 2 * math.pi * uniform(world))
    far = cmath.rect(world.radius, 2 * math.pi * uniform(world))
    if length(far - world.player) < length(near - world.player):
        near, far = far, near
    world.targets[0], world.targets[1] = near, far


@physics
def _look(world: Any) -> None:
    threat = world.opponent - world.player
    world.features[0] = length(threat)
    for at in range(2):
        way = world.targets[at] - world.player
        world.features[1 + 3 * at] = length(way)
        world.features[2 + 3 * at] = length(way - threat)
        world.features[3 + 3 * at] = degrees_between(way, threat)
