"""What a rule set means, with its names resolved: the form that evaluators and checks work on.

Values live in numbered slots: first the inputs, then one for each step. A test is either true or false,
because a `never` rule's tests are rewritten to hold where a missing value leaves them undecided.
"""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["number", "category", "presence"]
"""How an input is used. With "presence", the rules ask only whether it is missing."""

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": lambda left, right: (left < right) | (left > right),  # False for NaN, like the others.
}


@dataclass(frozen=True, slots=True)
class Step:
    operation: str | float | Program
    """An operator or a function, a constant, or an inner set."""
    arguments: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Threshold:
    slot: int
    operator: str
    value: float


@dataclass(frozen=True, slots=True)
class Compare:
    slot: int
    operator: str
    other: int


@dataclass(frozen=True, slots=True)
class Member:
    slot: int
    categories: frozenset[str]
    negated: bool


@dataclass(frozen=True, slots=True)
class Missing:
    slot: int
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Group:
    every: bool
    """Whether all the parts must hold, or only one."""
    parts: tuple[Test, ...]


Leaf = Threshold | Compare | Member | Missing
Test = Leaf | Group


@dataclass(frozen=True, slots=True)
class Clause:
    test: Test
    action: int
    weight: int
    kind: Literal["advise", "override", "never"]
    line: int


@dataclass(frozen=True, slots=True, eq=False)
class Program:
    inputs: tuple[str, ...]
    kinds: tuple[Kind | None, ...]
    """None for an input that no rule mentions."""
    actions: tuple[str, ...]
    steps: dict[int, Step]
    """By the slot that each fills, in order. Steps that no rule needs are left out."""
    slots: int
    clauses: tuple[Clause, ...]
    vote: bool
    fallback: int
    mentions: tuple[int, ...]
    """How often each input occurs in the conditions, written out in full."""
    cost: int
    depth: int
    """How many inner sets deep its calls go."""

    def ranking(self) -> list[int]:
        """The clauses of which the first that fires decides, ahead of any vote."""
        kinds = ("override",) if self.vote else ("override", "advise")
        return [index for kind in kinds for index, clause in enumerate(self.clauses) if clause.kind == kind]


def leaves(test: Test) -> Iterator[Leaf]:
    if isinstance(test, Group):
        for part in test.parts:
            yield from leaves(part)
    else:
        yield test


def conjuncts(test: Test) -> Iterator[Test]:
    """The tests that must all hold for this one to."""
    if isinstance(test, Group) and test.every:
        for part in test.parts:
            yield from conjuncts(part)
    else:
        yield test
