"""Writing a file that the user named, without losing what was there."""

import shutil
from itertools import count
from pathlib import Path

from handrail.errors import InvalidInput
from handrail_cli.terminal import note


def check_output(output: Path | None, detach: bool, source: str = "") -> None:
    """Found before the job runs, and not after."""
    if output is None:
        return
    if detach:
        raise InvalidInput(
            "-o cannot be written with --detach: afterwards, use `handrail rules show REF -o FILE`"
        )
    if output.is_dir() or not output.parent.is_dir():
        raise InvalidInput(f"cannot write {output}: give a file in a folder that exists")
    if source and output.resolve() == Path(source).resolve():
        raise InvalidInput(f"{output} is the input: write the rules to another file")


def set_aside(path: Path) -> None:
    """The file may hold edits that were never pushed."""
    if path.is_file() and path.stat().st_size:
        names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
        kept = next(name for name in names if not name.exists())
        shutil.copy2(path, kept)
        note(f"The earlier {path} is now {kept}.")


def write_output(path: Path, data: bytes) -> None:
    if not (path.is_file() and path.read_bytes() == data):
        set_aside(path)
        path.write_bytes(data)
