"""How a service that owns no state works with the registry: as the caller, with no secret of its own."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from handrail.client import Client
from handrail.rpc.connection import Connection
from handrail_services.serving.callers import Ability, Caller
from handrail_services.serving.routes import Route


class Delegate:
    def __init__(self, registry: Connection) -> None:
        self._registry = registry
        # These threads wait for the registry, which may be in this process and must not queue behind them.
        self._threads = ThreadPoolExecutor(16, "delegate")

    async def run(self, secret: str, work: Callable[..., Any], *arguments: Any) -> Any:
        def as_caller() -> Any:
            return work(Client(connection=self._registry.acting_as(secret)), *arguments)

        return await asyncio.get_running_loop().run_in_executor(self._threads, as_caller)

    async def authenticate(self, secret: str) -> Caller:
        identity = await self.run(secret, lambda registry: registry.tokens.whoami())
        return Caller(identity.name, identity.person, identity.roles, secret)

    def route(self, ability: Ability, work: Callable[[Client, Any], Any]) -> Route:
        return Route(ability, lambda caller, request: self.run(caller.secret, work, request))
