"""Real servers, workers and keys for the tests, all on loopback and in temporary folders."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from handrail import Client
from handrail.home import Home

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "handrail_cli"]

CART_RULES = """\
features cart_position, cart_velocity, pole_angle, pole_angular_velocity
actions left, right
if pole_angle + 0.5 * pole_angular_velocity > 0 then right
else left
"""
CIRCLE_RULES = """\
features x, y
actions up, down, left, right
if x > 0.5 then left
if x <= -0.5 then right
if y > 0.5 then down
if y <= -0.5 then up
"""


def eventually(check, seconds=60):
    """The first true value of `check`. The limit only stops a hang."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def program(name):
    """A system program. A missing one fails the test."""
    found = shutil.which(name) or max(
        map(str, Path("/usr/lib/postgresql").glob(f"*/bin/{name}")), default=None
    )
    if found is None:
        pytest.fail(f"{name} is not installed: run scripts/install-system-programs")
    return found


def make_key(path, kind="ed25519", passphrase=""):
    subprocess.run([program("ssh-keygen"), "-q", "-t", kind, "-N", passphrase, "-f", path], check=True)
    return path


def public(key):
    return Path(f"{key}.pub").read_text()


def stop(process):
    if process.poll() is None:
        process.send_signal(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        process.kill()
    process.communicate()


class Site:
    """A folder with a HANDRAIL_HOME, in which commands run as a user would run them."""

    def __init__(self, folder, **variables):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.home = Home(folder / "home")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("HANDRAIL_")}
        self.variables = inherited | {"HANDRAIL_HOME": str(self.home.path)} | variables
        self._processes, self._clients = [], []

    def spawn(self, *arguments, variables=None, **options):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            cwd=self.folder,
            env=self.variables | (variables or {}),
            text=True,
            **options,
        )
        self._processes.append(process)
        return process

    def run(self, *arguments, typed="", variables=None):
        process = self.spawn(*arguments, variables=variables)
        out, err = process.communicate(typed, timeout=300)
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def text(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *arguments, **options):
        return json.loads(self.text(*arguments, "--json", **options))

    def refusal(self, *arguments, **options):
        """The one error line of a command that must fail."""
        done = self.run(*arguments, **options)
        assert done.returncode != 0, done.stdout
        assert "Traceback" not in done.stderr, done.stderr
        (line,) = [line for line in done.stderr.splitlines() if "error: " in line]
        return line

    def start(self, *arguments, variables=None):
        """A server, once it is listening, with its `address`."""
        process = self.spawn(*arguments, "--json", variables=variables, stderr=None)
        lines = [process.stdout.readline()]
        while lines[-1] not in ("}\n", ""):
            lines.append(process.stdout.readline())
        announced = json.loads("".join(lines))
        assert "address" in announced, announced
        process.announced, process.address = announced, announced["address"]
        return process

    def up(self, *arguments, port=0, variables=None):
        return self.start("up", "--port", port, *arguments, variables=variables)

    def client(self, token=None, **options):
        self._clients.append(Client(token=token, home=self.home.path, **options))
        return self._clients[-1]

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def close(self):
        for client in self._clients:
            client.close()
        for process in reversed(self._processes):
            with suppress(ValueError):
                stop(process)
        self.home.stop_server()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


@contextmanager
def redis_server(port, *options):
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", "", *options]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    try:
        eventually(lambda: listening(port))
        yield f"redis://127.0.0.1:{port}"
    finally:
        stop(process)


@contextmanager
def postgres_server(folder):
    """Yields a function that makes a new database and returns its URL."""
    import psycopg

    # PostgreSQL refuses to run as root.
    account = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}
    if account:
        shutil.chown(folder, "nobody")
    initdb, port = Path(program("initdb")).resolve(), free_port()
    setup = [initdb, "-D", folder, "-U", "handrail", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
    subprocess.run(setup, check=True, stdout=subprocess.DEVNULL, **account)
    run = [initdb.with_name("postgres"), "-D", folder, "-h", "127.0.0.1", "-p", str(port), "-k", ""]
    process = subprocess.Popen(run, stderr=subprocess.DEVNULL, **account)
    base, names = f"postgresql://handrail@127.0.0.1:{port}", (f"db{number}" for number in range(10**6))

    def connected():
        with suppress(psycopg.OperationalError):
            return psycopg.connect(f"{base}/postgres", autocommit=True)

    def new_database():
        admin.execute(f"CREATE DATABASE {(name := next(names))}")
        return f"{base}/{name}"

    try:
        with eventually(connected) as admin:
            yield new_database
    finally:
        process.send_signal(signal.SIGQUIT)
        process.wait()
