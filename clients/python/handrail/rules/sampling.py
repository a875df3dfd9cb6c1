"""Makes up states that are likely to tell rules apart, with numbers that are easy to read."""

import itertools
import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.rules.axes import Axis
from handrail.rules.batch import Coded
from handrail.rules.formulas import Box
from handrail.rules.program import Compare, Member, Program, Threshold, leaves
from handrail.rules.single import bits


def plain_number(low: float, high: float) -> float:
    """A number with few digits from `low` up to, but without, `high`, and away from both if it can be."""
    if low < 0 < high:
        return 0.0
    bottom = high - max(2.0, abs(high)) if low == -sys.float_info.max else low
    top = low + max(2.0, abs(low)) if high == math.inf else high
    middle = bottom / 2 + top / 2
    margin = (top - bottom) / 10
    for digits in range(1, 18):
        value = float(f"{middle:.{digits}g}")
        if low <= value < high and bottom + margin <= value <= top - margin:
            return value
    return low


def _constants(program: Program) -> tuple[list[float], list[str]]:
    """The numbers and categories that the rules and their inner sets mention."""
    numbers, names = {0.0, 1.0}, set[str]()
    programs = [program]
    for each in programs:
        for step in each.steps.values():
            if isinstance(step.operation, float):
                numbers.add(step.operation)
            elif isinstance(step.operation, Program) and step.operation not in programs:
                programs.append(step.operation)
        for leaf in (leaf for clause in each.clauses for leaf in leaves(clause.test)):
            if isinstance(leaf, Threshold):
                numbers.add(leaf.value)
            elif isinstance(leaf, Member):
                names |= leaf.categories
    return sorted(numbers), sorted(names)


class Sampler:
    def __init__(self, program: Program, axes: dict[int, Axis]) -> None:
        self._program, self._axes = program, axes
        self._random = np.random.default_rng(0)
        numbers, names = _constants(program)
        other = next(name for n in itertools.count() if (name := "other" + "'" * n) not in names)
        self._numbers, self._names = np.array(numbers), (other, *names)
        self._scale = sorted(abs(number) for number in numbers if number)[(len(numbers) - 1) // 2]
        self._computed_from = {slot for step in program.steps.values() for slot in step.arguments}
        self._computed_from |= {
            slot
            for clause in program.clauses
            for leaf in leaves(clause.test)
            for slot in ((leaf.slot, leaf.other) if isinstance(leaf, Compare) else ())
        }
        self._plain: dict[int, NDArray[np.float64]] = {}

    def draw(self, box: Box, rows: int) -> list[Any]:
        """Inputs inside a box. The most ordinary states come first, and those with missing values last."""
        kinds = enumerate(self._program.kinds)
        columns = [kind and self._column(slot, box.get(slot, -1), rows) for slot, kind in kinds]
        oddness = np.zeros(rows)
        for column in columns:
            if isinstance(column, Coded):
                oddness += 1e6 * (column.codes < 0)
            elif column is not None:
                scale = np.log10(np.abs(np.where(column == 0, self._scale, column))) - math.log10(self._scale)
                oddness += np.nan_to_num(np.abs(scale), nan=1e6)
        order = np.argsort(oddness, kind="stable")
        return [
            Coded(c.codes[order], c.names) if isinstance(c, Coded) else c if c is None else c[order]
            for c in columns
        ]

    def _column(self, slot: int, allowed: int, rows: int) -> NDArray[np.float64] | Coded:
        axis = self._axes.get(slot) or Axis([-sys.float_info.max, math.inf])
        permitted = np.zeros(axis.size + 1, np.bool_)
        permitted[list(bits(allowed & axis.everything))] = True
        missing = np.full(rows, not permitted[1:].any())
        if permitted[0]:
            missing[rows - rows // 4 :] |= self._random.random(rows // 4) < 0.3
        if self._program.kinds[slot] == "category":
            codes = [code for code, name in enumerate(self._names) if permitted[axis.categories.get(name, 1)]]
            return Coded(np.where(missing, -1, self._random.choice(codes or [0], rows)), self._names)
        if slot not in self._plain:
            self._plain[slot] = np.array(
                [math.nan, *itertools.starmap(plain_number, itertools.pairwise(axis.cuts))]
            )
        cells = np.flatnonzero(permitted[1:]) + 1
        values: NDArray[np.float64] = self._plain[slot][
            self._random.choice(cells if cells.size else [0], rows)
        ]
        if slot in self._computed_from:
            varied = self._varied(rows)
            values = np.where(permitted[np.searchsorted(axis.cuts, varied, "right")], varied, values)
        return np.where(missing, np.nan, values)

    def _varied(self, rows: int) -> NDArray[np.float64]:
        """The rules' own constants, numbers of about their size, and numbers of any size."""
        random = self._random
        constants = random.choice(self._numbers, rows)
        near = np.log10(np.where(constants == 0, 1, np.abs(constants))) + random.normal(0.3, 0.6, rows)
        exponents = np.floor(np.where(random.random(rows) < 0.8, near, random.uniform(-6, 7, rows))) - 2
        exponents = exponents.clip(-300, 300)
        digits = random.integers(-999, 1000, rows)
        free = np.where(exponents < 0, digits / 10.0 ** np.abs(exponents), digits * 10.0**exponents)
        return np.where(random.random(rows) < 0.2, constants, free)
