"""Addresses, and whether they are reached with TLS."""

import ipaddress
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import grpc

from handrail.errors import InvalidInput
from handrail.rpc.contract import KEEPALIVE

DEFAULT_PORT = 7470


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def join(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    tls: bool

    @classmethod
    def parse(cls, text: str) -> Address:
        """`HOST:PORT` uses TLS unless the host is loopback; `grpcs://` and `grpc://` say so outright."""
        try:
            parts = urlsplit(text.strip() if "://" in text else f"//{text.strip()}")
            if not parts.hostname or parts.scheme not in ("", "grpc", "grpcs"):
                raise ValueError(text)
            tls = parts.scheme == "grpcs" if parts.scheme else not is_loopback(parts.hostname)
            return cls(parts.hostname, parts.port or DEFAULT_PORT, tls)
        except ValueError:
            raise InvalidInput(
                f"{text!r} is not an address: write HOST:PORT, grpcs://HOST:PORT or grpc://HOST:PORT"
            ) from None

    def __str__(self) -> str:
        return join(self.host, self.port)

    @property
    def url(self) -> str:
        return f"{'grpcs' if self.tls else 'grpc'}://{self}"

    def channel(self, api: Any = grpc, ca: str | Path | None = None) -> Any:
        """A channel of `api`, which is `grpc` or `grpc.aio`."""
        options = [
            *KEEPALIVE,
            ("grpc.max_receive_message_length", -1),
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 2_000),
            # Otherwise a new channel inherits the back-off of an older one to the same address.
            ("grpc.use_local_subchannel_pool", 1),
            ("grpc.enable_http_proxy", int(not is_loopback(self.host))),
        ]
        if not self.tls:
            return api.insecure_channel(str(self), options)
        ca = ca or os.environ.get("HANDRAIL_CA")
        roots = Path(ca).read_bytes() if ca else None
        return api.secure_channel(str(self), grpc.ssl_channel_credentials(roots), options)
