"""The Q-network as the training loop sees it, and the choice of what computes it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np

from handrail.errors import LimitExceeded
from handrail.policies import Layer
from handrail.spaces import Row
from handrail_engine.learning.replay import Batch
from handrail_engine.learning.settings import MAX_ACTIVATIONS, MAX_PARAMETERS, DqnSettings

FUSED_WORK = 30_000_000
"""Weights times batch size, up to which `backend=auto` takes the fused kernel. Past it, torch catches up."""


class Network(Protocol):
    """A ReLU network, its target network and its Adam optimiser."""

    def values(self, states: Sequence[Row]) -> list[list[float]]:
        """The value of each output in each state."""

    def learn(self, batch: Batch) -> float:
        """One gradient step on the temporal-difference loss. Gives the gradient's norm before clipping."""

    def update_target(self) -> None:
        """Move the target network by `tau` towards this one."""

    def layers(self) -> list[Layer]:
        """A copy of the weights and biases."""


def initial_layers(widths: Sequence[int], random: np.random.Generator) -> list[Layer]:
    """Random layers from the inputs to the outputs, distributed as `torch.nn.Linear` starts."""
    parameters = sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))
    if parameters > MAX_PARAMETERS:
        raise LimitExceeded(
            f"the network would have {parameters:,} parameters, and the limit is {MAX_PARAMETERS:,}: "
            "set a smaller net_arch"
        )

    def draw(inputs: int, *shape: int) -> np.typing.NDArray[np.float32]:
        return random.uniform(-(inputs**-0.5), inputs**-0.5, shape).astype(np.float32)

    return [
        Layer(draw(inputs, outputs, inputs), draw(inputs, outputs)) for inputs, outputs in pairwise(widths)
    ]


def make_network(layers: Sequence[Layer], settings: DqnSettings) -> Network:
    units = layers[0].weight.shape[1] + sum(len(layer.bias) for layer in layers)
    if units * settings.batch_size > MAX_ACTIVATIONS:
        raise LimitExceeded(
            f"batch_size={settings.batch_size} is too large for a network of {units:,} units: "
            f"set it to {MAX_ACTIVATIONS // units} or less"
        )
    small = sum(layer.weight.size for layer in layers) * settings.batch_size <= FUSED_WORK
    if settings.backend == "numba" or (
        settings.backend == "auto" and small and "cuda" not in settings.device
    ):
        from handrail_engine.learning.fused_network import FusedNetwork

        return FusedNetwork(layers, settings)
    from handrail_engine.learning.torch_network import TorchNetwork

    return TorchNetwork(layers, settings)
