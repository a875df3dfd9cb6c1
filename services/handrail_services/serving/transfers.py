"""Receiving and sending streamed files."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from handrail.errors import InvalidInput, LimitExceeded

MAX_UPLOAD_BYTES = 16 << 30
_MAX_FILES = 8


async def in_thread[Item](items: Iterator[Item]) -> AsyncIterator[Item]:
    """Keeps the reading of files off the event loop."""
    while (item := await asyncio.to_thread(next, items, None)) is not None:
        yield item


def _append(path: Path, data: bytes) -> None:
    with path.open("ab") as file:
        file.write(data)


@asynccontextmanager
async def received(
    requests: AsyncIterator[Any], folder: Path | None = None, *, limited: bool = True
) -> AsyncIterator[tuple[Any, list[Path]]]:
    """The first message of an upload, and its files, which are deleted afterwards unless moved."""
    with TemporaryDirectory(dir=folder, prefix="upload-") as scratch:
        first, total = None, 0
        files: list[Path] = []
        async for request in requests:
            first = first or request
            if not request.HasField("chunk"):
                continue
            data, number = request.chunk.data, request.chunk.file
            total += len(data)
            if limited and (total > MAX_UPLOAD_BYTES or number >= _MAX_FILES):
                raise LimitExceeded(f"an upload may have {_MAX_FILES} files and {MAX_UPLOAD_BYTES >> 30} GiB")
            if number > len(files):
                raise InvalidInput(f"file {number} of the upload came before file {len(files)}")
            if number == len(files):
                files.append(Path(scratch, str(number)))
            await asyncio.to_thread(_append, files[number], data)
        if first is None:
            raise InvalidInput("the upload is empty")
        yield first, files
