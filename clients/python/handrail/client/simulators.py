"""The external simulators that are attached to the gateway."""

import builtins
from collections.abc import Callable

from handrail.rpc.connection import Connection
from handrail.rpc.records import Record, to_record
from handrail.v1 import simulator_pb2 as pb


class Simulators:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def list(self) -> builtins.list[Record]:
        """Each has the fields of a `Simulator`, and beside them those of its declaration."""
        found = map(to_record, self._connection.call(pb.ListSimulatorsRequest()).items)
        return [Record(each.pop("declaration"), **each) for each in found]

    def check(
        self,
        name: str,
        *,
        team: str | None = None,
        max_env_steps: int | None = None,
        on_progress: Callable[[int], None] | None = None,
    ) -> Record:
        """Play random actions on an idle simulator. The result is like that of `check_simulator`."""
        from handrail.simulators.checker import as_record

        request = pb.CheckSimulatorRequest(name=name, team=team, max_steps=max_env_steps)
        for report in self._connection.stream(request):
            if on_progress is not None:
                on_progress(report.env_steps)
        return as_record(report)
