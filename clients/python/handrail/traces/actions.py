"""From a column to named, discrete actions."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.errors import InvalidInput, TraceError
from handrail.traces.columns import Words, as_words, is_whole
from handrail.traces.limits import check_limit
from handrail.traces.options import ReadOptions
from handrail.traces.parts import Part
from handrail.traces.vocabulary import is_named, listed

_BIN_NAMES = {2: ("low", "high"), 3: ("low", "medium", "high")}


def read_actions(parts: list[Part], options: ReadOptions) -> tuple[Words, dict[str, Any] | None]:
    """Each row's action, and the bins that were used, if any."""
    name = parts[0].column.name if len(parts) > 1 else parts[0].name
    values = _from_one_hot(parts) if len(parts) > 1 else parts[0].values
    if isinstance(values, Words):
        if options.action_bins is not None:
            raise TraceError(f"--action-bins needs numbers, but {name!r} holds {listed(values.labels, 5)}")
        if not all(re.fullmatch(r"[-+]?\d{1,15}(\.0*)?", label) for label in values.labels):
            return values, None
        values = values.as_numbers([float(label) for label in values.labels])
    values = without_markers(values, options)
    if options.action_bins is not None:
        return _binned(values, options.action_bins, options.action_names)
    if not is_whole(values) and not is_named(name, options.categorical):
        raise TraceError(
            f"the actions in {name!r} are continuous ({values[values > np.floor(values)][0]:g}): cut them "
            "with --action-bins N or --action-bins EDGES, or keep each value with --categorical"
        )
    actions = as_words(values)
    check_limit("actions", len(actions.labels), f"cut {name!r} with --action-bins")
    return actions, None


def without_markers(numbers: NDArray[Any], options: ReadOptions) -> NDArray[Any]:
    """With NaN for the numbers, such as -999, that the user says are missing."""
    markers = [
        float(word) for word in options.missing if re.fullmatch(r"[-+]?\d+\.?\d*([eE][-+]?\d+)?", word)
    ]
    for marker in markers:
        numbers = np.where(numbers == marker, np.nan, numbers)
    return numbers


def with_names(actions: Words, names: Sequence[str]) -> Words:
    """Name whole-number actions by their place in `names`, or put words in the order of `names`."""
    places = {str(place): place for place in range(len(names))}
    if not places.keys() >= set(actions.labels) and set(names) & set(actions.labels):
        places = {name: place for place, name in enumerate(names)}
    if unnamed := [label for label in actions.labels if label not in places]:
        raise TraceError(
            f"the action {unnamed[0]!r} is none of {listed(names)}, "
            f"which name the actions 0 to {len(names) - 1}"
        )
    codes = np.array([places[label] for label in actions.labels], np.int32)
    return Words(codes[actions.codes], tuple(names))


def _from_one_hot(parts: list[Part]) -> NDArray[Any]:
    rows = parts[0].column.values
    assert isinstance(rows, np.ndarray)
    blank = np.isnan(rows).all(axis=1)
    if not (blank | (((rows == 1).sum(axis=1) == 1) & (np.count_nonzero(rows, axis=1) == 1))).all():
        raise TraceError(
            f"each action has {len(parts)} numbers, and rules choose one discrete action: pick one of "
            f"{listed(part.name for part in parts)} with --action, "
            "and cut it with --action-bins if it is continuous"
        )
    return np.where(blank, np.nan, rows.argmax(axis=1))


def _binned(
    values: NDArray[Any], bins: int | Sequence[float], names: Sequence[str]
) -> tuple[Words, dict[str, Any]]:
    present = np.isfinite(values)
    if isinstance(bins, int):
        edges = _equal_widths(values[present], bins)
    else:
        edges = [float(edge) for edge in bins]
        if not edges or not np.isfinite(edges).all() or (np.diff(edges) <= 0).any():
            raise InvalidInput(f"the edges {edges} of --action-bins must be finite and rise: -0.5,0.5")
    count = len(edges) + 1
    check_limit("actions", count, "ask for fewer bins")
    names = names or _BIN_NAMES.get(count) or [f"level_{level + 1}" for level in range(count)]
    if len(names) != count:
        raise InvalidInput(f"--action-names gives {len(names)} names, but there are {count} bins")
    # Compared in the column's own type, so that a float32 0.7 is on the edge 0.7 and not below it.
    own_edges = np.array(edges, values.dtype if values.dtype.kind == "f" else np.float64)
    codes = np.searchsorted(own_edges, values, side="right").astype(np.int32)
    codes[~present] = -1
    return Words(codes, tuple(names)), {"edges": edges, "names": list(names)}


def _equal_widths(values: NDArray[Any], count: int) -> list[float]:
    if count < 2:
        raise InvalidInput(
            f"--action-bins {count} is too few bins: give 2 or more, or write an edge as {count}.0"
        )
    check_limit("actions", count, "ask for fewer bins")
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    width = high / count - low / count
    if not width:
        raise TraceError(f"every action is {low:g}, so there is nothing to cut into bins")
    # Edges are for people to read: each moves by at most half a percent of a bin.
    digits = 2 - math.floor(math.log10(width))
    return [round(low + width * step, digits) + 0.0 for step in range(1, count)]
