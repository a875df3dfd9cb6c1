"""The one typed table that every trace becomes, and its stored form."""

import json
import mmap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from handrail.errors import InvalidInput, TraceError
from handrail.traces.checks import check_trace
from handrail.traces.limits import check_limit
from handrail.traces.options import ReadOptions
from handrail.traces.vocabulary import Role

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
        for name, array in self.arrays().items():
            if array.shape[:1] != (len(self.states),):
                raise TraceError(f"the trace has {len(self.states)} states but {name} of shape {array.shape}")

    def __len__(self) -> int:
        return len(self.states)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays().values())

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The arrays that this trace has, by field name."""
        return {name: array for name in _ARRAYS if (array := getattr(self, name)) is not None}

    @classmethod
    def from_arrays(
        cls,
        states: ArrayLike,
        actions: ArrayLike,
        features: Sequence[str] | None = None,
        action_names: Sequence[str] | None = None,
        episodes: ArrayLike | None = None,
        *,
        categories: Mapping[str, Sequence[str]] | None = None,
        rewards: ArrayLike | None = None,
        terminated: ArrayLike | None = None,
        next_states: ArrayLike | None = None,
        action_bins: int | Sequence[float] | None = None,
    ) -> Trace:
        """Make a checked table from arrays, lists or a data frame. Every column of `states` is a feature.

        Unnamed features are obs_0, obs_1, ... Actions are words or whole numbers; with `action_names`,
        numbers are indexes into it. A column of words is categorical, and so is a column of indexes that
        `categories` has labels for. `episodes` holds any ids. Float arrays are shared, not copied.
        """
        from handrail.traces.in_memory import trace_from_arrays

        others = {Role.EPISODE: episodes, Role.REWARD: rewards, Role.TERMINATED: terminated}
        names = () if action_names is None else tuple(action_names)
        options = ReadOptions(action_names=names, action_bins=action_bins)
        return trace_from_arrays(states, actions, next_states, others, features, categories or {}, options)

    def save(self, path: str | Path) -> None:
        """Write the stored form. Equal tables give equal bytes."""
        described = {"format": FORMAT} | {name: getattr(self, name) for name in _METADATA}
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays().items()}
        try:
            save_file(arrays, path, {"handrail": json.dumps(described)})
        except SafetensorError as error:
            raise OSError(f"cannot write {path}: {error}") from error

    @classmethod
    def load(cls, path: str | Path) -> Trace:
        """Map what `save` wrote into memory, and check all of it: the file may come from anyone."""
        try:
            described, arrays = _map_stored(Path(path))
            if described["format"] != FORMAT:
                raise ValueError(f"its format is {described['format']!r:.60}")
            trace = cls(
                features=_names(described["features"]),
                action_names=_names(described["action_names"]),
                categories={name: _names(labels) for name, labels in described["categories"].items()},
                origin=described["origin"],
                **arrays,
            )
        except InvalidInput:
            raise
        except (SafetensorError, AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
            raise TraceError(f"this is not a stored Handrail trace: {error!s:.200}") from error
        check_trace(trace)
        return trace


def _names(value: object) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise TypeError(f"{value!r:.60} is not a list of names")
    return tuple(value)


def _map_stored(path: Path) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """safetensors checks the layout but copies what it reads, so the arrays are mapped here."""
    with path.open("rb") as file, safe_open(path, "np") as checked:
        header_size = int.from_bytes(file.read(8), "little")
        check_limit("bytes of description", header_size)
        header = json.loads(file.read(header_size))
        described = json.loads(checked.metadata()["handrail"])
        # Copy-on-write, so that the arrays are writable like any others while the file never changes.
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    arrays = {}
    for name in header.keys() - {"__metadata__"}:
        if name not in _ARRAYS:
            raise ValueError(f"it holds an array named {name!r}")
        code, shape, (start, _) = (header[name][key] for key in ("dtype", "shape", "data_offsets"))
        dtype = np.dtype(bool if code == "BOOL" else f"<{code[0].lower()}{int(code[1:]) // 8}")
        array = np.ndarray(shape, dtype, content, 8 + header_size + start)
        arrays[name] = np.require(array, requirements="A")
    return described, arrays
