"""Networks from files that distillation can learn from: our own policies, and those converted from others."""

import json
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from handrail.errors import BindingError, InvalidInput, LimitExceeded
from handrail.policies import Layer, Policy
from handrail.spaces import Interface, Row

MAX_BYTES = 256 << 20
_ENTRY = "handrail-network-1"


def _sigmoid(signal: Any) -> Any:
    return (1 + np.tanh(signal / 2)) / 2


ACTIVATIONS: Mapping[str, Callable[[Any], Any]] = {
    "ReLU": lambda signal: np.maximum(signal, 0),
    "Tanh": np.tanh,
    "LeakyReLU": lambda signal: np.maximum(signal, 0.01 * signal),
    "ELU": lambda signal: np.maximum(signal, 0) + np.expm1(np.minimum(signal, 0)),
    "Sigmoid": _sigmoid,
    "SiLU": lambda signal: signal * _sigmoid(signal),
}
"""By their names in torch, with its default parameters."""


@dataclass(frozen=True, eq=False)
class Network:
    """Linear layers that were trained elsewhere. It knows features and actions only by position."""

    layers: tuple[Layer, ...] = field(repr=False)
    activation: str
    one_hot: tuple[int, ...] = ()
    """If the features are discrete: how many inputs each is spread over."""
    origin: Mapping[str, Any] = field(default_factory=dict)
    """Where it came from, as JSON values, for lineage."""

    def __post_init__(self) -> None:
        if self.activation not in ACTIVATIONS:
            raise InvalidInput(
                f"its activation is {self.activation[:80]}, not one of {', '.join(ACTIVATIONS)}"
            )
        if not self.layers or self.layers[0].weight.ndim != 2 or min(self.one_hot, default=1) < 1:
            raise InvalidInput("it has no input layer")
        width = sum(self.one_hot) or self.layers[0].weight.shape[1]
        for number, (weight, bias) in enumerate(self.layers):
            if bias.ndim != 1 or weight.shape != (len(bias), width):
                raise InvalidInput(f"its layer {number} does not take {width} inputs")
            if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
                raise InvalidInput(f"its layer {number} holds numbers that are not finite")
            width = len(bias)

    def check_fits(self, interface: Interface) -> None:
        features, actions = len(self.one_hot) or self.layers[0].weight.shape[1], len(self.layers[-1].bias)
        if (features, actions) != (len(interface.features), len(interface.actions)):
            raise BindingError(
                f"the teacher has {features} features and {actions} actions, but the environment has "
                f"{len(interface.features)} and {len(interface.actions)}: use the one that it was trained on"
            )

    def best(self, states: Row) -> NDArray[np.intp]:
        """For each row of features, the index of the action with the greatest output."""
        actions: NDArray[np.intp] = self.values(states).argmax(axis=1)
        return actions

    def values(self, states: Row) -> NDArray[np.float32]:
        signal = self._spread(states) if self.one_hot else states.astype(np.float32)
        for weight, bias in self.layers[:-1]:
            signal = ACTIVATIONS[self.activation](signal.dot(weight.T) + bias)
        weight, bias = self.layers[-1]
        outputs: NDArray[np.float32] = signal.dot(weight.T) + bias
        return outputs

    def _spread(self, states: Row) -> NDArray[np.float32]:
        if ((states < 0) | (states >= self.one_hot) | (states % 1 != 0)).any():
            raise BindingError(
                f"the teacher takes whole numbers below {list(self.one_hot)}, but was given others: "
                "use the environment that it was trained on"
            )
        inputs = np.zeros((len(states), sum(self.one_hot)), np.float32)
        np.put_along_axis(inputs, states.astype(np.intp) + np.cumsum([0, *self.one_hot[:-1]]), 1, axis=1)
        return inputs

    def to_bytes(self) -> bytes:
        described = {"activation": self.activation, "one_hot": self.one_hot, "origin": self.origin}
        arrays = {
            f"{number}.{name}": np.ascontiguousarray(array, np.float32)
            for number, layer in enumerate(self.layers)
            for name, array in layer._asdict().items()
        }
        return save(arrays, {_ENTRY: json.dumps(described, sort_keys=True)})


def load_teacher(path: str | Path) -> Policy | Network:
    """An exported policy, or a Stable-Baselines3 zip."""
    if zipfile.is_zipfile(_checked(path)):
        from handrail.stable_baselines import convert

        return convert(Path(path))
    return load_stored_teacher(path)


def load_stored_teacher(path: str | Path) -> Policy | Network:
    """What `to_bytes` wrote. Services read only this, so that they never open a torch file."""
    try:
        with safe_open(_checked(path), "numpy") as file:
            if _ENTRY not in (file.metadata() or {}):
                return Policy.load(path)
            described = json.loads(file.metadata()[_ENTRY])
            layers = tuple(
                Layer(*(file.get_tensor(f"{number}.{name}") for name in Layer._fields))
                for number in range(len(file.keys()) // 2)
            )
        one_hot = tuple(map(int, described["one_hot"]))
        return Network(layers, str(described["activation"]), one_hot, dict(described["origin"]))
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(
            f"{Path(path).name} is not a teacher, or is damaged: give a file from "
            "`handrail policies export`, or a zip from Stable-Baselines3's `save`"
        ) from error


def _checked(path: str | Path) -> Path:
    path = Path(path)
    if not path.is_file():
        raise InvalidInput(f"there is no file {path}: give a policy's id, an exported policy, or a zip")
    if path.stat().st_size > 4 * MAX_BYTES:  # A zip also holds a target network and the optimiser's state.
        raise LimitExceeded(f"{path.name} is too large: a teacher's weights may take {MAX_BYTES >> 20} MiB")
    return path
