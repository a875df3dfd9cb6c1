"""What the map draws: the action over a grid of two features, and the trace's points."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from handrail.errors import InvalidInput
from handrail.rules.batch import Decisions
from handrail.rules.ruleset import RuleSet
from handrail.rules.support import taken_actions, trace_columns
from handrail.traces.table import Trace
from handrail_web.charts import COLOURS
from handrail_web.editor.spans import Span
from handrail_web.wording import NO_ADVICE

COLUMNS, ROWS = 180, 120
_POINTS = 400
_ROOM_FOR_A_LABEL = 5

State = Mapping[str, float | str | None]
Mask = NDArray[np.bool_]


class Axis(NamedTuple):
    name: str
    """Empty when the rules have only one feature."""
    span: Span

    def centres(self, cells: int) -> NDArray[np.float64]:
        values = self.span.low + (np.arange(cells) + 0.5) * (self.span.high - self.span.low) / cells
        return np.floor(values) if self.span.categories else values

    def shares(self, values: Any) -> Any:
        """From 0 at one end to 1 at the other."""
        return (values + 0.5 * bool(self.span.categories) - self.span.low) / (self.span.high - self.span.low)


def _code(value: float | str | None, span: Span) -> float:
    if isinstance(value, str):
        return span.categories.index(value) if value in span.categories else np.nan
    return np.nan if value is None else value


def _decide(rules: RuleSet, spans: Mapping[str, Span], state: State, across: Axis, up: Axis) -> Decisions:
    columns = {
        name: np.broadcast_to(_code(state[name], span), ROWS * COLUMNS) for name, span in spans.items()
    }
    columns[across.name] = np.tile(across.centres(COLUMNS), ROWS)
    columns[up.name] = np.repeat(up.centres(ROWS)[::-1], COLUMNS)
    categories = {name: span.categories for name, span in spans.items() if span.categories}
    return rules.decide_batch(columns, categories, strict=False)


def _runs(mask: Mask) -> list[tuple[int, int, int]]:
    """The row, start and length of each stretch of True."""
    rows, edges = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    return list(
        zip(rows[::2].tolist(), edges[::2].tolist(), (edges[1::2] - edges[::2]).tolist(), strict=True)
    )


def _area(mask: Mask) -> str:
    return "".join(f"M{x} {y}h{length}v1h-{length}z" for y, x, length in _runs(mask.reshape(ROWS, COLUMNS)))


def _borders(grid: NDArray[Any]) -> str:
    level = (f"M{x} {y + 1}h{length}" for y, x, length in _runs(grid[1:] != grid[:-1]))
    upright = (f"M{x + 1} {y}v{length}" for x, y, length in _runs((grid[:, 1:] != grid[:, :-1]).T))
    return "".join((*level, *upright))


def _depths(grid: NDArray[Any]) -> NDArray[np.int32]:
    """How far each cell is from another action or the edge. A label is wide, so sideways counts for less."""
    grid = np.pad(grid, 2, constant_values=-2)
    inside, depths = np.ones(grid.shape, np.bool_), np.zeros(grid.shape, np.int32)
    shifts = ((1, 0), (-1, 0), (2, 1), (-2, 1))
    for shift, axis in shifts:
        inside &= grid == np.roll(grid, shift, axis)
    while (inside := inside & (grid != -2)).any():
        depths += inside
        inside = np.logical_and.reduce([inside, *(np.roll(inside, shift, axis) for shift, axis in shifts)])
    return depths[2:-2, 2:-2]


def _regions(rules: RuleSet, grid: NDArray[Any]) -> list[dict[str, Any]]:
    depths, regions = _depths(grid), []
    for action in np.unique(grid).tolist():
        own = depths * (grid == action)
        deepest = np.argwhere(own == own.max())
        y, x = deepest[len(deepest) // 2].tolist()
        label = [x, y] if own.max() >= _ROOM_FOR_A_LABEL else None
        regions.append({"action": action, "area": _area(grid == action), "label": label})
    return regions


def _points(rules: RuleSet, sample: Trace, spans: Mapping[str, Span], state: State, *axes: Axis) -> list[Any]:
    """The rows nearest to the values at which the other features are held."""
    columns, _ = trace_columns(rules, sample)
    distance = np.zeros(len(sample))
    for (name, span), mentions in zip(spans.items(), rules.program.mentions, strict=True):
        if mentions and name not in [axis.name for axis in axes]:
            apart = columns[name] - _code(state[name], span)
            distance += (
                np.nan_to_num(apart != 0 if span.categories else apart / (span.high - span.low), nan=1) ** 2
            )
    places = []
    for axis, spread in zip(axes, np.random.default_rng(0).uniform(-0.4, 0.4, (2, len(sample))), strict=True):
        values = columns[axis.name] if axis.name else np.full(len(sample), 0.5)
        places.append(axis.shares(values + (spread if axis.span.categories or not axis.name else 0)))
    x, y, actions = *places, taken_actions(rules, sample).take(sample.actions)
    inside = np.flatnonzero((x >= 0) & (x <= 1) & (y >= 0) & (y <= 1) & (actions >= 0))
    rows = inside[np.argsort(distance[inside], kind="stable")[:_POINTS]]
    return [*zip(x[rows].round(3).tolist(), y[rows].round(3).tolist(), actions[rows].tolist(), strict=True)]


def draw(
    rules: RuleSet,
    parent: RuleSet,
    sample: Trace | None,
    spans: Mapping[str, Span],
    state: State,
    across: Axis,
    up: Axis,
) -> dict[str, Any]:
    now, changed = _decide(rules, spans, state, across, up), ""
    with suppress(InvalidInput):  # The parent may have other features.
        before = _decide(parent, spans, state, across, up).actions
        same = [rules.actions.index(name) if name in rules.actions else -2 for name in parent.actions]
        changed = _area(np.take([*same, -1], before) != now.actions)
    grid = now.actions.reshape(ROWS, COLUMNS)
    here = [axis.shares(_code(state.get(axis.name, 0.5), axis.span)) for axis in (across, up)]
    return {
        "size": [COLUMNS, ROWS],
        "axes": [{"name": axis.name, **vars(axis.span)} for axis in (across, up)],
        "actions": [*rules.actions, NO_ADVICE],
        "colours": COLOURS,
        "regions": _regions(rules, grid),
        "borders": _borders(grid),
        "changed": changed,
        "forbidden": _area(np.logical_or.reduce(now.forbidden, axis=1)),
        "points": _points(rules, sample, spans, state, across, up) if sample else [],
        "here": here if all(0 <= share <= 1 for share in here) else None,
    }
