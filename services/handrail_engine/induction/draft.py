"""Rules while they are being learned: features and actions are still indexes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]

_CATEGORY_COST = 0.35
"""A condition's cost is its chance to fit noise. A threshold, which can go in many places, costs 1."""


class Bound(NamedTuple):
    """`feature > threshold` or `<=`. With a slope, the left side is `feature + slope * other`."""

    feature: int
    above: bool
    threshold: float
    other: int = 0
    slope: float = 0.0

    @property
    def size(self) -> int:
        return 2 if self.slope else 1

    @property
    def cost(self) -> float:
        return self.size

    def left_side(self, columns: Floats) -> Floats:
        values: Floats = columns[self.feature]
        return values + self.slope * columns[self.other] if self.slope else values

    def holds(self, columns: Floats) -> Mask:
        values = self.left_side(columns)
        return values > self.threshold if self.above else values <= self.threshold


@dataclass(frozen=True, slots=True)
class Members:
    """The feature is one of these categories, out of `known` in all."""

    feature: int
    categories: frozenset[int]
    known: int
    size = 1

    @property
    def cost(self) -> float:
        """Every name is one more choice, and a wider one where there are many categories."""
        names = max(1, min(len(self.categories), self.known - len(self.categories)))
        return _CATEGORY_COST * names * max(1, math.log2(self.known) / 3)

    def holds(self, columns: Floats) -> Mask:
        member = np.zeros(self.known + 1, np.bool_)
        member[list(self.categories)] = True
        # fmin sends a missing value to the last entry, which is false.
        found: Mask = member[np.fmin(columns[self.feature], self.known).astype(np.intp)]
        return found


@dataclass(frozen=True, slots=True)
class Missing:
    feature: int
    negated: bool
    size = 1
    cost = _CATEGORY_COST

    def holds(self, columns: Floats) -> Mask:
        missing: Mask = np.isnan(columns[self.feature])
        return ~missing if self.negated else missing


Condition = Bound | Members | Missing
Conjunction = tuple[Condition, ...]


class Rule(NamedTuple):
    conditions: Conjunction
    action: int
    strength: int = 1
    """The weight of its vote or, in a list, its priority: the highest comes first."""

    @property
    def size(self) -> int:
        return sum(condition.size for condition in self.conditions)


class Draft(NamedTuple):
    rules: tuple[Rule, ...]
    default: int
    ordered: bool

    @property
    def size(self) -> int:
        return sum(rule.size for rule in self.rules)


class Goal(NamedTuple):
    """Which action a rule should pick out, and how to rank the candidates."""

    action: int
    measure: int
    """One of the scores in `kernels`."""
    prior: float = 0.5
    m: float = 0.0
    least: float = 1e-9
    """The least weight that a candidate may keep."""


class Split(NamedTuple):
    score: float
    condition: Condition
    positive: float
    total: float


def as_list(rules: list[Rule], default: int) -> Draft:
    """A decision list in this order. Priorities are even, so that a rule can move between any two."""
    ranked = (rule._replace(strength=2 * (len(rules) - place)) for place, rule in enumerate(rules))
    return Draft(tuple(ranked), default, ordered=True)


def cost_of(conditions: Iterable[Condition]) -> float:
    return sum(condition.cost for condition in conditions)


def _subject(condition: Condition) -> tuple[Any, ...]:
    if isinstance(condition, Bound):
        return condition.feature, condition.above, condition.other, condition.slope
    return condition.feature, type(condition)


def conjoin(conditions: Conjunction, new: Condition) -> Conjunction:
    """Add a condition. Two bounds in one direction, or two sets of categories, become one."""
    for place, old in enumerate(conditions):
        if old.feature != new.feature or _subject(old) != _subject(new):
            continue
        if isinstance(old, Bound) and isinstance(new, Bound):
            new = new if (new.threshold > old.threshold) == new.above else old
        elif isinstance(old, Members) and isinstance(new, Members):
            new = Members(new.feature, old.categories & new.categories, new.known)
        return (*conditions[:place], new, *conditions[place + 1 :])
    return (*conditions, new)


def without(conditions: Conjunction, place: int) -> Conjunction:
    return conditions[:place] + conditions[place + 1 :]
