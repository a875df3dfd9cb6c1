"""How fast one token may call, so that a script gone wrong cannot take the registry from everyone else."""

import time

from handrail.errors import LimitExceeded

_BURST_SECONDS = 10


class RateLimit:
    def __init__(self, per_second: float, what: str) -> None:
        self._per_second, self._what = per_second, what
        self._paid_until: dict[str, float] = {}

    def admit(self, token: str) -> None:
        """Each call is owed a share of a second, and a token may run up a burst's worth."""
        now = time.monotonic()
        paid_until = max(self._paid_until.get(token, now), now)
        if paid_until - now >= _BURST_SECONDS:
            raise LimitExceeded(
                f"the token {token} is past its limit of {self._per_second:,g} {self._what} a second: "
                "slow down, or send batches"
            )
        self._paid_until[token] = paid_until + 1 / self._per_second
