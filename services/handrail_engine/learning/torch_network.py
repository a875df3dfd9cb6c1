"""The Q-network in torch: for large networks and CUDA, and the reference for the fused one."""

import copy
import math
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import nn

from handrail.advice import Steering
from handrail.errors import InvalidInput
from handrail.policies import Layer
from handrail.spaces import Row
from handrail_engine.learning.kernels.transitions import (
    ADVISED,
    CHOICE,
    DISCOUNT,
    NEXT_ADVISED,
    REWARD,
    STATE,
    Batch,
)
from handrail_engine.learning.network import Weights
from handrail_engine.learning.settings import DqnSettings


class TorchNetwork:
    """See `Network`."""

    def __init__(self, layers: Sequence[Layer], settings: DqnSettings, steering: Steering) -> None:
        self._steering = steering
        self._settings, self._device = settings, _device(settings.device)
        self._features = layers[0].weight.shape[1]
        self._linears = [_linear(layer, self._device) for layer in layers]
        self._online = nn.Sequential(*[part for linear in self._linears for part in (linear, nn.ReLU())][:-1])
        self._target = copy.deepcopy(self._online).requires_grad_(False)
        self._adam = torch.optim.Adam(self._online.parameters(), settings.learning_rate, fused=True)

    @torch.no_grad()
    def values(self, states: Sequence[Row]) -> list[list[float]]:
        inputs = torch.from_numpy(np.array(states, np.float32).reshape(-1, self._features))
        values: list[list[float]] = self._outputs(self._online, inputs.to(self._device)).tolist()
        return values

    def learn(self, batch: Batch, imitation: float = 0.0, margin: float = 0.0) -> float:
        rows = torch.from_numpy(batch).to(self._device)
        states, following, forbidden = rows[:, STATE:].tensor_split(
            [self._features, 2 * self._features], dim=1
        )
        choices = torch.arange(self._steering.choices, device=self._device)
        advised, next_advised = rows[:, ADVISED, None] == choices, rows[:, NEXT_ADVISED, None] == choices
        with torch.no_grad():
            future = self._worth(self._target, following, next_advised)
            judged = self._worth(self._online, following, next_advised) if self._settings.double_q else future
            judged[:, : forbidden.shape[1]].masked_fill_(forbidden > 0, -math.inf)
            future = future.gather(1, judged.argmax(dim=1, keepdim=True))[:, 0]
        wanted = rows[:, REWARD] + rows[:, DISCOUNT] * future
        values = self._worth(self._online, states, advised)
        predicted = values.gather(1, rows[:, CHOICE, None].long())[:, 0]
        if self._settings.loss == "huber":
            loss = nn.functional.smooth_l1_loss(predicted, wanted)
        else:
            loss = nn.functional.mse_loss(predicted, wanted) / 2
        if imitation:
            shortfall = (values + margin * ~advised).amax(dim=1) - (values * advised).sum(dim=1)
            loss = loss + imitation * (shortfall * advised.any(dim=1)).mean()
        self._adam.zero_grad()
        loss.backward()
        norm = nn.utils.clip_grad_norm_(self._online.parameters(), self._settings.max_grad_norm or math.inf)
        self._adam.step()
        return float(norm)

    def set_learning_rate(self, rate: float) -> None:
        self._adam.param_groups[0]["lr"] = rate

    @torch.no_grad()
    def update_target(self) -> None:
        for target, online in zip(self._target.parameters(), self._online.parameters(), strict=True):
            target.lerp_(online, self._settings.tau)

    def layers(self) -> list[Layer]:
        return [_copied(linear.weight, linear.bias) for linear in self._linears]

    def weights(self) -> Weights:
        def moments(name: str) -> list[Layer]:
            return _paired(self._adam.state[each].get(name, 0 * each) for each in self._online.parameters())

        updates = int(self._adam.state[self._linears[0].bias].get("step", 0))
        target = _paired(self._target.parameters())
        return Weights(self.layers(), target, moments("exp_avg"), moments("exp_avg_sq"), updates)

    def load(self, weights: Weights) -> None:
        online, target, momentum, variance = (
            [torch.tensor(array) for layer in layers for array in layer] for layers in weights[:4]
        )
        for network, tensors in ((self._online, online), (self._target, target)):
            network.load_state_dict(dict(zip(network.state_dict(), tensors, strict=True)))
        moments = [
            {"step": torch.tensor(float(weights.updates)), "exp_avg": first, "exp_avg_sq": second}
            for first, second in zip(momentum, variance, strict=True)
        ]
        self._adam.load_state_dict(self._adam.state_dict() | {"state": dict(enumerate(moments))})

    def gradients(self) -> list[Layer]:
        """Those of the latest `learn`, after clipping."""
        return [_copied(linear.weight.grad, linear.bias.grad) for linear in self._linears]

    def _outputs(self, network: nn.Module, states: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = network(states)
        if not self._settings.dueling:
            return outputs
        values, level = outputs[:, :-1], outputs[:, -1:]
        return values - values.mean(dim=1, keepdim=True) + level

    def _worth(self, network: nn.Module, states: torch.Tensor, advised: torch.Tensor) -> torch.Tensor:
        """`Steering.worth` for a batch."""
        return self._outputs(network, states) + self._steering.bonus * advised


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


def _paired(tensors: Iterable[torch.Tensor]) -> list[Layer]:
    listed = list(tensors)
    return list(map(_copied, listed[::2], listed[1::2], strict=True))


def _copied(*tensors: torch.Tensor | None) -> Layer:
    return Layer(*(tensor.numpy(force=True).copy() for tensor in tensors if tensor is not None))
