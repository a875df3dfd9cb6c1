"""A gRPC server's ports, TLS, health checks and reflection."""

import socket
from collections.abc import Mapping
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from handrail.errors import InvalidInput, Unavailable
from handrail.rpc.address import is_loopback, join
from handrail.rpc.contract import KEEPALIVE, MAX_REQUEST_BYTES
from handrail_services.settings import Settings

_LOOPBACK = "127.0.0.1"


class Listener:
    """Binds its ports when made, so that a taken one is found before anything else is started."""

    def __init__(self, settings: Settings, port: int) -> None:
        self.server = grpc.aio.server(
            options=[
                *KEEPALIVE,
                ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
                ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
                # Otherwise a second server shares the port, and gets half of the calls.
                ("grpc.so_reuseport", 0),
            ]
        )
        self._checks = health.aio.HealthServicer()
        credentials = None
        if files := settings.tls_files():
            certificate, key = (file.read_bytes() for file in files)
            credentials = grpc.ssl_server_credentials([(key, certificate)])
        self.address = join(settings.host, self._bind(settings.host, port, credentials))
        self.local_address = self.address
        """Where this machine's own commands reach the server, without needing its certificate."""
        if credentials or not is_loopback(settings.host):
            self.local_address = join(_LOOPBACK, self._bind(_LOOPBACK, 0, None))
        if credentials:
            self.address = f"grpcs://{self.address}"

    def _bind(self, host: str, port: int, credentials: grpc.ServerCredentials | None) -> int:
        # gRPC would only say that binding failed, and not why.
        open_socket(host, port).close()
        try:
            if credentials is None:
                return self.server.add_insecure_port(join(host, port))
            return self.server.add_secure_port(join(host, port), credentials)
        except RuntimeError as error:
            raise InvalidInput(
                f"cannot listen on {join(host, port)}: check the TLS certificate and key"
            ) from error

    async def start(self, services: Mapping[str, dict[str, Any]]) -> None:
        for name, handlers in services.items():
            self.server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])
            await self._checks.set(name, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(self._checks, self.server)
        reflection.enable_server_reflection([*services, health.SERVICE_NAME], self.server)
        await self.server.start()

    async def set_health(self, well: bool) -> None:
        answer = health_pb2.HealthCheckResponse
        await self._checks.set(health.OVERALL_HEALTH, answer.SERVING if well else answer.NOT_SERVING)


def open_socket(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0].lower()
        reason = reason.replace("address already in use", "the port is taken")
        raise Unavailable(f"cannot listen on {join(host, port)}: {reason}; choose another") from error
