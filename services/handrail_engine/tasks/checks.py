"""Checking the settings and actions that a task is given."""

from numbers import Real
from typing import SupportsInt

from handrail.errors import InvalidInput


def checked_number(name: str, value: float, least: float, greatest: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= value <= greatest:
        raise InvalidInput(f"{name} is {value!r}: give a number from {least:g} to {greatest:g}")
    return float(value)


def checked_action(action: SupportsInt, actions: int) -> int:
    if not 0 <= (index := int(action)) < actions:
        raise InvalidInput(f"{index} is not an action of this task: use 0 to {actions - 1}")
    return index
