"""Reads any supported file: finds its format by its content, then gives its columns their roles."""

import lzma
import re
import zipfile
import zlib
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from handrail.errors import HandrailError, TraceError
from handrail.traces.alignment import align_flat
from handrail.traces.assembly import assemble
from handrail.traces.columns import Column, Source
from handrail.traces.episodes import ENDINGS
from handrail.traces.files import first_bytes, unpacked
from handrail.traces.formats.layouts import Array, Arrays, arrange
from handrail.traces.formats.minari import find_minari, read_minari
from handrail.traces.formats.numpy_files import open_npy, open_npz, pickled
from handrail.traces.formats.stored import as_source
from handrail.traces.limits import check_limit
from handrail.traces.options import ReadOptions
from handrail.traces.roles import assign_roles, find_only_action
from handrail.traces.table import Trace
from handrail.traces.vocabulary import Role, listed, natural_order, role_of

# By how a file begins. Anything else is a table of text.
_SIGNATURES = {
    "npz": rb"PK(\x03\x04|\x05\x06)",
    "npy": rb"\x93NUMPY",
    "hdf5": rb"(.{512}|.{1024}|.{2048})?\x89HDF\r\n",
    "columnar": rb"PAR1|ARROW1|\xff\xff\xff\xff",
    "stored": rb".{4}\0\0\0\0\{",
    "pickle": rb"\x80[\x02-\x05]",
    "json": rb"[\xef\xbb\xbf\xff\xfe]*+(\s*+(#|//|```)[^\n]*+)*+[\s\0\[]*+\{",
}
# What the libraries raise for a file that is cut short or damaged.
_DAMAGE = (
    OSError,
    EOFError,
    KeyError,
    ValueError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


def read_trace(path: str | Path, options: ReadOptions | None = None) -> Trace:
    """Read a file, or the folder of a data set, as a trace. `origin` says how its columns were taken."""
    path, options = Path(path).expanduser(), options or ReadOptions()
    name = path.absolute().name
    try:
        with ExitStack() as stack:
            return _read(path, options, stack, name.encode(errors="replace").decode())
    except HandrailError as error:
        raise type(error)(f"{name}: {' '.join(str(error).splitlines())}") from error
    except FileNotFoundError as error:
        raise TraceError(f"{error.filename or path} does not exist: check the path") from error
    except _DAMAGE as error:
        problem = getattr(error, "strerror", None) or f"it is damaged or cut short ({error!s:.200})"
        raise TraceError(f"{name} cannot be read: {' '.join(problem.split())}") from error


def _read(path: Path, options: ReadOptions, stack: ExitStack, name: str) -> Trace:
    origin = {"file": name}
    path = unpacked(path, stack)
    if _format(path) == "stored" and options == ReadOptions():
        trace = Trace.load(path)
        return replace(trace, origin=trace.origin | origin)
    if options.actions_file is None:
        source = _open(path, options, stack)
    else:
        origin["actions_file"] = Path(options.actions_file).name
        source = _open_pair(path, unpacked(Path(options.actions_file).expanduser(), stack), options, stack)
        options = replace(options, action=None)
    if not source.rows:
        raise TraceError("the trace is empty: it holds no steps")
    return assemble(source, assign_roles(source, options), options, origin)


def _format(path: Path) -> str:
    if find_minari(path):
        return "minari"
    if path.is_dir():
        return "npy" if any(path.glob("*.npy")) else "columnar"
    start = first_bytes(path)
    return next(
        (name for name, pattern in _SIGNATURES.items() if re.match(pattern, start, re.DOTALL)), "text"
    )


def _open(path: Path, options: ReadOptions, stack: ExitStack) -> Source:
    # Each format's library is imported only here, when a file needs it.
    match _format(path):
        case "text":
            from handrail.traces.formats.delimited import read_delimited

            return read_delimited(path, options)
        case "json":
            from handrail.traces.formats.json_records import read_json

            return read_json(path, options)
        case "columnar":
            from handrail.traces.formats.columnar import read_columnar

            return read_columnar(_parts_in(path) if path.is_dir() else [path], options, stack)
        case "minari":
            return read_minari(find_minari(path) or path, options, stack)
        case "stored":
            return as_source(Trace.load(path))
        case "pickle":
            raise TraceError(pickled("this file"))
    arrays, left_out = _open_arrays(path, stack)
    lone = next(iter(arrays.values())) if len(arrays) == 1 else None
    if lone and len(lone.shape) in (1, 2) and lone.dtype.kind in "biuf" and not any(map(role_of, arrays)):
        # One bare matrix is a table without a header.
        table = lone.load()
        table = table[:, None] if table.ndim == 1 else table
        check_limit("columns", table.shape[1])
        columns = [Column.holding(f"column_{index + 1}", values) for index, values in enumerate(table.T)]
        return Source(columns, len(table), named=False)
    return arrange(arrays, left_out, options)


def _open_arrays(path: Path, stack: ExitStack) -> tuple[Arrays, dict[str, str]]:
    if path.is_dir():
        return open_npy({each.stem: each for each in sorted(path.glob("*.npy"))})
    if _format(path) == "hdf5":
        from handrail.traces.formats.hdf5 import open_hdf5

        return open_hdf5(path, stack)
    return open_npz(path, stack) if _format(path) == "npz" else open_npy({"array": path})


def _parts_in(folder: Path) -> list[Path]:
    """The files of one table that was written in parts."""
    data = folder / "data" if (folder / "data").is_dir() else folder
    parts = [
        path
        for depth in ("*", "*/*")
        for kind in ("parquet", "arrow")
        for path in data.glob(f"{depth}.{kind}")
    ]
    if not parts:
        held = listed(sorted(path.name for path in folder.iterdir()), 8) or "nothing"
        raise TraceError(
            f"this folder is no Minari, Parquet or NPY data set: name one file (it holds {held})"
        )
    return sorted(parts, key=lambda path: natural_order(str(path)))


def _open_pair(states_path: Path, actions_path: Path, options: ReadOptions, stack: ExitStack) -> Source:
    if _format(actions_path) == "npy" and _format(states_path) in ("npy", "npz", "hdf5"):
        # As one set of arrays, so that padding and final observations are found as in any other.
        arrays, left_out = _open_arrays(states_path, stack)
        actions: list[Array] = list(_open_arrays(actions_path, stack)[0].values())
        if len(actions) == 1 and options.action is None:
            arrays = {"observations": next(iter(arrays.values()))} if len(arrays) == 1 else arrays
            arrays = {name: array for name, array in arrays.items() if role_of(name) is not Role.ACTION}
            return arrange(arrays | {"actions": actions[0]}, left_out, options)
    states = _open(states_path, replace(options, action=None), stack)
    try:
        chosen = _open(actions_path, replace(options, header=None), stack)
        # pandas gives an unnamed series the header 0, which alone looks like an action.
        one_too_many = states.named and not chosen.named and chosen.rows == states.rows + 1
        if one_too_many and re.match(rb",?0\r?\n", first_bytes(actions_path)):
            chosen = _open(actions_path, replace(options, header=True), stack)
        if not chosen.rows:
            raise TraceError("it is empty")
        action = find_only_action(chosen, options)
        action = Column.holding(action.name if chosen.named else "action", action.values, Role.ACTION)
    except TraceError as error:
        raise TraceError(f"in the file of actions, {error}") from error
    known = {role_of(column.name) for column in states.columns}
    beside = [c for c in chosen.columns if role_of(c.name) in {Role.REWARD, Role.EPISODE, *ENDINGS} - known]
    counts = dict.fromkeys(states.columns, states.rows) | dict.fromkeys([action, *beside], chosen.rows)
    source = align_flat(counts, chosen.rows)
    if source.rows != states.rows:
        raise TraceError(
            f"there are {states.rows:,} states but {chosen.rows:,} in the file of actions: "
            "there must be as many, or one more an episode"
        )
    starts = states.starts if source.starts is None else source.starts
    return replace(states, columns=source.columns, starts=starts)
