"""Checking the settings of a task."""

from numbers import Real

from handrail.errors import InvalidInput


def checked_number(name: str, value: float, least: float, greatest: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= value <= greatest:
        raise InvalidInput(f"{name} is {value!r}: give a number from {least:g} to {greatest:g}")
    return float(value)
