"""Submitting an experiment's jobs so that asking for one again finds it, and stopping them together."""

import hashlib
import json
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from handrail.client import Client
from handrail.errors import Cancelled, HandrailError
from handrail.rpc.records import Record


class Submitter:
    """A job's request id is a digest of its arguments and of a random mark that the folder keeps."""

    def __init__(self, client: Client, folder: Path) -> None:
        self._client, mark = client, folder / "experiment-id"
        if not mark.exists():
            mark.write_text(secrets.token_hex(16))
        self._mark = mark.read_text().strip()
        self._lock = threading.Lock()
        self._active: set[str] = set()
        self.stopped = False
        self.env_steps: dict[str, int] = {}
        """By job, so that one that two arms share counts once."""
        self.reused: set[str] = set()

    def finished(self, submit: Callable[..., Record], *arguments: Any, **options: Any) -> Record:
        """The succeeded job: from an earlier start if there is one, and otherwise run now."""
        request = json.dumps([self._mark, submit.__name__, arguments, options], sort_keys=True, default=str)
        digest = hashlib.sha256(request.encode()).hexdigest()[:32]
        # One at a time, so that `stop` knows of every job, and the queue keeps the order of asking.
        with self._lock:
            if self.stopped:
                raise Cancelled("the experiment was cancelled")
            for attempt in count():
                job = submit(*arguments, **options, request_id=f"experiment-{digest}-{attempt}")
                if job.error is None:
                    break
            self._active.add(job.id)
        if job.status != "succeeded":
            job = self._client.jobs.wait(job)
        elif job.id not in self.env_steps:
            self.reused.add(job.id)
        self._active.discard(job.id)
        self.env_steps[job.id] = job.result.get("env_steps", 0)
        return job

    def stop(self) -> None:
        self.stopped = True
        with self._lock:
            active, self._active = list(self._active), set()
        for id in active:
            # Whatever stopped the experiment, such as a lost server, is the error to report.
            with suppress(HandrailError):
                self._client.jobs.cancel(id)
