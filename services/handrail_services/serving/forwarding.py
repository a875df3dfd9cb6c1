"""Passing calls on to a service that runs elsewhere, so that clients need only the registry's address."""

from collections.abc import AsyncIterator
from typing import Any

import grpc
from google.protobuf.descriptor import ServiceDescriptor

from handrail.rpc import status
from handrail.rpc.address import Address
from handrail.rpc.connection import bearer
from handrail.rpc.contract import describe
from handrail_services.serving.callers import Ability, Caller
from handrail_services.serving.routes import Guard, Route


def forwarders(service: ServiceDescriptor, address: Address, guard: Guard) -> dict[str, Any]:
    """On the wire every call is a stream both ways, so one handler fits all, and parses nothing."""
    channel = address.channel(grpc.aio)

    def forwarder(name: str, path: str) -> Any:
        async def forward(caller: Caller, requests: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
            call = channel.stream_stream(path)(requests, metadata=bearer(caller.secret))
            try:
                async for reply in call:
                    yield reply
            except grpc.RpcError as failure:
                raise status.from_call(failure, f"{address}, its {service.name}") from None
            finally:
                call.cancel()

        return grpc.stream_stream_rpc_method_handler(guard.streaming(name, Route(Ability.IDENTIFY, forward)))

    return {method.name: forwarder(method.name, describe(method).path) for method in service.methods}
