"""How users name a simulator: `sim:NAME`, or `sim:NAME@VERSION`."""

import re
from typing import NamedTuple

from handrail.errors import InvalidInput
from handrail.refs import checked_word

PREFIX = "sim:"
_VERSION = re.compile(r"[A-Za-z0-9_.+-]{1,100}")


class SimulatorRef(NamedTuple):
    name: str
    version: str = ""
    """Empty accepts any."""

    def __str__(self) -> str:
        return f"{self.name}@{self.version}" if self.version else self.name

    def matches(self, name: str, version: str) -> bool:
        return name == self.name and self.version in ("", version)


def is_simulator(env_id: str) -> bool:
    return env_id.startswith(PREFIX)


def checked_version(version: str) -> str:
    if not _VERSION.fullmatch(version):
        raise InvalidInput(
            f"{version[:120]!r} is not a valid simulator version: "
            "use 1 to 100 ASCII letters, digits, '_', '.', '+' and '-'"
        )
    return version


def parse_simulator(text: str) -> SimulatorRef:
    name, at, version = text.removeprefix(PREFIX).partition("@")
    return SimulatorRef(checked_word(name, "simulator name"), checked_version(version) if at else "")
