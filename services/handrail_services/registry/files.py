"""The folder of stored files, each named by its digest."""

import hashlib
import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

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


class FileStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.incoming = folder / "incoming"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.incoming.mkdir(exist_ok=True)
        for upload in self.incoming.iterdir():
            if time.time() - upload.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(upload, ignore_errors=True)

    def path(self, digest: str) -> Path:
        return self._folder / digest

    def keep(self, staged: Staged) -> None:
        """Durable on return, so that a committed row never names a file that a crash could lose."""
        staged.path.replace(self.path(staged.digest))
        folder = os.open(self._folder, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
