"""`up`, `down`, `serve` and `worker`: the one part of the command that starts services."""

import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handrail.errors import InvalidInput, Unavailable
from handrail.home import Home
from handrail_cli.framework import Result, command, group, show

if TYPE_CHECKING:
    from socket import socket

    from handrail_web.site import Site

app = group("")

Host = Annotated[str | None, typer.Option(help="The address to listen on. By default, loopback.")]
Port = Annotated[int | None, typer.Option(help="The port; 0 takes any free one.")]
Redis = Annotated[str | None, typer.Option(metavar="URL", help="Queue jobs on this Redis (HANDRAIL_REDIS).")]
Database = Annotated[str | None, typer.Option(metavar="URL", help="Use this PostgreSQL (HANDRAIL_DATABASE).")]
TlsCert = Annotated[Path | None, typer.Option(metavar="FILE", help="The server's certificate, as PEM.")]
TlsKey = Annotated[Path | None, typer.Option(metavar="FILE", help="Its private key.")]
AllowPlaintext = Annotated[
    bool | None, typer.Option("--allow-plaintext", help="Listen beyond loopback without TLS.")
]


WebPort = Annotated[
    int | None, typer.Option(help="The workbench's port. By default 7480, or with --port any free one.")
]
PublicHosts = Annotated[
    str | None, typer.Option(metavar="A,B", help="More host names that the workbench answers to.")
]


def _settings(options: dict[str, Any]) -> Any:
    if find_spec("handrail_services") is None:
        raise Unavailable("this is handrail-client, which has no services: install the full `handrail`")
    from handrail.validation import validated
    from handrail_services.logs import start_logging
    from handrail_services.settings import Settings

    settings = validated(Settings, {name: value for name, value in options.items() if value is not None})
    start_logging(settings.log_level, settings.log_format)
    return settings


def _announce(part: str, address: str, *more_lines: str, **more: str) -> None:
    who = "Handrail" if part == "all" else f"The {part} service"
    lines = [f"{who} is listening on {address}. Ctrl-C stops it.", *more_lines]
    show(Result({"part": part, "address": address, **more}, lines), "--json" in sys.argv)


def _web_site(settings: Any, port: int | None, **more: str) -> tuple[socket, Site]:
    from handrail_services.serving.listening import open_socket
    from handrail_web.site import DEFAULT_PORT, Site

    tls = map(str, settings.tls_files() or ())
    listening = open_socket(settings.host, DEFAULT_PORT if port is None else port)
    return listening, Site(settings.host, listening.getsockname()[1], settings.public_hosts, *tls, **more)


def _announce_with_workbench(settings: Any, address: str) -> None:
    from secrets import token_urlsafe

    from handrail_web.site import serve_on_demand

    # Whoever chooses a port may be running several servers, which cannot share the default one.
    port = 0 if settings.web_port is None and settings.port is not None else settings.web_port
    try:
        listening, site = _web_site(settings, port, home=str(Home().path), link_key=token_urlsafe(24))
    except Unavailable as error:
        raise Unavailable(f"{error} with --web-port") from error
    serve_on_demand(listening, site)
    lines = "Open the workbench with this link. It signs you in, so keep it private:", site.sign_in_link
    _announce("all", address, *lines, workbench=site.url, sign_in=site.sign_in_link)


@command(app)
def serve(
    part: Annotated[
        str, typer.Argument(help="registry, induction, trainer, gateway or workbench; or all, like `up`.")
    ],
    host: Host = None,
    port: Port = None,
    redis: Redis = None,
    database: Database = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    allow_plaintext: AllowPlaintext = None,
    web_port: WebPort = None,
    public_hosts: PublicHosts = None,
) -> None:
    """Run one service alone. Clients need only the registry's address, which forwards to the others."""
    settings = _settings({name: value for name, value in locals().items() if name != "part"})
    if part == "workbench":
        listening, site = _web_site(settings, settings.web_port if settings.port is None else settings.port)
        from handrail_web.server import serve as serve_workbench

        serve_workbench(listening, site, partial(_announce, part, site.url))
        return
    from handrail_services.server import serve

    if part == "all":
        serve(None, settings, partial(_announce_with_workbench, settings))
    else:
        serve(part, settings, partial(_announce, part))


@command(app)
def up(
    host: Host = None,
    port: Port = None,
    redis: Redis = None,
    database: Database = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    allow_plaintext: AllowPlaintext = None,
    web_port: WebPort = None,
    public_hosts: PublicHosts = None,
) -> None:
    """Run every service and the workbench. Commands with the same HANDRAIL_HOME find it and its token."""
    serve("all", **locals())


@command(app)
def down() -> Result:
    """Stop the home's server. Unfinished jobs go on with the next one."""
    stopped = Home().stop_server()
    line = f"Stopped the server on {stopped.address}." if stopped else "No server is running on this home."
    return Result({"stopped": stopped is not None}, [line])


@command(app)
def worker(redis: Redis = None) -> Result:
    """Run jobs from Redis, for the registry of HANDRAIL_ADDRESS or of this home."""
    settings = _settings({"redis": redis})
    if settings.redis is None:
        raise InvalidInput("a worker needs the registry's queue: give --redis URL, or set HANDRAIL_REDIS")
    from handrail.rpc.connection import Connection
    from handrail_services.metrics import serve_metrics
    from handrail_services.queues.redis import work

    serve_metrics(settings)
    work(settings.redis.get_secret_value(), Connection(start_server=False))
    return Result({"stopped": True}, ["The worker has stopped."])
