"""JSON messages between a supervisor and its job process."""

import json
from multiprocessing.connection import Connection
from typing import Any

from handrail.rpc.records import Record, from_json


class Pipe:
    def __init__(self, descriptor: int) -> None:
        self._connection = Connection(descriptor)

    def send(self, **message: Any) -> None:
        self._connection.send_bytes(json.dumps(message).encode())

    def receive(self, timeout: float | None = None) -> Record | None:
        """None if nothing came in time. Raises EOFError or OSError once the other end has gone."""
        if not self._connection.poll(timeout):
            return None
        return from_json(self._connection.recv_bytes().decode())

    def close(self) -> None:
        self._connection.close()
