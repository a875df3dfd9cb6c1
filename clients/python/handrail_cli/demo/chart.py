"""Curves with intervals, as inline SVG."""

import math
from collections.abc import Mapping, Sequence
from html import escape

# Okabe and Ito's colours, which colour-blind readers can tell apart; the dashes differ too.
STYLES = [("#555555", "2 3"), ("#0072b2", "7 3"), ("#d55e00", "none")]
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 520, 320, 52, 12, 34, 42

Curve = Mapping[str, Sequence[float]]


def _ticks(low: float, high: float) -> list[float]:
    rough = (high - low or 1) / 6
    power = 10 ** math.floor(math.log10(rough))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
    first = math.floor(low / step)
    return [number * step for number in range(first, max(math.ceil(high / step), first + 1) + 1)]


def chart(curves: Mapping[str, Curve | None], x_label: str, y_label: str) -> str:
    """Each curve has `mean`, `low` and `high`. A None keeps its style from being given to the next."""
    drawn = [
        (name, curve, style) for (name, curve), style in zip(curves.items(), STYLES, strict=False) if curve
    ]
    xs = _ticks(0, max(len(curve["mean"]) for _, curve, _ in drawn))
    ys = _ticks(
        min(min(curve["low"]) for _, curve, _ in drawn), max(max(curve["high"]) for _, curve, _ in drawn)
    )

    def across(value: float) -> float:
        return round(_LEFT + value / xs[-1] * (_WIDTH - _LEFT - _RIGHT), 1)

    def up(value: float) -> float:
        return round(_HEIGHT - _BOTTOM - (value - ys[0]) / (ys[-1] - ys[0]) * (_HEIGHT - _TOP - _BOTTOM), 1)

    def points(values: Sequence[float]) -> list[str]:
        return [f"{across(number)},{up(value)}" for number, value in enumerate(values, 1)]

    parts = [f'<path d="M{_LEFT} {up(y)}H{_WIDTH - _RIGHT}" stroke="#e4e4e4"/>' for y in ys]
    parts += [f'<text x="{_LEFT - 6}" y="{up(y) + 4}" text-anchor="end">{y:g}</text>' for y in ys]
    parts += [
        f'<text x="{across(x)}" y="{_HEIGHT - _BOTTOM + 16}" text-anchor="middle">{x:g}</text>' for x in xs
    ]
    for number, (name, curve, (colour, dashes)) in enumerate(drawn):
        band = " ".join(points(curve["low"]) + points(curve["high"])[::-1])
        pen = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        key = _LEFT + 145 * number
        parts += [
            f'<polygon points="{band}" fill="{colour}" opacity="0.14"/>',
            f'<polyline points="{" ".join(points(curve["mean"]))}" {pen}/>',
            f'<path d="M{key} 12h26" {pen}/><text x="{key + 32}" y="16">{escape(name)}</text>',
        ]
    x_label, y_label, turned = escape(x_label), escape(y_label), f"translate(12 {_HEIGHT / 2}) rotate(-90)"
    return (
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{y_label} by {x_label}" '
        f'font-size="12" fill="#333">{"".join(parts)}'
        f'<text x="{across(xs[-1] / 2)}" y="{_HEIGHT - 6}" text-anchor="middle">{x_label}</text>'
        f'<text transform="{turned}" text-anchor="middle">{y_label}</text></svg>'
    )
