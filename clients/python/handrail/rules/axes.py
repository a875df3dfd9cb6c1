"""Cuts the values of a slot into cells, within which no test on that slot alone changes its answer.

A set of cells is an integer with one bit for each. Cell 0 holds the missing values.
"""

import math
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from handrail.rules.program import Compare, Group, Member, Missing, Test, Threshold, leaves


@dataclass(slots=True)
class Axis:
    cuts: list[float] = field(default_factory=list)
    """For numbers: cell i is from cuts[i - 1] up to, but without, cuts[i]. The last cut is infinity."""
    categories: dict[str, int] = field(default_factory=dict)
    """For categories: the cell of each that is named. Cell 1 holds all the others."""

    @property
    def size(self) -> int:
        return len(self.categories) + 2 if self.categories else len(self.cuts)

    @property
    def everything(self) -> int:
        return (1 << self.size) - 1

    def cells(self, test: Test) -> int:
        """Where a test on this slot alone holds."""
        present = self.everything - 1
        match test:
            case Threshold(_, operator, value):
                below, up_to = self._below(value), self._below(math.nextafter(value, math.inf))
                if operator in ("<", ">="):
                    held = below
                else:
                    held = up_to if operator in ("<=", ">") else up_to ^ below
                return held if operator in ("<", "<=", "==") else present ^ held
            case Member(_, categories, negated):
                held = sum(1 << self.categories[name] for name in categories)
                return present ^ held if negated else held
            case Missing(_, negated):
                return present if negated else 1
            case Group(every, parts):
                held = self.everything if every else 0
                for part in parts:
                    held = held & self.cells(part) if every else held | self.cells(part)
                return held
        raise TypeError(test)

    def _below(self, cut: float) -> int:
        return (1 << bisect_right(self.cuts, cut)) - 2


def sole_slot(test: Test) -> int | None:
    """The one slot that a test looks at, if there is only one."""
    slots = {None if isinstance(leaf, Compare) else leaf.slot for leaf in leaves(test)}
    return slots.pop() if len(slots) == 1 else None


def make_axes(tests: Iterable[Test]) -> dict[int, Axis]:
    cuts: defaultdict[int, set[float]] = defaultdict(lambda: {-sys.float_info.max, math.inf})
    names: defaultdict[int, set[str]] = defaultdict(set)
    for test in tests:
        for leaf in leaves(test):
            own = cuts[leaf.slot]
            if isinstance(leaf, Member):
                names[leaf.slot] |= leaf.categories
            elif isinstance(leaf, Threshold):
                if leaf.operator not in ("<=", ">"):
                    own.add(leaf.value)
                if leaf.operator not in ("<", ">="):
                    own.add(math.nextafter(leaf.value, math.inf))
    return {
        slot: Axis(sorted(own), {name: cell for cell, name in enumerate(sorted(names[slot]), 2)})
        for slot, own in cuts.items()
    }
