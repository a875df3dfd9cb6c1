"""What the registry does unasked: noticing other registries' changes, and keeping the queue full."""

import asyncio
import logging
import time
from contextlib import suppress

from handrail.errors import Unavailable
from handrail_services.queues import JobQueue
from handrail_services.registry import attempts
from handrail_services.registry.store import Store
from handrail_services.serving.callers import SYSTEM

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_PATIENCE_SECONDS = 2


async def follow_changes(store: Store) -> None:
    """Any read drops the cache if the log has grown. With no answer, nothing cached can be trusted."""
    while True:
        try:
            await asyncio.wait_for(store.read(SYSTEM, lambda tx: None), _PATIENCE_SECONDS)
        except (Unavailable, TimeoutError):
            store.forget()
        await asyncio.sleep(_POLL_SECONDS)


async def dispatch_jobs(store: Store, queue: JobQueue, lease_seconds: float) -> None:
    """The database says what is queued, so a queue that was lost is simply filled again."""
    # Workers cannot report while the registry is away, so they get one whole lease after it returns.
    back_since, complaint = time.time(), ""
    while True:
        store.job_queued.clear()
        try:
            active = await store.read(SYSTEM, attempts.active)
            now = time.time()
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


def _complain(complaint: str, last: str) -> str:
    if complaint != last:
        log.warning("jobs are waiting: %s", complaint)
    return complaint
