"""Lines up named arrays as rows: flat, padded by episode, or one group of arrays an episode."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.errors import TraceError
from handrail.traces import vocabulary as words
from handrail.traces.alignment import Lengths, align, align_flat
from handrail.traces.columns import Column, Source, Values, Words, tidy
from handrail.traces.episodes import ENDINGS
from handrail.traces.limits import LIMITS, check_limit
from handrail.traces.options import ReadOptions
from handrail.traces.vocabulary import Role, is_named, key, role_of

_NAME_LISTS = {
    "feature_names": re.compile(r"(feature|obs|observation|state)_(names|labels)"),
    "action_names": re.compile(r"action_(names|labels|meanings)"),
}


@dataclass(frozen=True)
class Array:
    """An array that has not been read yet."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[], NDArray[Any]]

    @classmethod
    def holding(cls, values: NDArray[Any]) -> Array:
        return cls(values.shape, values.dtype, lambda: values)

    def load(self) -> NDArray[Any]:
        check_limit("bytes", math.prod(self.shape) * max(self.dtype.itemsize, 1))
        return self.read()


Arrays = dict[str, Array]


def arrange(arrays: Arrays, left_out: dict[str, str], options: ReadOptions) -> Source:
    arrays = _with_fields(arrays, left_out)
    names = {}
    for attribute, pattern in _NAME_LISTS.items():
        for name in [
            name for name in arrays if pattern.fullmatch(key(name)) and arrays[name].dtype.kind in "USO"
        ]:
            if len(arrays[name].shape) == 1 and arrays[name].shape[0] <= LIMITS["features"]:
                listed = texts(arrays[name].load())
                if len(set(listed)) == len(listed):
                    names[attribute] = listed
                    del arrays[name]

    def is_action(name: str) -> bool:
        return role_of(name) is Role.ACTION or is_named(name, [options.action or ""]) or name == "a"

    groups = _groups(arrays, is_action)
    prefix = next(iter(groups), "")
    if len(groups) > 1 or prefix[-2:-1].isdigit():
        source = _one_group_an_episode(list(groups.values()), is_action)
        left_out = {
            name.removeprefix(prefix): why for name, why in left_out.items() if name.startswith(prefix)
        }
    else:
        arrays = {name.removeprefix(prefix): array for name, array in arrays.items()}
        action = next((array for name, array in arrays.items() if is_action(name) and array.shape), None)
        source = _padded(arrays, action) if action and _is_padded(arrays, action) else _flat(arrays, action)
    source.left_out = left_out | source.left_out
    return replace(source, **names)  # type: ignore[arg-type]


def _with_fields(arrays: Arrays, left_out: dict[str, str]) -> Arrays:
    """Each field of a structured array is an array of its own."""
    plain: Arrays = {}
    for name, array in arrays.items():
        if array.dtype.names:
            whole = array.load()
            prefix = f"{name}/" if len(arrays) > 1 and role_of(name) is Role.OBSERVATION else ""
            plain |= _with_fields({prefix + f: Array.holding(whole[f]) for f in array.dtype.names}, left_out)
        elif 0 in array.shape[1:]:
            left_out[name] = "empty"
        elif array.dtype.kind in "biufUSO":
            plain[name] = array
        else:
            left_out[name] = Role.TIME.value if array.dtype.kind in "mM" else f"of type {array.dtype}"
    return plain


def texts(array: NDArray[Any]) -> list[str]:
    return [
        tidy(each.decode(errors="replace") if isinstance(each, bytes) else str(each))
        for each in array.tolist()
    ]


def _column(name: str, array: Array, axes: int, read: Callable[[], NDArray[Any]]) -> Column:
    """`read` gives a row a step. The array's axes after the first `axes` make up each row's vector."""
    size = math.prod(array.shape[axes:])
    is_text = array.dtype.kind in "USO"
    is_vector = len(array.shape) > axes or (
        role_of(name) is Role.OBSERVATION and name == words.member_name(name)
    )

    def load() -> Values:
        values = read()
        if not is_text:
            return values.reshape(len(values), size) if is_vector else values
        if size != 1:
            raise TraceError(f"{name!r} holds {size} words a row: save numbers as numbers, or --ignore it")
        labels, codes = np.unique(values.ravel(), return_inverse=True)
        return Words.of(codes, [text or None for text in texts(labels)])

    return Column(name, load, size if is_vector and not is_text else 0)


