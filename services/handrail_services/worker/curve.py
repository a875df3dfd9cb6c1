"""The curve that a job shows while it runs."""

_MOST_POINTS = 200


class Curve:
    """Evenly thinned as it grows, since the whole of it travels with every report."""

    def __init__(self) -> None:
        self.points: list[dict[str, float]] = []
        self._offered = 0
        self._stride = 1

    def add(self, done: int, value: float) -> None:
        if self._offered % self._stride == 0:
            self.points.append({"done": done, "value": value})
        self._offered += 1
        if len(self.points) > _MOST_POINTS:
            self.points, self._stride = self.points[::2], 2 * self._stride
