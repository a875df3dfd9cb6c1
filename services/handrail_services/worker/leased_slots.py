"""The slots of external simulators, as the engine's `Slots`."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from handrail.errors import Cancelled
from handrail.simulators.declarations import MAX_SLOTS, interface_of
from handrail.simulators.local import Outcome
from handrail.simulators.replies import read_outcomes, read_states
from handrail.spaces import Row
from handrail.v1 import simulator_pb2 as pb
from handrail_services.worker.leasing import Lease


class LeasedSlots:
    """The job's slots keep their numbers. Each takes a seat, a slot of some simulator, when it is reset.

    A seat goes with its simulator, so a step can never reach an episode other than the one that it is for.
    """

    def __init__(self, lease: Lease) -> None:
        if not lease.wait():
            raise Cancelled("it was stopped while it waited for a simulator")
        first, terms = next(iter(lease.simulators.values())), lease.terms
        offered = sum(simulator.declaration.slots for simulator in lease.simulators.values())
        self.count = terms.slots = terms.slots or min(offered, MAX_SLOTS)
        self.declaration = first.declaration
        self.interface = interface_of(first.declaration)
        self.time_limit = first.declaration.max_episode_steps or None
        terms.version, terms.fingerprint = first.declaration.version, first.fingerprint
        self.spent = 0
        self._lease = lease
        self._known: set[int] = set()
        self._seats: dict[int, tuple[int, int]] = {}
        self._free: list[tuple[int, int]] = []

    def reset(self, seeds: Mapping[int, int]) -> dict[int, Row]:
        if not self._known:
            self._lease.wait()
            self._follow_simulators()
        for slot in seeds:
            if self._free and slot not in self._seats:
                self._seats[slot] = self._free.pop()
        return self._command(seeds, lambda command: command.reset.seeds, read_states)

    def step(self, actions: Mapping[int, int]) -> dict[int, Outcome]:
        self.spent += len(actions)
        return self._command(actions, lambda command: command.step.actions, read_outcomes)

    def _command(
        self,
        values: Mapping[int, int],
        field: Callable[[pb.Command], Any],
        read: Callable[[pb.Declaration, pb.Reply, int], Iterable[Any]],
    ) -> dict[int, Any]:
        seats, answers = self._seats, dict[int, Any]()
        asked: dict[int, list[int]] = {}
        for slot in values:
            if slot in seats:
                asked.setdefault(seats[slot][0], []).append(slot)
        if not asked:
            return answers
        request = pb.LeaseRequest()
        for id, slots in asked.items():
            command = request.commands[id]
            command.slots.extend([seats[slot][1] for slot in slots])
            field(command).extend([values[slot] for slot in slots])
        for id, reply in self._lease.ask(request).items():
            answers.update(zip(asked[id], read(self.declaration, reply, len(asked[id])), strict=True))
        self._follow_simulators()
        return answers

    def _follow_simulators(self) -> None:
        """Called after every exchange, so the seats of a broken stream go before its ids can come again."""
        held = self._lease.simulators
        if held.keys() != self._known:
            self._known = set(held)
            self._seats = {slot: seat for slot, seat in self._seats.items() if seat[0] in held}
            every = {(id, slot) for id in held for slot in range(held[id].declaration.slots)}
            # Handed out from the end, which spreads a job's slots over its simulators.
            self._free = sorted(every - set(self._seats.values()), key=lambda seat: seat[::-1], reverse=True)