def _groups(arrays: Arrays, is_action: Callable[[str], bool]) -> dict[str, Arrays]:
    """The arrays under each outermost group that has actions."""
    suffixed = {name: re.fullmatch(r"(\D+)_(\d+)", name) for name in arrays}
    stems = {role_of(found[1]) for found in suffixed.values() if found}
    if stems >= {Role.ACTION, Role.OBSERVATION} and not any(map(is_action, arrays)):
        # d3rlpy writes observations_0, actions_0, observations_1, ...
        arrays = {f"{found[2]}/{found[1]}": arrays[name] for name, found in suffixed.items() if found}
    prefixes = set()
    for name in arrays:
        path = name.split("/")
        if (depth := next((index for index, part in enumerate(path) if is_action(part)), None)) is not None:
            prefixes.add(tuple(path[:depth]))
    outermost = min(map(len, prefixes), default=0)
    groups: dict[str, Arrays] = {}
    for name in sorted(arrays, key=words.natural_order):
        path = name.split("/")
        if tuple(path[:outermost]) in prefixes:
            prefix = "".join(f"{part}/" for part in path[:outermost])
            groups.setdefault(prefix, {})[name.removeprefix(prefix)] = arrays[name]
    return groups


def _one_group_an_episode(episodes: list[Arrays], is_action: Callable[[str], bool]) -> Source:
    action = next(name for name in episodes[0] if is_action(name.split("/")[0]))
    if not all(action in episode and episode[action].shape for episode in episodes):
        raise TraceError(f"not every episode has a list of {action!r}")
    steps = np.array([episode[action].shape[0] for episode in episodes])
    columns, left_out = {}, {}
    for name, first in episodes[0].items():
        parts = [episode[name] for episode in episodes if name in episode]
        if len(parts) < len(episodes) or len({(len(part.shape), part.shape[1:]) for part in parts}) > 1:
            left_out[name] = "not the same in every episode"
        elif first.shape:
            check_limit("rows", sum(part.shape[0] for part in parts))
            column = _column(name, first, 1, partial(_joined, parts))
            columns[column] = np.array([part.shape[0] for part in parts])
        elif role_of(name) is Role.TERMINATED:
            ended = np.zeros(steps.sum(), bool)
            ended[np.cumsum(steps)[steps > 0] - 1] = np.array([bool(part.load()) for part in parts])[
                steps > 0
            ]
            columns[Column.holding(name, ended)] = steps
    return align(columns, steps, left_out)


def _joined(parts: list[Array]) -> NDArray[Any]:
    check_limit("bytes", sum(math.prod(part.shape) * part.dtype.itemsize for part in parts))
    return np.concatenate([part.load() for part in parts])


def _flat(arrays: Arrays, action: Array | None) -> Source:
    counts = {name: array.shape[0] for name, array in arrays.items() if array.shape}
    states = [count for name, count in counts.items() if role_of(name) is Role.OBSERVATION]
    usual = [count for count, _ in Counter(counts.values()).most_common(1)]
    rows = action.shape[0] if action else [*states, *usual, 0][0]
    check_limit("rows", rows)
    steps = None
    for name, array in arrays.items():
        if len(array.shape) == 1 and array.shape[0] < rows and array.dtype.kind in "iuf":
            if words.EPISODE_LENGTHS.fullmatch(key(name)):
                lengths = _counts(array)
            elif words.EPISODE_SPLITS.fullmatch(key(name)):
                lengths = np.diff(np.union1d(_counts(array), [0, rows])).astype(np.int64)
            else:
                continue
            if lengths.sum() == rows and (lengths >= 0).all():
                steps = lengths
    columns = {_column(name, arrays[name], 1, arrays[name].load): count for name, count in counts.items()}
    return align_flat(columns, rows, steps)


def _counts(array: Array) -> Lengths:
    return np.asarray(np.nan_to_num(array.load(), nan=-1, posinf=-1, neginf=-1), np.int64)


def _states(arrays: Arrays) -> Array | None:
    return next(
        (array for name, array in arrays.items() if role_of(name) is Role.OBSERVATION or name == "s"), None
    )


def _lengths(arrays: Arrays, episodes: int) -> Array | None:
    named = (array for name, array in arrays.items() if words.EPISODE_LENGTHS.fullmatch(key(name)))
    return next((array for array in named if array.shape == (episodes,) and array.dtype.kind in "iuf"), None)


def _is_padded(arrays: Arrays, action: Array) -> bool:
    """Whether the arrays have two axes, episode and time, in front of each step's values."""
    if len(action.shape) < 2 or not action.shape[0]:
        return False
    states = _states(arrays)
    if states is None or len(states.shape) < 3:
        return _lengths(arrays, action.shape[0]) is not None
    return tuple(np.subtract(states.shape[:2], action.shape[:2])) in ((0, 0), (0, 1), (1, 0))


