"""The replay memory: one float32 row for each transition."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from handrail.errors import LimitExceeded
from handrail.spaces import Row
from handrail_engine.compiled import kernel
from handrail_engine.learning.settings import MAX_REPLAY_BYTES

Batch = NDArray[np.float32]
"""Transitions as rows: CHOICE, REWARD, DISCOUNT, the state from STATE on, and the next state.

The discount is 0 after a real ending. If rules can forbid actions, a flag for each action follows, which is
1 where it is forbidden in the next state.
"""
CHOICE, REWARD, DISCOUNT, STATE = range(4)


class Replay:
    """The latest `capacity` transitions, sampled uniformly with replacement."""

    def __init__(self, capacity: int, features: int, flags: int, batch_size: int, seed: int) -> None:
        columns = STATE + 2 * features + flags
        if 4 * capacity * columns > MAX_REPLAY_BYTES:
            raise LimitExceeded(
                f"a replay of {capacity:,} steps with {features:,} features is past the limit of "
                f"{MAX_REPLAY_BYTES // 2**30} GiB: set buffer_size to {MAX_REPLAY_BYTES // (4 * columns)} or less"
            )
        self.rows = np.zeros((capacity, columns), np.float32)
        self.added = 0
        self._drawn = seed
        self._batch = np.zeros((batch_size, columns), np.float32)

    def add(
        self,
        state: Row,
        choice: int,
        reward: float,
        discount: float,
        following: Row,
        forbidden: Sequence[int],
    ) -> None:
        place = self.added % len(self.rows)
        _write(self.rows, place, state, choice, reward, discount, following)
        for action in forbidden:
            self.rows[place, STATE + 2 * len(state) + action] = 1.0
        self.added += 1

    def sample(self) -> Batch:
        """A batch, which the next call overwrites."""
        self._drawn = _gather(self.rows, self.added, self._batch, self._drawn)
        return self._batch


@kernel(_nrt=False)
def _write(
    rows: Batch, place: int, state: Row, choice: int, reward: float, discount: float, following: Row
) -> None:
    rows[place, CHOICE], rows[place, REWARD], rows[place, DISCOUNT] = choice, reward, discount
    features = len(state)
    for feature in range(features):
        rows[place, STATE + feature] = state[feature]
        rows[place, STATE + features + feature] = following[feature]
    for flag in range(STATE + 2 * features, rows.shape[1]):
        rows[place, flag] = 0.0


@kernel(_nrt=False)
def _gather(rows: Batch, added: int, batch: Batch, drawn: int) -> int:
    """Fill `batch`. Draws are SplitMix64 of a count, so the count is the whole random state."""
    size = np.uint64(added if added < len(rows) else len(rows))
    for sample in range(len(batch)):
        bits = np.uint64(drawn + sample) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        place = (bits ^ (bits >> np.uint64(31))) % size
        for column in range(rows.shape[1]):
            batch[sample, column] = rows[place, column]
    return drawn + len(batch)
