"""Runs operations in transactions, off the event loop, and tells those who wait what changed."""

import asyncio
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any
from weakref import WeakValueDictionary

from sqlalchemy import Engine, select, update
from sqlalchemy.exc import InterfaceError, InternalError, OperationalError

from handrail.chain import Head
from handrail_services.registry import schema
from handrail_services.registry.database import unavailable
from handrail_services.registry.files import FileStore
from handrail_services.registry.transaction import Operation, Transaction
from handrail_services.serving.callers import Caller

log = logging.getLogger(__name__)

_LOGGED = ("sequence", "action", "subject", "team", "person")
_READ_HEAD = select(schema.head)
_LOCK_HEAD = update(schema.head).values(sequence=schema.head.c.sequence).returning(schema.head)


class Store:
    def __init__(self, engine: Engine, files: FileStore) -> None:
        self.files = files
        self._writes = engine
        postgres = engine.dialect.name == "postgresql"
        self._reads = engine.execution_options(isolation_level="REPEATABLE READ") if postgres else engine
        # SQLite's own lock makes waiters sleep and poll.
        self._writing = threading.Lock()
        self._watchers: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        self._head: Head | None = None
        self.cache: dict[Any, Any] = {}
        """Whatever may be remembered until the next audited change. Take it before reading what goes in."""
        self.job_queued = asyncio.Event()

    @contextmanager
    def transaction(self, caller: Caller, *, write: bool) -> Iterator[Transaction]:
        try:
            with (
                self._writing if write else nullcontext(),
                (self._writes if write else self._reads).begin() as db,
            ):
                row = db.execute(_LOCK_HEAD if write else _READ_HEAD).one()
                tx = Transaction(db, caller, row.registry_id, Head(row.sequence, row.hash))
                yield tx
                if tx.head != (row.sequence, row.hash):
                    tx.update(schema.head, **tx.head._asdict())
                for staged in tx.kept_files:
                    self.files.keep(staged)
        except (OperationalError, InterfaceError, InternalError) as error:
            raise unavailable(error) from error
        for entry in tx.recorded:
            log.info("%(action)s %(subject)s", entry, extra={key: entry[key] for key in _LOGGED})
        for job in tx.ended_jobs:
            self.files.drop_checkpoint(job)

    async def read(self, caller: Caller, operation: Operation, *arguments: Any) -> Any:
        return await self._run(caller, False, operation, arguments)

    async def write(self, caller: Caller, operation: Operation, *arguments: Any) -> Any:
        # Shielded, so that a caller who hangs up cannot leave a commit unannounced.
        return await asyncio.shield(self._run(caller, True, operation, arguments))

    async def _run(
        self, caller: Caller, write: bool, operation: Operation, arguments: tuple[Any, ...]
    ) -> Any:
        def run() -> tuple[Transaction, Any]:
            with self.transaction(caller, write=write) as tx:
                return tx, operation(tx, *arguments)

        tx, result = await asyncio.to_thread(run)
        # Reads see other registries' writes too, so any transaction may be the one that finds a change.
        if tx.head != self._head:
            self._head = tx.head
            self.forget()
        for job in tx.changed_jobs:
            if (watcher := self._watchers.pop(job, None)) is not None:
                watcher.set()
        if tx.queued_a_job:
            self.job_queued.set()
        return result

    def forget(self) -> None:
        self.cache = {}

    def next_change(self, job: str) -> asyncio.Event:
        """Set when this process next changes the job."""
        return self._watchers.setdefault(job, asyncio.Event())

    def close(self) -> None:
        self._writes.dispose()
