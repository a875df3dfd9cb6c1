"""Backing up, restoring and diagnosing a registry."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from google.protobuf.json_format import Parse, ParseError

from handrail.errors import Conflict, InvalidInput, Tampered
from handrail.rpc.connection import Connection
from handrail.rpc.records import Record, to_record
from handrail.v1 import operations_pb2 as pb

_SUMMARY, _DATABASE, _FILES = "backup.json", "registry.db", "files"


def _write(path: Path, pieces: Iterable[bytes]) -> str:
    """Returns the digest of what is now safely on disk."""
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for data in pieces:
            digest.update(data)
            file.write(data)
        file.flush()
        os.fsync(file.fileno())
    return digest.hexdigest()


def _opened(paths: Iterable[Path]) -> Iterator[IO[bytes]]:
    for path in paths:
        with path.open("rb") as file:
            yield file


class Operations:
    """Each needs a token that is admin in every team."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def backup(self, folder: str | Path, on_file: Callable[[int], None] = lambda _: None) -> Record:
        """Copy a running registry into a new folder, which appears only once it is whole."""
        folder = Path(folder).absolute()
        if folder.exists() and any(folder.iterdir()):
            raise Conflict(f"{folder} is not empty: back up to a new folder")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            (partial := Path(scratch, "backup")).mkdir(mode=0o700)
            (files := partial / _FILES).mkdir()
            replies = self._connection.stream(pb.BackupRequest())
            for count, (digest, pieces) in enumerate(groupby(replies, lambda reply: reply.digest)):
                if not digest:
                    summary = to_record(next(pieces).summary)
                elif _write(piece := partial / "piece", (reply.data for reply in pieces)) == digest:
                    piece.replace(files / digest if count else partial / _DATABASE)
                else:
                    piece.unlink()
                on_file(count)
            if not (partial / _DATABASE).exists() or len(list(files.iterdir())) != summary.files:
                raise Tampered("the backup was damaged on its way here: try again")
            _write(partial / _SUMMARY, [json.dumps(summary, indent=2).encode()])
            partial.replace(folder)
        return summary

    def restore(self, folder: str | Path) -> Record:
        """Fill a running registry that holds nothing but tokens."""
        folder = Path(folder)
        if not ((folder / _SUMMARY).is_file() and (folder / _DATABASE).is_file()):
            raise InvalidInput(
                f"{folder} lacks {_SUMMARY} or {_DATABASE}: give a folder from `handrail backup`"
            )
        try:
            summary = Parse((folder / _SUMMARY).read_bytes(), pb.BackupSummary(), ignore_unknown_fields=True)
        except (ParseError, UnicodeDecodeError) as error:
            raise Tampered(f"{folder / _SUMMARY} is damaged: {error}") from error
        paths = [folder / _DATABASE, *sorted((folder / _FILES).glob("[0-9a-f]" * 64))]
        files = _opened(path for path in paths if path.stat().st_size)
        reply = self._connection.upload(pb.RestoreRequest(summary=summary), files)
        return Record(to_record(summary), head=reply.head)

    def diagnose(self, *, read_files: bool = False) -> list[Record]:
        """Each finding has a `part`, a `status` (ok, warning or error) and a `message`."""
        reply = self._connection.call(pb.DiagnoseRequest(read_files=read_files), timeout=None)
        return [to_record(finding) for finding in reply.findings]
