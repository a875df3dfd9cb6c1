"""Waiting for a job with a progress bar, and cancelling it on Ctrl-C."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Timer
from typing import TYPE_CHECKING

from handrail_cli.terminal import harmless, note

if TYPE_CHECKING:
    from handrail.client import Client
    from handrail.rpc.records import Record

_QUIET_SECONDS = 5


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float, float | None, str], None]]:
    """A function that shows a label, how much is done of a total, and a message. Only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[message]}", markup=False),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None, message="")
        yield lambda label, done, total, message: bar.update(
            task, description=label, completed=done, total=total or None, message=harmless(message)
        )


def watch(client: Client, id: str) -> Record:
    """The job once it has succeeded; otherwise this raises the cause."""
    said: set[str] = set()
    with progress_bar() as show:

        def on_change(job: Record) -> None:
            message = "waiting for a worker" if job.status == "queued" else job.progress.message
            show(job.id, job.progress.done, job.progress.total, message)
            # With no bar, a job that stands still would otherwise look hung.
            waits = job.status == "running" and message.startswith("waiting for")
            if waits and message not in said and not sys.stderr.isatty():
                said.add(message)
                note(f"{job.id} is {message}")
            if job.status != "queued" or sys.stderr.isatty():
                unclaimed.cancel()

        unclaimed = Timer(_QUIET_SECONDS, note, [f"{id} is waiting for a worker: see `handrail doctor`"])
        unclaimed.start()
        try:
            return client.jobs.wait(id, on_change)
        finally:
            unclaimed.cancel()


def run(client: Client, submit: Callable[[], Record], detach: bool) -> Record:
    """Submit a job and, unless detached, wait for it. Ctrl-C cancels this job and no other."""
    interrupted: list[int] = []
    # Held back while submitting, or the job could be left running with nobody knowing its id.
    usual = signal.signal(signal.SIGINT, lambda number, _: interrupted.append(number))
    try:
        job = submit()
    finally:
        signal.signal(signal.SIGINT, usual)
    try:
        if interrupted:
            raise KeyboardInterrupt
        return job if detach else watch(client, job.id)
    except KeyboardInterrupt:
        client.jobs.cancel(job.id)
        note(f"Cancelled {job.id}.")
        raise
