"""The folder that holds a local registry, and how commands find or start the process that serves it."""

import os
import signal
import subprocess
import sys
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from handrail.errors import Unavailable

_START_SECONDS = 90
# The server outlives the command that starts it, and must not apply that command's choices to others.
_PER_COMMAND = ("HANDRAIL_ALLOWED_SIGNERS", "HANDRAIL_QUORUM", "HANDRAIL_ENV_MODULES")


@dataclass(frozen=True)
class Server:
    address: str
    pid: int
    background: bool
    _published: int = field(compare=False, repr=False)
    """The address file, kept open because `alive` is asked before every call."""

    def __post_init__(self) -> None:
        weakref.finalize(self, os.close, self._published)

    def alive(self) -> bool:
        return not _try_lock(self._published, shared=True)


def _try_lock(file: IO[str] | int, *, shared: bool = False) -> bool:
    import fcntl  # Not on Windows, where only clients run.

    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class Home:
    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(path or os.environ.get("HANDRAIL_HOME") or "~/.handrail").expanduser().absolute()
        self.token_file = self.path / "token"
        self.log_file = self.path / "server.log"
        self.address_file = self.path / "address"

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)

    def token(self) -> str:
        return self.token_file.read_text().strip()

    def server(self) -> Server | None:
        """The live server. An address that nobody holds locked is stale, and must never get the token."""
        try:
            with self.address_file.open() as published:
                if _try_lock(published, shared=True):
                    return None
                address, pid, mode = published.read().split()
                return Server(address, int(pid), mode == "background", os.dup(published.fileno()))
        except FileNotFoundError:
            return None

    @contextmanager
    def locked(self) -> Iterator[bool]:
        """Try to become the one process that serves this home."""
        self.create()
        with (self.path / "lock").open("a") as lock:
            yield _try_lock(lock)

    @contextmanager
    def published(self, address: str, *, background: bool) -> Iterator[None]:
        fresh = self.address_file.with_suffix(".new")
        with fresh.open("w") as file:
            _try_lock(file)
            print(address, os.getpid(), "background" if background else "foreground", file=file, flush=True)
            fresh.replace(self.address_file)
            try:
                yield
            finally:
                self.address_file.unlink(missing_ok=True)

    def ensure_server(self) -> Server:
        """The live server, started in the background if there is none."""
        deadline = time.monotonic() + _START_SECONDS
        started: subprocess.Popen[bytes] | None = None
        while (server := self.server()) is None:
            # It exits with 0 when another process has the lock, which is either starting or stopping.
            if started is None or started.poll() == 0:
                started = self._start() if self._is_free() else None
            elif started.returncode is not None:
                last_words = self.log_file.read_text(errors="replace").strip().rpartition("\n")[2]
                raise Unavailable(f"the local server did not start: {last_words} (see {self.log_file})")
            if time.monotonic() > deadline:
                raise Unavailable(f"the local server did not start in time: see {self.log_file}")
            time.sleep(0.01)
        return server

    def _is_free(self) -> bool:
        with self.locked() as free:
            return free

    def _start(self) -> subprocess.Popen[bytes]:
        if find_spec("handrail_services") is None:
            raise Unavailable(
                "no server is set: set HANDRAIL_ADDRESS and HANDRAIL_TOKEN, "
                "or install the full `handrail` distribution to run one here"
            )
        variables = {name: value for name, value in os.environ.items() if name not in _PER_COMMAND}
        with self.log_file.open("ab") as log:
            # A session of its own keeps a command's Ctrl-C away from other commands' jobs.
            return subprocess.Popen(
                [sys.executable, "-P", "-m", "handrail_services.background", str(self.path)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=variables,
                start_new_session=True,
            )

    def stop_server(self) -> Server | None:
        """Stop the live server, if there is one, and wait until it has let go of the home."""
        server = self.server()
        if server is not None:
            os.kill(server.pid, signal.SIGTERM)
            deadline = time.monotonic() + _START_SECONDS
            while not self._is_free() and self.server() in (None, server):
                if time.monotonic() > deadline:
                    raise Unavailable(f"the server (process {server.pid}) does not stop: kill it")
                time.sleep(0.02)
        return server
