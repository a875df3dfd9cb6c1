"""docker-compose.yml without containers: each service's own command and environment, as a process."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from harness import COMMAND, ROOT, Site, eventually, free_port, program

HOSTS = "registry|induction|trainer|gateway|redis"
PORTS = r"\b(74[78]\d|947\d|6379|5432)\b"


class Container:
    """A process with a folder of its own, and a log."""

    def __init__(self, folder, command, variables, check, **options):
        folder.mkdir(exist_ok=True)
        self.log = folder / "log"
        self._command, self._check = command, check
        self._options = {"env": variables, "cwd": folder, "stdin": subprocess.DEVNULL} | options
        self.process = None

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, **self._options)

    def running(self):
        return self.process is not None and self.process.poll() is None

    def healthy(self):
        return subprocess.run(self._check, capture_output=True, **self._options).returncode == 0

    def kill(self, number=signal.SIGKILL):
        if self.running():
            self.process.send_signal(number)
            self.process.wait()


class Postgres(Container):
    def __init__(self, folder, data, service, variables):
        # PostgreSQL refuses to run as root.
        account = {"user": "nobody"} if os.geteuid() == 0 else {}
        if account:
            shutil.chown(data, "nobody")
        programs, given = Path(program("initdb")).resolve().parent, service["environment"]
        (password := data / "password").write_text(given["POSTGRES_PASSWORD"])
        user, cluster, (_, *check) = given["POSTGRES_USER"], data / "cluster", service["healthcheck"]["test"]
        run = {"check": True, "stdout": subprocess.DEVNULL, "cwd": data} | account
        setup = [
            "-U",
            user,
            "--pwfile",
            password,
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        ]
        subprocess.run([programs / "initdb", "-D", cluster, *setup], **run)
        server = [programs / "postgres", "-D", cluster]
        subprocess.run(
            [server[0], "--single", "-F", *server[1:], "postgres"],
            input=f"CREATE DATABASE {user}".encode(),
            **run,
        )
        listen = ["-h", "127.0.0.1", "-p", check[check.index("-p") + 1], "-k", ""]
        super().__init__(
            folder, server + listen, variables, [programs / check[0], *check[1:]], cwd=data, **account
        )

    def kill(self, number=signal.SIGKILL):
        """Like the end of a container, this takes every one of its processes."""
        if self.running():
            children = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True).stdout
            super().kill(signal.SIGQUIT if number == signal.SIGTERM else number)
            for child in children.split():
                with suppress(ProcessLookupError):
                    os.kill(int(child), signal.SIGKILL)


class Deployment:
    """Host names become `host`, ports become free ones, and secrets become the files behind them."""

    def __init__(self, folder, host="localhost", without=(), **variables):
        self.folder, self.host = folder, host
        subprocess.run([ROOT / "deploy/make-secrets", host], cwd=folder, check=True, capture_output=True)
        self.secrets = dict(line.split("=") for line in (folder / ".env").read_text().split())
        self.certificate = str(folder / "tls/cert.pem")
        self._data = TemporaryDirectory()  # Not under pytest's folder, which PostgreSQL may not enter.
        self._inherited = {
            name: value for name, value in os.environ.items() if not name.startswith("HANDRAIL_")
        }
        self._variables, self._sites = variables, []
        self.ports = {int(port): free_port() for port in re.findall(PORTS, self._compose_file())}
        self.services = self._read(self.ports)
        self.containers = {
            name: self._container(name) for name in self.services if name not in (*without, "worker")
        }
        if "worker" not in without:
            for number in range(int(self.services["worker"]["deploy"]["replicas"])):
                self.containers[f"worker-{number}"] = self.worker(f"worker-{number}")

    @staticmethod
    def _compose_file():
        return (ROOT / "docker-compose.yml").read_text()

    def _read(self, ports):
        text = re.sub(rf"(?<=[/@])({HOSTS})(?=:\d)", self.host, self._compose_file())
        text = text.replace("@postgres:", "@127.0.0.1:")
        text = re.sub(PORTS, lambda port: str(ports[int(port[0])]), text)
        text = re.sub(r"/run/secrets/(\w+)", rf"{self.folder}/tls/\1.pem", text)
        text = re.sub(
            r"\$\{(\w+):(?:-([^}]*)|\?[^}]*)\}", lambda m: self.secrets.get(m[1]) or m[2] or "", text
        )
        if self.host == "localhost":
            text = text.replace("0.0.0.0", "127.0.0.1").replace(
                "redis-server,", "redis-server, --bind, 127.0.0.1,"
            )
        return yaml.safe_load(text)["services"]

    def _container(self, name, service=None, prefix=()):
        service, folder = service or self.services[name], self.folder / name
        given = {key: value or "" for key, value in service["environment"].items()}
        variables = self._inherited | self._variables | given | {"HANDRAIL_HOME": str(folder / "data")}
        if name == "postgres":
            return Postgres(folder, Path(self._data.name), service, variables)
        _, checker, *check = service["healthcheck"]["test"]
        entry = COMMAND if service["image"] == "handrail" else []
        checker = sys.executable if checker == "python" else program(checker)
        return Container(
            folder, [*prefix, *entry, *service["command"]], variables, [*prefix, checker, *check]
        )

    def worker(self, name, prefix=()):
        """Each has a metrics port of its own, as it would in its own container."""
        return self._container(name, self._read(self.ports | {9474: free_port()})["worker"], prefix)

    def revive(self):
        """What `restart: unless-stopped` does."""
        for container in self.containers.values():
            if not container.running():
                container.start()

    def __enter__(self):
        try:
            for stage in (("postgres", "redis"), self.containers):
                for name in stage:
                    if not self.containers[name].running():
                        self.containers[name].start()
                for name in stage:
                    eventually(self.containers[name].healthy, 120)
        except BaseException:
            self.__exit__()
            raise
        return self

    def user(self, token=None):
        token = token or self.secrets["HANDRAIL_ADMIN_TOKEN"]
        self._sites.append(
            Site(
                self.folder / f"user-{len(self._sites)}",
                HANDRAIL_ADDRESS=self.address(7470),
                HANDRAIL_TOKEN=token,
                HANDRAIL_CA=self.certificate,
            )
        )
        return self._sites[-1]

    def address(self, port):
        return f"grpcs://{self.host}:{self.ports[port]}"

    def admin(self):
        from handrail import Client

        return Client(self.address(7470), self.secrets["HANDRAIL_ADMIN_TOKEN"], ca=self.certificate)

    def __exit__(self, *_):
        for site in self._sites:
            site.close()
        for name, container in self.containers.items():
            container.kill(signal.SIGTERM if name == "postgres" else signal.SIGKILL)
        self._data.cleanup()
