"""Line charts, and the colours of the whole workbench."""

from collections.abc import Mapping, Sequence
from typing import Any

from nicegui import ui

# Okabe and Ito's, which the colour-blind can tell apart, but for a dark wine in place of their pink: as
# pale areas, that and the green are one grey to them. Lines and points also differ in shape.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#6b0f3c", "#56b4e9", "#d55e00", "#4d4d4d", "#c9bd16")
_DASHES = ("solid", [7, 3], [2, 3], [9, 3, 2, 3])

Points = Sequence[Sequence[Any]]


def _axis(name: str, gap: int) -> dict[str, Any]:
    label = {"name": name, "nameLocation": "middle", "nameGap": gap}
    return {"type": "value", "scale": True, "axisLine": {"onZero": False}, **label}


def line(name: str, points: Points, number: int = 0, **look: Any) -> dict[str, Any]:
    return {
        "type": "line",
        "name": name,
        "data": [list(point) for point in points],
        "color": COLOURS[number % len(COLOURS)],
        "lineStyle": {"width": 2, "type": _DASHES[number % len(_DASHES)]},
        "symbol": "none",
    } | look


def chart(x: str, y: str, series: Sequence[Mapping[str, Any]] = (), *, legend: bool = False) -> ui.echart:
    options = {
        "animation": False,
        "textStyle": {"fontFamily": "Roboto, sans-serif"},
        "aria": {"enabled": True, "label": {"description": f"Chart of {y} by {x}"}},
        "grid": {"left": 64, "right": 28, "top": 36 if legend else 20, "bottom": 44},
        "legend": {"show": legend, "top": 0, "type": "scroll", "itemWidth": 30},
        "tooltip": {
            "trigger": "axis",
            "confine": True,
            ":valueFormatter": "v => v.toPrecision ? +v.toPrecision(4) : v",
        },
        "xAxis": _axis(x, 26),
        "yAxis": _axis(y, 46),
        "series": list(series),
    }
    return ui.echart(options, renderer="svg").classes("chart")
