"""Parquet and Arrow files, with a step or an episode in each row, read one column at a time."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from handrail.errors import TraceError
from handrail.traces.alignment import align, align_flat
from handrail.traces.columns import Column, Source, Values, tidy
from handrail.traces.files import first_bytes
from handrail.traces.formats.arrow_arrays import to_numpy
from handrail.traces.formats.cells import TextColumn
from handrail.traces.formats.spelling import Spelling
from handrail.traces.limits import check_limit
from handrail.traces.options import ReadOptions
from handrail.traces.vocabulary import Role, is_named, role_of

_BATCH = 2**16


class _File:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.parquet = self.table = None
        start = first_bytes(path, 6)
        if start.startswith(b"PAR1"):
            self.parquet = pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20)
            stack.callback(self.parquet.close)
            self.schema, self.rows = self.parquet.schema_arrow, self.parquet.metadata.num_rows
        else:
            self.table = (pa.ipc.open_file if start == b"ARROW1" else pa.ipc.open_stream)(
                pa.memory_map(str(path))
            ).read_all()
            self.schema, self.rows = self.table.schema, self.table.num_rows

    def batches(self, name: str, size: int) -> Iterator[pa.Array]:
        if self.schema.get_field_index(name) < 0:
            raise TraceError(f"the column {name!r} must be in every file, once")
        if self.parquet is not None:
            for batch in self.parquet.iter_batches(size, columns=[name], use_threads=False):
                yield batch.column(name)
        elif self.table is not None:
            yield from (batch.column(0) for batch in self.table.select([name]).to_batches(size))


@dataclass(frozen=True)
class Leaf:
    """A column, or a field somewhere inside a column of structs."""

    files: list[_File]
    path: tuple[str, ...]
    item_type: pa.DataType
    depth: int
    """How many levels of lists hold the items."""

    @property
    def name(self) -> str:
        return tidy(".".join(self.path))

    def batches(self, size: int = _BATCH) -> Iterator[pa.Array]:
        for file in self.files:
            for array in file.batches(self.path[0], size):
                for field in self.path[1:]:
                    array = pc.struct_field(array, field)
                yield array.storage if isinstance(array, pa.ExtensionArray) else array

    def steps(self, by_episode: bool, size: int = _BATCH) -> Iterator[pa.Array]:
        for array in self.batches(64 if by_episode else size):
            if len(array := array.flatten() if by_episode else array):
                yield array.dictionary_decode() if pa.types.is_dictionary(array.type) else array

    def lengths(self) -> NDArray[np.int64]:
        return np.concatenate([_lengths(array) for array in self.batches(64)])


def read_columnar(paths: list[Path], options: ReadOptions, stack: ExitStack) -> Source:
    files = [_File(path, stack) for path in paths]
    rows = sum(file.rows for file in files)
    check_limit("rows", rows)
    if not rows:
        return Source([], 0)
    leaves = [leaf for field in files[0].schema for leaf in _leaves(files, (field.name,), field.type)]
    check_limit("columns", len(leaves))
    action = _episodic_action(leaves, options)
    columns, left_out = {}, {}
    notes: list[str] = []
    for leaf in leaves:
        if action and not leaf.depth:
            left_out[leaf.name] = "not one value a step"
            continue
        lengths = leaf.lengths() if action else np.array([rows])
        column = _column(leaf, Source([], int(lengths.sum()), notes=notes), action is not None, options)
        if isinstance(column, str):
            left_out[leaf.name] = column
        else:
            columns[column] = lengths
    source = (
        align(columns, action.lengths(), {}) if action else align_flat(dict.fromkeys(columns, rows), rows)
    )
    return replace(source, left_out=left_out | source.left_out, notes=notes)


def _is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def _leaves(files: list[_File], path: tuple[str, ...], kind: pa.DataType) -> Iterator[Leaf]:
    check_limit("levels of nesting", len(path), "flatten the columns")
    kind, depth = getattr(kind, "storage_type", kind), 0
    if pa.types.is_struct(kind):
        for field in kind:
            yield from _leaves(files, (*path, field.name), field.type)
        return
    while _is_list(kind) or pa.types.is_dictionary(kind):
        kind, depth = kind.value_type, depth + _is_list(kind)
    yield Leaf(files, path, kind, depth)


def _episodic_action(leaves: list[Leaf], options: ReadOptions) -> Leaf | None:
    """The column of actions, if each row holds a whole episode's."""
    for action in leaves:
        if action.depth and (
            role_of(action.name) is Role.ACTION or is_named(action.name, [options.action or ""])
        ):
            lengths = _lengths(next(action.batches(64)))
            depths = {role_of(leaf.name): leaf.depth for leaf in leaves}
            is_sequence = depths.get(Role.OBSERVATION, 0) > 1 or depths.get(Role.REWARD, 0) > 0
            if lengths.max() > 1 and (is_sequence or len(set(lengths[lengths > 0])) > 1):
                return action
    return None


