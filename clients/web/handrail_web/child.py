"""The workbench's process under `handrail up`. Its argument is the socket, and its input the site."""

import json
import os
import socket
import sys
import threading

from handrail_web.server import serve
from handrail_web.site import Site


def _end_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    site = Site(**json.loads(sys.stdin.readline()))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    serve(socket.socket(fileno=int(sys.argv[1])), site)
