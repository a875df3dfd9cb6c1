"""Drawing a task as an RGB array, with NumPy alone."""

import numpy as np
from numpy.typing import NDArray

from handrail.errors import InvalidInput

PIXELS = 256
Frame = NDArray[np.uint8]
Colour = tuple[int, int, int]

GRASS, CHALK = (34, 102, 60), (236, 240, 236)
FRIEND, RIVAL = (250, 204, 21), (30, 30, 46)


def checked_render_mode(mode: str | None, modes: list[str]) -> str | None:
    if mode is not None and mode not in modes:
        raise InvalidInput(f"render_mode is {mode!r}: use {' or '.join(modes)}")
    return mode


class Canvas:
    """A square of the plane, within `half_side` of 0, north up. A point is a complex number."""

    def __init__(self, half_side: float) -> None:
        self.frame: Frame = np.full((PIXELS, PIXELS, 3), GRASS, np.uint8)
        axis = np.linspace(-half_side, half_side, PIXELS)
        self._points = axis[None, :] - 1j * axis[:, None]
        self._pixel = axis[1] - axis[0]

    def disc(self, centre: complex, radius: float, colour: Colour) -> None:
        self.frame[abs(self._points - centre) <= radius] = colour

    def circle(self, radius: float) -> None:
        self._outline(abs(self._points), radius)

    def square(self, half_side: float) -> None:
        self._outline(np.maximum(abs(self._points.real), abs(self._points.imag)), half_side)

    def _outline(self, distances: NDArray[np.float64], at: float) -> None:
        self.frame[abs(distances - at) <= 0.6 * self._pixel] = CHALK
