"""Where the workbench is served, and how `handrail up` gives it a process. Nothing here is slow to import."""

import json
import select
import socket
import subprocess
import sys
import threading
import time
from dataclasses import asdict, dataclass
from urllib.parse import urlsplit

from handrail.rpc.address import join

DEFAULT_PORT = 7480
_EVERY_ADDRESS = ("0.0.0.0", "::")


def host_name(place: str) -> str | None:
    """Without any scheme or port."""
    try:
        return urlsplit(place if "//" in place else f"//{place}").hostname
    except ValueError:
        return None


@dataclass(frozen=True)
class Site:
    host: str
    port: int
    public_hosts: str = ""
    """Host names, with commas between."""
    tls_cert: str | None = None
    tls_key: str | None = None
    home: str | None = None
    """The home whose server is used, and whose owner `link_key` signs in. Otherwise, HANDRAIL_ADDRESS."""
    link_key: str | None = None

    @property
    def host_names(self) -> list[str]:
        """Those that it answers to, the best for a link first."""
        own = [] if self.host in _EVERY_ADDRESS else [self.host]
        named = map(host_name, self.public_hosts.replace(",", " ").split())
        return [name.lower() for name in (*named, *own, "127.0.0.1", "localhost", "::1") if name]

    @property
    def url(self) -> str:
        return f"{'https' if self.tls_cert else 'http'}://{join(self.host_names[0], self.port)}"

    @property
    def sign_in_link(self) -> str:
        return f"{self.url}/sign-in?key={self.link_key}"


def serve_on_demand(listening: socket.socket, site: Site) -> None:
    """Start the workbench when a browser first calls, so that a server which nobody visits pays nothing.

    It has a process of its own, so that no page can slow the registry, and it ends when this one does.
    """

    def keep() -> None:
        while select.select([listening], [], []):
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "handrail_web.child", str(listening.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[listening.fileno()],
                process_group=0,
            )
            assert child.stdin is not None
            with child.stdin:
                # Not as an argument, where every user of the machine could read the key.
                child.stdin.write(json.dumps(asdict(site)).encode() + b"\n")
                child.stdin.flush()
                child.wait()
            time.sleep(1)

    threading.Thread(target=keep, name="workbench", daemon=True).start()
