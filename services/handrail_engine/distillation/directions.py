"""How far each of the rules' numbers should move, and which must move together.

The unit is the effect on the comparisons in the states that the rules meet. So a threshold in millimetres and
one in kilometres are searched alike, and a line turns about the states that it divides, not about zero.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from handrail.rules.batch import compute, decide_block
from handrail.rules.program import Compare, Group, Leaf, Member, Missing, Program, Test, Threshold, leaves
from handrail.rules.ruleset import RuleSet
from handrail_engine.distillation.numbers import Numbers
from handrail_engine.distillation.trials import Floats

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_IDLE_SHARE = 0.1
"""The say of all states together, beside those in which a comparison decides the action."""
_RIDGE = 0.02
"""Bounds the moves that cancel out, such as doubling both numbers of `2 * x > 1`."""
_GRAIN = 0.02
"""Digits that move a comparison by less than this share of its spread are not written."""


class Directions:
    """Turns a point of the search, in which every coordinate matters about equally, into numbers."""

    def __init__(self, numbers: Numbers, states: Floats) -> None:
        """`states` are rows of the rules' own features."""
        self.numbers = numbers
        metric = _metric(numbers, states)
        self.moving = np.flatnonzero(metric.diagonal() > 0)
        self.dimensions = len(self.moving)
        metric = metric[np.ix_(self.moving, self.moving)]
        scales = metric.diagonal() ** -0.5
        strengths, axes = np.linalg.eigh(metric * np.outer(scales, scales))
        self._basis = scales[:, None] * (axes / np.sqrt(np.maximum(strengths, _RIDGE))) @ axes.T
        self._decimals = (-np.floor(np.log10(_GRAIN * scales))).astype(int).tolist()

    def values(self, point: Floats) -> Floats:
        values = self.numbers.values.copy()
        moved = (values[self.moving] + self._basis @ point).tolist()
        values[self.moving] = list(map(round, moved, self._decimals, strict=True))
        return values

    def rules(self, point: Floats) -> RuleSet:
        return self.numbers.written(self.values(point))


def _metric(numbers: Numbers, states: Floats) -> Floats:
    """For a change of numbers: the mean squared change of each comparison's margin, over its spread."""
    columns, rows = list(np.ascontiguousarray(states.T)), len(states)
    count, program = len(numbers.values), numbers.rules.program
    margins = np.array(list(_margins(program, columns, rows))).reshape(-1, rows)
    slopes: list[dict[int, Floats]] = [{} for _ in margins]
    for index, value in enumerate(numbers.values):
        nudged = numbers.values.copy()
        nudged[index] += (nudge := 1e-4 * abs(value) or 1e-7)
        moved = np.array(list(_margins(numbers.written(nudged).program, columns, rows))).reshape(-1, rows)
        change = np.nan_to_num(moved - margins) / nudge
        for comparison in np.flatnonzero(change.any(axis=1)):
            slopes[comparison][index] = change[comparison].copy()

    metric = np.zeros((count, count))
    for margin, decisive, own in zip(margins, _decisive(program, columns, rows), slopes, strict=True):
        if own:
            weights = decisive / max(decisive.sum(), 10) + _IDLE_SHARE / rows
            spread = weights @ np.nan_to_num(margin) ** 2 or 1.0
            effects = np.array(list(own.values()))
            moved = np.array(list(own), np.intp)
            metric[moved[:, None], moved] += (effects * weights) @ effects.T / spread
    return metric


def _comparisons(
    program: Program, inputs: list[Any], rows: int
) -> Iterator[tuple[Program, list[Any], int, Threshold | Compare, Floats]]:
    """Each `<` or `>`, with its set, that set's inputs, its rule and its margin. Calls are written out."""
    values = compute(program, inputs, rows)
    for index, clause in enumerate(program.clauses):
        for leaf in leaves(clause.test) if clause.kind != "never" else ():
            if isinstance(leaf, Member | Missing):
                step = program.steps.get(leaf.slot)
                if step and isinstance(step.operation, Program):
                    yield from _comparisons(step.operation, [values[slot] for slot in step.arguments], rows)
            elif leaf.operator in _OPPOSITE:
                right = leaf.value if isinstance(leaf, Threshold) else values[leaf.other]
                yield program, inputs, index, leaf, values[leaf.slot] - right


def _margins(program: Program, inputs: list[Any], rows: int) -> Iterator[Floats]:
    return (margin for *_, margin in _comparisons(program, inputs, rows))


def _decisive(whole: Program, columns: list[Any], rows: int) -> Iterator[np.ndarray[Any, Any]]:
    """For each comparison, the states in which its set would act otherwise if it went the other way."""
    for program, inputs, index, leaf, _ in _comparisons(whole, columns, rows):
        clauses = list(program.clauses)
        opposite = replace(leaf, operator=_OPPOSITE[leaf.operator])
        clauses[index] = replace(clauses[index], test=_swapped(clauses[index].test, leaf, opposite))
        otherwise = replace(program, clauses=tuple(clauses))
        yield decide_block(program, inputs, rows)[0] != decide_block(otherwise, inputs, rows)[0]


def _swapped(test: Test, old: Leaf, new: Leaf) -> Test:
    if isinstance(test, Group):
        return Group(test.every, tuple(_swapped(part, old, new) for part in test.parts))
    return new if test is old else test
