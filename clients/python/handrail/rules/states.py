"""Reads states, in the forms that callers have them, into the values that the evaluators take."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.errors import InvalidInput
from handrail.rules.batch import Coded, Floats, drop_infinite
from handrail.rules.program import Kind, Program
from handrail.rules.spelling import brief, listing

Categories = Mapping[str, Sequence[str]]


def _by_name(state: Any) -> bool:
    """True of mappings, and of data frames and their rows."""
    return hasattr(state, "keys")


def _named(program: Program, state: Any) -> list[Any]:
    absent = [name for name in program.inputs if name not in state]
    if absent:
        given = listing([str(name) for name in state.keys()]) or "nothing"  # noqa: SIM118
        raise InvalidInput(f"the state has {given} but not {listing(absent)}; give None for a missing value")
    return [state[name] for name in program.inputs]


def _wrong_width(program: Program, found: str) -> InvalidInput:
    wanted = f"{len(program.inputs)} values ({listing(program.inputs)})"
    return InvalidInput(f"a state for these rules has {wanted}, but got {found}")


def read_value(value: Any, kind: Kind | None, name: str) -> float | str:
    if value is None or kind is None:
        return math.nan
    if kind != "number" and isinstance(value, str):
        return value
    try:
        number = float(value)
    except OverflowError:
        return math.nan
    except TypeError, ValueError:
        remedy = "give text" if kind == "category" else "give a number"
        raise InvalidInput(f"{listing([name])} cannot be {brief(repr(value))}; {remedy}, or None") from None
    if number - number != 0:
        return math.nan
    if kind == "category":
        raise InvalidInput(
            f"the rules compare {listing([name])} with categories, but it is the number {number:g}; "
            "give text, or the categories that the numbers stand for"
        )
    return number


def read_state(program: Program, state: Any) -> list[float | str]:
    if _by_name(state):
        state = _named(program, state)
    elif isinstance(state, str | bytes) or not hasattr(state, "__len__"):
        raise _wrong_width(program, brief(repr(state)))
    if len(state) != len(program.inputs):
        raise _wrong_width(program, str(len(state)))
    return list(map(read_value, state, program.kinds, program.inputs, strict=True))


class Table:
    """States by column. Columns are read a block at a time, so a large matrix is never copied."""

    def __init__(self, program: Program, states: Any, categories: Categories | None = None) -> None:
        self._program = program
        if _by_name(states):
            columns = [_as_array(column) for column in _named(program, states)]
            shapes = {column.shape for column in columns}
            if len(shapes) > 1 or columns[0].ndim > 1:
                raise InvalidInput(f"columns must be flat and equally long, but have shapes {sorted(shapes)}")
            self.single = columns[0].ndim == 0
            columns = [column.reshape(-1) for column in columns]
        else:
            if isinstance(states, list | tuple) and states and _by_name(states[0]):
                states = [_named(program, state) if _by_name(state) else state for state in states]
            matrix = _as_array(states)
            self.single = matrix.ndim == 1 and matrix.size > 0
            if matrix.shape != (0,) and (
                matrix.ndim not in (1, 2) or matrix.shape[-1] != len(program.inputs)
            ):
                raise _wrong_width(program, f"an array of shape {matrix.shape}")
            columns = list(matrix.reshape(-1, len(program.inputs)).T)
        self.rows = len(columns[0])
        self._columns = columns
        self._categories = {name: tuple(names) for name, names in (categories or {}).items()}
        for name, kind in zip(program.inputs, program.kinds, strict=True):
            if kind == "number" and name in self._categories:
                raise InvalidInput(
                    f"the rules use {listing([name])} as a number, but it holds the categories "
                    f"{listing(self._categories[name])}; compare it with one of them, in quotes"
                )

    def block(self, start: int, stop: int) -> list[Any]:
        each = zip(self._columns, self._program.kinds, self._program.inputs, strict=True)
        return [kind and self._read(column[start:stop], kind, name) for column, kind, name in each]

    def _read(self, column: NDArray[Any], kind: Kind, name: str) -> Floats | Coded:
        if column.dtype.kind not in "fiub":
            return self._read_objects(column.tolist(), kind, name)
        precision = np.float32 if column.dtype == np.float32 else np.float64
        with np.errstate(all="ignore"):
            numbers = drop_infinite(np.ascontiguousarray(column, precision))
        if kind != "category":
            return numbers
        names = self._categories.get(name, ())
        missing = np.isnan(numbers)
        wrong = ~missing & ((numbers < 0) | (numbers >= len(names)) | (numbers != np.floor(numbers)))
        if wrong.any():
            self._read_category(numbers[wrong][0], name)
        return Coded(np.where(missing, -1, numbers).astype(np.intp), names)

    def _read_objects(self, column: list[Any], kind: Kind, name: str) -> Floats | Coded:
        if kind == "number":
            return np.array([read_value(value, kind, name) for value in column], np.float64)
        if kind == "presence":
            return np.array([0.0 if isinstance(v, str) else read_value(v, kind, name) for v in column])
        seen: dict[str, int] = {}
        texts = (value if isinstance(value, str) else self._read_category(value, name) for value in column)
        codes = [-1 if text is None else seen.setdefault(text, len(seen)) for text in texts]
        return Coded(np.array(codes, np.intp), tuple(seen))

    def _read_category(self, value: Any, name: str) -> str | None:
        """The category that something other than text stands for."""
        names = self._categories.get(name)
        code = float(read_value(value, "category" if names is None else "number", name))
        if names is None or math.isnan(code):
            return None
        if not (code.is_integer() and 0 <= code < len(names)):
            raise InvalidInput(
                f"{listing([name])} has {len(names)} categories, so {code:g} is not a code of one"
            )
        return names[int(code)]


def _as_array(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ndarray):
        return (
            np.where(np.ma.getmask(values), np.nan, values) if hasattr(values, "mask") else np.asarray(values)
        )
    try:
        array = np.asarray(values)
    except ValueError:
        raise InvalidInput(
            "the states differ in length; give every state one value for each feature"
        ) from None
    # Beside text, NumPy would turn numbers and NaN into text too.
    return array if array.dtype.kind in "fiubO" else np.array(values, dtype=object)
