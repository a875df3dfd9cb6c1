"""What the registry does unasked: noticing other registries' changes, and keeping the queue full."""

import asyncio
import logging
import shutil
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import datetime

from handrail.errors import Unavailable
from handrail_services import metrics
from handrail_services.queues import JobQueue
from handrail_services.registry import attempts
from handrail_services.registry.store import Store
from handrail_services.registry.transaction import AnyRow
from handrail_services.serving.callers import SYSTEM

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_PATIENCE_SECONDS = 2


async def follow_changes(store: Store, set_health: Callable[[bool], Awaitable[None]]) -> None:
    """Any read drops the cache if the log has grown. With no answer, nothing cached can be trusted."""
    metrics.FREE_BYTES.set_function(lambda: shutil.disk_usage(store.files.folder).free)
    while True:
        try:
            well = await asyncio.wait_for(store.read(SYSTEM, lambda tx: True), _PATIENCE_SECONDS)
        except Unavailable, TimeoutError:
            well = False
            store.forget()
        metrics.DATABASE_UP.set(well)
        await set_health(well)
        await asyncio.sleep(_POLL_SECONDS)


async def dispatch_jobs(store: Store, queue: JobQueue, lease_seconds: float) -> None:
    """The database says what is queued, so a queue that was lost is simply filled again."""
    # Workers cannot report while the registry is away, so they get one whole lease after it returns.
    back_since, complaint = time.time(), ""
    while True:
        store.job_queued.clear()
        try:
            active = await store.read(SYSTEM, attempts.active)
            _measure(active, now := time.time())
            if now - back_since > lease_seconds and any(
                job.lease_ends and job.lease_ends < now for job in active
            ):
                await store.write(SYSTEM, attempts.expire)
        except Unavailable as error:
            back_since, active = time.time(), []
            complaint = _complain(str(error), complaint)
        try:
            if queued := {job.id: job.kind for job in active if job.status == "queued"}:
                await asyncio.to_thread(queue.offer, queued)
        except Unavailable as error:
            complaint = _complain(str(error), complaint)
        with suppress(TimeoutError):
            await asyncio.wait_for(store.job_queued.wait(), 2 * _POLL_SECONDS)


def _measure(active: Sequence[AnyRow], now: float) -> None:
    queued = [job.created_at for job in active if job.status == "queued"]
    metrics.JOBS.labels("queued").set(len(queued))
    metrics.JOBS.labels("running").set(len(active) - len(queued))
    metrics.OLDEST_QUEUED.set(now - datetime.fromisoformat(queued[0]).timestamp() if queued else 0)


def _complain(complaint: str, last: str) -> str:
    if complaint != last:
        log.warning("jobs are waiting: %s", complaint)
    return complaint
