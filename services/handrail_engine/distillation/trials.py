"""Playing many candidates side by side on the same seeds, within one budget of steps."""

import math
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from handrail.advice import UNADVISED, Adviser
from handrail.errors import Cancelled
from handrail.rules.ruleset import RuleSet
from handrail.spaces import Row
from handrail_engine.episodes import DEFAULT_TIME_LIMIT, Episode, training_seeds
from handrail_engine.rollout import Chooser, play_out, rules_alone
from handrail_engine.slots import Slots

Floats = NDArray[np.float64]
Progress = Callable[[int, int, str], bool | None]
"""Told the steps spent, the steps planned and what is going on. It cancels the job by returning False."""
Labeller = Callable[[Floats], list[int]]
"""Gives an index into the environment's actions for each row of features."""


class Played(NamedTuple):
    returns: Floats
    """Players by seeds. If the steps ran out, only the seeds that every player finished."""
    paths: list[Floats]
    """If asked for: the states in which an action was chosen, for each episode, finished or not."""

    @property
    def episodes(self) -> int:
        return int(self.returns.shape[1])


class Trials:
    """All of a job's play. No call takes `spent` past `limit`."""

    def __init__(self, slots: Slots, seed: int, progress: Progress | None) -> None:
        self.interface = slots.interface
        self.time_limit = slots.time_limit or DEFAULT_TIME_LIMIT
        self.limit = math.inf
        self.spent = 0
        self.planned = 0
        self.stage = ""
        self.length = float(self.time_limit)
        """The mean length of recent episodes."""
        self._slots, self._progress = slots, progress
        self._seeds = training_seeds(seed)
        self._measured = False

    @property
    def left(self) -> float:
        return self.limit - self.spent

    def fresh_seeds(self, steps: float, players: int = 1, least: int = 1) -> list[int]:
        """As many unused seeds as this many players can play in about this many steps."""
        return list(islice(self._seeds, max(least, int(steps / (players * self.length)))))

    def report(self, unbooked: int = 0) -> bool:
        done = self.spent + unbooked
        if self._progress and self._progress(done, max(done, self.planned), self.stage) is False:
            raise Cancelled("it was stopped")
        return True

    def play(
        self, players: Sequence[RuleSet | Adviser], seeds: Sequence[int], record: bool = False
    ) -> Played:
        choose = rules_alone([Adviser(p, self.interface) if isinstance(p, RuleSet) else p for p in players])
        return self._run(choose, len(players), seeds, record)

    def play_teacher(self, teacher: Labeller, seeds: Sequence[int]) -> Played:
        def choose(episodes: Sequence[Episode]) -> list[tuple[int, int]]:
            return [(action, UNADVISED) for action in teacher(np.array([each.state for each in episodes]))]

        return self._run(choose, 1, seeds, record=True)

    def _run(self, choose: Chooser, players: int, seeds: Sequence[int], record: bool) -> Played:
        paths: dict[int, list[Row]] = {}

        def watch(episodes: Sequence[Episode]) -> list[tuple[int, int]]:
            for episode in episodes:
                if not episode.length:  # A lost episode starts again.
                    paths[episode.number] = []
                paths[episode.number].append(episode.state)
            return choose(episodes)

        done = play_out(
            self._slots,
            watch if record else choose,
            # Seed by seed, so that what is finished when the steps run out is a fair comparison.
            [seed for seed in seeds for _ in range(players)],
            None if self.limit == math.inf else max(0, int(self.left)),
            False,
            lambda steps, _: self.report(steps),
        )
        self.spent += done.env_steps
        if done.returns:
            length = float(np.mean(done.lengths))
            self.length, self._measured = (self.length + length) / 2 if self._measured else length, True
        whole = len(done.returns) // players
        returns = np.array(done.returns[: whole * players]).reshape(whole, players).T
        return Played(returns, [np.array(paths[number]) for number in sorted(paths)])
