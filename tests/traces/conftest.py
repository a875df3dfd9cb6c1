import pytest

from handrail.traces import ReadOptions, read_trace


@pytest.fixture
def read(tmp_path):
    """Writes text or bytes to a file, and reads it as a trace."""

    def read(content, name="trace.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_trace(tmp_path / name, ReadOptions(**options))

    return read
