"""The folder of stored files, each named by its digest."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from handrail.errors import Tampered
from handrail.rpc.contract import CHUNK_BYTES

_ABANDONED_SECONDS = 86_400


@dataclass(frozen=True)
class Staged:
    """A received file that is safely on disk, and not yet part of the store."""

    path: Path
    digest: str


def stage(path: Path) -> Staged:
    with path.open("rb") as file:
        os.fsync(file.fileno())
        return Staged(path, hashlib.file_digest(file, "sha256").hexdigest())


def checked_chunks(path: Path, owner: str) -> Iterator[bytes]:
    """The last chunk is held back unless the file matches its name, so nobody gets a whole damaged file."""
    remedy = "copy it from a backup's files/ folder"
    if not path.is_file():
        raise Tampered(f"the file {path.name} of {owner} is missing from the registry's folder: {remedy}")
    with path.open("rb") as file:
        digest = hashlib.sha256(data := file.read(CHUNK_BYTES))
        while following := file.read(CHUNK_BYTES):
            yield data
            digest.update(data := following)
    if digest.hexdigest() != path.name:
        raise Tampered(f"the file {path.name} of {owner} does not match its digest: {remedy}")
    yield data


def _move_durably(staged: Staged, folder: Path) -> None:
    staged.path.replace(folder / staged.digest)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class FileStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.incoming = folder / "incoming"
        self._checkpoints = folder / "checkpoints"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.incoming.mkdir(exist_ok=True)
        for upload in self.incoming.iterdir():
            if time.time() - upload.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(upload, ignore_errors=True)

    def path(self, digest: str) -> Path:
        return self.folder / digest

    def keep(self, staged: Staged) -> None:
        """Durable on return, so that a committed row never names a file that a crash could lose."""
        _move_durably(staged, self.folder)

    def keep_checkpoint(self, job: str, staged: Staged) -> None:
        (folder := self._checkpoints / job).mkdir(parents=True, exist_ok=True)
        _move_durably(staged, folder)
        for older in folder.iterdir():
            if older.name != staged.digest:
                older.unlink()

    def checkpoint(self, job: str) -> Path | None:
        return max((self._checkpoints / job).glob("*"), key=os.path.getmtime, default=None)

    def drop_checkpoint(self, job: str) -> None:
        shutil.rmtree(self._checkpoints / job, ignore_errors=True)
