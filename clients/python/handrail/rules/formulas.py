"""Statements about which cells a state lies in, and a bounded search for a box where one holds."""

from collections.abc import Iterable
from dataclasses import dataclass

Box = dict[int, int]
"""The cells that are allowed on each axis. An axis that is left out allows all."""


@dataclass(slots=True, eq=False)
class Within:
    axis: int
    cells: int
    others: int
    """The rest of the axis."""


@dataclass(slots=True, eq=False)
class AtLeast:
    """The weights of the parts that hold add up to `need` or more: an `and`, an `or`, or a vote."""

    need: int
    parts: list[tuple[int, Within | AtLeast]]
    total: int
    opposite: Formula | None = None


Formula = bool | Within | AtLeast


class OutOfWork(Exception):
    """The search has used its allowance."""


class Work:
    """Counts steps instead of seconds, so that a check gives the same findings on every machine."""

    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise OutOfWork


def within(axis: int, cells: int, everything: int) -> Formula:
    return Within(axis, cells, everything ^ cells) if 0 != cells != everything else cells != 0


def at_least(need: int, parts: Iterable[tuple[int, Formula]]) -> Formula:
    undecided = []
    total = 0
    for part in parts:
        weight, formula = part
        if formula is True:
            need -= weight
        elif formula is not False:
            undecided.append((weight, formula))
            total += weight
    if need <= 0 or need > total:
        return need <= 0
    return undecided[0][1] if len(undecided) == 1 else AtLeast(need, undecided, total)


def every(*parts: Formula) -> Formula:
    return at_least(len(parts), ((1, part) for part in parts))


def some(*parts: Formula) -> Formula:
    return at_least(1, ((1, part) for part in parts))


def negate(formula: Formula) -> Formula:
    if isinstance(formula, bool):
        return not formula
    if isinstance(formula, Within):
        return Within(formula.axis, formula.others, formula.cells)
    if formula.opposite is None:
        parts = [(weight, negate(part)) for weight, part in formula.parts]
        formula.opposite = at_least(formula.total - formula.need + 1, parts)
    return formula.opposite


def restrict(formula: Formula, box: Box, work: Work) -> Formula:
    """What is left to be decided inside a box."""
    if isinstance(formula, Within):
        allowed = box.get(formula.axis, -1)
        return (
            formula if allowed & formula.cells and allowed & formula.others else bool(allowed & formula.cells)
        )
    if isinstance(formula, bool):
        return formula
    work.spend(len(formula.parts))
    need, spare = formula.need, formula.total - formula.need
    undecided = []
    for weight, part in formula.parts:
        rest = restrict(part, box, work)
        if rest is True:
            if (need := need - weight) <= 0:
                return True
        elif rest is False:
            if (spare := spare - weight) < 0:
                return False
        else:
            undecided.append((weight, rest))
    return undecided[0][1] if len(undecided) == 1 else AtLeast(need, undecided, need + spare)


def narrow(formula: Formula, box: Box) -> bool:
    """Shrink the box by what the formula plainly demands, and say whether it demands anything."""
    if isinstance(formula, Within):
        box[formula.axis] = box.get(formula.axis, -1) & formula.cells
        return True
    if isinstance(formula, bool):
        return False
    spare = formula.total - formula.need
    return sum(narrow(part, box) for weight, part in formula.parts if weight > spare) > 0


def _branching_point(formula: Within | AtLeast) -> Within:
    while isinstance(formula, AtLeast):
        # The part with the fewest ways to hold fails soonest; in a vote, the heaviest settles most.
        _, formula = min(
            formula.parts,
            key=lambda part: (-part[0], len(part[1].parts) if isinstance(part[1], AtLeast) else 0),
        )
    return formula


def solve(goal: Formula, start: Box, work: Work) -> Box | None:
    """A box inside `start` throughout which the goal holds, or None if it holds nowhere there."""
    pending = [(goal, dict(start))]
    while pending:
        formula, box = pending.pop()
        work.spend(len(box) + 1)
        formula = restrict(formula, box, work)
        while narrow(formula, box):
            formula = all(box.values()) and restrict(formula, box, work)
        if formula is True:
            return box
        if formula is not False:
            split = _branching_point(formula)
            allowed = box.get(split.axis, -1)
            pending += [(formula, box | {split.axis: allowed & side}) for side in (split.others, split.cells)]
    return None
