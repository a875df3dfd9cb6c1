"""Minari data sets, in each of their three storage formats, read without Minari."""

import json
import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from handrail.errors import TraceError
from handrail.traces.columns import Column, Source, Values, Words
from handrail.traces.formats.layouts import arrange
from handrail.traces.options import ReadOptions
from handrail.traces.vocabulary import Role, listed, natural_order, role_of


def find_minari(path: Path) -> Path | None:
    """The data folder of the data set that `path` is, or is the main file of."""
    if path.is_file() and path.name not in ("main_data.hdf5", "metadata.json"):
        return None
    for folder in (path.parent,) if path.is_file() else (path, path / "data"):
        if (folder / "metadata.json").is_file() and (
            (folder / "main_data.hdf5").is_file() or (folder / "0").is_dir()
        ):
            return folder
    return None


def read_minari(folder: Path, options: ReadOptions, stack: ExitStack) -> Source:
    if (folder / "main_data.hdf5").is_file():
        from handrail.traces.formats.hdf5 import open_hdf5

        source = arrange(*open_hdf5(folder / "main_data.hdf5", stack), options)
    else:
        source = _read_tables(folder, options, stack)
    parts = [column for column in source.columns if re.match(r"observations[./]", column.name)]
    if (
        parts
        and not options.features
        and not any(role_of(name) is Role.OBSERVATION for name in source.left_out)
    ):
        # One flat observation with its keys sorted, as the environment itself is seen.
        parts.sort(key=lambda column: _space_order(column.name))
        source.notes.append(f"the observation is made of {listed(column.name for column in parts)}")
        width = sum(max(column.width, 1) for column in parts)
        whole = Column("observations", lambda: _side_by_side(parts), width)
        source.columns = [whole, *(column for column in source.columns if column not in parts)]
    return source


def _space_order(name: str) -> list[tuple[int, str]]:
    """Members of a Tuple by position, and of a Dict by key."""
    members = (re.fullmatch(r"(?:_index_)?(\d+)|(.*)", member) for member in re.split(r"[./]", name))
    return [(int(found[1] or 0), found[2] or "") for found in members if found]


def _side_by_side(parts: list[Column]) -> Values:
    arrays = [values for column in parts if not isinstance(values := column.load(), Words)]
    if len(arrays) < len(parts):
        raise TraceError("the observation holds text: choose its parts with --features")
    return np.column_stack(arrays)


def _read_tables(folder: Path, options: ReadOptions, stack: ExitStack) -> Source:
    """A folder an episode. The last row has the final observation, and zeros for everything else."""
    from handrail.traces.formats.columnar import read_columnar

    folders = sorted(
        (each for each in folder.iterdir() if each.name.isdigit()), key=lambda each: int(each.name)
    )
    paths = [
        path for each in folders for path in sorted(each.glob("part-*"), key=lambda p: natural_order(p.name))
    ]
    source = read_columnar(paths, options, stack)
    ends = np.cumsum(
        [json.loads((each / "metadata.json").read_bytes())["total_steps"] + 1 for each in folders]
    )
    if ends[-1] != source.rows:
        raise TraceError(f"the data set's episodes should have {ends[-1]:,} rows, but have {source.rows:,}")
    source.starts = np.zeros(source.rows, bool)
    source.starts[[0, *ends[:-1]]] = True

    def without_filler(column: Column) -> Column:
        def load() -> Values:
            values = column.load()
            if isinstance(values, Words):
                values.codes[ends - 1] = -1
            else:
                values = values if values.dtype.kind == "f" else values.astype(np.float64)
                values[ends - 1] = np.nan
            return values

        return replace(column, load=load)

    source.columns = [without_filler(c) if c.name.startswith("actions") else c for c in source.columns]
    # A Discrete observation is the one feature obs_0, as it is in the other storage format.
    source.columns = [
        Column.holding(c.name, c.values[:, None])
        if c.name == "observations" and not c.width and isinstance(c.values, np.ndarray)
        else c
        for c in source.columns
    ]
    return source
