"""Everything that a table must satisfy before it is stored or learned from."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from handrail.errors import TraceError
from handrail.rules.spelling import appearance
from handrail.traces.limits import check_limit

if TYPE_CHECKING:
    from handrail.traces.table import Trace

_FLOATS = ("float32", "float64")
_INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32")
_TYPES = {
    "states": _FLOATS,
    "actions": _INTEGERS,
    "episodes": _INTEGERS,
    "rewards": _FLOATS,
    "terminated": ("bool",),
    "next_states": _FLOATS,
}


def check_trace(trace: Trace) -> None:
    check_limit("rows", len(trace))
    check_limit("bytes", trace.nbytes)
    _check_names("features", trace.features)
    _check_names("actions", trace.action_names)
    for feature, labels in trace.categories.items():
        if feature not in trace.features:
            raise TraceError(f"the trace has categories for {feature[:60]!r}, which is not a feature")
        _check_names("categories in a feature", labels)
    _check_origin(trace.origin)
    for name, array in trace.arrays().items():
        shape = trace.states.shape if name.endswith("states") else (len(trace),)
        if array.dtype.name not in _TYPES[name] or array.shape != shape:
            raise TraceError(
                f"the trace's {name} are {array.dtype} of shape {array.shape}: "
                f"they must be {' or '.join(_TYPES[name])} of shape {shape}"
            )
    _check_values(trace)


def row_blocks(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Views of a few rows at a time, so that temporary arrays stay small."""
    step = max(1, 2**18 // max(1, array[:1].size))
    return (array[start : start + step] for start in range(0, len(array), step))


def _check_names(what: str, names: Sequence[object]) -> None:
    check_limit(what, len(names))
    if not names:
        raise TraceError(f"the trace names no {what}")
    for name in names:
        if not isinstance(name, str) or not name or not name.isprintable():
            raise TraceError(f"{name!r:.60} is among the {what}: a name must be visible text on one line")
        check_limit("characters in a name", len(name), f"shorten {name[:40]!r}...")
    name, count = Counter(appearance(str(name)) for name in names).most_common(1)[0]
    if count > 1:
        raise TraceError(f"{name!r} is among the {what} {count} times: give each a name of its own")


def _check_origin(origin: object) -> None:
    if not isinstance(origin, dict):
        raise TraceError("the trace's origin must be a JSON object")
    level, depth = [origin], 0
    while level:
        check_limit("levels of nesting", depth := depth + 1, "simplify its origin")
        inner = (value for each in level for value in (each.values() if isinstance(each, dict) else each))
        level = [value for value in inner if isinstance(value, dict | list | tuple)]  # type: ignore[misc]
    try:
        json.dumps(origin, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError) as error:
        raise TraceError(f"the trace's origin must hold only JSON values: {error}") from error


def _check_values(trace: Trace) -> None:
    for code in (int(trace.actions.min()), int(trace.actions.max())):
        if not 0 <= code < len(trace.action_names):
            raise TraceError(f"action {code} is not an index into the {len(trace.action_names)} action names")
    if (episodes := trace.episodes) is not None and (
        episodes[0] != 0 or episodes[-1] >= len(trace) or (episodes[1:] < episodes[:-1]).any()
    ):
        raise TraceError("the trace's episodes must count from 0, never fall, and not outnumber its rows")
    if trace.rewards is not None and not np.isfinite(trace.rewards).all():
        raise TraceError("the trace's rewards must be finite")
    if trace.terminated is not None and trace.terminated.view(np.uint8).max() > 1:
        raise TraceError("the trace's terminated flags must be 0 or 1")
    categorical = [trace.features.index(name) for name in trace.categories]
    counts = np.array([len(labels) for labels in trace.categories.values()])
    for states in (trace.states, trace.next_states):
        for block in row_blocks(states) if states is not None else ():
            if np.isinf(block).any():
                raise TraceError("the trace's states hold an infinite value: write a missing one as NaN")
            codes = block[:, categorical]
            wrong = (codes < 0) | (codes >= counts) | (codes > np.floor(codes))
            if wrong.any():
                row, column = np.argwhere(wrong)[0]
                feature = trace.features[categorical[column]]
                raise TraceError(f"{codes[row, column]} is not an index into the categories of {feature!r}")
