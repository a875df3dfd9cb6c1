"""NPY and NPZ files. An array of Python objects is pickled, so only its header is ever read."""

import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from handrail.errors import TraceError
from handrail.traces.formats.layouts import Array, Arrays
from handrail.traces.vocabulary import Role, listed, role_of

npy: Any = np.lib.format  # NumPy gives these functions no types.
Opener = Callable[[], IO[Any]]


def open_npz(path: Path, stack: ExitStack) -> tuple[Arrays, dict[str, str]]:
    archive = stack.enter_context(zipfile.ZipFile(path))
    names = archive.namelist()
    members = {
        name.removesuffix(".npy"): partial(archive.open, name) for name in names if name.endswith(".npy")
    }
    if not members:
        if "policy.pth" in names:
            raise TraceError("this is a saved policy, not a trace: get rules from it with `handrail distill`")
        if any(name.startswith("xl/") for name in names):
            raise TraceError("this is an Excel workbook: save the sheet as CSV")
        if any(name.endswith(".pkl") for name in names):
            raise TraceError(pickled("this file"))
        raise TraceError(f"this archive holds {listed(names, 5) or 'nothing'}: unpack it, and name one file")
    return _arrays(dict(members))


def open_npy(paths: dict[str, Path]) -> tuple[Arrays, dict[str, str]]:
    return _arrays({name: partial(path.open, "rb") for name, path in paths.items()})


def pickled(what: str) -> str:
    return (
        f"{what} is pickled, and a pickle is never read because it can run code: "
        "save plain arrays with numpy.savez(path, observations=..., actions=...)"
    )


def _arrays(members: dict[str, Opener]) -> tuple[Arrays, dict[str, str]]:
    arrays, left_out = {}, {}
    for name, opener in members.items():
        with opener() as file:
            is_old = npy.read_magic(file) == (1, 0)
            shape, _, dtype = (npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0)(file)
        if not dtype.hasobject:
            arrays[name] = Array(shape, dtype, partial(_read, opener))
        elif role_of(name) in (Role.OBSERVATION, Role.ACTION) or len(members) == 1:
            raise TraceError(pickled(f"the array {name!r}"))
        else:
            left_out[name] = "pickled, so not read"
    return arrays, left_out


def _read(opener: Opener) -> NDArray[Any]:
    with opener() as file:
        return np.asarray(npy.read_array(file, allow_pickle=False))
