"""The forward and backward passes and Adam, for networks of any shape.

Everything lies in one flat float32 `memory`, because each array handed to a kernel costs time. It starts with
five equal parts, each laid out like the parameters, and ends with working space. A row of `layout` says where
one layer's pieces are. Activations are units by samples, so vectors run along the batch, and the forward and
backward passes read the same weights. Padding is zero, and stays zero.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.spaces import Row
from handrail_engine.compiled import kernel
from handrail_engine.learning.kernels.lanes import (
    BLOCK,
    LANES,
    add,
    add_product,
    any_nonzero,
    lane_sum,
    load,
    spread,
    store,
    transpose_block,
    where_positive,
    zeros,
)
from handrail_engine.learning.kernels.transitions import Batch

Memory = NDArray[np.float32]
Layout = NDArray[np.int64]

PARTS = 5
ONLINE, TARGET, GRADIENT, MOMENTUM, VARIANCE = range(PARTS)

# A row of `layout` describes one layer of units, the inputs being row 0: how many there are, that number
# padded to whole vectors, how many are live, and then positions in `memory`. From LISTS on come the numbers
# of all the units, and then of the live ones. A last row lists the samples of a batch in the same way.
UNITS, STRIDE, LIVE, WEIGHT, BIAS, END, OUTPUT, TURNED, ERROR, LISTS = range(10)

TILE = 4
"""Rows of a product that are summed at once. With 16 lanes, that fills both of AVX2's multipliers."""

ONE: Any = np.int64(1)  # For a literal 1, numba would compile `_multiply` again.
_NEGLIGIBLE = np.float32(1e-30)

# Nothing here allocates, so reference counts are off. Inner kernels need no way in from Python.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
inner_kernel = kernel(**OPTIONS, no_cpython_wrapper=True)


@kernel(inline="always")
def every(layer: Layout) -> Layout:
    return layer[LISTS : LISTS + layer[UNITS]]


@kernel(inline="always")
def _live(layer: Layout) -> Layout:
    """The units that some sample of the batch excites. The rest, often half, add nothing in either pass."""
    return layer[LISTS + layer[UNITS] : LISTS + layer[UNITS] + layer[LIVE]]


@inner_kernel
def _multiply(
    memory: Memory,
    result: int,
    left: int,
    row_step: int,
    inner_step: int,
    right: int,
    rows: Layout,
    inner: Layout,
    columns: int,
) -> None:
    """result[rows] = left[rows, inner] @ right[inner]. Only `left` may lie either way round."""
    last = len(rows) - 1
    for tile in range(0, len(rows), TILE):
        # A short last tile repeats its last row.
        row0, row1 = rows[tile], rows[tile + 1 if tile + 1 < last else last]
        row2, row3 = rows[tile + 2 if tile + 2 < last else last], rows[tile + 3 if tile + 3 < last else last]
        left0, left1 = left + row0 * row_step, left + row1 * row_step
        left2, left3 = left + row2 * row_step, left + row3 * row_step
        for column in range(0, columns, LANES):
            sum0 = sum1 = sum2 = sum3 = zeros()
            for term in range(len(inner)):
                vector, along = load(memory, right + column + inner[term] * columns), inner[term] * inner_step
                sum0 = add_product(sum0, spread(memory, left0, along), vector)
                sum1 = add_product(sum1, spread(memory, left1, along), vector)
                sum2 = add_product(sum2, spread(memory, left2, along), vector)
                sum3 = add_product(sum3, spread(memory, left3, along), vector)
            store(memory, result + row0 * columns + column, sum0)
            store(memory, result + row1 * columns + column, sum1)
            store(memory, result + row2 * columns + column, sum2)
            store(memory, result + row3 * columns + column, sum3)


@inner_kernel
def clear(memory: Memory, start: int, stop: int) -> None:
    for at in range(start, stop, LANES):
        store(memory, at, zeros())


