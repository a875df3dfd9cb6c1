"""Runs jobs beside the server, with no Redis."""

import threading
import time
from collections.abc import Mapping

from handrail.rpc.connection import Connection
from handrail_services.queues import QUICK_KINDS, QUICK_WAIT_SECONDS, rank
from handrail_services.worker.supervisor import Supervisor


class LocalQueue:
    def __init__(self, registry: Connection, workers: int) -> None:
        self._changing = threading.Lock()
        self._waiting: dict[str, str] = {}
        self._workers = workers
        # One more than the workers, for a quick job that would otherwise wait for a long one.
        self._supervisors = [Supervisor(registry, local=True) for _ in range(workers + 1)]
        # A stack, so that the next job gets the process that is already warm.
        self._idle = self._supervisors.copy()
        self._busy: dict[str, threading.Thread] = {}
        self._long_since: dict[str, float] = {}

    def offer(self, jobs: Mapping[str, str]) -> None:
        with self._changing:
            self._waiting = {id: kind for id, kind in jobs.items() if id not in self._busy}
            self._start_some()

    def workers(self) -> int:
        return self._workers

    def _start_some(self) -> None:
        while self._idle and self._waiting:
            id = min(self._waiting, key=lambda id: rank(self._waiting[id]))
            quick = self._waiting[id] in QUICK_KINDS
            if len(self._busy) >= self._workers and not (quick and self._all_on_long_jobs()):
                return
            if not quick:
                self._long_since[id] = time.monotonic()
            del self._waiting[id]
            self._busy[id] = threading.Thread(target=self._run, args=(self._idle.pop(), id), daemon=True)
            self._busy[id].start()

    def _all_on_long_jobs(self) -> bool:
        starts = self._long_since.values()
        return len(starts) == self._workers and time.monotonic() - max(starts) > QUICK_WAIT_SECONDS

    def _run(self, supervisor: Supervisor, id: str) -> None:
        try:
            supervisor.run(id)
        finally:
            with self._changing:
                del self._busy[id]
                self._long_since.pop(id, None)
                self._idle.append(supervisor)
                self._start_some()

    def close(self) -> None:
        with self._changing:
            self._waiting.clear()
            running = list(self._busy.values())
        for supervisor in self._supervisors:
            supervisor.shut_down()
        for thread in running:
            thread.join()
