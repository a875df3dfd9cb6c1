"""The methods of the protos, found by their request type, and the limits of a call."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from handrail.v1.artifacts_pb2 import Chunk

MAX_REQUEST_BYTES = 64 << 20
CHUNK_BYTES = 1 << 20
KEEPALIVE = [
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
]


@dataclass(frozen=True)
class Method:
    path: str
    request: type[Message]
    response: type[Message]
    shape: str
    """gRPC's name for it, such as "unary_stream"."""


def describe(method: MethodDescriptor) -> Method:
    sides = (
        "stream" if streams else "unary" for streams in (method.client_streaming, method.server_streaming)
    )
    return Method(
        f"/{method.containing_service.full_name}/{method.name}",
        GetMessageClass(method.input_type),
        GetMessageClass(method.output_type),
        "_".join(sides),
    )


def method_taking(request: type[Message]) -> Method:
    """buf's lint gives each method a request type of its own, in the same file."""
    services = request.DESCRIPTOR.file.services_by_name.values()
    methods = (describe(method) for service in services for method in service.methods)  # type: ignore[arg-type]
    return next(method for method in methods if method.request is request)


def with_files(first: Any, files: Iterable[IO[bytes]]) -> Iterator[Message]:
    """The messages of an upload: `first`, and then the files in chunks."""
    yield first
    for number, file in enumerate(files):
        while data := file.read(CHUNK_BYTES):
            yield type(first)(chunk=Chunk(file=number, data=data))
