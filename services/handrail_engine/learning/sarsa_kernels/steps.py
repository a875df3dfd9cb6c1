"""A SARSA(lambda) step. `Lattice.values` is the same basis in NumPy, for stored policies.

The traces are not a second table. Each slot keeps a ring of its latest visits, and an error is passed back
along that, fading at each. `weights` has a row for each cell met; and `index` is a hash table of them.
"""

import math
from typing import Any

import numpy as np

from handrail.lattice import FALL_OFF, FARTHEST_CELL
from handrail_engine.compiled import kernel

FREE = -1

# Releasing the GIL and counting references would be half of a call's cost. So these cannot make arrays.
quick = kernel(fastmath={"contract", "reassoc", "arcp"}, error_model="numpy", nogil=False, _nrt=False)


def memory_type(inputs: int, groups: int, together: int, cells: int, outputs: int) -> list[Any]:
    """All that has a fixed size, as one record: each array handed to a kernel adds to the cost of a call."""
    return [
        *((name, np.float64, (outputs,)) for name in ("outputs", "bias")),
        ("widths", np.float64, (inputs,)),
        ("groups", np.int64, (groups, together)),
        ("salts", np.uint64, (groups, together + 1)),
        ("offsets", np.int64, (cells, together)),
        ("own_cell", np.int64, (inputs,)),
        ("nearness", np.float64, (inputs, 3)),
        *((name, np.int64) for name in ("reach", "rows")),
        *((name, np.float64) for name in ("learning_rate", "gamma", "fading")),
    ]


def visit_type(active: int) -> list[Any]:
    return [
        ("rows", np.int64, (active,)),
        ("strengths", np.float64, (active,)),
        ("output", np.int64),
        *((name, np.float64) for name in ("share", "constant", "reward")),
    ]


@quick
def look(memories: Any, visits: Any, index: Any, weights: Any, inputs: Any, slot: int, at: int) -> int:
    """Note a state as visit `at` of this slot, and leave its values in `outputs`. Gives the rows in use."""
    memory, visit = memories[0], visits[slot, at % visits.shape[1]]
    own_cell, nearness, groups, salts = memory.own_cell, memory.nearness, memory.groups, memory.salts
    for number in range(len(own_cell)):
        place = max(-FARTHEST_CELL, min(FARTHEST_CELL, inputs[number] / memory.widths[number]))
        own_cell[number] = math.floor(place + 0.5)
        # The neighbours' Gaussians over the middle one's, which is all that their shares depend on.
        lean = math.exp(2 * FALL_OFF * (place - own_cell[number]))
        edge = math.exp(-FALL_OFF) * memory.reach
        below, above = edge / lean, edge * lean
        middle = 1 / (below + 1 + above)
        nearness[number, 0], nearness[number, 1], nearness[number, 2] = below * middle, middle, above * middle

    outputs, offsets, rows, strengths = memory.outputs, memory.offsets, visit.rows, visit.strengths
    for output in range(len(outputs)):
        outputs[output] = memory.bias[output]
    active, squares = 0, 0.0
    for group in range(len(groups)):
        for cell in range(len(offsets)):
            key, strength = salts[group, 0], 1.0
            for axis in range(groups.shape[1]):
                number, offset = groups[group, axis], offsets[cell, axis]
                key += np.uint64(own_cell[number] + offset) * salts[group, axis + 1]
                strength *= nearness[number, offset + 1]
            place_in_index = find(index, key)
            if index[place_in_index, 1] == FREE:
                index[place_in_index, 0], index[place_in_index, 1] = np.int64(key), memory.rows
                memory.rows += 1
            row = index[place_in_index, 1]
            for output in range(len(outputs)):
                outputs[output] += strength * weights[row, output]
            rows[active], strengths[active] = row, strength
            squares += strength * strength
            active += 1
    visit.share = 1 / squares
    used: int = memory.rows
    return used


@kernel(inline="always")
def find(index: Any, key: Any) -> int:
    """The place in the index that has this key, or else the free one where it belongs."""
    last = len(index) - 1
    place = np.int64(key >> np.uint64(32)) & last
    while index[place, 1] != FREE and index[place, 0] != np.int64(key):
        place = (place + 1) & last
    return place  # type: ignore[return-value]


@quick
def fill(index: Any, keys: Any) -> None:
    for row in range(len(keys)):
        place = find(index, keys[row])
        index[place, 0], index[place, 1] = np.int64(keys[row]), row


@quick
def step(
    memories: Any,
    visits: Any,
    index: Any,
    weights: Any,
    following: Any,
    slot: int,
    at: int,
    output: int,
    constant: float,
    reward: float,
) -> int:
    """Note what was chosen at visit `at`, teach the visit before from that, and `look` at the next state."""
    visit = visits[slot, at % visits.shape[1]]
    visit.output, visit.constant, visit.reward = output, constant, reward
    if at:
        teach(memories, visits, weights, slot, at - 1, _worth(visit, weights))
    return look(memories, visits, index, weights, following, slot, at + 1)


@quick
def teach(memories: Any, visits: Any, weights: Any, slot: int, at: int, worth_after: float) -> None:
    """Move the worth of visit `at` towards its reward and the worth of what came after."""
    memory, ring = memories[0], visits.shape[1]
    visit = visits[slot, at % ring]
    change = memory.learning_rate * (visit.reward + memory.gamma * worth_after - _worth(visit, weights))
    for earlier in range(at, max(-1, at - (ring - 1)), -1):
        visit = visits[slot, earlier % ring]
        rows, strengths, amount = visit.rows, visit.strengths, change * visit.share
        for active in range(len(rows)):
            weights[rows[active], visit.output] += amount * strengths[active]
        change *= memory.fading


@kernel(inline="always")
def _worth(visit: Any, weights: Any) -> float:
    worth: float = visit.constant
    rows, strengths = visit.rows, visit.strengths
    for active in range(len(rows)):
        worth += strengths[active] * weights[rows[active], visit.output]
    return worth
