"""The Q-network on compiled kernels: for small networks, where a framework's time goes on dispatch."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from handrail.advice import Steering
from handrail.policies import Layer
from handrail.spaces import Row
from handrail_engine.learning.kernels import update
from handrail_engine.learning.kernels.lanes import LANES
from handrail_engine.learning.kernels.passes import (
    BIAS,
    END,
    ERROR,
    GRADIENT,
    LISTS,
    LIVE,
    MOMENTUM,
    ONLINE,
    OUTPUT,
    PARTS,
    STRIDE,
    TARGET,
    TURNED,
    UNITS,
    VARIANCE,
    WEIGHT,
    Memory,
    evaluate,
)
from handrail_engine.learning.kernels.transitions import Batch
from handrail_engine.learning.network import Weights
from handrail_engine.learning.settings import DqnSettings

_KEPT = (ONLINE, TARGET, MOMENTUM, VARIANCE)


class FusedNetwork:
    """See `Network`. This class lays out the memory that `kernels.passes` describes."""

    def __init__(self, layers: Sequence[Layer], settings: DqnSettings, steering: Steering) -> None:
        self._tau = np.float32(settings.tau)
        self._max_norm = settings.max_grad_norm or math.inf
        self._choices, self._dueling = steering.choices, settings.dueling
        self._plan = plan = np.zeros(update.PLAN, np.float32)
        plan[update.CHOICES] = steering.choices
        plan[update.DUELING], plan[update.DOUBLE] = settings.dueling, settings.double_q
        plan[update.BONUS], plan[update.LEARNING_RATE] = steering.bonus, settings.learning_rate
        plan[update.MAX_NORM], plan[update.MAX_ERROR] = (
            self._max_norm,
            1 if settings.loss == "huber" else math.inf,
        )
        self._updates, self._norm = 0, 0.0

        used = 0

        def reserve(numbers: int) -> int:
            nonlocal used
            used += _padded(numbers)
            return used - _padded(numbers)

        counts = [layers[0].weight.shape[1], *(len(layer.bias) for layer in layers), settings.batch_size]
        self._layout = np.zeros((len(counts), LISTS + 2 * max(counts)), np.int64)
        for row, count in zip(self._layout, counts, strict=True):
            row[[UNITS, LIVE, STRIDE]] = count, count, _padded(count)
            row[LISTS : LISTS + 2 * count] = np.tile(np.arange(count), 2)
        self._units = self._layout[:-1]
        for below, row in pairwise(self._units):
            row[[WEIGHT, BIAS, END]] = reserve(row[UNITS] * below[STRIDE]), reserve(row[UNITS]), used
        size, used = used, PARTS * used
        for row in self._units:
            row[[OUTPUT, TURNED, ERROR]] = [
                reserve(row[STRIDE] * _padded(settings.batch_size)) for _ in range(3)
            ]
        self._first, self._second = reserve(max(counts)), reserve(max(counts))

        self._memory = _aligned_zeros(used)
        self._parts = self._memory[: PARTS * size].reshape(PARTS, size)
        answer = self._second if len(layers) % 2 else self._first
        self._answer = self._memory[answer : answer + steering.outputs]
        for view, layer in zip(self._views(ONLINE), layers, strict=True):
            view.weight[:], view.bias[:] = layer
        self._online, self._target = self._parts[ONLINE], self._parts[TARGET]
        self._target[:] = self._online

    def values(self, states: Sequence[Row]) -> list[list[float]]:
        values = []
        for state in states:
            evaluate(
                self._memory, self._layout, state, self._first, self._second, self._choices, self._dueling
            )
            values.append(self._answer.tolist())
        return values

    def learn(self, batch: Batch, imitation: float = 0.0, margin: float = 0.0) -> float:
        self._updates += 1
        self._norm = update.learn(
            self._memory, self._layout, self._plan, batch, self._updates, imitation, margin
        )
        return self._norm

    def set_learning_rate(self, rate: float) -> None:
        self._plan[update.LEARNING_RATE] = rate

    def update_target(self) -> None:
        if self._tau == 1:
            self._target[:] = self._online
        else:
            self._target += self._tau * (self._online - self._target)

    def layers(self) -> list[Layer]:
        return self._copies(ONLINE)

    def weights(self) -> Weights:
        online, target, momentum, variance = map(self._copies, _KEPT)
        return Weights(online, target, momentum, variance, self._updates)

    def load(self, weights: Weights) -> None:
        for part, layers in zip(_KEPT, weights[:4], strict=True):
            for view, layer in zip(self._views(part), layers, strict=True):
                view.weight[:], view.bias[:] = layer
        self._updates = weights.updates

    def gradients(self) -> list[Layer]:
        """Those of the latest `learn`, after clipping."""
        clip = min(1.0, self._max_norm / (self._norm + 1e-6))
        return [Layer(weight * clip, bias * clip) for weight, bias in self._views(GRADIENT)]

    def _copies(self, part: int) -> list[Layer]:
        return [Layer(weight.copy(), bias.copy()) for weight, bias in self._views(part)]

    def _views(self, part: int) -> list[Layer]:
        numbers = self._parts[part]
        return [
            Layer(
                numbers[row[WEIGHT] : row[BIAS]].reshape(row[UNITS], -1)[:, : below[UNITS]],
                numbers[row[BIAS] : row[BIAS] + row[UNITS]],
            )
            for below, row in pairwise(self._units)
        ]


def _padded(count: int) -> int:
    return int(-(-count // LANES) * LANES)


def _aligned_zeros(count: int) -> Memory:
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(count + LANES, np.float32)
    start = -spare.ctypes.data // spare.itemsize % LANES
    return spare[start : start + count]
