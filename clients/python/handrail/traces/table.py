"""The one typed table that every trace becomes, and its stored form."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from handrail.errors import TraceError

FORMAT = "handrail-trace-1"
_ARRAYS = ("states", "actions", "episodes", "rewards", "terminated", "next_states")
_METADATA = ("features", "action_names", "categories", "origin")


@dataclass(frozen=True, eq=False)
class Trace:
    """Rows of (state, action), in the order in which they happened."""

    states: NDArray[np.floating[Any]]
    """Rows by features, float32 or float64. NaN is missing; a category is its index in `categories`."""
    actions: NDArray[np.integer[Any]]
    """Indexes into `action_names`."""
    features: tuple[str, ...]
    action_names: tuple[str, ...]
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    episodes: NDArray[np.integer[Any]] | None = None
    """Each row's episode, counting from 0 and never falling."""
    rewards: NDArray[np.floating[Any]] | None = None
    terminated: NDArray[np.bool_] | None = None
    """True where the step really ended the task, which a time limit does not."""
    next_states: NDArray[np.floating[Any]] | None = None
    origin: dict[str, Any] = field(default_factory=dict)
    """How the table was made (columns taken, action bins), as JSON values. Lineage shows it."""

    def __post_init__(self) -> None:
        if self.states.ndim != 2 or self.states.shape[1] != len(self.features):
            raise TraceError(f"states of shape {self.states.shape} do not fit {len(self.features)} features")
        if not len(self.states):
            raise TraceError("the trace is empty: it holds no steps")
        for name, array in self._arrays().items():
            if len(array) != len(self.states):
                raise TraceError(f"the trace has {len(self.states)} states but {len(array)} {name}")

    def __len__(self) -> int:
        return len(self.states)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {name: array for name in _ARRAYS if (array := getattr(self, name)) is not None}

    def save(self, path: str | Path) -> None:
        """Write the stored form. Equal tables give equal bytes."""
        described = {"format": FORMAT} | {name: getattr(self, name) for name in _METADATA}
        arrays = {name: np.ascontiguousarray(array) for name, array in self._arrays().items()}
        save_file(arrays, path, {"handrail": json.dumps(described)})

    @classmethod
    def load(cls, path: str | Path) -> Trace:
        """Read and check what `save` wrote."""
        try:
            with safe_open(path, "np") as stored:
                described = json.loads(stored.metadata()["handrail"])
                if described["format"] != FORMAT:
                    raise ValueError(f"its format is {described['format']!r}")
                arrays = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
            return cls(
                features=tuple(described["features"]),
                action_names=tuple(described["action_names"]),
                categories={name: tuple(values) for name, values in described["categories"].items()},
                origin=described["origin"],
                **arrays,
            )
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise TraceError(f"this is not a stored Handrail trace: {error}") from error
