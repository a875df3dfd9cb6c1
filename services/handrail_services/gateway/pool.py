"""Which job holds which simulators, and whose turn it is on each. It does no I/O of its own."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count

from handrail.errors import Conflict, HandrailError, InvalidInput, JobFailed, LimitExceeded
from handrail.simulators.declarations import (
    MAX_SLOTS,
    fingerprint,
    lateness,
    require_alike,
    timeout_of,
    variants,
)
from handrail.simulators.names import SimulatorRef
from handrail.v1 import simulator_pb2 as pb

MAX_SIMULATORS = 1000
"""In one team."""


@dataclass(eq=False)
class Lease:
    terms: pb.Terms
    send: Callable[[pb.LeaseResponse | HandrailError], None]
    """An error ends the stream."""
    only: int | None = None
    """The id of the one simulator that will do."""
    held: dict[int, Attached] = field(default_factory=dict)
    waiting: str = ""

    @property
    def slots(self) -> int:
        return sum(simulator.declaration.slots for simulator in self.held.values())


@dataclass(eq=False)
class Attached:
    listing: pb.Simulator
    declaration: pb.Declaration
    send: Callable[[pb.AttachResponse], None]
    lease: Lease | None = None
    unanswered: pb.Command | None = None
    """It outlives a lease that ends in mid-step, so that the next job never gets its reply."""
    asked_at: float = 0
    sequence: int = 0
    steps: int = 0

    def describe(self) -> pb.Simulator:
        described = pb.Simulator(job=self.lease.terms.job if self.lease else None, steps=self.steps)
        described.MergeFrom(self.listing)
        return described

    def ask(self, command: pb.Command) -> None:
        if self.unanswered is not None:
            raise InvalidInput("a command was sent before the reply to the last one")
        command.sequence = self.sequence = (self.sequence + 1) % 2**32
        self.unanswered, self.asked_at = command, time.monotonic()
        self.steps += len(command.step.actions)
        self.send(pb.AttachResponse(command=command))

    def require_on_time(self) -> None:
        command = self.unanswered
        if command is not None and time.monotonic() - self.asked_at > timeout_of(self.declaration, command):
            raise self._blame(JobFailed(lateness(self.declaration, command)))

    def accept(self, request: pb.AttachRequest) -> None:
        reply, awaited = request.reply, self.unanswered is not None
        if not (awaited and request.HasField("reply") and reply.sequence == self.sequence):
            sent = f"reply {reply.sequence}" if request.HasField("reply") else "something other than a reply"
            due = f"reply {self.sequence}" if awaited else "nothing"
            raise self._blame(
                InvalidInput(
                    f"the simulator {self.declaration.name} sent {sent} when {due} was due: "
                    "it must answer each command once, with that command's sequence number"
                )
            )
        self.require_on_time()
        self.unanswered = None
        if self.lease is not None:
            self.lease.send(pb.LeaseResponse(simulator=self.listing.id, reply=reply))

    def _blame(self, error: HandrailError) -> HandrailError:
        if self.lease is not None:
            self.lease.send(JobFailed(str(error)))
        return error


class Pool:
    def __init__(self) -> None:
        self.simulators: list[Attached] = []
        self._leases: list[Lease] = []
        self._ids = count(1)

    def attach(
        self, declaration: pb.Declaration, token: str, send: Callable[[pb.AttachResponse], None]
    ) -> Attached:
        if sum(each.declaration.team == declaration.team for each in self.simulators) >= MAX_SIMULATORS:
            raise LimitExceeded(
                f"team {declaration.team} already has {MAX_SIMULATORS:,} simulators: give each more slots"
            )
        listing = pb.Simulator(
            id=next(self._ids),
            declaration=declaration,
            fingerprint=fingerprint(declaration),
            token=token,
            attached_at=datetime.now(UTC).isoformat(),
        )
        send(pb.AttachResponse(accepted=pb.Accepted(team=declaration.team)))
        self.simulators.append(simulator := Attached(listing, declaration, send))
        return simulator

    def detach(self, simulator: Attached) -> None:
        self.simulators.remove(simulator)
        if (lease := simulator.lease) is not None:
            del lease.held[simulator.listing.id]
            lease.send(pb.LeaseResponse(simulator=simulator.listing.id, left=True))
        self.share_out()

    def open(self, lease: Lease) -> None:
        self._leases.append(lease)
        self.share_out()

    def close(self, lease: Lease) -> None:
        self._leases.remove(lease)
        for simulator in lease.held.values():
            simulator.lease = None
        self.share_out()

    def share_out(self) -> None:
        """Give idle simulators to jobs: first to those that have none, and then in order of arrival."""
        for lease in sorted(self._leases, key=lambda lease: bool(lease.held)):
            try:
                self._supply(lease)
            except Conflict as error:
                lease.send(error)

    def _supply(self, lease: Lease) -> None:
        terms, wanted = lease.terms, SimulatorRef(lease.terms.name, lease.terms.version)
        named = [
            each
            for each in self.simulators
            if (each.declaration.team, each.declaration.name) == (terms.team, terms.name)
        ]
        fitting = [
            each
            for each in named
            if wanted.matches(terms.name, each.declaration.version)
            and terms.fingerprint in ("", each.listing.fingerprint)
            and lease.only in (None, each.listing.id)
        ]
        require_alike([each.listing for each in fitting])
        joined, slots = [], lease.slots
        for each in fitting:
            if each.lease is None and each.unanswered is None and slots < (terms.slots or MAX_SLOTS):
                each.lease, lease.held[each.listing.id] = lease, each
                slots += each.declaration.slots
                joined.append(each.describe())
        if joined:
            terms.fingerprint, terms.slots, lease.waiting = joined[0].fingerprint, terms.slots or slots, ""
            lease.send(pb.LeaseResponse(joined=joined))
        elif not lease.held and lease.waiting != (why := _why_waiting(terms, named, fitting)):
            lease.waiting = why
            lease.send(pb.LeaseResponse(waiting=why))


def _why_waiting(terms: pb.Terms, named: list[Attached], fitting: list[Attached]) -> str:
    waiting = f"waiting for the simulator {SimulatorRef(terms.name, terms.version)} of team {terms.team}"
    if fitting:
        holders = sorted({each.lease.terms.job for each in fitting if each.lease})
        return f"{waiting}, which is busy with {', '.join(holders) or 'a step of an earlier job'}"
    if named:
        others = " and ".join(variants(each.listing for each in named))
        return f"{waiting}: the attached {others} is not the one that this job uses"
    return f"{waiting} to attach"
