"""Backups. The database travels as an SQLite file, so migrations bring an old one up to date."""

import logging
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DatabaseError

from handrail import chain
from handrail.errors import Conflict, InvalidInput, Tampered
from handrail.refs import EVERY_TEAM
from handrail.v1 import operations_pb2 as pb
from handrail_services.registry import artifacts, schema, tokens
from handrail_services.registry.database import open_database
from handrail_services.registry.files import Staged, checked_chunks, stage
from handrail_services.registry.store import Store
from handrail_services.registry.transaction import Transaction
from handrail_services.serving.callers import Caller
from handrail_services.serving.transfers import in_thread

log = logging.getLogger(__name__)

_ROWS_AT_ONCE = 500


@contextmanager
def _sqlite(path: Path) -> Iterator[Connection]:
    engine = open_database(f"sqlite:///{path}")
    try:
        with engine.begin() as connection:
            yield connection
    finally:
        engine.dispose()


def _replace_rows(target: Connection, source: Connection) -> None:
    for table in reversed(schema.metadata.sorted_tables):
        target.execute(table.delete())
    for table in schema.metadata.sorted_tables:
        query = select(table).order_by(*table.primary_key).execution_options(yield_per=_ROWS_AT_ONCE)
        for rows in source.execute(query).partitions():
            target.execute(table.insert(), [row._asdict() for row in rows])
        if target.dialect.name == "postgresql" and "number" in table.c:
            counter = func.pg_get_serial_sequence(table.name, "number")
            target.execute(select(func.setval(counter, func.max(table.c.number))))


def _snapshot(tx: Transaction, path: Path) -> tuple[pb.BackupSummary, list[str]]:
    with _sqlite(path) as copy:
        _replace_rows(copy, tx.connection)
    summary = pb.BackupSummary(
        stored_format=schema.REVISION,
        registry=tx.registry_id,
        head=str(tx.head),
        created_at=tx.now,
        database=stage(path).digest,
    )
    return summary, list(artifacts.stored_files(tx))


async def send(store: Store, caller: Caller, _: pb.BackupRequest) -> AsyncIterator[pb.BackupResponse]:
    # Not in the registry's own folder, whose disk may be the reason for the backup.
    with TemporaryDirectory() as scratch:
        summary, digests = await store.read(caller, _snapshot, path := Path(scratch, "registry.db"))
        async for data in in_thread(checked_chunks(path.rename(path.with_name(summary.database)), "backup")):
            yield pb.BackupResponse(digest=summary.database, data=data)
    # A stored file never changes or goes, so it may be read after the snapshot.
    for digest in digests:
        try:
            async for data in in_thread(checked_chunks(store.files.path(digest), "the registry")):
                yield pb.BackupResponse(digest=digest, data=data)
            summary.files += 1
        except Tampered:
            summary.lost.append(digest)
    log.info("sent a backup", extra={"person": caller.person, "head": summary.head})
    yield pb.BackupResponse(summary=summary)


def require_empty(tx: Transaction) -> None:
    for table in (schema.rule_sets, schema.artifacts, schema.jobs, schema.expert_keys):
        if tx.first(select(table)):
            raise Conflict(
                f"this registry has {table.name.replace('_', ' ')}, which a restore would lose: "
                "restore into a new HANDRAIL_HOME or an empty database"
            )


def restore(tx: Transaction, request: pb.RestoreRequest, files: Sequence[Staged]) -> pb.RestoreResponse:
    require_empty(tx)
    summary, own_tokens = request.summary, tx.all(select(schema.tokens))
    if not files or files[0].digest != summary.database:
        raise Tampered("the backup's registry.db does not match its digest: use another backup")
    try:
        with _sqlite(files[0].path) as backup:
            entries = backup.execute(select(schema.audit).order_by(schema.audit.c.sequence))
            head = chain.verify(entries.mappings(), chain.Head.parse(summary.head))  # type: ignore[arg-type]
            _replace_rows(tx.connection, backup)
    except DatabaseError as error:
        raise InvalidInput(f"the backup could not be restored: {error.orig}") from error
    needed, came = artifacts.stored_files(tx), {file.digest for file in files}
    if missing := sorted(needed.keys() - came - set(summary.lost)):
        raise Tampered(
            f"the backup's files/{missing[0]}, of {needed[missing[0]]}, is missing or damaged "
            f"({len(missing)} in all): use another backup"
        )
    tx.kept_files += [file for file in files if file.digest in needed]
    # Only the owner of a home may have modules imported, and these jobs came from another.
    tx.update(schema.jobs, imports=b"")
    tx.head = head
    tx.record(
        "registry.restore", EVERY_TEAM, summary.registry, backed_up_at=summary.created_at, head=summary.head
    )
    tokens.carry_over(tx, own_tokens)
    return pb.RestoreResponse(head=str(tx.head))
