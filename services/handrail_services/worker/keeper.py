"""A job's checkpoints, which the registry keeps so that another worker can go on from them."""

import logging
import os
import threading
import time
from contextlib import suppress
from io import BytesIO

from handrail.errors import HandrailError, Tampered
from handrail.rpc.connection import Connection
from handrail.v1 import jobs_pb2 as pb

log = logging.getLogger(__name__)

_SECONDS = float(os.environ.get("HANDRAIL_CHECKPOINT_SECONDS") or 10)
_WORK_PER_SAVE = 30
"""Saves are spaced by this many times what the last one took, so a large replay costs about 3%."""


class Suspended(BaseException):
    """Leaves a job whose worker is stopping. Not an Exception, because the job has not failed."""


class Keeper:
    def __init__(self, registry: Connection, attempt: pb.Attempt, suspend: threading.Event) -> None:
        self._registry, self._attempt, self._suspend = registry, attempt, suspend
        self._asked_at = time.monotonic()
        self._due_at = self._asked_at + _SECONDS
        self._saved = False

    def load(self) -> bytes | None:
        if self._attempt.number == 1 and not self._saved:
            return None
        replies = self._registry.stream(pb.LoadCheckpointRequest(attempt=self._attempt))
        with suppress(Tampered):  # The job then starts again.
            return b"".join(reply.data for reply in replies) or None
        return None

    def due(self) -> bool:
        self._asked_at = time.monotonic()
        return self._asked_at >= self._due_at or self._suspend.is_set()

    def save(self, data: bytes) -> None:
        try:
            self._registry.upload(pb.SaveCheckpointRequest(attempt=self._attempt), [BytesIO(data)])
            self._saved = True
        except HandrailError as error:
            log.warning("%s goes on without a checkpoint: %s", self._attempt.job, error)
        now = time.monotonic()
        self._due_at = now + max(_SECONDS, _WORK_PER_SAVE * (now - self._asked_at))
        if self._suspend.is_set():
            raise Suspended
