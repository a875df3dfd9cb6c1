"""Numbers that are short to read."""

import math
from collections.abc import Callable

from handrail_engine.induction.draft import Floats


def shortest_between(low: float, high: float, taken: Callable[[float], bool] = lambda _: False) -> float:
    """The shortest decimal strictly between two floats that is not taken; of several, the most central.

    Neighbouring floats have nothing between them. They get `low`, which `<=` and `>` still tell from `high`.
    """
    if low < 0 < high and not taken(0.0):
        return 0.0
    middle = low / 2 + high / 2
    largest = math.floor(math.log10(max(abs(low), abs(high), math.ulp(0))))
    numerator, denominator = middle.as_integer_ratio()
    for exponent in range(largest, largest - 18, -1):
        # Whole numbers keep this exact at every scale.
        above, below = numerator * 10 ** max(0, -exponent), denominator * 10 ** max(0, exponent)
        nearest = (2 * above + below) // (2 * below)
        for distance in range(10):
            pair = (float(f"{nearest + offset}e{exponent}") for offset in sorted({distance, -distance}))
            inside = [candidate for candidate in pair if low < candidate < high]
            for candidate in inside:
                if not taken(candidate):
                    return candidate
            if not inside:
                break
    return low


def gap_around(ordered: Floats, threshold: float) -> tuple[float, float]:
    """The last value at or below the threshold, and the first above. Past an end, a gap is made up."""
    cut = int(ordered.searchsorted(threshold, side="right"))
    reach = max(float(ordered[-1]) - float(ordered[0]), abs(threshold)) or 1.0
    low = float(ordered[cut - 1]) if cut else float(ordered[0]) - reach
    return low, float(ordered[cut]) if cut < len(ordered) else low + reach


def to_digits(value: float, digits: int) -> float:
    """Round to significant digits."""
    return float(f"{value:.{digits - 1}e}")
