"""Putting services together in one process: all of them, or one alone."""

import asyncio
import logging
import os
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

import uvloop

from handrail.errors import Conflict, InvalidInput, Unavailable
from handrail.home import Home
from handrail.rpc.address import DEFAULT_PORT, Address
from handrail.rpc.connection import Connection
from handrail_services.gateway import service as gateway
from handrail_services.induction import service as induction
from handrail_services.metrics import serve_metrics
from handrail_services.queues import JobQueue
from handrail_services.serving.callers import SYSTEM
from handrail_services.serving.delegation import Delegate
from handrail_services.serving.forwarding import forwarders
from handrail_services.serving.listening import Listener
from handrail_services.serving.routes import Guard
from handrail_services.settings import GATEWAY_VARIABLE, Settings
from handrail_services.trainer import service as trainer

if TYPE_CHECKING:
    from handrail_services.registry.store import Store

log = logging.getLogger(__name__)

STATELESS: dict[str, Any] = {"induction": induction, "trainer": trainer, "gateway": gateway}
"""Each module has `SERVICE` and `routes(delegate)`."""
PORTS = {part: DEFAULT_PORT + offset for offset, part in enumerate(["registry", *STATELESS])}
_GRACE_SECONDS = 2

Announce = Callable[[str], None]


def _stop_signal() -> asyncio.Event:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop


def _stateless_handlers(part: str, delegate: Delegate, guard: Guard) -> dict[str, Any]:
    module = STATELESS[part]
    return {module.SERVICE.full_name: guard.handlers(module.SERVICE, module.routes(delegate))}


async def _serve_stateless(part: str, settings: Settings, announce: Announce) -> None:
    stop = _stop_signal()
    listener = Listener(settings, PORTS[part] if settings.port is None else settings.port)
    # The token is a placeholder: every call to the registry carries the caller's own.
    delegate = Delegate(Connection(token="none", start_server=False))
    await listener.start(_stateless_handlers(part, delegate, Guard(delegate.authenticate, settings)))
    serve_metrics(settings)
    announce(listener.address)
    await stop.wait()
    await listener.server.stop(_GRACE_SECONDS)


def _job_queue(settings: Settings, registry: Connection) -> JobQueue:
    if settings.redis is None:
        from handrail_services.queues.local import LocalQueue

        return LocalQueue(registry, settings.local_workers)
    from handrail_services.queues.redis import RedisQueue

    return RedisQueue(settings.redis.get_secret_value())


def _elsewhere(settings: Settings, alone: bool) -> dict[str, Address]:
    """The services that run in other processes."""
    usual = {part: f"127.0.0.1:{PORTS[part]}" if alone else None for part in STATELESS}
    addresses = {part: getattr(settings, f"{part}_address") or usual[part] for part in STATELESS}
    return {part: Address.parse(address) for part, address in addresses.items() if address}


async def _until_idle(store: Store, guard: Guard, home: Home, seconds: float) -> None:
    """Returns when nothing has happened for a while, or the home was deleted."""
    from handrail_services.registry import attempts

    asked_to_leave = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, asked_to_leave.set)
    while home.address_file.exists():
        await asyncio.sleep(0.25)
        quiet = asked_to_leave.is_set() or (
            not guard.open_calls and time.monotonic() - guard.last_call > seconds
        )
        with suppress(Unavailable):
            if quiet and not await store.read(SYSTEM, attempts.active):
                return


async def _serve_registry(
    settings: Settings, home: Home, announce: Announce, *, alone: bool, background: bool
) -> None:
    from handrail_services.registry import upkeep
    from handrail_services.registry.service import SERVICES, Registry

    stop = _stop_signal()
    listener = Listener(settings, DEFAULT_PORT if settings.port is None else settings.port)
    registry = Registry(settings, home)
    itself = Connection(listener.local_address, home.token(), home=home.path)
    queue = _job_queue(settings, itself)

    elsewhere = _elsewhere(settings, alone)
    guard, delegate = Guard(registry.authenticate, settings), Delegate(itself)
    routes = registry.routes(queue, elsewhere)
    services = {service.full_name: guard.handlers(service, routes) for service in SERVICES}
    for part, module in STATELESS.items():
        if part in elsewhere:
            services[module.SERVICE.full_name] = forwarders(module.SERVICE, elsewhere[part], guard)
        else:
            services |= _stateless_handlers(part, delegate, guard)
    await listener.start(services)
    serve_metrics(settings)

    work = [
        stop.wait(),
        upkeep.follow_changes(registry.store, listener.set_health),
        upkeep.dispatch_jobs(registry.store, queue, settings.lease_seconds),
    ]
    if background:
        work.append(_until_idle(registry.store, guard, home, settings.idle_seconds))
    tasks = list(map(asyncio.ensure_future, work))
    with home.published(listener.local_address, background=background):
        announce(listener.address)
        ended, running = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in running:
        task.cancel()
    await asyncio.to_thread(queue.close)
    await listener.server.stop(_GRACE_SECONDS)
    registry.store.close()
    ended.pop().result()


def _take_home(home: Home, stack: ExitStack) -> None:
    """Hold the home's lock. A server that a command started makes way, once its jobs are done."""
    asked = None
    while not stack.enter_context(home.locked()):
        stack.close()
        server = home.server()
        if server and not server.background:
            raise Conflict(
                f"the home {home.path} and the port of {server.address} are taken by process {server.pid}: "
                "stop it with `handrail down`, or set another HANDRAIL_HOME and --port"
            )
        if server and server != asked:
            log.info("waiting for the background server to finish its jobs")
            asked = server
            with suppress(ProcessLookupError):
                os.kill(server.pid, signal.SIGUSR1)
        time.sleep(0.05)


def serve(part: str | None, settings: Settings, announce: Announce) -> None:
    """Run one part, or with None all of them, until SIGINT or SIGTERM."""
    if part in STATELESS:
        uvloop.run(_serve_stateless(part, settings, announce))
    elif part in (None, "registry"):
        with ExitStack() as stack:
            _take_home(home := Home(), stack)
            uvloop.run(_serve_registry(settings, home, announce, alone=part is not None, background=False))
    else:
        raise InvalidInput(f"there is no service {part!r}: choose from {', '.join(PORTS)}, workbench")


def serve_in_background(home: Home, settings: Settings) -> None:
    """Serve a home on any free port until idle, unless another process already does."""
    # A home keeps to itself, whatever the variables say: the demo's must never reach a team's database.
    kept = settings.model_dump(include={"idle_seconds", "lease_seconds", "local_workers"})
    settings = Settings.model_construct(port=0, **kept)
    os.environ.pop(GATEWAY_VARIABLE, None)
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    with home.locked() as ours:
        if ours:
            uvloop.run(_serve_registry(settings, home, lambda _: None, alone=False, background=True))
