"""Keepaway, 3 against 2, as the keeper with the ball sees it."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from handrail.spaces import Row
from handrail_engine.tasks.canvas import CHALK, FRIEND, RIVAL, Canvas, Frame, checked_render_mode
from handrail_engine.tasks.checks import checked_action
from handrail_engine.tasks.keepaway_physics import BALL, HALF_SIDE, KEEPERS, WORLD, kick_off, play


class Keepaway(gymnasium.Env[Row, np.int64]):
    """Three keepers pass a ball in a 25 m square, away from two takers. A step is one keeper's decision.

    K1 has the ball. Teammates K2, K3 and takers T1, T2 are sorted by distance from K1, and C is the centre.
    Features, with noise: in metres `dist_k1_c`, `dist_k1_k2`, `dist_k1_k3`, `dist_k1_t1`, `dist_k1_t2`,
    `dist_k2_c`, `dist_k3_c`, `dist_t1_c`, `dist_t2_c`, and each teammate's distance to its nearest taker,
    `dist_k2_taker`, `dist_k3_taker`; in degrees, each teammate's least angle at K1 to a taker, `angle_k2`,
    `angle_k3`.
    Actions: `hold` for one cycle, `pass_near` to K2, `pass_far` to K3.
    Reward: the cycles of 100 ms until the next decision, so a return of 100 is a hold time of 10 s.
    Ending: the ball leaves the square, or takers have had it in reach for 4 cycles.
    Rendering: `rgb_array` is the present moment; `rgb_array_list` has every cycle since the last `render`.
    """

    metadata = {"render_modes": ["rgb_array", "rgb_array_list"], "render_fps": 10}  # noqa: RUF012
    feature_names = (
        *("dist_k1_c", "dist_k1_k2", "dist_k1_k3", "dist_k1_t1", "dist_k1_t2"),
        *("dist_k2_c", "dist_k3_c", "dist_t1_c", "dist_t2_c"),
        *("dist_k2_taker", "dist_k3_taker", "angle_k2", "angle_k3"),
    )
    action_names = ("hold", "pass_near", "pass_far")

    def __init__(self, render_mode: str | None = None) -> None:
        self.render_mode = checked_render_mode(render_mode, self.metadata["render_modes"])
        self.observation_space = spaces.Box(0.0, np.array([100.0] * 11 + [180.0] * 2), dtype=np.float64)
        self.action_space = spaces.Discrete(3)
        self._world = np.zeros(1, WORLD)
        self._features: Row = self._world["features"][0]
        self._film: list[Any] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Row, dict[str, Any]]:
        super().reset(seed=seed)
        kick_off(self._world, self.np_random.bit_generator.random_raw() >> 1)
        if self.render_mode == "rgb_array_list":
            self._film = [self._world["position"][0].copy()]
        return self._features.copy(), {}

    def step(self, action: int | np.int64) -> tuple[Row, float, bool, bool, dict[str, Any]]:
        cycles = play(self._world, checked_action(action, 3))
        if self.render_mode == "rgb_array_list":
            self._film.extend(self._world["film"][0, : abs(cycles)].copy())
        return self._features.copy(), float(abs(cycles)), cycles < 0, False, {}

    def render(self) -> Any:
        if self.render_mode == "rgb_array_list":
            film, self._film = self._film, []
            return [_picture(positions) for positions in film]
        return _picture(self._world["position"][0]) if self.render_mode else None


def _picture(positions: Any) -> Frame:
    canvas = Canvas(HALF_SIDE + 1.5)
    canvas.square(HALF_SIDE)
    for player, position in enumerate(positions[:BALL]):
        canvas.disc(position, 0.6, FRIEND if player < KEEPERS else RIVAL)
    canvas.disc(positions[BALL], 0.33, CHALK)
    return canvas.frame
