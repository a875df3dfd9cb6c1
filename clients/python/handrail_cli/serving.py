"""`up`, `down`, `serve` and `worker`: the one part of the command that starts services."""

from __future__ import annotations

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from handrail.errors import InvalidInput, Unavailable
from handrail.home import Home
from handrail_cli.framework import Result, command, group, show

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


def _settings(options: dict[str, Any]) -> Any:
    if find_spec("handrail_services") is None:
        raise Unavailable("this is handrail-client, which has no services: install the full `handrail`")
    from handrail_services.logs import start_logging
    from handrail_services.settings import Settings
    from handrail_services.validation import validated

    settings = validated(Settings, {name: value for name, value in options.items() if value is not None})
    start_logging(settings.log_level, settings.log_format)
    return settings


@command(app)
def serve(
    part: Annotated[str, typer.Argument(help="registry, induction, trainer or gateway; or all, like `up`.")],
    host: Host = None,
    port: Port = None,
    redis: Redis = None,
    database: Database = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    allow_plaintext: AllowPlaintext = None,
) -> None:
    """Run one service alone. Clients need only the registry's address, which forwards to the others."""
    settings = _settings({name: value for name, value in locals().items() if name != "part"})
    from handrail_services.server import serve

    def announce(address: str) -> None:
        who = "Handrail" if part == "all" else f"The {part} service"
        line = f"{who} is listening on {address}. Ctrl-C stops it."
        show(Result({"part": part, "address": address}, [line]), "--json" in sys.argv)

    serve(None if part == "all" else part, settings, announce)


@command(app)
def up(
    host: Host = None,
    port: Port = None,
    redis: Redis = None,
    database: Database = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    allow_plaintext: AllowPlaintext = None,
) -> None:
    """Run every service in the foreground. Commands with the same HANDRAIL_HOME find it and its token."""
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
