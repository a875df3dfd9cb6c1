"""Serving a Gymnasium environment to Handrail's jobs, from any machine that can reach the gateway."""

import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from handrail.errors import JobFailed, Unavailable
from handrail.home import Home
from handrail.simulators.declarations import DEFAULT_TIMEOUT_SECONDS
from handrail.simulators.hosting import Host, MakeEnv
from handrail.simulators.line import Dialler, Line, pauses
from handrail.v1 import simulator_pb2 as pb


def serve_simulator(
    make_env: MakeEnv,
    name: str,
    slots: int = 1,
    *,
    version: str = "1",
    team: str | None = None,
    step_timeout: float = DEFAULT_TIMEOUT_SECONDS,
    reset_timeout: float = DEFAULT_TIMEOUT_SECONDS,
    seeded: bool = True,
    threads: bool = False,
    address: str | None = None,
    token: str | None = None,
    ca: str | Path | None = None,
) -> None:
    """Offer `slots` copies of an environment as `sim:NAME`, until Ctrl-C. It reconnects by itself.

    Change `version` whenever the behaviour changes. The time-outs are seconds for one command, which may
    name every slot. With `seeded=False`, `reset` is given no seed. With `threads=True` the slots step at
    the same time, which suits environments that wait for something else. The address and token are as for
    `Client`. A token or a declaration that is refused raises the reason.
    """
    dialler = Dialler(address, token, ca=ca, start_server=False)
    host = Host(
        make_env,
        name,
        slots,
        version=version,
        team=team,
        step_timeout=step_timeout,
        reset_timeout=reset_timeout,
        seeded=seeded,
        threads=threads,
    )
    with closing(host), suppress(KeyboardInterrupt):
        if dialler.credentials()[0] is None:
            Home().ensure_server()  # Only now: a waiting simulator must not undo `handrail down`.
        _stay_attached(dialler, host)


def _stay_attached(dialler: Dialler, host: Host) -> None:
    declared, waits, complained = host.declaration, pauses(), False
    while True:
        try:
            with dialler.line(pb.AttachRequest) as line:
                team = line.exchange(pb.AttachRequest(declaration=declared)).accepted.team
                waits, complained = pauses(), False
                _say(f"sim:{declared.name} is attached: version {declared.version}, team {team}.")
                _answer_commands(line, host)
        except (Unavailable, JobFailed) as error:
            if not complained:
                _say(f"sim:{declared.name} is not attached, and keeps trying: {error}")
            complained = True
        time.sleep(next(waits))


def _answer_commands(line: Line, host: Host) -> None:
    request = None
    while True:
        command = line.exchange(request).command
        host.answer(command, (request := pb.AttachRequest()).reply)


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
