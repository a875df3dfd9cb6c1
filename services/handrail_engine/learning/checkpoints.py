"""The state of a run as bytes, so that another worker can go on with it. Nothing is pickled."""

import json
from typing import Any, Protocol

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from handrail.errors import InvalidInput

_FORMAT = "handrail-checkpoint-1"


class Keeper(Protocol):
    def due(self) -> bool:
        """Whether a checkpoint is wanted now. It is asked often, so it must be cheap."""

    def save(self, data: bytes) -> None: ...


def pack(state: dict[str, Any]) -> bytes:
    """JSON values, among which NumPy arrays and bytes may stand anywhere."""
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> dict[str, str]:
        name, raw = str(len(arrays)), isinstance(value, bytes)
        arrays[name] = np.frombuffer(value, np.uint8) if raw else np.asarray(value, order="C")
        return {"$bytes" if raw else "$array": name}

    text = json.dumps(state, default=set_aside)
    return save({**arrays, _FORMAT: np.frombuffer(text.encode(), np.uint8)})


def unpack(data: bytes) -> dict[str, Any]:
    def put_back(value: dict[str, Any]) -> Any:
        if "$bytes" in value:
            return arrays[value["$bytes"]].tobytes()
        return arrays[value["$array"]] if "$array" in value else value

    try:
        arrays = load(data)
        return dict(json.loads(arrays[_FORMAT].tobytes(), object_hook=put_back))
    except (SafetensorError, KeyError, ValueError) as error:
        raise InvalidInput(f"this is not a checkpoint that this version can resume: {error}") from error