def _padded(arrays: Arrays, action: Array) -> Source:
    if _is_time_first(arrays, action):
        arrays = {name: _swapped(array) if len(array.shape) > 1 else array for name, array in arrays.items()}
        action = _swapped(action)
    episodes, longest = action.shape[:2]
    check_limit("rows", episodes * longest)
    stepwise = {
        n: a for n, a in arrays.items() if a.shape[:2] in ((episodes, longest), (episodes, longest + 1))
    }
    steps, told_by = _real_steps(arrays, stepwise, action)
    if len(wrong := steps[(steps < 0) | (steps > longest)]):
        raise TraceError(f"{told_by} gives an episode {wrong[0]:,} steps, but the arrays hold {longest:,}")

    def unpadded(array: Array, lengths: Lengths) -> NDArray[Any]:
        rows: NDArray[Any] = array.load()[np.arange(array.shape[1]) < lengths[:, None]]
        return rows

    columns = {}
    for name, array in stepwise.items():
        if name != told_by or role_of(name) in ENDINGS:
            lengths = steps + array.shape[1] - longest
            columns[_column(name, array, 2, partial(unpadded, array, lengths))] = lengths
    left_out = {name: "not one value a step" for name in arrays if name not in stepwise and name != told_by}
    source = align(columns, steps, left_out)
    if padding := episodes * longest - steps.sum():
        source.notes.append(f"padding was left out: {padding:,} rows, as told by {told_by}")
    return source


def _swapped(array: Array) -> Array:
    shape = (array.shape[1], array.shape[0], *array.shape[2:])
    return Array(shape, array.dtype, lambda: array.load().swapaxes(0, 1))


def _is_time_first(arrays: Arrays, action: Array) -> bool:
    """Buffers of vectorised environments are time by environment. States change least along time."""
    states = _states(arrays)
    if states is None or _lengths(arrays, action.shape[0]) or states.shape[1] > action.shape[1]:
        return False
    if states.shape[0] > action.shape[0] or action.shape[1] == 1:
        return True
    if action.shape[0] <= action.shape[1] or states.dtype.kind not in "biuf":
        return False
    corner = np.nan_to_num(states.load()[:200, :200].astype(np.float64), posinf=0, neginf=0)
    if not corner[:, -1].any(axis=-1).all() and corner[:, 0].any(axis=-1).all():
        return False  # Padding at the end of the second axis.
    down, across = (np.abs(np.diff(corner, axis=axis)).mean() for axis in (0, 1))
    return bool(down < 0.7 * across)


def _real_steps(arrays: Arrays, stepwise: Arrays, action: Array) -> tuple[Lengths, str]:
    """How many steps of each episode are not padding, and what says so."""
    episodes, longest = action.shape[:2]
    if lengths := _lengths(arrays, episodes):
        return _counts(lengths), next(name for name in arrays if arrays[name] is lengths)

    def per_step(array: Array) -> NDArray[Any]:
        return array.load()[:, :longest].reshape(episodes, longest, -1)

    def up_to_last(marks: NDArray[np.bool_]) -> Lengths:
        return np.where(marks.any(axis=1), longest - np.argmax(marks[:, ::-1], axis=1), 0)

    numeric = {name: array for name, array in stepwise.items() if array.dtype.kind in "biuf"}
    endings = {
        name: per_step(array)[:, :, 0] == 1 for name, array in numeric.items() if role_of(name) in ENDINGS
    }
    for name, array in numeric.items():
        if words.VALID_STEPS.fullmatch(key(name)):
            marks = per_step(array)[:, :, 0] != 0
            # Some buffers call 1 - done a mask, which is 0 at the last real step.
            is_not_done = any(
                (marks != ended).all() and (ended.sum(axis=1) <= 1).all() for ended in endings.values()
            )
            if (up_to_last(marks) == marks.sum(axis=1)).all() and not is_not_done:
                return up_to_last(marks), name
    steps, told_by = np.full(episodes, longest), "rows of zeros"
    if (states := _states(numeric)) and (states.dtype.kind == "f" or states.shape[2:] > (1,)):
        values = np.nan_to_num(states.load().reshape(episodes, states.shape[1], -1)).any(axis=2)
        # With one more state than actions, a step is real if the state after it is.
        real = values[:, -longest:]
        if action.dtype.kind in "biuf":
            real |= (per_step(action) > 0).any(axis=2)
        steps = up_to_last(real)
    if endings:
        ended = np.logical_or.reduce(list(endings.values()))
        first = np.where(ended.any(axis=1), np.argmax(ended, axis=1) + 1, longest)
        # Real steps after an ending mean that the environment was reset, not that the row was padded.
        if ((steps <= first + 1) | (ended.sum(axis=1) == longest - first + 1)).all():
            return np.where(ended.any(axis=1), first, steps), next(iter(endings))
    return steps, told_by
