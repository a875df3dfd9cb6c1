"""A two-way gRPC stream that the calling thread drives.

gRPC's public streams pass each message through two more threads, which doubles the cost of a step. This
uses the layer beneath them, as gRPC's own single-threaded streams do; those only go one way.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from google.protobuf.message import Message
from grpc._cython import cygrpc  # type: ignore[attr-defined]

from handrail.rpc import status
from handrail.rpc.connection import Connection
from handrail.rpc.contract import method_taking

_CODES = {code.value[0]: code for code in grpc.StatusCode}
_LONGEST_PAUSE_SECONDS = 5.0


def pauses() -> Iterator[float]:
    """Seconds between attempts to connect. They vary, so that a fleet does not come back all at once."""
    pause = 0.1
    while True:
        yield pause * random.uniform(0.5, 1)
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


class _Ending(grpc.RpcError):
    """How a call ended, in the form that `status.from_call` reads."""

    def __init__(self, received: Any) -> None:
        self._received = received

    def code(self) -> grpc.StatusCode:
        return _CODES[self._received.code()]

    def details(self) -> str:
        return str(self._received.details() or "the stream ended")

    def trailing_metadata(self) -> Any:
        return self._received.trailing_metadata()


class Line:
    def __init__(self, channel: Any, address: str, metadata: Any, kind: type[Message]) -> None:
        method = method_taking(kind)
        self._address, self._parse = address, method.response.FromString
        self._ending = cygrpc.ReceiveStatusOnClientOperation(0)
        opening = [
            ((cygrpc.SendInitialMetadataOperation(metadata, 0),), "sent metadata"),
            ((cygrpc.ReceiveInitialMetadataOperation(0),), "metadata"),
            ((self._ending,), "status"),
        ]
        self._due = {tag for _, tag in opening}
        self._call = channel._channel.segregated_call(
            cygrpc.PropagationConstants.GRPC_PROPAGATE_DEFAULTS,
            method.path.encode(),
            None,
            None,
            metadata,
            None,
            opening,
        )

    def exchange(self, request: Message | None) -> Any:
        """Send a message, if one is given, and wait for the next. The end of the stream raises its cause."""
        receiving = cygrpc.ReceiveMessageOperation(0)
        operations: tuple[Any, ...] = (receiving,)
        if request is not None:
            operations = (cygrpc.SendMessageOperation(request.SerializeToString(), 0), receiving)
        if self._due and self._call.operate(operations, "message"):
            self._due.add("message")
            self._await("message")
            if (message := receiving.message()) is not None:
                return self._parse(message)
        self._await("status")
        raise status.from_call(_Ending(self._ending), self._address)

    def _await(self, tag: str) -> None:
        try:
            while tag in self._due:
                self._due.remove(self._call.next_event().tag)
        except BaseException:
            self._due.clear()  # On Ctrl-C gRPC frees the call, which must not be used again.
            raise

    def interrupt(self) -> None:
        """End the stream. Any thread may call this."""
        self._call.cancel(cygrpc.StatusCode.cancelled, "closed")

    def close(self) -> None:
        self.interrupt()
        for tag in list(self._due):
            self._await(tag)


class Dialler(Connection):
    @contextmanager
    def line(self, kind: type[Message]) -> Iterator[Line]:
        """The streaming call that takes `kind`, on a channel of its own that has no back-off yet."""
        link = self._linked()
        line = Line(link.channel, str(link.address), link.metadata, kind)
        try:
            yield line
        finally:
            line.close()
            self.close()
