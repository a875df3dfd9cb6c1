"""Converting a Stable-Baselines3 zip: its weights and its plain JSON. The pickles in it stay unread."""

import hashlib
import io
import json
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from handrail.errors import InvalidInput, LimitExceeded
from handrail.policies import Layer
from handrail.teachers import MAX_BYTES, Network

_REMEDY = "load it yourself, and give handrail_engine.distill a function from observation to action"


class _Family(NamedTuple):
    name: str
    activation: str
    """The default."""
    acting: tuple[str, ...]
    """The stacks of layers that choose the action, in order."""
    idle: tuple[str, ...]


_FAMILIES = {
    "stable_baselines3.dqn.policies": _Family("DQN", "ReLU", ("q_net.q_net",), ("q_net_target.",)),
    "stable_baselines3.common.policies": _Family(
        "actor-critic",
        "Tanh",
        ("mlp_extractor.shared_net", "mlp_extractor.policy_net", "action_net"),
        ("mlp_extractor.value_net.", "value_net."),
    ),
}


def convert(path: Path) -> Network:
    """A network that acts as `model.predict(observation, deterministic=True)` does."""
    try:
        with zipfile.ZipFile(path) as archive:
            described, stored = json.loads(_member(archive, "data")), _member(archive, "policy.pth")
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        family, one_hot = _family(described), _one_hot(described["observation_space"])
        origin = {"file": path.name, "sha256": digest, "made_by": f"Stable-Baselines3 {family.name}"}
        return Network(_layers(_weights(stored), family), _activation(described, family), one_hot, origin)
    except InvalidInput as error:
        raise type(error)(f"{path.name} cannot be converted, because {error}: {_REMEDY}") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        AttributeError,
        KeyError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise InvalidInput(
            f"{path.name} is not a Stable-Baselines3 model, or is damaged: give the zip that `save` wrote, "
            "which holds policy.pth and data"
        ) from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > MAX_BYTES:
        raise LimitExceeded(f"its {name} is larger than {MAX_BYTES >> 20} MiB")
    return archive.read(name)


def _class_name(text: str) -> str:
    """From `<class 'module.Name'>`."""
    return text.rstrip("'>").rpartition(".")[2][:80]


def _family(described: Mapping[str, Any]) -> _Family:
    if (actions := _class_name(described["action_space"][":type:"])) != "Discrete":
        raise InvalidInput(f"its actions are {actions}, and rules need Discrete ones")
    if (module := described["policy_class"]["__module__"]) not in _FAMILIES:
        raise InvalidInput(f"its policy is from {module[:80]}, and is not that of DQN, PPO or A2C")
    extractor = described.get("policy_kwargs", {}).get("features_extractor_class", "FlattenExtractor")
    if _class_name(extractor) != "FlattenExtractor":
        raise InvalidInput(f"it has its own features extractor, {_class_name(extractor)}")
    family = _FAMILIES[module]
    # DQN fills this entry always, and the others only under VecNormalize.
    if family.name != "DQN" and described.get("_last_original_obs") is not None:
        raise InvalidInput("it was trained under VecNormalize, whose statistics are not in the zip")
    return family


def _activation(described: Mapping[str, Any], family: _Family) -> str:
    given = described.get("policy_kwargs", {}).get("activation_fn")
    if given is None:
        return family.activation
    return _class_name(given) if given.startswith("<class 'torch.nn.") else str(given)


def _one_hot(space: Mapping[str, Any]) -> tuple[int, ...]:
    kind = _class_name(space[":type:"])
    if kind == "Discrete":
        return (int(space["n"]),)
    if kind == "MultiDiscrete":
        return tuple(map(int, re.findall(r"\d+", space["nvec"])))
    if kind not in ("Box", "MultiBinary"):
        raise InvalidInput(f"its observations are a {kind}")
    if space["dtype"] == "uint8" and len(space.get("_shape") or space["shape"]) == 3:
        raise InvalidInput("its observations are images")
    return ()


def _weights(stored: bytes) -> dict[str, Any]:
    try:
        import torch
    except ImportError as error:
        raise InvalidInput("torch, which reads its weights, is not installed") from error
    try:
        tensors = torch.load(io.BytesIO(stored), map_location="cpu", weights_only=True)
    except Exception as error:
        raise ValueError("policy.pth holds more than weights") from error
    # A view can repeat one stored number any number of times.
    if 4 * sum(tensor.numel() for tensor in tensors.values()) > MAX_BYTES:
        raise LimitExceeded(f"its weights take more than {MAX_BYTES >> 20} MiB")
    return {name: np.array(tensor.float().numpy()) for name, tensor in tensors.items()}


def _layers(weights: dict[str, Any], family: _Family) -> tuple[Layer, ...]:
    layers = []
    for stack in family.acting:
        # In a stack, every other place is an activation, which has no weights.
        for name in (stack, *(f"{stack}.{place}" for place in range(0, len(weights), 2))):
            if f"{name}.weight" in weights:
                layers.append(Layer(weights.pop(f"{name}.weight"), weights.pop(f"{name}.bias")))
    if others := [name for name in weights if not name.startswith(family.idle)]:
        raise InvalidInput(f"it has more than linear layers ({others[0][:80]})")
    return tuple(layers)