@inner_kernel
def forward(memory: Memory, layout: Layout, part: int, batch: Batch, first_column: int, width: int) -> None:
    """Run the network at `part` on the states that start at a column of the batch."""
    for feature in range(layout[0, UNITS]):
        at = layout[0, OUTPUT] + feature * width
        for sample in range(len(batch)):
            memory[np.uint64(at + sample)] = batch[sample, np.uint64(first_column + feature)]
    for number in range(1, len(layout)):
        below, layer = layout[number - 1], layout[number]
        units, output, weight, bias = layer[UNITS], layer[OUTPUT], part + layer[WEIGHT], part + layer[BIAS]
        _multiply(
            memory, output, weight, below[STRIDE], ONE, below[OUTPUT], every(layer), _live(below), width
        )
        last, live = number == len(layout) - 1, 0
        for unit in range(units):
            shift, excited = spread(memory, bias, unit), zeros()
            for vector in range(width // LANES):
                at = output + unit * width + vector * LANES
                total = add(load(memory, at), shift)
                total = total if last else where_positive(total, total)
                store(memory, at, total)
                excited = add(excited, total)
            layer[np.uint64(LISTS + units + live)] = unit
            live += last | any_nonzero(excited)
        layer[LIVE] = live


@inner_kernel
def backward(memory: Memory, layout: Layout, gradient: int, samples: Layout, width: int) -> None:
    """From the last layer's errors, fill the part at `gradient`, which starts as zeros."""
    for number in range(len(layout) - 1, 0, -1):
        below, layer = layout[number - 1], layout[number]
        stride, inputs, turned = below[STRIDE], below[OUTPUT], below[TURNED]
        errors, weight, live = layer[ERROR], layer[WEIGHT], _live(layer)
        for unit in range(0, below[UNITS], BLOCK):
            for sample in range(0, width, BLOCK):
                source, to = inputs + unit * width + sample, turned + sample * stride + unit
                transpose_block(memory, source, width, to, stride)
        _multiply(memory, gradient + weight, errors, width, ONE, turned, live, samples, stride)
        for unit in live:
            total = zeros()
            for vector in range(width // LANES):
                total = add(total, load(memory, errors + unit * width + vector * LANES))
            memory[np.uint64(gradient + layer[BIAS] + unit)] = lane_sum(total)
        if number > 1:
            passed = below[ERROR]
            _multiply(memory, passed, weight, ONE, stride, errors, _live(below), live, width)
            for at in range(0, below[UNITS] * width, LANES):
                store(
                    memory, passed + at, where_positive(load(memory, inputs + at), load(memory, passed + at))
                )


@inner_kernel
def adam(memory: Memory, size: int, updates: int, learning_rate: float, max_norm: float) -> float:
    """Clip the gradient and step, with torch's constants. Gives the norm before clipping."""
    squares = zeros()
    for at in range(GRADIENT * size, (GRADIENT + 1) * size, LANES):
        squares = add_product(squares, load(memory, at), load(memory, at))
    norm = math.sqrt(lane_sum(squares))
    clip = np.float32(max_norm / (norm + 1e-6) if norm + 1e-6 > max_norm else 1.0)
    correction = math.sqrt(1.0 - math.pow(0.999, updates))
    rate = np.float32(learning_rate * correction / (1.0 - math.pow(0.9, updates)))
    epsilon = np.float32(1e-8 * correction)
    gradients, momenta, variances = (
        memory[GRADIENT * size :],
        memory[MOMENTUM * size :],
        memory[VARIANCE * size :],
    )
    for at in range(size):
        gradient = gradients[at] * clip
        momentum = np.float32(0.9) * momenta[at] + np.float32(0.1) * gradient
        variance = np.float32(0.999) * variances[at] + np.float32(0.001) * gradient * gradient
        # A dead unit's moments would decay into denormal numbers, on which CPUs are slow.
        momenta[at] = momentum if abs(momentum) > _NEGLIGIBLE else np.float32(0.0)
        variances[at] = variance if variance > _NEGLIGIBLE else np.float32(0.0)
        memory[at] -= rate * momentum / (math.sqrt(variance) + epsilon)
    return norm


@kernel(**OPTIONS, nogil=False)  # Too brief to be worth handing over the GIL.
def evaluate(
    memory: Memory, layout: Layout, state: Row, first: int, second: int, choices: int, dueling: bool
) -> None:
    """Run the online network on one state. Layers write to `second` and `first` by turns."""
    for at in range(layout[0, STRIDE]):
        memory[first + at] = state[at] if at < len(state) else 0.0
    for number in range(1, len(layout) - 1):
        layer, stride, hidden = layout[number], layout[number - 1, STRIDE], number < len(layout) - 2
        weight, bias = layer[WEIGHT], layer[BIAS]
        for unit in range(layer[UNITS]):
            total = zeros()
            for vector in range(stride // LANES):
                at = vector * LANES
                total = add_product(
                    total, load(memory, weight + unit * stride + at), load(memory, first + at)
                )
            value = lane_sum(total) + memory[np.uint64(bias + unit)]
            memory[np.uint64(second + unit)] = np.float32(0.0) if hidden & (value < 0) else value
        first, second = second, first
    if dueling:
        level = memory[first + layout[-2, UNITS] - 1]
        for choice in range(choices):
            level -= memory[first + choice] / np.float32(choices)
        for choice in range(choices):
            memory[first + choice] += level
