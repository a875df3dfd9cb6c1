"""A container's health check: `python -m handrail_services.probe ADDRESS_OR_URL` fails unless it serves."""

import os
import ssl
import sys
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from handrail.errors import HandrailError, Unavailable
from handrail.rpc import status
from handrail.rpc.address import Address

_SECONDS = 5


def require_serving(address: Address) -> None:
    with address.channel() as channel:
        try:
            answer = HealthStub(channel).Check(HealthCheckRequest(), timeout=_SECONDS)
        except grpc.RpcError as failure:
            raise status.from_call(failure, str(address)) from None
    if answer.status != HealthCheckResponse.SERVING:
        raise Unavailable(f"{address} cannot reach its database")


if __name__ == "__main__":
    try:
        if sys.argv[1].startswith("http"):
            trusting = HTTPSHandler(context=ssl.create_default_context(cafile=os.environ.get("HANDRAIL_CA")))
            build_opener(ProxyHandler({}), trusting).open(sys.argv[1], timeout=_SECONDS).close()
        else:
            require_serving(Address.parse(sys.argv[1]))
    except (HandrailError, OSError) as error:
        sys.exit(str(error))
