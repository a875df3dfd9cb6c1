"""Writing transitions into the replay memory, and drawing batches from it."""

import numpy as np
from numpy.typing import NDArray

from handrail.spaces import Row
from handrail_engine.compiled import kernel

Batch = NDArray[np.float32]
"""Transitions as rows: the named columns, the state from STATE on, and the next state.

ADVISED and NEXT_ADVISED are the advised actions in the two states, or -1.
The discount is 0 after a real ending. LINK is how many rows later the episode goes on, or 0. If rules can
forbid actions, a flag for each action comes last, which is 1 where it is forbidden in the next state.
"""
CHOICE, REWARD, DISCOUNT, LINK, ADVISED, NEXT_ADVISED, STATE = range(7)

_brief = kernel(_nrt=False, nogil=False)  # Too brief to be worth counting references or handing over the GIL.


@_brief
def write(
    rows: Batch,
    number: int,
    after: int,
    state: Row,
    choice: int,
    reward: float,
    discount: float,
    following: Row,
    advised: int,
    next_advised: int,
) -> None:
    row, features = rows[number % len(rows)], len(state)
    row[CHOICE], row[REWARD], row[DISCOUNT], row[LINK] = choice, reward, discount, 0.0
    row[ADVISED], row[NEXT_ADVISED] = advised, next_advised
    for feature in range(features):
        row[STATE + feature] = state[feature]
        row[STATE + features + feature] = following[feature]
    for flag in range(STATE + 2 * features, len(row)):
        row[flag] = 0.0
    # A link points to a newer row, which outlives the row that holds it.
    if after >= 0 and number - after < len(rows):
        rows[after % len(rows), LINK] = number - after


@_brief
def gather(rows: Batch, added: int, n_steps: int, scaling: Batch, batch: Batch, drawn: int) -> int:
    """Fill `batch`, scaling its states. Draws are SplitMix64 of a count, which is the whole random state."""
    (capacity, columns), features = rows.shape, scaling.shape[1]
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
        row, early, late = batch[sample], rows[np.uint64(first)], rows[np.uint64(last)]
        row[CHOICE], row[REWARD], row[DISCOUNT] = early[CHOICE], reward, discount
        row[ADVISED], row[NEXT_ADVISED] = early[ADVISED], late[NEXT_ADVISED]
        for feature in range(features):
            centre, gain = scaling[0, feature], scaling[1, feature]
            at, later = np.uint64(STATE + feature), np.uint64(STATE + features + feature)
            row[at], row[later] = (early[at] - centre) * gain, (late[later] - centre) * gain
        for flag in range(STATE + 2 * features, columns):
            row[flag] = late[flag]
    return drawn + len(batch)
