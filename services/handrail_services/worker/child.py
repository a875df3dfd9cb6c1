"""The process in which a supervisor's jobs run, one after another."""

import logging
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from io import BytesIO
from typing import NamedTuple

from google.protobuf.json_format import ParseDict

from handrail.client import Client
from handrail.errors import HandrailError, JobFailed, Unavailable
from handrail.rpc import status
from handrail.rpc.connection import Connection
from handrail.rpc.records import Record, to_json, to_record
from handrail.v1 import jobs_pb2 as pb
from handrail_services.logs import start_logging
from handrail_services.worker.keeper import Keeper, Suspended
from handrail_services.worker.pipe import Pipe
from handrail_services.worker.task import Outcome, Task

log = logging.getLogger("handrail_services.worker")

KINDS = ("induce", "train", "evaluate", "distill", "tune", "suggest_mapping")
"""Each is a module beside this one with `run(task) -> Outcome`, imported when first needed."""
_PATIENCE_SECONDS = 120


class _Order(NamedTuple):
    message: Record
    stop: threading.Event
    suspend: threading.Event


def _listen(pipe: Pipe, orders: queue.SimpleQueue[_Order]) -> None:
    with suppress(EOFError, OSError):
        while message := pipe.receive():
            if "claim" in message:
                orders.put(order := _Order(message, threading.Event(), threading.Event()))
            else:
                (order.suspend if "suspend" in message else order.stop).set()
    # The supervisor has gone, so the job will be given to another: it must not run on here.
    os.killpg(0, signal.SIGKILL)


def _runner(kind: str) -> Callable[[Task], Outcome]:
    if kind not in KINDS:
        raise JobFailed(f"this worker cannot run a job of kind {kind!r}: upgrade it")
    run: Callable[[Task], Outcome] = import_module(f"handrail_services.worker.{kind}").run
    return run


def _patiently[Result](work: Callable[[], Result]) -> Result:
    """Waits out a restart of the registry or its database, which is no fault of the job."""
    deadline = None
    while True:
        try:
            return work()
        except Unavailable:
            deadline = deadline or time.monotonic() + _PATIENCE_SECONDS
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


def _finish(task: Task, outcome: Outcome, error: HandrailError | None = None) -> None:
    request = pb.FinishJobRequest(
        attempt=pb.Attempt(job=task.job.id, number=task.job.attempt),
        result_json=to_json(outcome.result),
        outputs=[
            pb.Output(kind=output.kind, details_json=to_json(output.details)) for output in outcome.outputs
        ],
        error=str(error) if error else None,
        error_kind=status.kind_of(error) if error else None,
    )
    _patiently(
        lambda: task.registry.connection.upload(request, [BytesIO(output.data) for output in outcome.outputs])
    )


def _perform(task: Task) -> str | None:
    """Run and finish a job. Returns why it should be tried again, if it should."""
    try:
        try:
            _finish(task, _patiently(lambda: _runner(task.job.kind)(task)))
        except Unavailable:
            raise
        except HandrailError as error:
            _finish(task, Outcome(), error)
        except Exception as error:
            log.exception("%s failed", task.job.id)
            _finish(task, Outcome(), JobFailed(f"{type(error).__name__}: {error}"))
    except HandrailError as error:
        return str(error)
    except Suspended:
        return "its worker was shut down"
    return None


def main() -> None:
    start_logging(form=os.environ.get("HANDRAIL_LOG_FORMAT"))
    pipe = Pipe(int(sys.argv[1]))
    sys.path += sys.argv[2:]
    orders: queue.SimpleQueue[_Order] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, orders), daemon=True).start()
    while True:
        message, stop, suspend = orders.get()
        claim = to_record(ParseDict(message.claim, pb.ClaimJobResponse()))
        with Client(connection=Connection(*message.credentials, start_server=False)) as registry:
            attempt = pb.Attempt(job=claim.job.id, number=claim.job.attempt)
            keeper = Keeper(registry.connection, attempt, suspend)
            pipe.send(trouble=_perform(Task(claim.job, claim.rules, registry, keeper, pipe, stop)))


if __name__ == "__main__":
    main()
