"""Runs jobs beside the server, with no Redis."""

import threading
from collections.abc import Mapping

from handrail.rpc.connection import Connection
from handrail_services.queues import QUICK_KINDS
from handrail_services.worker.supervisor import Supervisor


class LocalQueue:
    def __init__(self, registry: Connection, workers: int) -> None:
        self._changing = threading.Lock()
        self._waiting: dict[str, str] = {}
        self._supervisors = [Supervisor(registry, local=True) for _ in range(workers)]
        # A stack, so that the next job gets the process that is already warm.
        self._idle = self._supervisors.copy()
        self._busy: dict[str, threading.Thread] = {}

    def offer(self, jobs: Mapping[str, str]) -> None:
        with self._changing:
            self._waiting = {id: kind for id, kind in jobs.items() if id not in self._busy}
            self._start_some()

    def _start_some(self) -> None:
        while self._idle and self._waiting:
            id = min(self._waiting, key=lambda id: self._waiting[id] not in QUICK_KINDS)
            del self._waiting[id]
            self._busy[id] = threading.Thread(target=self._run, args=(self._idle.pop(), id), daemon=True)
            self._busy[id].start()

    def _run(self, supervisor: Supervisor, id: str) -> None:
        try:
            supervisor.run(id)
        finally:
            with self._changing:
                del self._busy[id]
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
