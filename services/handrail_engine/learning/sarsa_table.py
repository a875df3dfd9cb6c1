"""SARSA's weights and traces: the arrays that its kernels work on, grown as new cells are met."""

import math
from dataclasses import replace

import numpy as np

from handrail.errors import JobFailed, LimitExceeded
from handrail.lattice import Lattice
from handrail.spaces import Row
from handrail_engine.learning.sarsa_kernels import steps
from handrail_engine.learning.sarsa_settings import SarsaSettings

FAINTEST_TRACE = 0.01
MAX_TRACE_STEPS = 1000
MAX_BYTES = 2**30
"""For the weights, and for the traces."""
FIRST_WEIGHT = 1e-9
"""A new cell's weights are random below this, which breaks ties."""
_LARGEST = 1e38  # A stored policy holds float32.


class Table:
    """`weight` has a row for each output and a column for each of the lattice's keys."""

    def __init__(self, lattice: Lattice, weight: Row, bias: Row, settings: SarsaSettings, seed: int) -> None:
        self._lattice, self._seed = lattice, seed
        fading = settings.gamma * settings.trace_decay
        traced = 1 + int(math.log(FAINTEST_TRACE) / math.log(min(fading, 0.9999))) if fading else 1
        # One more slot, for states that are only looked at; and one more visit, which is not yet taught.
        shape = settings.n_envs + 1, min(traced, MAX_TRACE_STEPS) + 1
        visit = np.dtype(steps.visit_type(lattice.active))
        if math.prod(shape) * visit.itemsize > MAX_BYTES:
            raise LimitExceeded("SARSA's traces would take over 1 GiB: lower lambda, together or n_envs")
        self._visits = np.zeros(shape, visit)

        sizes = len(lattice.widths), *lattice.groups.shape, len(lattice.offsets), len(weight)
        self._memory = memory = np.zeros(1, steps.memory_type(*sizes))
        for name in ("widths", "groups", "salts", "offsets", "reach"):
            memory[name] = getattr(lattice, name)
        memory["learning_rate"], memory["gamma"], memory["fading"] = (
            settings.learning_rate,
            settings.gamma,
            fading,
        )
        memory["rows"], memory["bias"] = len(lattice.keys), bias
        self._outputs = memory["outputs"][0]
        self._make_room(lattice.keys, weight.T)

    def values(self, inputs: Row, slot: int = -1) -> list[float]:
        """Given a slot, these inputs are also the first visit of its episode."""
        if steps.look(self._memory, self._visits, self._index, self._weights, inputs, slot, 0) > self._room:
            self._make_room(*self._rows())
        return self._outputs.tolist()  # type: ignore[no-any-return]

    def step(
        self, slot: int, at: int, lesson: tuple[int, float], reward: float, following: Row
    ) -> list[float]:
        """Note the lesson and reward of visit `at`, learn from the visit before, and value the next one."""
        output, constant = lesson
        used = steps.step(
            self._memory,
            self._visits,
            self._index,
            self._weights,
            following,
            slot,
            at,
            output,
            constant,
            reward,
        )
        if used > self._room:
            self._make_room(*self._rows())
        return self._outputs.tolist()  # type: ignore[no-any-return]

    def finish(self, slot: int, at: int, worth_after: float) -> None:
        """Learn from an episode's last visit."""
        steps.teach(self._memory, self._visits, self._weights, slot, at, worth_after)
        _check(self._outputs)

    def learned(self) -> tuple[Lattice, Row]:
        keys, weights = self._rows()
        _check(weights)
        order = np.argsort(keys)
        return replace(self._lattice, keys=keys[order]), weights[order].T

    def _rows(self) -> tuple[np.ndarray, Row]:
        """The keys and weights in use, by row."""
        entries = self._index[self._index[:, 1] != steps.FREE]
        return entries[np.argsort(entries[:, 1]), 0].view(np.uint64), self._weights[: len(entries)]

    def _make_room(self, keys: np.ndarray, weights: Row) -> None:
        """Rows keep their numbers, which the traces hold."""
        rows = 1 << max(10, (len(keys) + 2 * self._lattice.active).bit_length())
        if rows * (32 + 8 * weights.shape[1]) > MAX_BYTES:
            raise LimitExceeded(
                f"SARSA has met {len(keys):,} cells, and more would take over 1 GiB: "
                "set larger widths or a lower resolution, or use --learner dqn"
            )
        self._room = rows - self._lattice.active
        self._weights = (
            np.random.default_rng([self._seed, rows]).random((rows, weights.shape[1])) * FIRST_WEIGHT
        )
        self._weights[: len(keys)] = weights
        self._index = np.full((2 * rows, 2), steps.FREE, np.int64)
        steps.fill(self._index, np.array(keys))


def _check(numbers: Row) -> None:
    if not abs(numbers).max(initial=0) < _LARGEST:
        raise JobFailed("SARSA diverged: lower learning_rate or lambda")
