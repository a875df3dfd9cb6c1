"""Turns plain handlers into gRPC methods that check the token and map errors.

Handlers are built from the protos' descriptors, so a method without a route stops the server from
starting, and a route cannot be declared without an ability.
"""

import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import grpc
from google.protobuf.descriptor import ServiceDescriptor

from handrail.errors import HandrailError, NotAuthenticated, NotPermitted, Unavailable
from handrail.refs import EVERY_TEAM
from handrail.rpc import status
from handrail.rpc.contract import describe
from handrail_services import metrics
from handrail_services.serving.callers import Ability, Caller
from handrail_services.serving.rates import RateLimit
from handrail_services.settings import Settings

log = logging.getLogger(__name__)

Context = grpc.aio.ServicerContext[Any, Any]
Authenticate = Callable[[str], Awaitable[Caller]]


@dataclass(frozen=True)
class Route:
    ability: Ability
    """Needed in some team. The handler checks the team that the request is about."""
    handler: Callable[[Caller, Any], Any]
    """Takes the request, or an async iterator of them. A coroutine, or for streamed replies a generator."""
    every_team: bool = False


class Guard:
    def __init__(self, authenticate: Authenticate, settings: Settings) -> None:
        self._authenticate = authenticate
        self.last_call = time.monotonic()
        self.open_calls = 0
        metrics.OPEN_CALLS.set_function(lambda: self.open_calls)
        calls = RateLimit(settings.calls_per_second, "calls")
        # A whole fleet of workers may share one token, and a refused report would lose a job.
        self._limits = dict.fromkeys(set(Ability) - {Ability.WORK}, calls)
        self._limits[Ability.PREDICT] = RateLimit(settings.predictions_per_second, "Predict calls")

    def handlers(self, service: ServiceDescriptor, routes: Mapping[str, Route]) -> dict[str, Any]:
        built = {}
        for descriptor in service.methods:
            method, name = describe(descriptor), descriptor.name
            answer = (self.streaming if descriptor.server_streaming else self._replying)(name, routes[name])
            built[name] = getattr(grpc, f"{method.shape}_rpc_method_handler")(
                answer, method.request.FromString, method.response.SerializeToString
            )
        return built

    async def _admit(self, route: Route, limit: RateLimit | None, context: Context) -> Caller:
        for key, value in context.invocation_metadata() or ():
            if key == "authorization":
                caller = await self._authenticate(str(value).removeprefix("Bearer "))
                if (ability := route.ability) not in caller.abilities:
                    raise caller.refusal(ability, "every team" if ability is Ability.WORK else "a team")
                if route.every_team:
                    caller.require(ability, EVERY_TEAM)
                if limit is not None:
                    limit.admit(caller.token)
                return caller
        raise NotAuthenticated('the call has no token: send the metadata "authorization: Bearer TOKEN"')

    def _replying(self, name: str, route: Route) -> Callable[[Any, Context], Awaitable[Any]]:
        limit, took = self._limits.get(route.ability), metrics.CALL_SECONDS.labels(name).observe

        async def answer(request: Any, context: Context) -> Any:
            self.open_calls += 1
            self.last_call = began = time.monotonic()
            try:
                return await route.handler(await self._admit(route, limit, context), request)
            except Exception as error:
                await _abort(name, context, error)
            finally:
                self.open_calls -= 1
                took(time.monotonic() - began)

        return answer

    def streaming(self, name: str, route: Route) -> Callable[[Any, Context], AsyncIterator[Any]]:
        limit, took = self._limits.get(route.ability), metrics.CALL_SECONDS.labels(name).observe

        async def answer(request: Any, context: Context) -> AsyncIterator[Any]:
            self.open_calls += 1
            self.last_call = began = time.monotonic()
            try:
                async for reply in route.handler(await self._admit(route, limit, context), request):
                    yield reply
            except Exception as error:
                await _abort(name, context, error)
            finally:
                self.open_calls -= 1
                took(time.monotonic() - began)

        return answer


async def _abort(method: str, context: Context, error: Exception) -> NoReturn:
    if not isinstance(error, HandrailError):
        log.error("%s failed", method, exc_info=error)
        if isinstance(error, OSError):
            error = Unavailable(f"the server could not use its disk ({error.strerror}): nothing was stored")
        else:
            error = HandrailError(f"the server failed with {type(error).__name__}: see its log")
    if isinstance(error, NotAuthenticated | NotPermitted):
        log.info("%s was refused: %s", method, error, extra={"method": method, "peer": context.peer()})
    metrics.CALL_ERRORS.labels(method, status.code_of(error).name).inc()
    # Trailers are limited to 8 KB, and a message that lists both sides of a mismatch can be longer.
    message = str(error).encode()[:2_000].decode(errors="ignore")
    await context.abort(status.code_of(error), message, ((status.KIND_TRAILER, status.kind_of(error)),))
    raise AssertionError("abort raises")
