"""What the benchmarks of the services share: a scratch home, its processes, and signed rules."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from handrail.home import Home

COMMAND = [sys.executable, "-m", "handrail_cli"]


@contextmanager
def scratch_home():
    """A new HANDRAIL_HOME for this process and its children, whatever the shell had set."""
    with TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith("HANDRAIL_")]:
            del os.environ[name]
        os.environ |= {"HANDRAIL_HOME": folder, "HANDRAIL_LOG_LEVEL": "warning", "OMP_NUM_THREADS": "1"}
        try:
            yield Path(folder)
        finally:
            Home(folder).stop_server()


@contextmanager
def running(*command):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def server(*options):
    """`handrail up` on the current home, once it answers."""
    with running(*COMMAND, "up", "--port", 0, *options) as process:
        while Home().server() is None:
            assert process.poll() is None, "the server did not start"
            time.sleep(0.05)
        yield process


def signed(client, name, source):
    """The ref of a new version, approved by a key that is made for the current home."""
    key = Home().path / "key"
    if not key.exists():
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        client.experts.add("benchmark", key.with_suffix(".pub").read_text())
    return client.rules.sign(client.rules.push(name, source), key).ref
