"""Puts the pages behind the gate, and serves them."""

import asyncio
import pkgutil
import signal
import socket
import ssl
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from nicegui import app, ui

import handrail
from handrail.errors import InvalidInput
from handrail.rpc.connection import Connection
from handrail_web import pages
from handrail_web.frame import no_such_page
from handrail_web.gate import Gate
from handrail_web.sessions import Sessions
from handrail_web.sign_in import SignIn
from handrail_web.site import Site

_STATIC = Path(__file__).with_name("static")
# Most of them only wait for the registry.
_THREADS = 32


def _application(site: Site) -> Gate:
    for module in pkgutil.iter_modules(pages.__path__):
        import_module(f"{pages.__name__}.{module.name}")
    app.add_static_files("/static", _STATIC, max_cache_age=0)
    ui.add_head_html(
        f'<link rel="stylesheet" href="/static/workbench.css?{handrail.__version__}">', shared=True
    )
    app.colors(primary="#0b5fa5", negative="#b3420a")
    app.on_startup(lambda: asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS)))

    # The token is a placeholder: every call carries the visitor's own.
    sessions = Sessions(Connection(token="none", home=site.home, start_server=False))
    outer = FastAPI(openapi_url=None)
    SignIn(site, sessions).add_routes(outer)
    ui.run_with(
        outer,
        root=no_such_page,
        title="Handrail",
        favicon=_STATIC / "icon.svg",
        language="en-US",
        tailwind=False,
        reconnect_timeout=30,
        binding_refresh_interval=None,
        show_welcome_message=False,
    )
    return Gate(outer, site, sessions)


def serve(listening: socket.socket, site: Site, announce: Callable[[], None] = lambda: None) -> None:
    """Until SIGINT or SIGTERM."""
    config = uvicorn.Config(
        _application(site),
        ssl_certfile=site.tls_cert,
        ssl_keyfile=site.tls_key,
        # The log of requests would hold the sign-in link.
        access_log=False,
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    try:
        config.load()
    except ssl.SSLError as error:
        raise InvalidInput(f"cannot listen on {site.url}: check the TLS certificate and key") from error
    # Having stopped, uvicorn raises the signal again, which would make a clean stop look like a failure.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    # NumPy gives up the interpreter at every call, and would wait 5 ms each time for someone else's check.
    sys.setswitchinterval(0.0002)
    announce()
    uvicorn.Server(config).run([listening])
