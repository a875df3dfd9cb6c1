"""One channel to a Handrail server, with its token. Calls take messages and raise Handrail's errors."""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

import grpc
from google.protobuf.message import Message

from handrail.errors import NotAuthenticated, Unavailable
from handrail.home import Home, Server
from handrail.rpc import status
from handrail.rpc.address import Address
from handrail.rpc.contract import method_taking, with_files

_CALL_SECONDS = 120


def bearer(token: str) -> tuple[tuple[str, str]]:
    if not (token.isascii() and token.isprintable()):
        raise NotAuthenticated("the token holds characters that no token has: copy it again")
    return (("authorization", f"Bearer {token}"),)


@dataclass(frozen=True)
class _Link:
    address: Address
    channel: grpc.Channel
    metadata: tuple[tuple[str, str]] = field(repr=False)
    local_server: Server | None
    methods: dict[type[Message], Callable[..., Any]] = field(default_factory=dict)

    def method(self, request: type[Message]) -> Callable[..., Any]:
        if request not in self.methods:
            method = method_taking(request)
            self.methods[request] = getattr(self.channel, method.shape)(
                method.path, request.SerializeToString, method.response.FromString, _registered_method=True
            )
        return self.methods[request]


class Connection:
    """Connects on first use. With no address it uses the home's server, starting one if need be."""

    def __init__(
        self,
        address: str | None = None,
        token: str | None = None,
        *,
        home: str | Path | None = None,
        ca: str | Path | None = None,
        start_server: bool = True,
    ) -> None:
        if home is None:
            address = address or os.environ.get("HANDRAIL_ADDRESS")
            token = token or os.environ.get("HANDRAIL_TOKEN")
        self._address = Address.parse(address) if address else None
        self._token = token.strip() if token else None
        self._home = Home(home)
        self._ca = ca
        self._start_server = start_server and self._address is None
        self._link: _Link | None = None
        self._linking = threading.Lock()

    def acting_as(self, token: str) -> Connection:
        """The same channel with another token. Close the original, not the copy."""
        link = self._linked()
        other = Connection(str(link.address), token, home=self._home.path)
        other._link = replace(link, metadata=bearer(token), local_server=None)
        return other

    def credentials(self) -> tuple[str | None, str | None]:
        """The address and token that were given, for another process to connect in the same way."""
        return self._address.url if self._address else None, self._token

    def _linked(self) -> _Link:
        link = self._link
        # A home's server exits when idle. Its port may then be anyone's, so the token must not go there.
        if link is None or (link.local_server and not link.local_server.alive()):
            with self._linking:
                if self._link is link:
                    self._link = self._connect()
                assert self._link is not None
                return self._link
        return link

    def _connect(self) -> _Link:
        if self._address is not None and self._token:
            return _Link(self._address, self._address.channel(ca=self._ca), bearer(self._token), None)
        server = self._home.ensure_server() if self._start_server else self._home.server()
        if server is None and (self._link or not self._address):
            raise Unavailable(f"no server is running on {self._home.path}: start it, or set HANDRAIL_ADDRESS")
        address = Address.parse(server.address) if server else None
        if address is None or self._address not in (None, address, replace(address, host="localhost")):
            raise NotAuthenticated(
                f"no token for {self._address}: set HANDRAIL_TOKEN to one from `handrail tokens create`"
            )
        return _Link(address, address.channel(), bearer(self._token or self._home.token()), server)

    def call(self, request: Message, *, timeout: float | None = _CALL_SECONDS) -> Any:
        return self._ask(type(request), request, timeout)

    def upload(self, first: Message, files: Iterable[IO[bytes]]) -> Any:
        return self._ask(type(first), with_files(first, files), None)

    def _ask(self, kind: type[Message], payload: Any, timeout: float | None) -> Any:
        link = self._linked()
        try:
            return link.method(kind)(payload, timeout, link.metadata)
        except grpc.RpcError as failure:
            raise status.from_call(failure, str(link.address)) from None

    def stream(self, request: Message) -> Iterator[Any]:
        return self.converse(type(request), request)

    def converse(self, kind: type[Message], requests: Message | Iterator[Message]) -> Generator[Any]:
        """The replies of a streaming call, which ends when they are closed."""
        link = self._linked()
        replies = link.method(kind)(requests, metadata=link.metadata)
        try:
            yield from replies
        except grpc.RpcError as failure:
            raise status.from_call(failure, str(link.address)) from None
        finally:
            replies.cancel()

    def close(self) -> None:
        if self._link is not None:
            self._link.channel.close()
            self._link = None
