"""A whole DQN update in one compiled call, for networks of any shape.

Everything lies in one flat float32 `memory`, because each array handed to a kernel costs time. It starts with
five equal parts, each laid out like the parameters, and ends with working space. A row of `layout` says where
one layer's pieces are. Activations are units by samples, so vectors run along the batch, and the forward and
backward passes read the same weights. Padding is zero, and stays zero.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from handrail.spaces import Row
from handrail_engine.compiled import kernel
from handrail_engine.learning.lanes import (
    BLOCK,
    LANES,
    add,
    add_product,
    lane_sum,
    load,
    spread,
    store,
    transpose_block,
    where_positive,
    zeros,
)
from handrail_engine.learning.replay import CHOICE, DISCOUNT, REWARD, STATE, Batch

Memory = NDArray[np.float32]
Layout = NDArray[np.int64]

PARTS = 5
ONLINE, TARGET, GRADIENT, MOMENTUM, VARIANCE = range(PARTS)

# Columns of `layout`: a layer's sizes, the stride of its weights' rows, and then positions in `memory`.
FIELDS = 11
INPUTS, OUTPUTS, STRIDE, WEIGHT, BIAS, END, BELOW, ABOVE, BELOW_TURNED, ERROR_BELOW, ERROR_ABOVE = range(
    FIELDS
)

TILE = 4
"""Rows of a product that are summed at once. With 16 lanes, that fills both of AVX2's multipliers."""

_NEGLIGIBLE = np.float32(1e-30)

# Nothing here allocates, so reference counts are off. Inner kernels need no way in from Python.
_entry = kernel(_nrt=False, error_model="numpy", no_cfunc_wrapper=True)
_inner = kernel(_nrt=False, error_model="numpy", no_cfunc_wrapper=True, no_cpython_wrapper=True)


@_inner
def _multiply(
    memory: Memory,
    result: int,
    left: int,
    row_step: int,
    inner_step: int,
    right: int,
    rows: int,
    inner: int,
    columns: int,
) -> None:
    """result = left @ right. `left` may lie either way round; the others have rows of `columns` numbers."""
    for row in range(0, rows, TILE):
        for column in range(0, columns, LANES):
            sum0 = sum1 = sum2 = sum3 = zeros()
            at_left, at_right = left + row * row_step, right + column
            for _ in range(inner):
                vector = load(memory, at_right)
                sum0 = add_product(sum0, spread(memory, at_left), vector)
                sum1 = add_product(sum1, spread(memory, at_left + row_step), vector)
                sum2 = add_product(sum2, spread(memory, at_left + 2 * row_step), vector)
                sum3 = add_product(sum3, spread(memory, at_left + 3 * row_step), vector)
                at_left += inner_step
                at_right += columns
            at = result + row * columns + column
            store(memory, at, sum0)
            store(memory, at + columns, sum1)
            store(memory, at + 2 * columns, sum2)
            store(memory, at + 3 * columns, sum3)


@_inner
def _forward(memory: Memory, layout: Layout, part: int, batch: Batch, first_column: int, width: int) -> None:
    """Run the network at `part` on the states that start at a column of the batch."""
    for feature in range(layout[0, INPUTS]):
        at = layout[0, BELOW] + feature * width
        for sample in range(len(batch)):
            memory[np.uint64(at + sample)] = batch[sample, np.uint64(first_column + feature)]
    for number in range(len(layout)):
        layer = layout[number]
        above, outputs, bias = layer[ABOVE], layer[OUTPUTS], part + layer[BIAS]
        _multiply(
            memory,
            above,
            part + layer[WEIGHT],
            layer[STRIDE],
            np.int64(1),
            layer[BELOW],
            outputs,
            layer[INPUTS],
            width,
        )
        hidden = number < len(layout) - 1
        for unit in range(outputs):
            shift = spread(memory, bias + unit)
            for at in range(above + unit * width, above + (unit + 1) * width, LANES):
                total = add(load(memory, at), shift)
                store(memory, at, where_positive(total, total) if hidden else total)


