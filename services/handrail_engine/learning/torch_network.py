"""The Q-network in torch: for large networks and CUDA, and the reference for the fused one."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from handrail.errors import InvalidInput
from handrail.policies import Layer
from handrail.spaces import Row
from handrail_engine.learning.replay import CHOICE, DISCOUNT, REWARD, STATE, Batch
from handrail_engine.learning.settings import DqnSettings


class TorchNetwork:
    """See `Network`."""

    def __init__(self, layers: Sequence[Layer], settings: DqnSettings) -> None:
        self._settings, self._device = settings, _device(settings.device)
        self._features = layers[0].weight.shape[1]
        self._linears = [_linear(layer, self._device) for layer in layers]
        self._online = nn.Sequential(*[part for linear in self._linears for part in (linear, nn.ReLU())][:-1])
        self._target = copy.deepcopy(self._online).requires_grad_(False)
        self._adam = torch.optim.Adam(self._online.parameters(), settings.learning_rate, fused=True)

    @torch.no_grad()
    def values(self, states: Sequence[Row]) -> list[list[float]]:
        inputs = torch.from_numpy(np.array(states, np.float32).reshape(-1, self._features))
        values: list[list[float]] = self._online(inputs.to(self._device)).tolist()
        return values

    def learn(self, batch: Batch) -> float:
        rows = torch.from_numpy(batch).to(self._device)
        states, following, forbidden = rows[:, STATE:].tensor_split(
            [self._features, 2 * self._features], dim=1
        )
        future = self._target(following)
        future[:, : forbidden.shape[1]].masked_fill_(forbidden > 0, -math.inf)
        wanted = rows[:, REWARD] + rows[:, DISCOUNT] * future.amax(dim=1)
        predicted = self._online(states).gather(1, rows[:, CHOICE, None].long())[:, 0]
        if self._settings.loss == "huber":
            loss = nn.functional.smooth_l1_loss(predicted, wanted)
        else:
            loss = nn.functional.mse_loss(predicted, wanted) / 2
        self._adam.zero_grad()
        loss.backward()
        norm = nn.utils.clip_grad_norm_(self._online.parameters(), self._settings.max_grad_norm or math.inf)
        self._adam.step()
        return float(norm)

    @torch.no_grad()
    def update_target(self) -> None:
        for target, online in zip(self._target.parameters(), self._online.parameters(), strict=True):
            target.lerp_(online, self._settings.tau)

    def layers(self) -> list[Layer]:
        return [_copied(linear.weight, linear.bias) for linear in self._linears]

    def gradients(self) -> list[Layer]:
        """Those of the latest `learn`, after clipping."""
        return [_copied(linear.weight.grad, linear.bias.grad) for linear in self._linears]


def _device(name: str) -> torch.device:
    device = torch.device(("cuda" if torch.cuda.is_available() else "cpu") if name == "auto" else name)
    if device.type == "cuda" and (device.index or 0) >= (found := torch.cuda.device_count()):
        raise InvalidInput(
            f"device={name} is not here, where torch finds {found} CUDA devices: set device=cpu"
        )
    return device


def _linear(layer: Layer, device: torch.device) -> nn.Linear:
    # Made on the meta device, so that torch's global random state is neither used nor moved.
    linear = nn.Linear(layer.weight.shape[1], len(layer.bias), device="meta")
    linear.weight, linear.bias = (nn.Parameter(torch.tensor(array, device=device)) for array in layer)
    return linear


def _copied(*tensors: torch.Tensor | None) -> Layer:
    return Layer(*(tensor.numpy(force=True).copy() for tensor in tensors if tensor is not None))
