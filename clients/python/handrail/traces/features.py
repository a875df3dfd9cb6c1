"""From columns to the matrix of states."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.traces.actions import without_markers
from handrail.traces.checks import row_blocks
from handrail.traces.columns import Values, Words, as_words
from handrail.traces.limits import check_limit
from handrail.traces.options import ReadOptions
from handrail.traces.parts import Part
from handrail.traces.vocabulary import is_named, natural_order

Matrix = NDArray[np.floating[Any]]
Labels = tuple[str, ...] | None

_BOOLEANS = {"false": 0.0, "true": 1.0}


def read_states(
    features: list[Part], following: list[Part] | None, options: ReadOptions
) -> tuple[Matrix, Matrix | None, list[Labels]]:
    """The states, the next states, and the categories of each feature that has them."""
    check_limit("features", len(features), "choose some with --features")
    asked = [any(is_named(n, options.categorical) for n in (p.name, p.column.name)) for p in features]
    now = [_typed(part, labelled, options) for part, labelled in zip(features, asked, strict=True)]
    later = [
        _typed(part, isinstance(values, Words), options)
        for part, values in zip(following or (), now, strict=False)
    ]
    if any(isinstance(a, Words) != isinstance(b, Words) for a, b in zip(now, later, strict=False)):
        following, later = None, []
    labels = [_labels(values, later[index : index + 1]) for index, values in enumerate(now)]
    dtype = _float_type(now)
    check_limit("bytes", len(now[0]) * (len(now) + len(later)) * dtype.itemsize)
    states = _matrix(features, now, labels, dtype)
    return states, None if following is None else _matrix(following, later, labels, dtype), labels


def _typed(part: Part, labelled: bool, options: ReadOptions) -> Values:
    values = part.values
    if not isinstance(values, Words):
        values = without_markers(values, options)
        return as_words(values) if labelled else values
    if not labelled and {label.casefold() for label in values.labels} <= _BOOLEANS.keys():
        return values.as_numbers([_BOOLEANS[label.casefold()] for label in values.labels]).astype(np.float16)
    return values


def _labels(values: Values, later: Sequence[Values]) -> Labels:
    if not isinstance(values, Words):
        return None
    new = {label for each in later if isinstance(each, Words) for label in each.labels} - set(values.labels)
    return (*values.labels, *sorted(new, key=natural_order))


def _float_type(columns: list[Values]) -> np.dtype[Any]:
    """float32 where the file has it and it holds every value exactly."""
    numbers = [values for values in columns if not isinstance(values, Words)]
    exact = all(
        values.itemsize <= 4
        if values.dtype.kind == "f"
        else -(2**24) <= int(values.min()) <= int(values.max()) <= 2**24
        for values in numbers
    )
    narrow = exact and any(values.dtype.kind == "f" and values.itemsize == 4 for values in numbers)
    return np.dtype(np.float32 if narrow else np.float64)


def _matrix(parts: list[Part], columns: list[Values], labels: list[Labels], dtype: np.dtype[Any]) -> Matrix:
    whole = parts[0].column.values
    if (
        isinstance(whole, np.ndarray)
        and [(part.column, part.index) for part in parts]
        == [(parts[0].column, i) for i in range(parts[0].column.width)]
        and all(isinstance(values, np.ndarray) and np.may_share_memory(values, whole) for values in columns)
        and not any(np.isinf(block).any() for block in row_blocks(whole))
    ):
        return np.ascontiguousarray(whole, dtype)
    recoded = {}
    for index, (values, names) in enumerate(zip(columns, labels, strict=True)):
        if isinstance(values, Words) and names is not None:
            places = {name: place for place, name in enumerate(names)}
            recoded[index] = np.array([*(places[label] for label in values.labels), np.nan], dtype)
    matrix = np.empty((len(columns[0]), len(columns)), dtype)
    start = 0
    # By blocks of rows, which stay in the cache while every column is written.
    for block in row_blocks(matrix):
        rows = slice(start, start := start + len(block))
        for index, values in enumerate(columns):
            block[:, index] = (
                recoded[index][values.codes[rows]] if isinstance(values, Words) else values[rows]
            )
        block[np.isinf(block)] = np.nan
    return matrix
