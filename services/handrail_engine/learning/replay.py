"""The replay memory: one float32 row for each transition."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from handrail.errors import LimitExceeded
from handrail.spaces import Row
from handrail_engine.compiled import kernel
from handrail_engine.learning.settings import MAX_REPLAY_BYTES, DqnSettings

Batch = NDArray[np.float32]
"""Transitions as rows: CHOICE, REWARD, DISCOUNT, LINK, the state from STATE on, and the next state.

The discount is 0 after a real ending. LINK is how many rows later the episode goes on, or 0. If rules can
forbid actions, a flag for each action comes last, which is 1 where it is forbidden in the next state.
"""
CHOICE, REWARD, DISCOUNT, LINK, STATE = range(5)

_brief = kernel(_nrt=False, nogil=False)  # Too brief to be worth counting references or handing over the GIL.


class Replay:
    """The latest `capacity` steps, sampled uniformly with replacement as transitions of up to `n_steps`."""

    def __init__(self, settings: DqnSettings, capacity: int, features: int, flags: int, seed: int) -> None:
        columns = STATE + 2 * features + flags
        if capacity > (most := MAX_REPLAY_BYTES // (4 * columns)):
            raise LimitExceeded(
                f"a replay of {capacity:,} steps with {features:,} features is past the limit of "
                f"{MAX_REPLAY_BYTES // 2**30} GiB: set buffer_size to {most} or less"
            )
        self.rows = np.zeros((capacity, columns), np.float32)
        self.added = 0
        self._drawn = seed
        self._features, self._gamma, self._n_steps = features, settings.gamma, settings.n_steps
        self._batch = np.zeros((settings.batch_size, columns), np.float32)

    def add(
        self,
        state: Row,
        choice: int,
        reward: float,
        terminated: bool,
        following: Row,
        forbidden: Sequence[int] = (),
        after: int = -1,
    ) -> int:
        """Store a step and give its number. `after` is the number of the step before it in its episode."""
        number = self.added
        _write(self.rows, number, after, state, choice, reward, 0.0 if terminated else self._gamma, following)
        for action in forbidden:
            self.rows[number % len(self.rows), STATE + 2 * self._features + action] = 1.0
        self.added = number + 1
        return number

    def sample(self) -> Batch:
        """A batch, which the next call overwrites."""
        self._drawn = _gather(self.rows, self.added, self._features, self._n_steps, self._batch, self._drawn)
        return self._batch


@_brief
def _write(
    rows: Batch,
    number: int,
    after: int,
    state: Row,
    choice: int,
    reward: float,
    discount: float,
    following: Row,
) -> None:
    row, features = rows[number % len(rows)], len(state)
    row[CHOICE], row[REWARD], row[DISCOUNT], row[LINK] = choice, reward, discount, 0.0
    for feature in range(features):
        row[STATE + feature] = state[feature]
        row[STATE + features + feature] = following[feature]
    for flag in range(STATE + 2 * features, len(row)):
        row[flag] = 0.0
    # A link points to a newer row, which outlives the row that holds it.
    if after >= 0 and number - after < len(rows):
        rows[after % len(rows), LINK] = number - after


@_brief
def _gather(rows: Batch, added: int, features: int, n_steps: int, batch: Batch, drawn: int) -> int:
    """Fill `batch`. Draws are SplitMix64 of a count, so the count is the whole random state."""
    capacity, columns = rows.shape
    size = np.uint64(added if added < capacity else capacity)
    for sample in range(len(batch)):
        bits = np.uint64(drawn + sample) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        first = last = np.int64((bits >> np.uint64(32)) * size >> np.uint64(32))
        reward, discount = rows[first, REWARD], rows[first, DISCOUNT]
        for _ in range(n_steps - 1):
            if not rows[last, LINK]:
                break
            last += int(rows[last, LINK])
            last -= capacity if last >= capacity else 0
            reward += discount * rows[last, REWARD]
            discount *= rows[last, DISCOUNT]
        for column in range(columns):
            batch[sample, column] = rows[np.uint64(first if column < STATE + features else last), column]
        batch[sample, REWARD], batch[sample, DISCOUNT] = reward, discount
    return drawn + len(batch)
