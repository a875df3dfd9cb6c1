"""HDF5 files, as arrays named by their paths."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from handrail.errors import TraceError
from handrail.traces.formats.layouts import Array, Arrays, texts
from handrail.traces.vocabulary import Role


def open_hdf5(path: Path, stack: ExitStack) -> tuple[Arrays, dict[str, str]]:
    file = stack.enter_context(h5py.File(path, "r"))
    arrays, left_out = {}, {}
    frames: list[h5py.Group] = []

    def read(name: str) -> NDArray[Any]:
        return np.asarray(file[name][()])

    def visit(name: str, item: Any) -> None:
        if isinstance(item, h5py.Group) and "pandas_type" in item.attrs:
            frames.append(item)
        elif not isinstance(item, h5py.Dataset) or item.shape is None:
            return
        elif item.external or item.is_virtual:
            left_out[name] = "kept in another file"
        elif item.dtype.kind == "O" and not h5py.check_string_dtype(item.dtype):
            left_out[name] = "rows of varying length"
        else:
            arrays[name] = Array(item.shape, item.dtype, partial(read, name))

    file.visititems(visit)
    if frames:
        return _data_frame(frames)
    for name in {"feature_names", "action_names"} & file.attrs.keys():
        arrays[name] = Array.holding(np.asarray(file.attrs[name]))
    return arrays, left_out


def _is_stored_here(group: h5py.Group, name: str) -> bool:
    if not isinstance(group.get(name, getlink=True), h5py.HardLink):
        return False
    item = group[name]
    return not isinstance(item, h5py.Dataset) or not (item.external or item.is_virtual)


def _data_frame(frames: list[h5py.Group]) -> tuple[Arrays, dict[str, str]]:
    """pandas stores the columns of each type as one block, and pickles the blocks of text."""
    frame = frames[0]
    # The workbench reads uploaded files on a server, whose other files are not the uploader's.
    if not all(_is_stored_here(frame, name) for name in frame):
        raise TraceError("the frame keeps data in other files, which are not read: save it with to_parquet")
    if len(frames) > 1 or "axis0" not in frame or frame["axis0"].dtype.kind not in "SiO":
        raise TraceError("only one plain frame is read from a pandas HDF5 file: save it with to_parquet")
    arrays, left_out = {}, {}
    for block in range(frame.attrs["nblocks"]):
        values = frame[f"block{block}_values"]
        for index, name in enumerate(texts(frame[f"block{block}_items"][()])):
            if values.dtype.kind == "O":
                raise TraceError(
                    f"pandas pickled the column {name!r}, so it is not read: save with to_parquet"
                )
            if "value_type" in values.attrs:
                left_out[name] = Role.TIME.value
            else:
                arrays[name] = Array(
                    values.shape[:1], values.dtype, partial(values.__getitem__, np.s_[:, index])
                )
    return {name: arrays[name] for name in texts(frame["axis0"][()]) if name in arrays}, left_out
