"""Claims a job, has a child process run it, and keeps the registry informed.

The job has a process of its own so that a crash, a hang or a long native call can neither take the
worker down nor let the lease run out.
"""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from google.protobuf.json_format import MessageToDict

from handrail.client.jobs import env_modules
from handrail.errors import Conflict, HandrailError, NotPermitted, Unavailable
from handrail.rpc.connection import Connection
from handrail.signed import load_trust
from handrail.v1 import jobs_pb2 as pb
from handrail.v1.access_pb2 import WhoAmIRequest
from handrail_services import metrics
from handrail_services.worker.pipe import Pipe

log = logging.getLogger(__name__)

_FIRST_REPORT_SECONDS, _LATER_REPORT_SECONDS = 0.25, 1
_GRACE_SECONDS = 5
"""How long a job that was told to stop has for its checkpoint."""
# Jobs run side by side, and small matrices gain nothing from threads.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# gRPC then reads a reply in the thread that waits for it, which saves a wake-up on every remote step.
_DIRECT_READS = {"GRPC_EXPERIMENTS": "-event_engine_client"}


class _JobProcess:
    def __init__(self, modules: Sequence[str], search_path: Sequence[str]) -> None:
        ours, theirs = socket.socketpair()
        variables = _ONE_THREAD | _DIRECT_READS | os.environ | {"HANDRAIL_ENV_MODULES": ",".join(modules)}
        with theirs:
            self.process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "handrail_services.worker.child",
                    str(theirs.fileno()),
                    *search_path,
                ],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=variables,
                # Its own group: Ctrl-C is for the supervisor, and killing it takes its children too.
                process_group=0,
            )
        self.pipe = Pipe(ours.detach())

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.pipe.close()

    def cause_of_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(1)
        code = self.process.returncode or 0
        if code >= 0:
            return f"its process exited with status {code}"
        hint = ", as happens when memory runs out" if -code == signal.SIGKILL else ""
        return f"its process was ended by signal {-code} ({signal.strsignal(-code)}){hint}"


class Supervisor:
    def __init__(self, registry: Connection, *, local: bool = False) -> None:
        """A `local` one runs inside the server, and imports what the home's owner asks for."""
        self._registry = registry
        self._local = local
        self._child: _JobProcess | None = None
        self._stopping = threading.Event()

    @property
    def shutting_down(self) -> bool:
        return self._stopping.is_set()

    def shut_down(self) -> None:
        """The job in hand goes back to the queue, with a checkpoint if it can make one."""
        self._stopping.set()

    def pause(self, reason: str) -> None:
        log.warning("%s", reason)
        self._stopping.wait(1)

    def check_in(self) -> None:
        """Wait for the registry, and fail now on a setting that would fail every job."""
        load_trust()
        while True:
            try:
                roles = self._registry.call(WhoAmIRequest()).identity.roles
                break
            except Unavailable as error:
                self.pause(str(error))
        if roles.get("*") not in ("worker", "admin"):
            raise NotPermitted("a worker needs a token from `handrail tokens create NAME --role worker`")

    def run(self, id: str) -> None:
        try:
            claim = self._registry.call(pb.ClaimJobRequest(id=id))
            if claim.HasField("job"):
                facts, began = {"job": id, "attempt": claim.job.attempt}, time.monotonic()
                log.debug("running %s", id, extra=facts)
                trouble = self._attempt(claim)
                seconds = round(time.monotonic() - began, 3)
                metrics.ATTEMPT_SECONDS.labels("given back" if trouble else "ended").observe(seconds)
                log.info("%s: %s", id, trouble or "ended", extra=facts | {"seconds": seconds})
        except HandrailError as error:
            # The registry offers the job again, at once or when its lease has run out.
            self.pause(f"{id}: {error}")

    def _attempt(self, claim: pb.ClaimJobResponse) -> str | None:
        """Returns why the job was given back, if it was."""
        attempt = pb.Attempt(job=claim.job.id, number=claim.job.attempt)
        asked = claim.imports if self._local else pb.Imports()
        modules = list(asked.modules) or env_modules()
        # A user's module may have been edited since the last job, so it is never kept imported.
        if self._child is not None and (modules or self._child.process.poll() is not None):
            self._discard_child()
        search_path = asked.search_path or ([str(Path.cwd())] if modules else [])
        child = self._child = self._child or _JobProcess(modules, search_path)
        try:
            child.pipe.send(claim=MessageToDict(claim), credentials=self._registry.credentials())
            trouble = self._follow(child.pipe, attempt)
        except EOFError, OSError:
            trouble = child.cause_of_death()
        except BaseException:
            self._discard_child()
            raise
        if trouble or modules:
            self._discard_child()
        if trouble:
            with suppress(Conflict):
                self._registry.call(
                    pb.ReleaseJobRequest(attempt=attempt, reason=trouble, blameless=self.shutting_down)
                )
        return trouble

    def _discard_child(self) -> None:
        if self._child is not None:
            self._child.kill()
            self._child = None

    def _follow(self, pipe: Pipe, attempt: pb.Attempt) -> str | None:
        """Relay progress until the child has finished the job, or say why it will not."""
        started, progress, resumable = time.monotonic(), pb.Progress(), False
        report_at, give_up_at = started + _FIRST_REPORT_SECONDS, None
        while resumable or not self.shutting_down:
            if (message := pipe.receive(max(0, report_at - time.monotonic()))) is not None:
                if "trouble" in message:
                    return message["trouble"]  # type: ignore[no-any-return]
                if "resumable" in message:
                    resumable = True
                else:
                    progress = pb.Progress(**message)
            if time.monotonic() < report_at:
                continue
            stop = self._report(attempt, progress)
            now = time.monotonic()
            if give_up_at is None and (stop or self.shutting_down):
                pipe.send(**{"stop" if stop else "suspend": True})
                give_up_at = now + _GRACE_SECONDS
            if give_up_at is not None and now > give_up_at:
                break
            # Each report is a write, so a long job makes fewer of them.
            report_at = now + min(_FIRST_REPORT_SECONDS + (now - started) / 20, _LATER_REPORT_SECONDS)
        return "its worker was shut down" if self.shutting_down else "it did not stop when asked"

    def _report(self, attempt: pb.Attempt, progress: pb.Progress) -> bool:
        """Whether the job should stop."""
        try:
            return bool(
                self._registry.call(pb.ReportProgressRequest(attempt=attempt, progress=progress)).stop
            )
        except Conflict:
            return True  # The child has just finished it, or it has gone to another worker.
        except Unavailable:
            return False
