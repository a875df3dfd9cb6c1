"""A whole DQN update in one compiled call. `Network` describes the outputs and the loss."""

import numpy as np

from handrail_engine.compiled import kernel
from handrail_engine.learning.kernels.lanes import LANES
from handrail_engine.learning.kernels.passes import (
    END,
    ERROR,
    GRADIENT,
    ONE,
    ONLINE,
    OPTIONS,
    OUTPUT,
    TARGET,
    TURNED,
    UNITS,
    Layout,
    Memory,
    adam,
    backward,
    clear,
    every,
    forward,
    inner_kernel,
)
from handrail_engine.learning.kernels.transitions import (
    ADVISED,
    CHOICE,
    DISCOUNT,
    NEXT_ADVISED,
    REWARD,
    STATE,
    Batch,
)

PLAN = 7
CHOICES, DUELING, DOUBLE, BONUS, LEARNING_RATE, MAX_NORM, MAX_ERROR = range(PLAN)
"""The numbers of a plan, which stay the same for a whole run. A MAX_ERROR of 1 gives the Huber loss."""


@inner_kernel
def _value(
    memory: Memory, layout: Layout, plan: Memory, part: int, batch: Batch, later: int, width: int
) -> None:
    """Leave the worth of each choice in its output, for the first states of the batch or the `later` ones."""
    last, choices = layout[-2], int(plan[CHOICES])
    forward(memory, layout[:-1], part * last[END], batch, STATE + later * layout[0, UNITS], width)
    values = memory[last[OUTPUT] :]
    if plan[DUELING]:
        levels = values[(last[UNITS] - 1) * width :]
        for choice in range(choices):
            for sample in range(width):
                levels[sample] -= values[np.uint64(choice * width + sample)] / plan[CHOICES]
        for choice in range(choices):
            for sample in range(width):
                values[np.uint64(choice * width + sample)] += levels[sample]
    if plan[BONUS]:
        for sample in range(len(batch)):
            advised = int(batch[sample, NEXT_ADVISED if later else ADVISED])
            if advised >= 0:
                values[advised * width + sample] += plan[BONUS]


@inner_kernel
def _pick(values: Memory, batch: Batch, flags: int, choices: int, width: int, picks: Memory) -> None:
    """The best allowed choice in each next state."""
    for sample in range(len(batch)):
        best, pick = np.float32(-np.inf), 0
        for choice in range(choices):
            value = values[np.uint64(choice * width + sample)]
            allowed = flags + choice >= batch.shape[1] or not batch[sample, flags + choice]
            better = allowed & (value > best)
            best, pick = value if better else best, choice if better else pick
        picks[sample] = pick


@kernel(**OPTIONS)
def learn(
    memory: Memory, layout: Layout, plan: Memory, batch: Batch, updates: int, imitation: float, margin: float
) -> float:
    """Update number `updates`, counting from 1."""
    samples, last, choices = len(batch), layout[-2], int(plan[CHOICES])
    width, flags = (samples + LANES - 1) // LANES * LANES, STATE + 2 * layout[0, UNITS]
    size, values, errors = last[END], memory[last[OUTPUT] :], memory[last[ERROR] :]
    wanted = memory[last[TURNED] :]  # The backward pass never turns the last layer, so its place is free.

    if plan[DOUBLE]:
        _value(memory, layout, plan, ONLINE * ONE, batch, ONE, width)
        _pick(values, batch, flags, choices, width, wanted)
    _value(memory, layout, plan, TARGET * ONE, batch, ONE, width)
    if not plan[DOUBLE]:
        _pick(values, batch, flags, choices, width, wanted)
    for sample in range(samples):
        future = values[np.uint64(int(wanted[sample]) * width + sample)]
        wanted[sample] = batch[sample, REWARD] + batch[sample, DISCOUNT] * future

    _value(memory, layout, plan, ONLINE * ONE, batch, 0 * ONE, width)
    clear(memory, last[ERROR], last[ERROR] + last[UNITS] * width)
    most = plan[MAX_ERROR]
    for sample in range(samples):
        at, advised = int(batch[sample, CHOICE]) * width + sample, int(batch[sample, ADVISED])
        error = values[at] - wanted[sample]
        error = most if error > most else error
        error = (-most if error < -most else error) / np.float32(samples)
        errors[at] = error
        if imitation and advised >= 0:
            best, rival = values[advised * width + sample] - np.float32(margin), advised
            for choice in range(choices):
                if choice != advised and values[choice * width + sample] > best:
                    best, rival = values[choice * width + sample], choice
            if rival != advised:
                errors[rival * width + sample] += imitation / samples
                errors[advised * width + sample] -= imitation / samples
        if plan[DUELING]:
            errors[(last[UNITS] - 1) * width + sample] = error
            for choice in range(choices):
                errors[np.uint64(choice * width + sample)] -= error / plan[CHOICES]

    clear(memory, GRADIENT * size, (GRADIENT + 1) * size)
    backward(memory, layout[:-1], GRADIENT * size, every(layout[-1]), width)
    return adam(memory, size, updates, float(plan[LEARNING_RATE]), float(plan[MAX_NORM]))
