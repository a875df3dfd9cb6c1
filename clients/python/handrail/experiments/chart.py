"""Curves with intervals, as inline SVG."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

# Okabe and Ito's colours, which colour-blind readers can tell apart. Each has a marker of its own too.
_PENS = [
    ("#333333", "M-3-3h6v6h-6z"),
    ("#0072b2", "M-3.4 0a3.4 3.4 0 1 0 6.8 0a3.4 3.4 0 1 0-6.8 0"),
    ("#d55e00", "M0-4.4L4.2 3.2H-4.2z"),
    ("#009e73", "M0-4.4L4.4 0L0 4.4L-4.4 0z"),
    ("#cc79a7", "M0 4.4L4.2-3.2H-4.2z"),
    ("#e69f00", "M-1.3-4h2.6v2.7h2.7v2.6h-2.7v2.7h-2.6v-2.7h-2.7v-2.6h2.7z"),
    ("#56b4e9", "M4.4 0L-3.2 4.2V-4.2z"),
    ("#882255", "M-4.4 0L3.2 4.2V-4.2z"),
]
_LEVELS = ["6 4", "2 3", "10 3 2 3"]
MOST_CURVES = len(_PENS)
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 400, 280, 52, 16, 10, 40
_MARKERS = 6


class Series(NamedTuple):
    name: str
    curve: Mapping[str, Sequence[float]]
    """With `mean`, `low` and `high`."""
    pen: int
    level: int | None = None
    """A flat line, as of rules alone, takes this pattern of dashes instead of markers and a band."""

    @property
    def colour(self) -> str:
        return _PENS[self.pen % len(_PENS)][0]

    @property
    def stroke(self) -> str:
        dashes = "" if self.level is None else f' stroke-dasharray="{_LEVELS[self.level % len(_LEVELS)]}"'
        return f'fill="none" stroke="{self.colour}" stroke-width="1.7" stroke-linejoin="round"{dashes}'

    def marker(self, x: float, y: float) -> str:
        shape = _PENS[self.pen % len(_PENS)][1]
        mark = f'<path transform="translate({x} {y})" d="{shape}" fill="{self.colour}"/>'
        return mark if self.level is None else ""

    def swatch(self) -> str:
        line = f'<path d="M0 6H30" {self.stroke}/>'
        return f'<svg width="30" height="12" aria-hidden="true">{line}{self.marker(15, 6)}</svg>'


def _ticks(low: float, high: float) -> list[float]:
    rough = (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1) / 6
    power = 10 ** math.floor(math.log10(rough))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
    first = math.floor(low / step + 1e-9)
    return [number * step for number in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]


def _label(value: float) -> str:
    size, suffix = (10**6, "M") if abs(value) >= 10**6 else (1000, "k") if abs(value) >= 1000 else (1, "")
    return f"{value / size:g}{suffix}"


def chart(
    drawn: Sequence[Series], grid: Sequence[float], x_label: str, y_label: str, spanning: Sequence[float] = ()
) -> str:
    end = grid[-1] + grid[0]
    extent = [value for each in drawn for part in ("low", "high") for value in each.curve[part]]
    ys = _ticks(min(*extent, *spanning), max(*extent, *spanning))

    def across(value: float) -> float:
        return round(_LEFT + value / end * (_WIDTH - _LEFT - _RIGHT), 1)

    def up(value: float) -> float:
        return round(_HEIGHT - _BOTTOM - (value - ys[0]) / (ys[-1] - ys[0]) * (_HEIGHT - _TOP - _BOTTOM), 1)

    def points(values: Sequence[float]) -> list[str]:
        return [f"{across(x)},{up(value)}" for x, value in zip(grid, values, strict=True)]

    parts = [f'<path d="M{_LEFT} {up(y)}H{_WIDTH - _RIGHT}" stroke="#e4e4e4"/>' for y in ys]
    parts += [f'<text x="{_LEFT - 6}" y="{up(y) + 4}" text-anchor="end">{_label(y)}</text>' for y in ys]
    parts += [
        f'<text x="{across(x)}" y="{_HEIGHT - _BOTTOM + 16}" text-anchor="middle">{_label(x)}</text>'
        for x in _ticks(0, end)
        if x <= end * 1.001
    ]
    for each in drawn:
        if each.level is None:
            band = " ".join(points(each.curve["low"]) + points(each.curve["high"])[::-1])
            parts.append(f'<polygon points="{band}" fill="{each.colour}" opacity="0.13"/>')
    spacing = max(1, len(grid) // _MARKERS)
    for each in drawn:
        mean = each.curve["mean"]
        # Staggered, so that curves that coincide still show their markers.
        marked = range(each.pen * 3 % spacing, len(grid), spacing)
        parts += [
            f"<g><title>{escape(each.name)}</title>",
            f'<polyline points="{" ".join(points(mean))}" {each.stroke}/>',
            *(each.marker(across(grid[at]), up(mean[at])) for at in marked),
            "</g>",
        ]
    x_label, y_label = escape(x_label), escape(y_label)
    turned = f"translate(12 {(_HEIGHT - _BOTTOM + _TOP) / 2}) rotate(-90)"
    return (
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{y_label} by {x_label}" '
        f'font-size="12" fill="#333">{"".join(parts)}'
        f'<text x="{across(end / 2)}" y="{_HEIGHT - 6}" text-anchor="middle">{x_label}</text>'
        f'<text transform="{turned}" text-anchor="middle">{y_label}</text></svg>'
    )
