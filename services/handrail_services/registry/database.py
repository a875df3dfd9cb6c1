"""Opening SQLite or PostgreSQL, and bringing its tables up to date."""

from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from handrail.errors import InvalidInput, Unavailable
from handrail_services.registry.schema import REVISION

_MIGRATION_LOCK = 0x68616E64


def open_database(url: str) -> Engine:
    engine = _engine(url)
    try:
        with engine.begin() as connection:
            if engine.dialect.name == "postgresql":
                connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
            if _revision(connection) != REVISION:
                _migrate(connection)
    except DBAPIError as error:
        raise unavailable(error) from error
    return engine


def unavailable(error: DBAPIError) -> Unavailable:
    return Unavailable(f"the database cannot be used: {str(error.orig).strip().splitlines()[0]}")


def _engine(url: str) -> Engine:
    try:
        parsed = make_url(url)
    except ArgumentError, ValueError:
        parsed = None
    if parsed and parsed.get_backend_name() in ("postgres", "postgresql"):
        try:
            return create_engine(
                parsed.set(drivername="postgresql+psycopg"),
                pool_pre_ping=True,
                pool_size=10,
                # A registry that froze in mid-write must not keep the others waiting for its lock.
                connect_args={"connect_timeout": 10, "options": "-c idle_in_transaction_session_timeout=60s"},
            )
        except ImportError as error:
            raise InvalidInput('PostgreSQL needs the `postgres` extra: pip install ".[postgres]"') from error
    if not parsed or parsed.get_backend_name() != "sqlite" or not parsed.database:
        raise InvalidInput("the database URL must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE")
    engine = create_engine(parsed, pool_size=10, connect_args={"timeout": 30, "isolation_level": None})

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # Python's driver would leave reads and schema changes outside the transaction.
        connection.exec_driver_sql("BEGIN")

    return engine


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def _migrate(connection: Connection) -> None:
    # Alembic is slow to import, and most starts do not need it.
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise InvalidInput(
            f"the database was written by a newer Handrail: upgrade this one ({error})"
        ) from error
