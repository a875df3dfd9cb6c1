"""Traces from the arrays, lists and data frames that library users hold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from handrail.errors import TraceError
from handrail.traces.assembly import assemble
from handrail.traces.checks import check_trace
from handrail.traces.columns import Column, Source, Values, Words, number_label
from handrail.traces.options import ReadOptions
from handrail.traces.parts import Part
from handrail.traces.roles import Roles
from handrail.traces.table import Trace
from handrail.traces.vocabulary import Role


def trace_from_arrays(
    states: ArrayLike,
    actions: ArrayLike,
    next_states: ArrayLike | None,
    others: Mapping[Role, ArrayLike | None],
    features: Sequence[str] | None,
    categories: Mapping[str, Sequence[str]],
    options: ReadOptions,
) -> Trace:
    titles = list(getattr(states, "columns", ()))
    if features is None and titles and all(isinstance(title, str) for title in titles):
        features = titles
    parts = _parts("states", states, features)
    following = None if next_states is None else _parts("next_states", next_states, [p.name for p in parts])
    action = _parts("actions", actions, None, stem="action")
    if len(action) == 1:
        action = [replace(action[0], name="actions")]
    known: dict[Role, list[Column]] = {role: [] for role in Role}
    for role, values in others.items():
        if values is not None:
            name = {Role.EPISODE: "episodes", Role.REWARD: "rewards"}.get(role, role.name.lower())
            known[role] = [replace(_parts(name, values, [name])[0].column, role=role)]
    columns = [action[0].column, *(part.column for part in following or ())]
    columns += [column for each in known.values() for column in each]
    rows = len(parts[0].values)
    for column in columns:
        if len(column.values) != rows:
            raise TraceError(f"there are {rows:,} states but {len(column.values):,} {column.name}")
    trace = assemble(
        Source(columns, rows, all_steps=True), Roles(action, parts, following, known, {}), options, {}
    )
    if categories:
        if worded := categories.keys() & trace.categories.keys():
            raise TraceError(f"{min(worded)!r} holds words, so it needs no `categories`: they label indexes")
        trace = replace(trace, categories=trace.categories | {k: tuple(v) for k, v in categories.items()})
        check_trace(trace)
    return trace


def _parts(what: str, given: ArrayLike, names: Sequence[str] | None, stem: str = "obs") -> list[Part]:
    try:
        array = np.asarray(given)
        if array.dtype.kind == "U" and not isinstance(given, np.ndarray):
            array = np.asarray(given, object)  # NumPy would turn the numbers beside words into text.
    except ValueError as error:
        raise TraceError(
            f"the rows of {what} differ in length: give each the same number of values"
        ) from error
    if not array.size:
        raise TraceError(f"the trace is empty: {what} holds nothing")
    if array.ndim not in (1, 2) or array.dtype.kind not in "biufUSO":
        raise TraceError(
            f"{what} is {array.dtype} of shape {array.shape}: give one row of numbers or words a step"
        )
    array = array.reshape(len(array), -1)
    names = [f"{stem}_{index}" for index in range(array.shape[1])] if names is None else list(names)
    if len(names) != array.shape[1]:
        raise TraceError(f"{what} has {array.shape[1]} columns, but there are {len(names)} names for them")
    if array.dtype.kind in "biuf":
        column = Column.holding(what, array)
        return [Part(name, column, index) for index, name in enumerate(names)]
    return [Part(name, Column.holding(what, _typed(name, array[:, i]))) for i, name in enumerate(names)]


def _typed(name: str, array: NDArray[Any]) -> Values:
    cells = [cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in array.tolist()]
    worded = [row for row, cell in enumerate(cells) if isinstance(cell, str)]
    try:
        numbers = np.array([None if isinstance(cell, str) else cell for cell in cells], np.float64)
    except (TypeError, ValueError) as error:
        raise TraceError(f"{name!r} must hold numbers or words: {error}") from error
    if not worded:
        return numbers
    if np.count_nonzero(np.isfinite(numbers)) >= len(worded):
        raise TraceError(
            f"{name!r} holds numbers, but row {worded[0] + 1} has {cells[worded[0]]!r}: "
            "write a missing value as NaN"
        )
    texts = [
        (cell or None) if isinstance(cell, str) else number_label(number) if np.isfinite(number) else None
        for cell, number in zip(cells, numbers, strict=True)
    ]
    return Words.of(np.arange(len(texts)), texts)
