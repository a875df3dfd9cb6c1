"""The Q-network as the training loop sees it, and the choice of what computes it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from handrail.advice import Steering
from handrail.policies import Layer
from handrail.spaces import Row
from handrail_engine.learning.kernels.transitions import Batch
from handrail_engine.learning.settings import DqnSettings

FUSED_WORK = 30_000_000
"""Weights times batch size, up to which `backend=auto` takes the fused kernel. Past it, torch catches up."""


class Weights(NamedTuple):
    """All that a network has learned, in a form that does not depend on what computes it."""

    online: list[Layer]
    target: list[Layer]
    momentum: list[Layer]
    variance: list[Layer]
    updates: int


class Network(Protocol):
    """A ReLU network, its target network and its Adam optimiser.

    Its outputs are those of `Steering`. With `dueling`, the last layer has one more unit: the level of the
    state, around which the values of the choices are centred.
    """

    def values(self, states: Sequence[Row]) -> list[list[float]]:
        """The value of each output in each state."""

    def learn(self, batch: Batch, imitation: float = 0.0, margin: float = 0.0) -> float:
        """One gradient step, whose norm before clipping it gives.

        The loss is the temporal-difference loss, plus `imitation` times how far the advised action falls
        short of beating every other by `margin`.
        """

    def set_learning_rate(self, rate: float) -> None: ...

    def update_target(self) -> None:
        """Move the target network by `tau` towards this one."""

    def layers(self) -> list[Layer]:
        """A copy of the weights and biases."""

    def weights(self) -> Weights: ...

    def load(self, weights: Weights) -> None: ...


def initial_layers(widths: Sequence[int], random: np.random.Generator) -> list[Layer]:
    """Random layers from the inputs to the outputs, distributed as `torch.nn.Linear` starts."""

    def draw(inputs: int, *shape: int) -> np.typing.NDArray[np.float32]:
        return random.uniform(-(inputs**-0.5), inputs**-0.5, shape).astype(np.float32)

    return [
        Layer(draw(inputs, outputs, inputs), draw(inputs, outputs)) for inputs, outputs in pairwise(widths)
    ]


def make_network(layers: Sequence[Layer], settings: DqnSettings, steering: Steering) -> Network:
    small = sum(layer.weight.size for layer in layers) * settings.batch_size <= FUSED_WORK
    if settings.backend == "numba" or (
        settings.backend == "auto" and small and "cuda" not in settings.device
    ):
        from handrail_engine.learning.fused_network import FusedNetwork

        return FusedNetwork(layers, settings, steering)
    from handrail_engine.learning.torch_network import TorchNetwork

    return TorchNetwork(layers, settings, steering)
