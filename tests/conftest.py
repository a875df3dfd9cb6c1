import signal
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from harness import Site, free_port, make_key, postgres_server, redis_server

# A shell ignores SIGINT in what it runs in the background, and commands would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site


@pytest.fixture
def redis():
    with redis_server(free_port()) as url:
        yield url


@pytest.fixture(scope="session")
def new_postgres():
    # Not under pytest's own folder, which the server's account may not enter.
    with TemporaryDirectory() as folder, postgres_server(Path(folder)) as new_database:
        yield new_database


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    """Private key files from ssh-keygen, by person."""
    folder = tmp_path_factory.mktemp("keys")
    return {person: make_key(folder / person) for person in ("ann", "bob", "cat", "ann2")}
