"""What `handrail doctor` asks the registry: each part, and what to do about one that is not well."""

import asyncio
import shutil
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography.x509 import load_pem_x509_certificate

import handrail
from handrail.errors import Tampered, Unavailable
from handrail.rpc.address import Address
from handrail.v1 import operations_pb2 as pb
from handrail_services.probe import require_serving
from handrail_services.queues import JobQueue
from handrail_services.registry import artifacts, attempts, schema
from handrail_services.registry.files import FileStore, checked_chunks
from handrail_services.registry.store import Store
from handrail_services.registry.transaction import Transaction
from handrail_services.serving.callers import Caller

_LITTLE_BYTES, _NO_BYTES = 1 << 30, 16 << 20
_SOON = timedelta(days=30)
_NAMED = 5


def _finding(part: str, message: str, status: str = "ok") -> pb.Finding:
    return pb.Finding(part=part, status=status, message=message)


def _disk(folder: Path) -> pb.Finding:
    free = shutil.disk_usage(folder).free
    message = f"{free / 2**30:,.1f} GiB free in {folder}"
    if free >= _LITTLE_BYTES:
        return _finding("disk", message)
    return _finding("disk", f"only {message}: make room", "error" if free < _NO_BYTES else "warning")


def _is_whole(path: Path, read: bool) -> bool:
    try:
        deque(checked_chunks(path, "") if read else (), maxlen=0)
    except Tampered:
        return False
    return path.is_file()


def _files(store: FileStore, owners: Mapping[str, str], read: bool) -> pb.Finding:
    bad = [f"{id} ({digest})" for digest, id in owners.items() if not _is_whole(store.path(digest), read)]
    if not bad:
        return _finding("files", f"all {len(owners):,} {'match their digests' if read else 'are present'}")
    listed = ", ".join(bad[:_NAMED]) + (", ..." if len(bad) > _NAMED else "")
    message = f"{len(bad):,} missing or damaged: {listed}. Copy them from a backup into {store.folder}"
    return _finding("files", message, "error")


def _workers(queue: JobQueue, jobs: Mapping[str, int]) -> pb.Finding:
    try:
        count = queue.workers()
    except Unavailable as error:
        return _finding("queue", f"{error}; jobs wait until it is back", "error")
    message = f"{count} workers; {jobs['running']} jobs running, {jobs['queued']} queued"
    if count:
        return _finding("queue", message)
    return _finding("queue", f"{message}: start `handrail worker`", "error" if jobs["queued"] else "warning")


def _service(part: str, address: Address) -> pb.Finding:
    try:
        require_serving(address)
    except Unavailable as error:
        return _finding(part, str(error), "error")
    return _finding(part, f"answers at {address}")


def _certificate(path: Path) -> pb.Finding:
    ends = load_pem_x509_certificate(path.read_bytes()).not_valid_after_utc
    left, message = ends - datetime.now(UTC), f"valid until {ends:%Y-%m-%d}"
    if left > _SOON:
        return _finding("certificate", message)
    return _finding("certificate", f"{message}: renew it", "warning" if left > timedelta() else "error")


def _survey(tx: Transaction) -> tuple[pb.Finding, dict[str, str], Counter[str]]:
    database = f"{tx.connection.dialect.name}, stored format {schema.REVISION}, registry {tx.registry_id}"
    return (
        _finding("database", database),
        artifacts.stored_files(tx),
        Counter(job.status for job in attempts.active(tx)),
    )


async def diagnose(
    store: Store,
    queue: JobQueue,
    elsewhere: Mapping[str, Address],
    certificate: Path | None,
    caller: Caller,
    request: pb.DiagnoseRequest,
) -> pb.DiagnoseResponse:
    database, owners, jobs = await store.read(caller, _survey)

    def findings() -> Iterator[pb.Finding]:
        yield _finding("registry", f"version {handrail.__version__}")
        yield database
        yield _disk(store.files.folder)
        yield _files(store.files, owners, request.read_files)
        yield _workers(queue, jobs)
        yield from (_service(part, address) for part, address in elsewhere.items())
        if certificate is not None:
            yield _certificate(certificate)

    return pb.DiagnoseResponse(findings=await asyncio.to_thread(list, findings()))
