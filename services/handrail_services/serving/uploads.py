"""Receiving streamed files."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from handrail.errors import InvalidInput, LimitExceeded

MAX_UPLOAD_BYTES = 16 << 30
_MAX_FILES = 8


@asynccontextmanager
async def received(
    requests: AsyncIterator[Any], folder: Path | None = None
) -> AsyncIterator[tuple[Any, list[Path]]]:
    """The first message of an upload, and its files, which are deleted afterwards unless moved."""
    with TemporaryDirectory(dir=folder, prefix="upload-") as scratch:
        first, total = None, 0
        with ExitStack() as stack:
            files: list[IO[bytes]] = []
            async for request in requests:
                first = first or request
                if not request.HasField("chunk"):
                    continue
                data, number = request.chunk.data, request.chunk.file
                total += len(data)
                if total > MAX_UPLOAD_BYTES or number >= _MAX_FILES:
                    raise LimitExceeded(
                        f"an upload may have {_MAX_FILES} files and {MAX_UPLOAD_BYTES >> 30} GiB"
                    )
                while len(files) <= number:
                    files.append(stack.enter_context(Path(scratch, str(len(files))).open("wb")))
                await asyncio.to_thread(files[number].write, data)
        if first is None:
            raise InvalidInput("the upload is empty")
        yield first, [Path(file.name) for file in files]