def _lengths(lists: pa.Array) -> NDArray[np.int64]:
    return np.asarray(np.nan_to_num(to_numpy(pc.list_value_length(lists))), np.int64)


def _column(leaf: Leaf, within: Source, by_episode: bool, options: ReadOptions) -> Column | str:
    """The column, or why there can be none."""
    kind, is_vector = leaf.item_type, leaf.depth > by_episode
    is_numeric = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    if is_numeric or pa.types.is_boolean(kind):
        samples = (array.drop_null() for array in leaf.steps(by_episode, 64))
        width = next((len(_items(each[:1])) for each in samples if len(each)), 0) if is_vector else 0
        if is_vector and not width:
            return "empty"
        return Column(
            leaf.name,
            partial(_numbers, leaf, by_episode, (within.rows, width) if width else (within.rows,)),
            width,
        )
    if pa.types.is_temporal(kind) and not is_named(leaf.name, [options.episode or ""]):
        return Role.TIME.value
    if is_vector or not (pa.types.is_temporal(kind) or "string" in str(kind)) or pa.types.is_nested(kind):
        return f"of type {kind!s:.40}"

    def text_column(batches: Iterator[pa.Array]) -> TextColumn:
        column = TextColumn(leaf.name, options, Spelling())
        for array in batches:
            column.add(array.cast(pa.large_string()))
        return column

    def load() -> Values:
        return text_column(leaf.steps(by_episode)).values(within)

    first = text_column(islice(leaf.steps(by_episode, 1024), 1))
    return first.unusable or Column(leaf.name, load, first.width)


def _items(array: pa.Array) -> pa.Array:
    while _is_list(array.type):
        array = array.flatten()
    return array


def _numbers(leaf: Leaf, by_episode: bool, shape: tuple[int, ...]) -> NDArray[Any]:
    check_limit("bytes", math.prod(shape) * 4)
    whole, start = np.empty(0), 0
    for array in leaf.steps(by_episode, max(_BATCH // math.prod(shape[1:]), 1)):
        values = to_numpy(_items(array))
        if len(shape) > 1:
            lengths = _lengths(array)
            present = lengths > 0
            if len(values) != present.sum() * shape[1] or len(set(lengths[present])) > 1:
                row = start + next(
                    i for i in np.flatnonzero(present) if len(_items(array[i : i + 1])) != shape[1]
                )
                raise TraceError(
                    f"row {row + 1}: {leaf.name!r} does not have {shape[1]} numbers like the first"
                )
            values = values.reshape(-1, shape[1])
            if not present.all():
                filled = np.full((len(array), shape[1]), np.nan, np.result_type(values, np.float32))
                filled[present] = values
                values = filled
        if not start:
            whole = np.empty(shape, values.dtype)
        whole = whole.astype(np.result_type(whole, values), copy=False)
        whole[start : (start := start + len(values))] = values
    return whole
