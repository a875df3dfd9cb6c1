"""A trained Q-network with its rules: stored as safetensors, and played in NumPy."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from handrail.advice import UNADVISED, Advice, Adviser, Steering
from handrail.errors import BindingError, InvalidInput, Tampered
from handrail.lattice import Lattice
from handrail.rules.ruleset import RuleSet
from handrail.spaces import Interface, Row, flatten

FORMAT = "handrail-policy-1"


class Layer(NamedTuple):
    weight: NDArray[np.float32]
    """Outputs by inputs, as in torch."""
    bias: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Policy:
    """Linear layers with ReLU between them. `Steering` says how the rules join in."""

    layers: tuple[Layer, ...] = field(repr=False)
    interface: Interface
    rules: RuleSet | None = field(default=None, repr=False)
    advice: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    """How it was made, as JSON values: `settings`, `seed`, `steps`, and whatever `with_metadata` added."""
    bonus: float = 0.0
    margin: float = 0.0
    lattice: Lattice | None = field(default=None, repr=False)
    """SARSA's basis functions, which then come before a single layer."""

    def __post_init__(self) -> None:
        if not np.isfinite([self.bonus, self.margin]).all():
            raise InvalidInput(f"the bonus {self.bonus} and the margin {self.margin} must be finite")
        width = len(self.interface.features) + self.steering.extra_inputs
        if self.lattice is not None:
            if len(self.lattice.widths) != width or len(self.layers) != 1:
                raise InvalidInput(f"the basis functions do not lead from {width} inputs to one layer")
            width = len(self.lattice.keys)
        for number, (weight, bias) in enumerate(self.layers):
            if bias.ndim != 1 or weight.shape != (len(bias), width):
                raise InvalidInput(f"layer {number}, of shape {weight.shape}, does not take {width} inputs")
            if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
                raise InvalidInput(f"layer {number} holds numbers that are not finite")
            width = len(bias)
        if not self.layers or width != self.steering.outputs:
            raise InvalidInput(
                f"the network does not have the {self.steering.outputs} outputs that its actions need"
            )

    @cached_property
    def steering(self) -> Steering:
        mode = None if self.rules is None else str(self.advice)
        return Steering(mode, len(self.interface.actions), self.bonus, self.margin)

    def act(self, observation: Any) -> int:
        """The action for one observation, as the environment's `step` takes it."""
        [(action, _)] = self.choose(self._checked(observation, lambda one: flatten(one)[None]))
        return self.interface.action_values[action]

    def act_batch(self, states: ArrayLike) -> NDArray[np.int64]:
        """`act` for each row of features."""
        actions = [action for action, _ in self.choose(self._checked(states, np.asarray))]
        return np.array(self.interface.action_values, np.int64)[actions]

    def values(self, states: Row) -> NDArray[np.float32]:
        """The network's outputs for rows of its inputs: the features, then any that `steering` adds."""
        if self.lattice is not None:
            return self.lattice.values(states, self.layers[0].weight) + self.layers[0].bias
        signal = states.astype(np.float32)
        for weight, bias in self.layers[:-1]:
            signal = np.maximum(signal.dot(weight.T) + bias, 0)
        weight, bias = self.layers[-1]
        outputs: NDArray[np.float32] = signal.dot(weight.T) + bias
        return outputs

    def choose(self, states: Row, advised: bool = True) -> list[tuple[int, int]]:
        """For each row: an index into `interface.actions`, and how it stands to the advice.

        With `advised` off, the rules are heard only for what they forbid.
        """
        if self._adviser is None:
            return [(action, UNADVISED) for action in self.values(states).argmax(axis=1).tolist()]
        steering, said = self.steering, list(map(self._adviser.advise, states))
        if not advised:
            said = [Advice(forbidden=advice.forbidden) for advice in said]
        if steering.extra_inputs and said:
            states = np.array(list(map(steering.inputs, states, said, strict=True)))
        return [
            steering.resolve(steering.best(outputs, advice), outputs, advice)
            for advice, outputs in zip(said, self.values(states).tolist() if said else [], strict=True)
        ]

    def check_fits(self, interface: Interface) -> None:
        """Refuse an environment whose features or actions differ from those that this was trained on."""
        for kind, ours in asdict(self.interface).items():
            if ours != (theirs := getattr(interface, kind)):
                raise BindingError(
                    f"the policy has the {kind.replace('_', ' ')} {_listed(ours)}, "
                    f"but the environment has {_listed(theirs)}: use an environment like its own"
                )

    def with_metadata(self, **values: Any) -> Policy:
        """A copy that also records these JSON values, such as `env` and `env_settings`."""
        try:
            return replace(self, metadata=self.metadata | json.loads(json.dumps(values, allow_nan=False)))
        except (TypeError, ValueError) as error:
            raise InvalidInput(f"a policy's metadata must be JSON values: {error}") from error

    def to_bytes(self) -> bytes:
        """The stored form. Equal policies give equal bytes."""
        rules = self.rules and {"digest": self.rules.digest, "source": self.rules.source.decode()}
        described = {
            "format": FORMAT,
            "interface": asdict(self.interface),
            "advice": self.advice,
            "bonus": self.bonus,
            "margin": self.margin,
            "rules": rules,
            "metadata": self.metadata,
        }
        arrays = {
            f"layers.{number}.{name}": np.ascontiguousarray(array, np.float32)
            for number, layer in enumerate(self.layers)
            for name, array in layer._asdict().items()
        }
        if self.lattice is not None:
            arrays |= {f"lattice.{name}": array for name, array in self.lattice.arrays().items()}
        # One entry, because safetensors writes several in no fixed order.
        return save(arrays, {"handrail": json.dumps(described, sort_keys=True)})

    @classmethod
    def from_bytes(cls, stored: bytes) -> Policy:
        """Read and check what `to_bytes` wrote."""
        try:
            arrays = load(stored)
            # safetensors gives metadata only from a file, so read the header that it has just checked.
            header = json.loads(stored[8 : 8 + int.from_bytes(stored[:8], "little")])
            described = json.loads(header["__metadata__"]["handrail"])
            if described["format"] != FORMAT:
                raise ValueError(f"its format is {described['format']!r}, and this version reads {FORMAT!r}")
            basis = {
                name.removeprefix("lattice."): arrays.pop(name)
                for name in list(arrays)
                if name.startswith("lattice.")
            }
            layers = tuple(
                Layer(*(arrays[f"layers.{number}.{name}"] for name in Layer._fields))
                for number in range(len(arrays) // 2)
            )
            interface = Interface(**{name: tuple(values) for name, values in described["interface"].items()})
            rules = described["rules"] and _checked_rules(**described["rules"])
            bonus, margin = float(described["bonus"]), float(described["margin"])
            metadata, lattice = dict(described["metadata"]), Lattice(**basis) if basis else None
            return cls(layers, interface, rules, described["advice"], metadata, bonus, margin, lattice)
        except KeyError as error:
            raise InvalidInput(f"this is not a Handrail policy: it has no {error}") from error
        except (SafetensorError, AttributeError, TypeError, ValueError, RecursionError) as error:
            raise InvalidInput(f"this is not a Handrail policy: {error}") from error

    def save(self, path: str | Path) -> None:
        Path(path).write_bytes(self.to_bytes())

    @classmethod
    def load(cls, path: str | Path) -> Policy:
        try:
            return cls.from_bytes(Path(path).read_bytes())
        except OSError as error:
            raise InvalidInput(f"the policy {path} cannot be read: {error.strerror}") from error

    @cached_property
    def _adviser(self) -> Adviser | None:
        return None if self.rules is None else Adviser(self.rules, self.interface)

    def _checked(self, given: Any, as_rows: Callable[[Any], Any]) -> Row:
        features = self.interface.features
        try:
            states: Row = as_rows(given).astype(np.float64, copy=False)
        except (TypeError, ValueError) as error:
            raise InvalidInput(f"the features {_listed(features)} must be numbers: {error}") from error
        if states.ndim != 2 or states.shape[1] != len(features):
            raise InvalidInput(
                f"states of shape {states.shape} are not rows of the features {_listed(features)}"
            )
        if not np.isfinite(states).all():
            row, column = np.argwhere(~np.isfinite(states))[0]
            raise InvalidInput(f"{features[column]} is {states[row, column]}: a policy needs finite features")
        return states


def _checked_rules(digest: str, source: str) -> RuleSet:
    text = source.encode()
    if hashlib.sha256(text).hexdigest() != digest:
        raise Tampered(f"the rules in this policy do not match their digest {digest}: fetch the policy again")
    return RuleSet.parse(text)


def _listed(names: Sequence[object], most: int = 12) -> str:
    return ", ".join(map(str, names[:most])) + (f", ... ({len(names)} in all)" if len(names) > most else "")
