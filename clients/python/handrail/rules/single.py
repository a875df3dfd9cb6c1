"""Evaluates one state, in about a microsecond for rules that compare features with constants.

Each tested value is looked up among its thresholds, which gives the rules that it leaves standing, as bits.
What is left after all values is the set of rules that fire, and the decision for that set is remembered.
"""

import itertools
import math
import operator
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from handrail.rules.axes import Axis, make_axes, sole_slot
from handrail.rules.program import (
    COMPARISONS,
    Compare,
    Group,
    Member,
    Missing,
    Program,
    Test,
    Threshold,
    conjuncts,
)

NAN = math.nan
_REMEMBERED = 1 << 20
"""The most rule indexes that one evaluator's remembered decisions may hold."""

_DIGITS = bytes.maketrans(b"01", b"\0\1")
_Values = Sequence[Any]
_OPERATIONS: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: left / right if right else NAN,
    "negative": operator.neg,
    "abs": abs,
    "min": lambda left, right: left if left <= right else right if right < left else NAN,
    "max": lambda left, right: left if left >= right else right if right > left else NAN,
    "sqrt": lambda value: math.sqrt(value) if value >= 0 else NAN,
    # NumPy's, because the C library's may differ in the last bit from what a batch gets.
    "sin": lambda value: float(np.sin(value)),
    "cos": lambda value: float(np.cos(value)),
}


class Decision(NamedTuple):
    action: int
    """An index into the set's actions; -1 abstains."""
    fired: tuple[int, ...]
    """The rules whose conditions hold, as indexes into the set's rules."""
    forbidden: tuple[int, ...]


def bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class _Referee:
    """Turns the rules that fire, as bits, into a decision."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._indexes = tuple(range(len(program.clauses)))
        self._actions = [clause.action for clause in program.clauses]
        self._weights = [clause.weight for clause in program.clauses]
        self._of_kind = {"advise": 0, "override": 0, "never": 0}
        self._of_action: defaultdict[int, int] = defaultdict(int)
        for index, clause in enumerate(program.clauses):
            self._of_kind[clause.kind] |= 1 << index
            self._of_action[clause.action] |= 1 << index

    def _listed(self, mask: int) -> tuple[int, ...]:
        return tuple(itertools.compress(self._indexes, bin(mask)[:1:-1].encode().translate(_DIGITS)))

    def settle(self, mask: int) -> Decision:
        program, actions = self._program, self._actions
        fired = counted = self._listed(mask)
        forbidden: tuple[int, ...] = ()
        if bans := mask & self._of_kind["never"]:
            forbidden = tuple(sorted({actions[index] for index in bits(bans)}))
            for action in forbidden:
                mask &= ~self._of_action[action]
            counted = self._listed(mask)
        if overrides := mask & self._of_kind["override"]:
            action = actions[next(bits(overrides))]
        elif not counted:
            action = -1 if program.fallback in forbidden else program.fallback
        elif program.vote:
            votes, weights = [0] * len(program.actions), self._weights
            for index in counted:
                votes[actions[index]] += weights[index]
            action = votes.index(max(votes))
        else:
            action = actions[counted[0]]
        return Decision(action, fired, forbidden)


class SingleEvaluator:
    """Takes clean values: finite floats, strings for categories, and NaN for whatever is missing."""

    def __init__(self, program: Program, inner: dict[Program, SingleEvaluator] | None = None) -> None:
        self.program = program
        self._inner = {} if inner is None else inner
        self._blank = [NAN] * (program.slots - len(program.inputs))
        self._steps: list[tuple[int, Callable[[_Values], Any]]] = []
        for slot, step in program.steps.items():
            if isinstance(step.operation, float):
                self._blank[slot - len(program.inputs)] = step.operation
            else:
                self._steps.append((slot, self._step(step.operation, step.arguments)))

        by_slot: defaultdict[int, list[tuple[int, Test]]] = defaultdict(list)
        self._others: list[tuple[int, Callable[[_Values], bool]]] = []
        for index, clause in enumerate(program.clauses):
            for test in conjuncts(clause.test):
                if (tested := sole_slot(test)) is None:
                    self._others.append((1 << index, _predicate(test)))
                else:
                    by_slot[tested].append((index, test))
        self.all_rules = (1 << len(program.clauses)) - 1
        self.numbers: list[tuple[int, list[float], list[int]]] = []
        self._categories: list[tuple[int, dict[str, int], list[int]]] = []
        for slot, axis in make_axes(test for tests in by_slot.values() for _, test in tests).items():
            standing = self._standing(axis, by_slot[slot])
            if self._holds_category(slot):
                self._categories.append((slot, axis.categories, standing))
            else:
                # Bisection sends infinity and NaN past the last cut.
                self.numbers.append((slot, axis.cuts, [*standing, standing[0]]))
        self.numeric = set(program.kinds) <= {"number", None}
        self.thresholds_only = self.numeric and not (program.steps or self._others or self._categories)
        self.decisions: dict[int, Decision] = {}
        self._referee = _Referee(program)
        self._room = _REMEMBERED

    def _holds_category(self, slot: int) -> bool:
        if slot in self.program.steps:
            return isinstance(self.program.steps[slot].operation, Program)
        return self.program.kinds[slot] != "number"

    def _standing(self, axis: Axis, tests: list[tuple[int, Test]]) -> list[int]:
        """For each cell, the rules that it does not rule out."""
        held: dict[int, int] = {}
        for index, test in tests:
            held[index] = held.get(index, -1) & axis.cells(test)
        changes = [self.all_rules] + [0] * axis.size
        for index, cells in held.items():
            failing = axis.everything ^ cells
            for cell in bits(failing ^ (failing << 1)):
                changes[cell] ^= 1 << index
        return list(itertools.accumulate(changes[:-1], operator.xor))

    def _step(self, operation: str | Program, arguments: tuple[int, ...]) -> Callable[[_Values], Any]:
        if isinstance(operation, Program):
            if operation not in self._inner:
                self._inner[operation] = SingleEvaluator(operation, self._inner)
            decide, names = self._inner[operation].decide, (*operation.actions, NAN)
            return lambda values: names[decide([values[slot] for slot in arguments]).action]
        function, first, last = _OPERATIONS[operation], arguments[0], arguments[-1]
        if len(arguments) == 1:
            return lambda values: function(values[first])
        return lambda values: (
            result if (result := function(values[first], values[last])) - result == 0 else NAN
        )

    def decide(self, values: list[Any]) -> Decision:
        values = values + self._blank
        for slot, step in self._steps:
            values[slot] = step(values)
        mask = self.all_rules
        for slot, cuts, standing in self.numbers:
            mask &= standing[bisect_right(cuts, values[slot])]
        for slot, cells, standing in self._categories:
            value = values[slot]
            mask &= standing[cells.get(value, 1) if value == value else 0]
        for rule, holds in self._others:
            if mask & rule and not holds(values):
                mask ^= rule
        return self.decisions.get(mask) or self.remember(mask)

    def remember(self, mask: int) -> Decision:
        decision = self._referee.settle(mask)
        self._room -= len(decision.fired) + mask.bit_length() // 64 + 32
        if self._room < 0:
            self.decisions.clear()
            self._room = _REMEMBERED
        self.decisions[mask] = decision
        return decision


def _predicate(test: Test) -> Callable[[_Values], bool]:
    match test:
        case Threshold(slot, name, value):
            compare = COMPARISONS[name]
            return lambda values: compare(values[slot], value)
        case Compare(slot, name, other):
            compare = COMPARISONS[name]
            return lambda values: compare(values[slot], values[other])
        case Member(slot, categories, negated):
            return lambda values: isinstance(values[slot], str) and (values[slot] in categories) != negated
        case Missing(slot, negated):
            return lambda values: (values[slot] == values[slot]) == negated
        case Group(every, parts):
            predicates = [_predicate(part) for part in parts]

            def holds(values: _Values) -> bool:
                for predicate in predicates:
                    if predicate(values) != every:
                        return not every
                return every

            return holds
