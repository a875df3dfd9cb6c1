"""Evaluates many states with NumPy, a block at a time so that the work stays in the processor's cache."""

import functools
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from handrail.rules.program import COMPARISONS, Compare, Group, Member, Program, Test, Threshold

Flags = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
_BLOCK_ROWS = 1 << 15
_BLOCK_VALUES = 1 << 23
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "negative": np.negative,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "sqrt": np.sqrt,
    "sin": np.sin,
    "cos": np.cos,
}


class Coded(NamedTuple):
    """A column of categories."""

    codes: NDArray[np.integer[Any]]
    """Indexes into the names; -1 is missing."""
    names: tuple[str, ...]


class Decisions(NamedTuple):
    actions: NDArray[np.int32]
    """For each state, an index into the set's actions; -1 abstains."""
    fired: Flags
    """States by rules."""
    forbidden: Flags
    """States by actions."""


def block_rows(program: Program) -> int:
    width = sum(kind is not None for kind in program.kinds) + len(program.steps) + len(program.actions)
    inner = {step.operation for step in program.steps.values() if isinstance(step.operation, Program)}
    return min([_BLOCK_ROWS, max(16, _BLOCK_VALUES // width), *map(block_rows, inner)])


def drop_infinite(values: Floats) -> Floats:
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def compute(program: Program, inputs: list[Any], rows: int) -> list[Any]:
    """Every slot's values. An input is floats with NaN for missing, or Coded, or None if unused."""
    values = inputs + [None] * (program.slots - len(inputs))
    with np.errstate(all="ignore"):
        for slot, step in program.steps.items():
            arguments = [values[argument] for argument in step.arguments]
            if isinstance(step.operation, float):
                values[slot] = np.broadcast_to(step.operation, rows)
            elif isinstance(step.operation, Program):
                values[slot] = Coded(decide_block(step.operation, arguments, rows)[0], step.operation.actions)
            else:
                values[slot] = drop_infinite(_OPERATIONS[step.operation](*arguments, dtype=np.float64))
    return values


@functools.lru_cache(1 << 16)
def _narrowed(operator: str, value: float) -> np.floating[Any]:
    """A threshold that splits float32 values exactly as widening them would, at half the cost."""
    if operator in ("==", "!=") or abs(value) > 1e38:
        return np.float64(value)
    with np.errstate(all="ignore"):
        near = np.float32(value)
        if operator in ("<", ">="):
            return near if float(near) >= value else np.nextafter(near, np.float32(np.inf))
        return near if float(near) <= value else np.nextafter(near, np.float32(-np.inf))


def holds(test: Test, values: list[Any], rows: int) -> Flags:
    """A new array, which the caller may change."""
    result: Flags
    if isinstance(test, Threshold):
        column = values[test.slot]
        limit = _narrowed(test.operator, test.value) if column.itemsize == 4 else test.value
        result = COMPARISONS[test.operator](column, limit)
    elif isinstance(test, Group):
        result = holds(test.parts[0], values, rows) if test.parts else np.ones(rows, np.bool_)
        join = np.logical_and if test.every else np.logical_or
        for part in test.parts[1:]:
            join(result, holds(part, values, rows), out=result)
    elif isinstance(test, Compare):
        result = COMPARISONS[test.operator](values[test.slot], values[test.other])
    elif isinstance(test, Member):
        codes, names = values[test.slot]
        result = np.array([*((name in test.categories) != test.negated for name in names), False]).take(codes)
    else:
        column = values[test.slot]
        result = column.codes < 0 if isinstance(column, Coded) else np.isnan(column)
        result = ~result if test.negated else result
    return result


def decide_block(
    program: Program, inputs: list[Any], rows: int, fired: Flags | None = None
) -> tuple[NDArray[np.signedinteger[Any]], dict[int, Flags]]:
    """The actions, and where each action with a `never` rule is forbidden. Fills `fired`, rules by rows."""
    values = compute(program, inputs, rows)

    def fire(index: int) -> Flags:
        flags = holds(program.clauses[index].test, values, rows)
        if fired is not None:
            fired[index] = flags
        return flags

    return settle(program, fire, rows)


def settle(
    program: Program, fire: Callable[[int], Flags], rows: int
) -> tuple[NDArray[np.signedinteger[Any]], dict[int, Flags]]:
    """As `decide_block`, given a function that says where each clause fires."""
    forbidden: dict[int, Flags] = {}
    voters: defaultdict[int, list[int]] = defaultdict(list)
    for index, clause in enumerate(program.clauses):
        if clause.kind == "never":
            flags = fire(index)
            forbidden[clause.action] = (
                flags | forbidden[clause.action] if clause.action in forbidden else flags
            )
        elif clause.kind == "advise" and program.vote:
            voters[clause.action].append(index)

    actions: NDArray[Any] = np.full(
        rows, program.fallback, np.int8 if len(program.actions) < 127 else np.int16
    )

    def choose(action: int, where: Flags) -> None:
        # Arithmetic, because a masked assignment branches on every row and is ten times slower.
        np.add(actions, (action - actions) * where.view(np.int8), out=actions)

    if program.fallback in forbidden:
        choose(-1, forbidden[program.fallback])
    if voters:
        most = max(sum(program.clauses[index].weight for index in indexes) for indexes in voters.values())
        best = np.zeros(rows, np.min_scalar_type(most))
        for action in sorted(voters):
            total = np.zeros_like(best)
            for index in voters[action]:
                votes, weight = fire(index).view(np.uint8), program.clauses[index].weight
                total += votes if weight == 1 else votes * best.dtype.type(weight)
            if action in forbidden:
                total *= ~forbidden[action]
            choose(action, total > best)
            np.maximum(best, total, out=best)
    for index in reversed(program.ranking()):
        action, flags = program.clauses[index].action, fire(index)
        choose(action, flags & ~forbidden[action] if action in forbidden else flags)
    return actions, forbidden
