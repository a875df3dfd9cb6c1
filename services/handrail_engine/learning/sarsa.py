"""SARSA(lambda), with a table or with radial basis functions."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from handrail.advice import Advice
from handrail.errors import InvalidInput
from handrail.lattice import Lattice
from handrail.policies import Layer, Policy
from handrail.spaces import Row
from handrail_engine.episodes import Episode
from handrail_engine.learning.head_start import continued_layers
from handrail_engine.learning.learner import Setup, Turn
from handrail_engine.learning.loop import Training, run
from handrail_engine.learning.sarsa_basis import lay_out
from handrail_engine.learning.sarsa_settings import SarsaSettings
from handrail_engine.learning.sarsa_table import Table
from handrail_engine.slots import Slots


def train(slots: Slots, *, settings: SarsaSettings = SarsaSettings(), **options: Any) -> Training:  # noqa: B008
    """Train with SARSA. The options are those of `loop.run`."""
    return run(slots, Sarsa, settings=settings, **options)


class Sarsa:
    """See `Learner`. A step is taught one call late, once the choice that followed it is known."""

    def __init__(self, setup: Setup, settings: SarsaSettings) -> None:
        if setup.replay_from is not None:
            raise InvalidInput("SARSA learns from its own steps alone: use --learner dqn to replay a trace")
        self._setup, self._settings = setup, settings.model_copy(update={"n_envs": setup.slots})
        self._lesson = lru_cache(maxsize=4096)(self._lesson_of)
        self._seen: list[Row] = []
        self._table: Table | None = None
        self._visits = [0] * setup.slots  # How many of each slot's episode the table has had.
        # The outputs that `observe` has already found, by the id of their inputs.
        self._ahead: dict[int, list[float]] = {}
        self._bias = np.full(setup.steering.outputs, settings.initial_value, np.float64)
        self._wandering = settings.exploration_fraction > 0 and setup.start_from is None
        self._episodes, self._earned = 0, 0.0
        if setup.start_from is not None:
            self._continue(setup.start_from)
        elif settings.widths:
            self._start()
        else:
            self._lattice()  # So that settings which cannot work are refused before any step is spent.

    def exploration(self, step: int) -> float:
        settings = self._settings
        if self._table is None:
            return 1.0
        if not self._wandering:
            return settings.epsilon
        done = max(step / self._setup.steps, settings.share_done(self._episodes, self._earned))
        self._wandering = done < settings.exploration_fraction
        return 1 - (1 - settings.epsilon) * min(1.0, done / settings.exploration_fraction)

    def outputs(self, inputs: Sequence[Row]) -> list[list[float]]:
        if self._table is None:
            return [[0.0] * self._setup.steering.outputs for _ in inputs]
        return [self._ahead.pop(id(row), []) or self._table.values(row) for row in inputs]

    def observe(self, episode: Episode, turn: Turn, following: Turn) -> None:
        table, slot = self._table, episode.slot
        if episode.over:
            self._episodes, self._earned = self._episodes + 1, self._earned + episode.total
        if table is None:
            self._seen.append(turn.inputs)
            if len(self._seen) >= self._settings.learning_starts:
                self._start()
            return
        at = 0 if episode.length == 1 else self._visits[slot]
        if not at:
            table.values(turn.inputs, slot)
        self._visits[slot] = at + 1
        outputs = table.step(
            slot, at, self._lesson(turn.choice, turn.advice), episode.reward, following.inputs
        )
        if not episode.over:
            self._ahead[id(following.inputs)] = outputs
        elif episode.terminated:
            table.finish(slot, at, 0.0)
        else:  # A time limit is not an ending.
            worths = self._setup.steering.worth(outputs, following.advice)
            table.finish(slot, at, worths[following.advice.best(worths)])

    def learn(self, step: int, imitation: float, go_on: Callable[[], bool]) -> None:
        """`observe` has done it."""

    def policy(self) -> Policy:
        setup, steering = self._setup, self._setup.steering
        lattice, weight = self._learned()
        layer = Layer(weight.astype(np.float32), self._bias.astype(np.float32))
        used = self._settings.model_dump(mode="json", by_alias=True) | {
            "basis": "rbf" if lattice.reach[0] else "tabular",
            "widths": lattice.widths[: len(setup.interface.features)].tolist(),
            "together": lattice.groups.shape[1],
        }
        metadata = {"learner": "sarsa", "settings": used, "cells": len(lattice.keys)}
        rules = setup.adviser.rules if setup.adviser else None
        return Policy(
            (layer,), setup.interface, rules, steering.mode, metadata, steering.bonus, lattice=lattice
        )

    def state(self) -> dict[str, Any]:
        counters: dict[str, Any] = {"counters": [self._episodes, self._earned]}
        if self._table is None:
            return counters | {"seen": np.array(self._seen)}
        lattice, weight = self._table.learned()
        return counters | {"lattice": lattice.arrays(), "weight": weight}

    def restore(self, state: dict[str, Any]) -> None:
        self._episodes, self._earned = state["counters"]
        if "seen" in state:
            self._seen = list(state["seen"])
        else:
            self._use(Lattice(**state["lattice"]), state["weight"])

    def _lesson_of(self, choice: int, advice: Advice) -> tuple[int, float]:
        """A choice, and its worth with no weights."""
        return choice, self._setup.steering.worth(self._bias.tolist(), advice)[choice]

    def _lattice(self) -> Lattice:
        features = len(self._setup.interface.features)
        seen = np.array(self._seen or np.zeros((1, features + self._setup.steering.extra_inputs)))
        return lay_out(self._settings, seen, features, self._setup.seed)

    def _learned(self) -> tuple[Lattice, Row]:
        if self._table is None:
            return self._lattice(), np.zeros((self._setup.steering.outputs, 0))
        return self._table.learned()

    def _start(self) -> None:
        self._use(*self._learned())
        self._seen = []

    def _use(self, lattice: Lattice, weight: Row) -> None:
        self._table = Table(lattice, weight, self._bias, self._settings, self._setup.seed)

    def _continue(self, policy: Policy) -> None:
        steering = self._setup.steering
        [layer] = continued_layers(policy, self._setup.interface, steering, "sarsa")
        assert policy.lattice is not None
        if steering.extra_inputs and policy.rules is None:
            raise InvalidInput(
                "extra-variable would change the policy's basis functions: use another --advice"
            )
        self._bias = layer.bias.astype(np.float64)
        self._use(policy.lattice, layer.weight.astype(np.float64))
