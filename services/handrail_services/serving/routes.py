"""Turns plain handlers into gRPC methods that check the token and map errors.

Handlers are built from the protos' descriptors, so a method without a route stops the server from
starting, and a route cannot be declared without an ability.
"""

import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

import grpc
from google.protobuf.descriptor import ServiceDescriptor

from handrail.errors import HandrailError, NotAuthenticated, Unavailable
from handrail.rpc import status
from handrail.rpc.contract import describe
from handrail_services.serving.callers import Ability, Caller

log = logging.getLogger(__name__)

Context = grpc.aio.ServicerContext[Any, Any]
Authenticate = Callable[[str], Awaitable[Caller]]


@dataclass(frozen=True)
class Route:
    ability: Ability
    """Needed in some team. The handler checks the team that the request is about."""
    handler: Callable[[Caller, Any], Any]
    """Takes the request, or an async iterator of them. A coroutine, or for streamed replies a generator."""


@dataclass
class Guard:
    authenticate: Authenticate
    last_call: float = field(default_factory=time.monotonic)
    open_calls: int = 0

    def handlers(self, service: ServiceDescriptor, routes: Mapping[str, Route]) -> dict[str, Any]:
        built = {}
        for descriptor in service.methods:
            method, route = describe(descriptor), routes[descriptor.name]
            answer = self.streaming(route) if descriptor.server_streaming else self._replying(route)
            built[descriptor.name] = getattr(grpc, f"{method.shape}_rpc_method_handler")(
                answer, method.request.FromString, method.response.SerializeToString
            )
        return built

    async def _admit(self, ability: Ability, context: Context) -> Caller:
        self.last_call = time.monotonic()
        for key, value in context.invocation_metadata() or ():  # type: ignore[misc,has-type]
            if key == "authorization":
                caller = await self.authenticate(str(value).removeprefix("Bearer "))
                if ability not in caller.abilities:
                    raise caller.refusal(ability, "every team" if ability is Ability.WORK else "a team")
                return caller
        raise NotAuthenticated('the call has no token: send the metadata "authorization: Bearer TOKEN"')

    def _replying(self, route: Route) -> Callable[[Any, Context], Awaitable[Any]]:
        async def answer(request: Any, context: Context) -> Any:
            self.open_calls += 1
            try:
                return await route.handler(await self._admit(route.ability, context), request)
            except Exception as error:
                await _abort(context, error)
            finally:
                self.open_calls -= 1

        return answer

    def streaming(self, route: Route) -> Callable[[Any, Context], AsyncIterator[Any]]:
        async def answer(request: Any, context: Context) -> AsyncIterator[Any]:
            self.open_calls += 1
            try:
                async for reply in route.handler(await self._admit(route.ability, context), request):
                    yield reply
            except Exception as error:
                await _abort(context, error)
            finally:
                self.open_calls -= 1

        return answer


async def _abort(context: Context, error: Exception) -> NoReturn:
    if not isinstance(error, HandrailError):
        log.error("a call failed", exc_info=error)
        if isinstance(error, OSError):
            error = Unavailable(f"the server could not use its disk ({error.strerror}): nothing was stored")
        else:
            error = HandrailError(f"the server failed with {type(error).__name__}: see its log")
    # Trailers are limited to 8 KB, and a message that lists both sides of a mismatch can be longer.
    message = str(error).encode()[:2_000].decode(errors="ignore")
    await context.abort(status.code_of(error), message, ((status.KIND_TRAILER, status.kind_of(error)),))
    raise AssertionError("abort raises")
