"""How large each feature probably was in the source task, judged from the rules' own numbers."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

from handrail.rules.program import Compare, Program, Threshold, leaves
from handrail_engine.distillation.trials import Floats

_MOST_TESTS = 2000
_REWEIGHTINGS = 10
_WEAK = 0.01


def _step(operation: str, values: list[Floats]) -> Floats:
    first, last = values[0], values[-1]
    if operation in ("+", "min", "max"):
        return first + last
    if operation == "-":
        return first - last
    if operation == "*" and not first[:-1].any():
        return np.asarray(first[-1] * last)
    if operation in ("*", "/") and not last[:-1].any() and last[-1]:
        return np.asarray(first * last[-1] if operation == "*" else first / last[-1])
    # Near zero, these keep the size of what they are given. Of the rest, nothing is made.
    return {"negative": -first, "abs": first, "sin": first}.get(operation, 0 * first)


def _sums(program: Program, inputs: Sequence[Floats], one: Floats) -> Iterator[Floats]:
    """Each test as a sum that is compared with zero: a weight for each feature, and then a constant."""
    values = dict(enumerate(inputs))
    for slot, step in program.steps.items():
        arguments = [values[argument] for argument in step.arguments]
        if isinstance(step.operation, Program):
            yield from _sums(step.operation, arguments, one)
            values[slot] = 0 * one
        else:
            operation = step.operation
            values[slot] = _step(operation, arguments) if isinstance(operation, str) else operation * one
    for clause in program.clauses:
        for test in leaves(clause.test):
            if isinstance(test, Threshold):
                yield values[test.slot] - test.value * one
            elif isinstance(test, Compare):
                yield values[test.slot] - values[test.other]


def magnitudes(program: Program, used: Sequence[int]) -> Floats:
    """For the inputs `used`: the sizes at which the terms of each test are most nearly alike."""
    *units, one = np.eye(len(used) + 1)
    inputs = [units[used.index(slot)] if slot in used else 0 * one for slot in range(len(program.inputs))]
    # Least squares on logarithms. A feature that is only compared with zero stays at 1.
    rows, wanted = [_WEAK * unit for unit in units], [0.0] * len(units)
    for weights in islice(_sums(program, inputs, one), _MOST_TESTS):
        terms = np.flatnonzero(np.isfinite(weights) & (weights != 0))
        for term, other in pairwise(terms):
            rows.append([*units, one][term] - [*units, one][other])
            wanted.append(math.log(abs(weights[other])) - math.log(abs(weights[term])))
    matrix, trust = np.array(rows)[:, :-1], np.ones(len(rows))
    # Reweighted towards the median, since a threshold that is all but zero says nothing about size.
    for _ in range(_REWEIGHTINGS):
        logs = np.linalg.lstsq(matrix * trust[:, None], wanted * trust)[0]
        trust = np.maximum(np.abs(matrix @ logs - wanted), 0.1) ** -0.5
    return np.asarray(np.exp(logs))
