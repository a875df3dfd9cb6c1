"""The Q-network on compiled kernels: for small networks, where a framework's time goes on dispatch."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from handrail.policies import Layer
from handrail.spaces import Row
from handrail_engine.learning import fused_kernels as kernels
from handrail_engine.learning.lanes import LANES
from handrail_engine.learning.replay import Batch
from handrail_engine.learning.settings import DqnSettings


class FusedNetwork:
    """See `Network`. This class lays out the memory that `fused_kernels` describes."""

    def __init__(self, layers: Sequence[Layer], settings: DqnSettings) -> None:
        self._tau = np.float32(settings.tau)
        self._learning_rate = settings.learning_rate
        self._max_norm = settings.max_grad_norm or math.inf
        self._max_error = 1.0 if settings.loss == "huber" else math.inf
        self._updates, self._norm = 0, 0.0

        self._layout = layout = np.zeros((len(layers), kernels.FIELDS), np.int64)
        used = 0

        def reserve(numbers: int) -> int:
            nonlocal used
            used += _padded(numbers)
            return used - _padded(numbers)

        for row, layer in zip(layout, layers, strict=True):
            outputs, inputs = layer.weight.shape
            row[[kernels.INPUTS, kernels.OUTPUTS, kernels.STRIDE]] = inputs, outputs, _padded(inputs)
            row[kernels.WEIGHT] = reserve(_padded(outputs, kernels.TILE) * _padded(inputs))
            row[kernels.BIAS] = reserve(outputs)
            row[kernels.END] = used
        size, used = used, kernels.PARTS * used

        width = _padded(settings.batch_size)
        units = [_padded(count) for count in (layout[0, kernels.INPUTS], *layout[:, kernels.OUTPUTS])]
        for below, above in ((kernels.BELOW, kernels.ABOVE), (kernels.ERROR_BELOW, kernels.ERROR_ABOVE)):
            starts = [reserve(count * width) for count in units]
            layout[:, below], layout[:, above] = starts[:-1], starts[1:]
        layout[:, kernels.BELOW_TURNED] = [reserve(width * stride) for stride in layout[:, kernels.STRIDE]]
        self._first, self._second = reserve(max(units)), reserve(max(units))

        self._memory = _aligned_zeros(used)
        self._parts = self._memory[: kernels.PARTS * size].reshape(kernels.PARTS, size)
        answer = self._second if len(layers) % 2 else self._first
        self._answer = self._memory[answer : answer + len(layers[-1].bias)]
        for view, layer in zip(self._views(kernels.ONLINE), layers, strict=True):
            view.weight[:], view.bias[:] = layer
        self._online, self._target = self._parts[kernels.ONLINE], self._parts[kernels.TARGET]
        self._target[:] = self._online

    def values(self, states: Sequence[Row]) -> list[list[float]]:
        values = []
        for state in states:
            kernels.evaluate(self._memory, self._layout, state, self._first, self._second)
            values.append(self._answer.tolist())
        return values

    def learn(self, batch: Batch) -> float:
        self._updates += 1
        self._norm = kernels.learn(
            self._memory,
            self._layout,
            batch,
            self._updates,
            self._learning_rate,
            self._max_norm,
            self._max_error,
        )
        return self._norm

    def update_target(self) -> None:
        if self._tau == 1:
            self._target[:] = self._online
        else:
            self._target += self._tau * (self._online - self._target)

    def layers(self) -> list[Layer]:
        return [Layer(weight.copy(), bias.copy()) for weight, bias in self._views(kernels.ONLINE)]

    def gradients(self) -> list[Layer]:
        """Those of the latest `learn`, after clipping."""
        clip = min(1.0, self._max_norm / (self._norm + 1e-6))
        return [Layer(weight * clip, bias * clip) for weight, bias in self._views(kernels.GRADIENT)]

    def _views(self, part: int) -> list[Layer]:
        numbers = self._parts[part]
        fields = [kernels.INPUTS, kernels.OUTPUTS, kernels.STRIDE, kernels.WEIGHT, kernels.BIAS]
        return [
            Layer(numbers[weight:bias].reshape(-1, stride)[:outputs, :inputs], numbers[bias : bias + outputs])
            for inputs, outputs, stride, weight, bias in self._layout[:, fields]
        ]


def _padded(count: int, multiple: int = LANES) -> int:
    return int(-(-count // multiple) * multiple)


def _aligned_zeros(count: int) -> kernels.Memory:
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(count + LANES, np.float32)
    start = -spare.ctypes.data // spare.itemsize % LANES
    return spare[start : start + count]
