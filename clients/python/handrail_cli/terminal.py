"""Writing for people. Whatever others typed stays text: it cannot steer the terminal."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

_STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _STEERING.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def say(*lines: str) -> None:
    print(*map(harmless, lines), sep="\n", flush=True)


def note(*lines: str) -> None:
    """To standard error, so that standard output holds only the result."""
    print(*map(harmless, lines), sep="\n", file=sys.stderr, flush=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]], empty: str = "") -> Iterator[str]:
    cells = [["" if cell is None else " ".join(str(cell).split()) for cell in row] for row in rows]
    if not cells:
        yield empty
        return
    cells.insert(0, [heading.upper() for heading in headings])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(map(str.ljust, row, widths, strict=True)).rstrip()


def fields(**values: Any) -> Iterator[str]:
    """Labelled lines, without the empty ones."""
    shown = {label.replace("_", " "): value for label, value in values.items() if value not in (None, "")}
    width = max(map(len, shown), default=0) + 2
    return (f"  {label + ':':<{width}}{value}" for label, value in shown.items())


def when(timestamp: str | None) -> str:
    return f"{timestamp[:10]} {timestamp[11:19]}Z" if timestamp else ""


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}" if abs(value) >= 1 else f"{value:.3g}"


def estimate(mean: float | None, error: float | None) -> str:
    return number(mean) + (f" ± {number(error)}" if error else "")
