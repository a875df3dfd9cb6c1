"""How job ids reach workers. A queue holds nothing else, so losing one loses nothing."""

from collections.abc import Mapping
from typing import Protocol

QUICK_KINDS = ("induce", "evaluate")
"""These go first, in this order, so that a long line of runs does not starve them."""
QUICK_WAIT_SECONDS = 2
"""After this, a quick job is run beside a long one instead of waiting for its end."""


class JobQueue(Protocol):
    def offer(self, jobs: Mapping[str, str]) -> None:
        """Make sure that these ids, given with their kinds, are in the queue. A repeat does no harm."""

    def workers(self) -> int: ...

    def close(self) -> None: ...


def rank(kind: str) -> int:
    """Lower goes first."""
    return QUICK_KINDS.index(kind) if kind in QUICK_KINDS else len(QUICK_KINDS)
