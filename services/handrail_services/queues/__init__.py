"""How job ids reach workers. A queue holds nothing else, so losing one loses nothing."""

from collections.abc import Mapping
from typing import Protocol

QUICK_KINDS = ("induce", "evaluate")
"""These go first, so that a long line of runs does not starve them."""


class JobQueue(Protocol):
    def offer(self, jobs: Mapping[str, str]) -> None:
        """Make sure that these ids, given with their kinds, are in the queue. A repeat does no harm."""

    def close(self) -> None: ...
