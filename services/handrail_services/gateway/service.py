"""The gateway's methods."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from importlib import import_module
from typing import Any

from handrail.errors import Conflict, InvalidInput, JobFailed, LimitExceeded, NotFound, Unavailable
from handrail.refs import DEFAULT_TEAM, EVERY_TEAM, checked_word
from handrail.simulators.declarations import complete
from handrail.simulators.names import parse_simulator
from handrail.v1 import simulator_pb2 as pb
from handrail_services import metrics
from handrail_services.gateway.pool import Attached, Lease, Pool
from handrail_services.serving.callers import Ability, Caller
from handrail_services.serving.delegation import Delegate
from handrail_services.serving.routes import Route

SERVICE = pb.DESCRIPTOR.services_by_name["SimulatorService"]
MAX_CHECK_STEPS = 10**6
_TOKEN_SECONDS = 2
_CLOCK_SECONDS = 0.5
_GATHER_SECONDS = 0.5
"""Simulators that were started together get this long to arrive, before a waiting job counts its slots."""


class _Outbox:
    """What is to be sent on a stream, which ends with the first error or the first chore to end."""

    def __init__(self) -> None:
        self._queue: asyncio.Queue[Any] = asyncio.Queue()
        self.put = self._queue.put_nowait

    async def get(self) -> Any:
        """None once the other side has finished."""
        if isinstance(message := await self._queue.get(), BaseException):
            raise message
        return message

    @contextmanager
    def running(self, *chores: Coroutine[Any, Any, None], release: Callable[[], None]) -> Iterator[None]:
        def end(chore: asyncio.Task[None]) -> None:
            self.put(None if chore.cancelled() else chore.exception())
            # Now, because the handler may be stuck in a write to a peer that has stopped reading.
            cleanup.close()

        with ExitStack() as cleanup:
            cleanup.callback(release)
            for task in map(asyncio.create_task, chores):
                cleanup.callback(task.cancel)
                task.add_done_callback(end)
            yield


def _team_for(caller: Caller, asked: str) -> str:
    teams = caller.teams(Ability.SIMULATE)
    team = asked or (teams[0] if len(teams) == 1 and teams != [EVERY_TEAM] else DEFAULT_TEAM)
    caller.require(Ability.SIMULATE, checked_word(team, "team"))
    return team


class Gateway:
    def __init__(self, delegate: Delegate) -> None:
        self._delegate = delegate
        self._pool = Pool()
        metrics.SIMULATORS.set_function(lambda: len(self._pool.simulators))

    async def _watch_token(self, caller: Caller) -> None:
        while True:
            await asyncio.sleep(_TOKEN_SECONDS)
            # A registry that is restarting must not cost every job its episodes.
            with suppress(Unavailable):
                await self._delegate.authenticate(caller.secret)

    async def _watch_clock(self, simulator: Attached) -> None:
        await asyncio.sleep(_GATHER_SECONDS)
        self._pool.share_out()
        while True:
            simulator.require_on_time()
            await asyncio.sleep(_CLOCK_SECONDS)

    async def attach(self, caller: Caller, requests: AsyncIterator[Any]) -> AsyncIterator[Any]:
        first = await anext(requests := aiter(requests), None)
        if first is None or not first.HasField("declaration"):
            raise InvalidInput("a simulator's first message must be its declaration")
        first.declaration.team = _team_for(caller, first.declaration.team)
        declaration, outbox = await asyncio.to_thread(complete, first.declaration), _Outbox()

        async def relay() -> None:
            async for request in requests:
                simulator.accept(request)
                if simulator.lease is None:
                    self._pool.share_out()

        simulator = self._pool.attach(declaration, caller.token, outbox.put)
        chores = relay(), self._watch_clock(simulator), self._watch_token(caller)
        with outbox.running(*chores, release=lambda: self._pool.detach(simulator)):
            while (response := await outbox.get()) is not None:
                yield response

    def _leasing(
        self, caller: Caller, lease: Lease, outbox: _Outbox, *chores: Coroutine[Any, Any, None]
    ) -> AbstractContextManager[None]:
        self._pool.open(lease)
        return outbox.running(*chores, self._watch_token(caller), release=lambda: self._pool.close(lease))

    async def lease(self, caller: Caller, requests: AsyncIterator[Any]) -> AsyncIterator[Any]:
        first = await anext(requests := aiter(requests), None)
        if first is None or not first.HasField("terms"):
            raise InvalidInput("a lease's first message must be its terms")
        outbox = _Outbox()
        lease = Lease(first.terms, outbox.put)

        async def relay() -> None:
            async for request in requests:
                commands = request.commands
                for id in commands:
                    # If it is not held, the news that it left is already on its way.
                    if id in lease.held:
                        lease.held[id].ask(commands[id])

        with self._leasing(caller, lease, outbox, relay()):
            while (response := await outbox.get()) is not None:
                yield response

    def _visible(self, caller: Caller) -> list[Attached]:
        return [each for each in self._pool.simulators if caller.may(Ability.READ, each.declaration.team)]

    async def list_simulators(self, caller: Caller, _: pb.ListSimulatorsRequest) -> Any:
        return pb.ListSimulatorsResponse(items=[each.describe() for each in self._visible(caller)])

    def _to_check(self, caller: Caller, request: pb.CheckSimulatorRequest) -> Attached:
        wanted = parse_simulator(request.name)
        found = [
            each
            for each in self._visible(caller)
            if wanted.matches(each.declaration.name, each.declaration.version)
            and request.team in ("", each.declaration.team)
        ]
        if not found:
            raise NotFound(f"no simulator {wanted} is attached: see `handrail simulators list`")
        if len(teams := sorted({each.declaration.team for each in found})) > 1:
            raise Conflict(f"the teams {', '.join(teams)} each have a simulator {wanted}: give --team")
        caller.require(Ability.WRITE, teams[0])
        # The newest, which is the one that its author has just changed.
        for each in reversed(found):
            if each.lease is None and each.unanswered is None:
                return each
        raise Conflict(
            f"the simulator {wanted} is busy: check it when `handrail simulators list` shows it idle"
        )

    async def check(self, caller: Caller, request: pb.CheckSimulatorRequest) -> AsyncIterator[Any]:
        if request.max_steps > MAX_CHECK_STEPS:
            raise LimitExceeded(
                f"a check of {request.max_steps:,} steps is past the limit of {MAX_CHECK_STEPS:,}"
            )
        checker = await asyncio.to_thread(import_module, "handrail.simulators.checker")
        simulator, outbox = self._to_check(caller, request), _Outbox()
        declared = simulator.declaration
        check = checker.Check(declared, request.max_steps or checker.DEFAULT_STEPS)
        lease = Lease(
            pb.Terms(job="check", team=declared.team, name=declared.name), outbox.put, simulator.listing.id
        )

        async def reply_to(command: pb.Command) -> pb.Reply:
            simulator.ask(command)
            while not (response := await outbox.get()).HasField("reply"):
                if response.left:
                    raise JobFailed(
                        f"the simulator {declared.name} disconnected in a {command.WhichOneof('kind')}"
                    )
            return response.reply  # type: ignore[no-any-return]

        with self._leasing(caller, lease, outbox), suppress(StopIteration):
            if not lease.held:
                raise Conflict(
                    f"the simulator {declared.name} has just been leased: check it when it is idle"
                )
            commands, reported_at = check.commands(), time.monotonic()
            command = next(commands)
            while True:
                try:
                    command = commands.send(await reply_to(command))
                except JobFailed as error:
                    commands.throw(error)
                if time.monotonic() - reported_at > _CLOCK_SECONDS:
                    reported_at = time.monotonic()
                    yield check.report
        yield check.report


def routes(delegate: Delegate) -> Mapping[str, Route]:
    gateway = Gateway(delegate)
    return {
        "Attach": Route(Ability.SIMULATE, gateway.attach),
        "ListSimulators": Route(Ability.READ, gateway.list_simulators),
        "CheckSimulator": Route(Ability.WRITE, gateway.check),
        "Lease": Route(Ability.WORK, gateway.lease),
    }
