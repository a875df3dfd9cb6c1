"""What a job is given, and what it gives back."""

import threading
import time
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from handrail.client import Client
from handrail.errors import Tampered
from handrail.rpc.records import Record
from handrail.signed import statement_of, verified_rules
from handrail_services.worker.curve import Curve
from handrail_services.worker.keeper import Keeper
from handrail_services.worker.pipe import Pipe

if TYPE_CHECKING:
    from handrail.rules.ruleset import RuleSet
    from handrail.traces.table import Trace

_PROGRESS_SECONDS = 0.1
_FACTS: ContextVar[Mapping[str, Any]] = ContextVar("the facts of the task in hand")


class Output(NamedTuple):
    kind: str
    data: bytes
    details: Mapping[str, Any] = {}


def trace_output(trace: Trace) -> Output:
    with TemporaryDirectory() as scratch:
        trace.save(stored := Path(scratch, "trace"))
        return Output("trace", stored.read_bytes(), trace_details(trace))


def trace_details(trace: Trace) -> dict[str, Any]:
    return {
        "rows": len(trace),
        "features": trace.features,
        "actions": trace.action_names,
        "origin": trace.origin,
    }


@dataclass
class Outcome:
    """The result and each file's details also get `Task.facts`, so that no kind of job can leave them out."""

    result: Mapping[str, Any] = field(default_factory=dict)
    outputs: list[Output] = field(default_factory=list)

    def __post_init__(self) -> None:
        facts = _FACTS.get({})
        self.result = {**facts, **self.result}
        self.outputs = [output._replace(details={**facts, **output.details}) for output in self.outputs]


@dataclass
class Task:
    job: Record
    version: Record | None
    """The pinned rule version, as the registry served it."""
    registry: Client
    keeper: Keeper
    _pipe: Pipe
    _stop: threading.Event
    _reported_at: float = 0
    _progress: tuple[int, int] = (0, 0)
    _waiting: str = ""
    _curve: Curve = field(default_factory=Curve)
    facts: dict[str, Any] = field(default_factory=dict)
    """What was found out on the way and belongs in lineage, such as which simulator was leased."""

    def __post_init__(self) -> None:
        _FACTS.set(self.facts)

    def rules(self) -> RuleSet | None:
        """The pinned rules, once their signatures have been checked here."""
        if self.version is None:
            return None
        if (statement_of(self.version).ref, self.version.digest) != (self.job.rules, self.job.rules_digest):
            raise Tampered(f"the registry served {self.version.ref} for a job that pinned {self.job.rules}")
        return verified_rules(self.version, self.registry.rules.trust, allow_draft=self.job.draft)

    def checkpoint(self) -> bytes | None:
        """What an earlier attempt left. A job that asks is given time to save when its worker stops."""
        self._pipe.send(resumable=True)
        return self.keeper.load()

    def stop(self) -> None:
        self._stop.set()

    def stopped(self, within: float = 0) -> bool:
        return self._stop.wait(within)

    def waiting_for(self, message: str) -> None:
        """Show why the job stands still, in place of its own messages, until this is called with ""."""
        self._waiting, self._reported_at = message, 0
        self.report(*self._progress)

    def report(self, done: int, total: int, message: str = "", value: float | None = None) -> bool:
        """Say how far the job is, and give its live curve a `value`. Returns whether it should go on."""
        if (now := time.monotonic()) - self._reported_at >= _PROGRESS_SECONDS:
            self._reported_at, self._progress = now, (done, total)
            if value is not None:
                self._curve.add(done, value)
            message = self._waiting or message
            self._pipe.send(done=done, total=total, message=message, curve=self._curve.points)
        return not self._stop.is_set()
