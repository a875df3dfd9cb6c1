"""The basis functions of a SARSA policy: cells of a table, or radial basis functions at their centres."""

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.errors import InvalidInput
from handrail.spaces import Row

FALL_OFF = 2.0
"""A radial function is exp(-FALL_OFF d^2) at d widths from its centre: a Gaussian of half a width."""
FARTHEST_CELL = 2.0**52
MAX_ACTIVE = 20_000
"""Basis functions that one state may switch on."""


@dataclass(frozen=True, eq=False)
class Lattice:
    """Each input's axis is cut into cells of one width, without end. A group of inputs spans a grid of them.

    A state switches on the cells within `reach` of its own in each group, with weights that add up to 1.
    A cell is known by a 64-bit key, so only the cells that training met take room. Others add nothing.
    """

    widths: NDArray[np.float64]
    groups: NDArray[np.int64]
    """A row of input numbers for each group."""
    reach: NDArray[np.int64]
    """One number: 0 for a table, 1 for radial functions."""
    salts: NDArray[np.uint64]
    """For each group: a key is the first of these, plus the others times the cell's coordinates."""
    keys: NDArray[np.uint64]
    """Of the cells that have weights, in rising order."""

    def __post_init__(self) -> None:
        kinds = {"widths": "f8", "groups": "i8", "reach": "i8", "salts": "u8", "keys": "u8"}
        if not (
            all(getattr(self, name).dtype == kind for name, kind in kinds.items())
            and (self.widths.ndim, self.groups.ndim, self.keys.ndim) == (1, 2, 1)
            and self.reach.tolist() in ([0], [1])
            and self.salts.shape == (len(self.groups), self.groups.shape[1] + 1)
            and (np.isfinite(self.widths) & (self.widths > 0)).all()
            and ((self.groups >= 0) & (self.groups < len(self.widths))).all()
            and (self.keys[1:] > self.keys[:-1]).all()
            and 0 < self.active <= MAX_ACTIVE
        ):
            raise InvalidInput("the arrays of its basis functions do not fit together")

    def arrays(self) -> dict[str, NDArray[Any]]:
        """What the constructor takes."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def active(self) -> int:
        """How many cells a state switches on."""
        return int(len(self.groups) * (2 * int(self.reach[0]) + 1) ** self.groups.shape[1])

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """From a state's own cell in a group to each cell that it switches on."""
        near = range(-self.reach[0], self.reach[0] + 1)
        return np.array(list(product(near, repeat=self.groups.shape[1])), np.int64)

    def values(self, inputs: Row, weight: NDArray[np.float32]) -> NDArray[np.float32]:
        """For each row of inputs, the outputs of `weight`, which has a column for each of `keys`."""
        values = np.zeros((len(inputs), len(weight)), np.float32)
        if not len(self.keys):
            return values
        rows_at_once = max(1, 2**20 // (self.active * max(len(weight), self.groups.shape[1])))
        for first in range(0, len(inputs), rows_at_once):
            part = slice(first, first + rows_at_once)
            # The axes are: row, group, cell, and input within the group.
            places = np.clip(inputs[part] / self.widths, -FARTHEST_CELL, FARTHEST_CELL)[:, self.groups, None]
            places = places.swapaxes(2, 3)
            cells = np.floor(places + 0.5) + self.offsets
            strengths = np.exp(-FALL_OFF * self.reach[0] * ((places - cells) ** 2).sum(axis=3))
            strengths /= strengths.sum(axis=2, keepdims=True)
            coordinates = cells.astype(np.int64).astype(np.uint64)
            keys = self.salts[:, :1] + (coordinates * self.salts[:, None, 1:]).sum(axis=3)
            columns = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
            strengths *= self.keys[columns] == keys
            values[part] = np.einsum("rgc,orgc->ro", strengths, weight[:, columns])
        return values
