"""From a path to bytes or lines that a format can read, within the limits."""

import bz2
import codecs
import gzip
import lzma
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from handrail.errors import InvalidInput, TraceError
from handrail.traces.limits import LIMITS, check_limit

_BLOCK = 2**21


def first_bytes(path: Path, count: int = 4096) -> bytes:
    with path.open("rb") as file:
        return file.read(count)


def unpacked(path: Path, stack: ExitStack) -> Path:
    """The file itself; or, for a compressed file or a pipe, a plain copy that lasts as long as `stack`."""
    if path.is_dir():
        return path
    if not path.is_file():
        path = _copy(stack.enter_context(path.open("rb")), stack)
    check_limit("bytes", path.stat().st_size)
    stream = _decompressor(path, stack)
    return path if stream is None else _copy(stack.enter_context(stream), stack)


def _decompressor(path: Path, stack: ExitStack) -> Any:
    start = first_bytes(path, 10)
    if start.startswith(b"\x1f\x8b"):
        return gzip.open(path)
    if start.startswith(b"BZh") and start[4:] == b"1AY&SY":
        return bz2.open(path)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.open(path)
    if codec := {b"\x28\xb5\x2f\xfd": "zstd", b"\x04\x22\x4d\x18": "lz4"}.get(start[:4]):
        import pyarrow as pa

        return pa.input_stream(str(path), compression=codec)
    if start.startswith(b"PK\x03\x04"):
        archive = stack.enter_context(zipfile.ZipFile(path))
        members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX/")]
        if len(members) == 1 and not members[0].filename.endswith(".npy"):
            check_limit("bytes", members[0].file_size)
            return archive.open(members[0])
    return None


def _copy(stream: IO[bytes], stack: ExitStack) -> Path:
    path = (
        Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="handrail-", ignore_cleanup_errors=True)))
        / "trace"
    )
    with path.open("wb") as copy:
        while block := stream.read(_BLOCK):
            check_limit("bytes", copy.tell() + len(block))
            copy.write(block)
    return path


def text_blocks(path: Path, encoding: str, is_json: bool = False) -> Iterator[str]:
    """Whole lines, a few megabytes at a time. A block of a table does not end inside quotes."""
    try:
        name = codecs.lookup(encoding).name
    except LookupError:
        raise InvalidInput(f"--encoding {encoding!r} is not known: try utf-16 or cp1252") from None
    limit = "bytes in a JSON record" if is_json else "bytes in a line"
    longest = LIMITS[limit]
    try:
        with path.open(encoding="utf-8-sig" if name == "utf-8" else name) as file:
            while block := file.read(_BLOCK):
                rest = file.readline(longest + 1)
                check_limit(limit, len(rest), "write one step a line")
                lines = [block, rest]
                is_open = not is_json and sum(text.count('"') for text in lines if '"' in text) % 2
                while is_open and len(lines) < 1000 and (line := file.readline(longest)):
                    lines.append(line)
                    is_open ^= line.count('"') % 2
                if "\0" in block:
                    raise UnicodeError("it holds zero bytes")
                yield "".join(lines)
    except UnicodeError as error:
        raise TraceError(
            f"the file is not {name} text ({error}): save it as UTF-8, or name its encoding with --encoding"
        ) from error
