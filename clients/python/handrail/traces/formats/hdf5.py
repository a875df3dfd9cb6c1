"""HDF5 files, as arrays named by their paths."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from handrail.errors import TraceError
from handrail.traces.formats.layouts import Array, Arrays


def open_hdf5(path: Path, stack: ExitStack) -> tuple[Arrays, dict[str, str]]:
    file = stack.enter_context(h5py.File(path, "r"))
    arrays, left_out = {}, {}

    def read(name: str) -> NDArray[Any]:
        return np.asarray(file[name][()])

    def visit(name: str, item: Any) -> None:
        if isinstance(item, h5py.Group):
            if "pandas_type" in item.attrs:
                raise TraceError(
                    "pandas keeps parts of its HDF5 files pickled: save the frame with to_parquet"
                )
        elif not isinstance(item, h5py.Dataset) or item.shape is None:
            return
        elif item.external or item.is_virtual:
            left_out[name] = "kept in another file"
        elif item.dtype.kind == "O" and not h5py.check_string_dtype(item.dtype):
            left_out[name] = "rows of varying length"
        else:
            arrays[name] = Array(item.shape, item.dtype, partial(read, name))

    file.visititems(visit)
    for name in {"feature_names", "action_names"} & file.attrs.keys():
        arrays[name] = Array.holding(np.asarray(file.attrs[name]))
    return arrays, left_out
