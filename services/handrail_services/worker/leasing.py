"""A job's hold on external simulators, kept up through disconnects of them and of the gateway."""

import os
import threading
from collections.abc import Mapping
from contextlib import ExitStack

from handrail.errors import Unavailable
from handrail.simulators.line import Dialler, Line, pauses
from handrail.v1 import simulator_pb2 as pb
from handrail_services.settings import GATEWAY_VARIABLE
from handrail_services.worker.task import Task

_WATCH_SECONDS = 0.1


class Lease:
    def __init__(self, task: Task, terms: pb.Terms) -> None:
        self.terms = terms
        """What is asked for on each new stream."""
        self.simulators: dict[int, pb.Simulator] = {}
        """Those held now, by id."""
        self._task = task
        address, token = task.registry.connection.credentials()
        # With no token of its own, a worker has the home's, which goes only to the home's server.
        direct = os.environ.get(GATEWAY_VARIABLE) if token else None
        self._dialler = Dialler(direct or address, token, start_server=False)
        self._stream = ExitStack()
        self._line: Line | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._interrupt_when_stopped, daemon=True).start()

    def _interrupt_when_stopped(self) -> None:
        while not self._closed.wait(_WATCH_SECONDS):
            if self._task.stopped() and (line := self._line) is not None:
                line.interrupt()

    def wait(self) -> bool:
        """Wait until a simulator is held. False if the job was stopped first."""
        waits = pauses()
        while not self.simulators and not self._task.stopped():
            try:
                request = None
                if self._line is None:
                    self._line = self._stream.enter_context(self._dialler.line(pb.LeaseRequest))
                    request = pb.LeaseRequest(terms=self.terms)
                self._take(self._line.exchange(request))
                waits = pauses()
            except Unavailable as error:
                self._hang_up()
                if not self._task.stopped():
                    self._task.waiting_for(f"waiting for the simulators' gateway: {error}")
                    self._task.stopped(within=next(waits))
        return bool(self.simulators)

    def ask(self, request: pb.LeaseRequest) -> Mapping[int, pb.Reply]:
        """The replies to commands for held simulators, without those of any that left."""
        assert self._line is not None
        replies, due = {}, set(request.commands)
        unsent: pb.LeaseRequest | None = request
        try:
            while due:
                response, unsent = self._line.exchange(unsent), None
                due.discard(response.simulator)
                if response.HasField("reply"):
                    replies[response.simulator] = response.reply
                else:
                    self._take(response)
        except Unavailable:
            self._hang_up()
        return replies

    def _take(self, news: pb.LeaseResponse) -> None:
        if news.left:
            del self.simulators[news.simulator]
        else:
            self.simulators |= {simulator.id: simulator for simulator in news.joined}
            self._task.waiting_for(news.waiting)

    def _hang_up(self) -> None:
        self._line = None
        self.simulators.clear()
        self._stream.close()

    def close(self) -> None:
        self._closed.set()
        self._hang_up()
