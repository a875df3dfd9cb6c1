"""Writing an exported policy's folder, and running its rules beside the network."""

import json
from dataclasses import asdict, fields
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors.numpy import save

from handrail.advice import Adviser
from handrail.errors import InvalidInput, Tampered
from handrail.policies import Policy
from handrail.rules.ruleset import RuleSet
from handrail.signed import new_folder
from handrail.spaces import Interface

_ALONE = "Nothing: the network takes `states`, as float32 rows of the features, and gives the action."
_WITH_RULES = (
    "policy.rules, on the same state in float64, at every step. The network takes `states` (float32 rows "
    "of the features), `advice` (int64: the advised action's index among the actions, or -1) and `forbidden` "
    "(bool, states by actions), and gives the action. handrail.exporting.folders.Inputs makes all three."
)


def export(policy: Policy, folder: str | Path, form: Literal["torch", "onnx"]) -> dict[str, Any]:
    """Write a new folder, and return what its policy.json says."""
    if policy.lattice is not None:
        raise InvalidInput(
            "a SARSA policy is a table, not a network: export it without --format, and play it with NumPy"
        )
    described = {
        **asdict(policy.interface),
        "widths": [policy.layers[0].weight.shape[1], *(len(layer.bias) for layer in policy.layers)],
        "advice": policy.steering.mode,
        "bonus": policy.bonus,
        "margin": policy.margin,
        "rules_digest": policy.rules and policy.rules.digest,
        "must_run_beside": _WITH_RULES if policy.rules else _ALONE,
        "metadata": policy.metadata,
    }
    text = json.dumps(described, indent=2)
    files = {"policy.json": text.encode()} | ({"policy.rules": policy.rules.source} if policy.rules else {})
    if form == "torch":
        # In a Sequential, every other part is a ReLU.
        weights = {
            f"layers.{2 * number}.{name}": np.ascontiguousarray(array)
            for number, layer in enumerate(policy.layers)
            for name, array in layer._asdict().items()
        }
        files["network.py"] = Path(__file__).with_name("network.py").read_bytes()
        files["network.safetensors"] = save(weights)
    elif find_spec("onnx") is None:
        raise InvalidInput("exporting to ONNX needs the onnx package: run `pip install onnx`")
    else:
        from handrail.exporting.onnx_graph import to_onnx

        rules = {"rules": policy.rules.source.decode()} if policy.rules else {}
        files["network.onnx"] = to_onnx(policy, {"policy": text, **rules})
    new_folder(Path(folder))
    for name, data in files.items():
        Path(folder, name).write_bytes(data)
    return described | {"files": sorted(files)}


class Inputs:
    """Turns rows of features into what an exported network takes, by running its rules."""

    def __init__(self, folder: str | Path) -> None:
        described = json.loads(Path(folder, "policy.json").read_text("utf-8"))
        self.interface = Interface(*(tuple(described[field.name]) for field in fields(Interface)))
        self._adviser = None
        if digest := described["rules_digest"]:
            rules = RuleSet.load(Path(folder, "policy.rules"))
            if rules.digest != digest:
                raise Tampered(
                    f"policy.rules is not the {digest} that the policy was trained with: export again"
                )
            self._adviser = Adviser(rules, self.interface)

    def __call__(self, states: ArrayLike) -> dict[str, NDArray[Any]]:
        rows, features = np.asarray(states, np.float64), self.interface.features
        if rows.ndim != 2 or rows.shape[1] != len(features) or not np.isfinite(rows).all():
            raise InvalidInput(
                f"states of shape {rows.shape} must be finite rows of {len(features)} features"
            )
        inputs: dict[str, NDArray[Any]] = {"states": rows.astype(np.float32)}
        if self._adviser is not None:
            said = [self._adviser.advise(row) for row in rows]
            inputs["advice"] = np.array([advice.action for advice in said], np.int64)
            inputs["forbidden"] = np.zeros((len(rows), len(self.interface.actions)), np.bool_)
            for flags, advice in zip(inputs["forbidden"], said, strict=True):
                flags[list(advice.forbidden)] = True
        return inputs
