"""The workbench's process under `handrail up`. Its argument is the socket, and its input the site."""

import json
import os
import signal
import socket
import sys
import threading
import time

from handrail_web.server import serve
from handrail_web.site import Site

_GRACE_SECONDS = 5


def _end_with_parent() -> None:
    sys.stdin.read()
    os.kill(os.getpid(), signal.SIGTERM)
    # An experiment's threads would go on waiting for the registry that has just gone.
    time.sleep(_GRACE_SECONDS)
    os._exit(0)


if __name__ == "__main__":
    site = Site(**json.loads(sys.stdin.readline()))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    serve(socket.socket(fileno=int(sys.argv[1])), site)
