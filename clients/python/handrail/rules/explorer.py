"""Looks for a state where a statement about the rules holds, or proves that there is none.

The search treats the value of each expression as one more free axis. That only adds states, so a proof that
there is none is exact. A state that it proposes counts only once the real expressions have borne it out.
"""

import math
import sys
from bisect import bisect_right
from typing import Any, NamedTuple

import numpy as np

from handrail.rules.axes import make_axes
from handrail.rules.batch import Coded, Flags, compute, holds
from handrail.rules.formulas import (
    Box,
    Formula,
    OutOfWork,
    Within,
    Work,
    every,
    negate,
    restrict,
    solve,
    some,
    within,
)
from handrail.rules.program import Compare, Group, Missing, Program, Test
from handrail.rules.sampling import Sampler
from handrail.rules.single import bits
from handrail.rules.spelling import quote, spell_name, spell_number

State = dict[str, float | str | None]
_SAMPLE_VALUES = 1 << 24
_STEPS_PER_QUESTION = 100_000


class Answer(NamedTuple):
    state: State | None
    exact: bool
    """False when no state was found, yet there may be one."""


class _Sample:
    def __init__(self, explorer: Explorer, inputs: list[Any], rows: int) -> None:
        self._explorer, self._rows = explorer, rows
        self._values = compute(explorer.program, inputs, rows)
        self._cells: dict[int, Any] = {}
        self._known: dict[Formula, Flags] = {}

    def _cells_on(self, axis: int) -> Any:
        if axis < 0:
            return holds(self._explorer.comparisons[axis], self._values, self._rows).view(np.uint8)
        column, own = self._values[axis], self._explorer.axes[axis]
        if isinstance(column, Coded):
            return np.array([*(own.categories.get(name, 1) for name in column.names), 0]).take(column.codes)
        return np.searchsorted(own.cuts, column, "right") % len(own.cuts)

    def where(self, formula: Formula) -> Flags:
        if isinstance(formula, bool):
            return np.full(self._rows, formula)
        if formula in self._known:
            return self._known[formula]
        if isinstance(formula, Within):
            self._explorer.work.spend(10)
            if formula.axis not in self._cells:
                self._cells[formula.axis] = self._cells_on(formula.axis)
            packed = formula.cells.to_bytes((formula.cells | formula.others).bit_length() // 8 + 1, "little")
            table = np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little").view(np.bool_)
            return np.asarray(table.take(self._cells[formula.axis]))
        self._explorer.work.spend(4 * len(formula.parts))
        total = np.zeros(self._rows, np.min_scalar_type(formula.total))
        for weight, part in formula.parts:
            votes = self.where(part).view(np.uint8)
            total += votes if weight == 1 else votes * total.dtype.type(weight)
        flags: Flags = total >= formula.need
        if len(self._known) * self._rows < 4 * _SAMPLE_VALUES:
            self._known[formula] = flags
        return flags

    def first(self, formula: Formula) -> State | None:
        flags = self.where(formula)
        if not flags.any():
            return None
        row = int(flags.argmax())
        state: State = {}
        for name, column in zip(self._explorer.program.inputs, self._values, strict=False):
            if isinstance(column, Coded):
                state[name] = (*column.names, None)[column.codes[row]]
            else:
                value = 0.0 if column is None else float(column[row])
                state[name] = None if math.isnan(value) else value
        return state


class Explorer:
    def __init__(self, program: Program, work: Work) -> None:
        self.program, self.work = program, work
        self.axes = make_axes(clause.test for clause in program.clauses)
        self.comparisons: dict[int, Compare] = {}
        """Comparisons of two expressions, each a true-or-false axis with a negative number."""
        self._comparison_axes: dict[Compare, int] = {}
        self.fires = [self._formula(clause.test) for clause in program.clauses]
        self.sample_rows = max(16, min(8192, _SAMPLE_VALUES // (8 * program.slots)))
        self._sampler = Sampler(program, self.axes)
        self._samples = [_Sample(self, self._sampler.draw({}, self.sample_rows), self.sample_rows)]
        used = [slot for slot, kind in enumerate(program.kinds) if kind is not None]
        self.axes |= {
            slot: axis for slot, axis in make_axes(map(Missing, used)).items() if slot not in self.axes
        }
        self.complete: Box = {slot: self.axes[slot].everything - 1 for slot in used}
        """The states in which no feature is missing."""

    def _formula(self, test: Test) -> Formula:
        if isinstance(test, Group):
            return (every if test.every else some)(*map(self._formula, test.parts))
        if isinstance(test, Compare):
            axis = self._comparison_axes.setdefault(test, -1 - len(self._comparison_axes))
            self.comparisons[axis] = test
            return within(axis, 0b10, 0b11)
        return within(test.slot, self.axes[test.slot].cells(test), self.axes[test.slot].everything)

    def prefer(self, inputs: list[Any], rows: int) -> None:
        """Try these real states before made-up ones."""
        self._samples.insert(0, _Sample(self, inputs, rows))

    def fingerprint(self, formula: Formula) -> bytes:
        """Equal for formulas that hold in the same states, and seldom for others."""
        return np.packbits(self._samples[-1].where(formula)).tobytes()

    def inside(self, box: Box) -> Formula:
        return every(
            *(within(a, cells, self.axes[a].everything if a >= 0 else 0b11) for a, cells in box.items())
        )

    def find(self, goal: Formula) -> Answer:
        for sample in self._samples:
            if state := sample.first(goal):
                return Answer(state, True)
        rest = goal
        for _ in range(3):
            box, finished = self._solve(rest)
            if box is None:
                return Answer(None, finished and rest is goal)
            rows = 256 if self.program.steps or self.comparisons else 1
            self.work.spend(50 * self.program.slots)
            if state := _Sample(self, self._sampler.draw(box, rows), rows).first(goal):
                return Answer(state, True)
            rest = every(rest, negate(self.inside(box)))
        return Answer(None, False)

    def _solve(self, goal: Formula) -> tuple[Box | None, bool]:
        """One hard question must not use up the work of all the others."""
        allowance = min(_STEPS_PER_QUESTION, self.work.left // 20)
        share = Work(allowance)
        try:
            return solve(goal, {}, share), True
        except OutOfWork:
            return None, False
        finally:
            self.work.spend(allowance - share.left)

    def region(self, goal: Formula, state: State) -> Box | None:
        """A wide box around a complete state, where the goal holds whatever the expressions are."""
        box = {}
        for slot in self.complete:
            axis, value = self.axes[slot], state[self.program.inputs[slot]]
            cell = (
                bisect_right(axis.cuts, value)
                if isinstance(value, float)
                else axis.categories.get(value or "", 1)
            )
            box[slot] = 1 << cell

        def holds_with(slot: int, cells: int) -> bool:
            return restrict(goal, box | {slot: cells}, self.work) is True

        if restrict(goal, box, self.work) is not True:
            return None
        for slot, present in self.complete.items():
            if holds_with(slot, present):
                box[slot] = present
        for slot, present in self.complete.items():
            if box[slot] == present:
                continue
            rest = restrict(goal, {other: cells for other, cells in box.items() if other != slot}, self.work)
            size, start = self.axes[slot].size, box[slot].bit_length() - 1
            for cells in (range(start + 1, size), range(start - 1, 0, -1)):
                for cell in cells:
                    if restrict(rest, {slot: 1 << cell}, self.work) is True:
                        box[slot] |= 1 << cell
                    elif not self.axes[slot].categories:
                        break
        return box

    def describe(self, region: Box) -> str:
        """A region as a condition in the rule language."""
        parts = []
        for slot, cells in region.items():
            axis, name = self.axes[slot], spell_name(self.program.inputs[slot])
            if cells == self.complete[slot]:
                continue
            if axis.categories:
                others = bool(cells & 0b10)
                named = [quote(c) for c, cell in axis.categories.items() if bool(cells >> cell & 1) != others]
                parts.append(f"{name} {'not in' if others else 'in'} ({', '.join(named)})")
                continue
            low, high = axis.cuts[next(bits(cells)) - 1], axis.cuts[cells.bit_length() - 1]
            if low > -sys.float_info.max:
                parts.append(_bound(name, ">=", ">", low))
            if high < math.inf:
                parts.append(_bound(name, "<", "<=", high))
        return " and ".join(parts) or "true"


def _bound(name: str, at_cut: str, just_below: str, cut: float) -> str:
    below = math.nextafter(cut, -math.inf)
    return min(f"{name} {at_cut} {spell_number(cut)}", f"{name} {just_below} {spell_number(below)}", key=len)