@_inner
def _backward(memory: Memory, layout: Layout, gradient: int, width: int) -> None:
    """From the last layer's errors, fill the part at `gradient`."""
    one = np.int64(1)  # Not a literal, for which numba would compile `_multiply` again.
    for number in range(len(layout) - 1, -1, -1):
        layer = layout[number]
        inputs, outputs, stride = layer[INPUTS], layer[OUTPUTS], layer[STRIDE]
        below, turned, errors = layer[BELOW], layer[BELOW_TURNED], layer[ERROR_ABOVE]
        for unit in range(0, inputs, BLOCK):
            for sample in range(0, width, BLOCK):
                transpose_block(
                    memory, below + unit * width + sample, width, turned + sample * stride + unit, stride
                )
        _multiply(memory, gradient + layer[WEIGHT], errors, width, one, turned, outputs, width, stride)
        for unit in range(outputs):
            total = zeros()
            for at in range(errors + unit * width, errors + (unit + 1) * width, LANES):
                total = add(total, load(memory, at))
            memory[gradient + layer[BIAS] + unit] = lane_sum(total)
        if number:
            passed = layer[ERROR_BELOW]
            _multiply(memory, passed, layer[WEIGHT], one, stride, errors, inputs, outputs, width)
            for at in range(0, inputs * width, LANES):
                store(
                    memory, passed + at, where_positive(load(memory, below + at), load(memory, passed + at))
                )


@_inner
def _adam(memory: Memory, size: int, updates: int, learning_rate: float, max_norm: float) -> float:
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


@_entry
def learn(
    memory: Memory,
    layout: Layout,
    batch: Batch,
    updates: int,
    learning_rate: float,
    max_norm: float,
    max_error: float,
) -> float:
    """Update number `updates`, counting from 1. A `max_error` of 1 gives the Huber loss."""
    samples, features, last = len(batch), layout[0, INPUTS], layout[len(layout) - 1]
    width = (samples + LANES - 1) // LANES * LANES
    size, outputs, values, errors = last[END], last[OUTPUTS], last[ABOVE], last[ERROR_ABOVE]
    flags = STATE + 2 * features

    for at in range(errors, errors + outputs * width, LANES):
        store(memory, at, zeros())
    _forward(memory, layout, TARGET * size, batch, STATE + features, width)
    for sample in range(samples):
        best = np.float32(-np.inf)
        for output in range(outputs):
            if flags + output >= batch.shape[1] or not batch[sample, flags + output]:
                value = memory[values + output * width + sample]
                best = value if value > best else best
        # The wanted value waits where its error will go.
        at = int(batch[sample, CHOICE]) * width + sample
        memory[errors + at] = batch[sample, REWARD] + batch[sample, DISCOUNT] * best

    _forward(memory, layout, ONLINE * size, batch, np.int64(STATE), width)
    for sample in range(samples):
        at = int(batch[sample, CHOICE]) * width + sample
        error = np.float64(memory[values + at] - memory[errors + at])
        error = max_error if error > max_error else error
        error = -max_error if error < -max_error else error
        memory[errors + at] = error / samples

    _backward(memory, layout, GRADIENT * size, width)
    return _adam(memory, size, updates, learning_rate, max_norm)


@_entry
def evaluate(memory: Memory, layout: Layout, state: Row, first: int, second: int) -> None:
    """Run the online network on one state. Layers write to `second` and `first` by turns."""
    for at in range(layout[0, STRIDE]):
        memory[first + at] = state[at] if at < len(state) else 0.0
    for number in range(len(layout)):
        layer = layout[number]
        hidden = number < len(layout) - 1
        for unit in range(layer[OUTPUTS]):
            weights, total = layer[WEIGHT] + unit * layer[STRIDE], zeros()
            for at in range(0, layer[INPUTS], LANES):
                total = add_product(total, load(memory, weights + at), load(memory, first + at))
            value = lane_sum(total) + memory[np.uint64(layer[BIAS] + unit)]
            memory[np.uint64(second + unit)] = np.float32(0.0) if hidden & (value < 0) else value
        first, second = second, first
