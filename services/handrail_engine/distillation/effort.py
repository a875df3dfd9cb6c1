"""Dividing a job's steps between the search and the final measurement."""

import math
from numbers import Integral

from handrail.errors import InvalidInput, LimitExceeded
from handrail_engine.distillation.trials import Progress, Trials
from handrail_engine.episodes import evaluation_seeds
from handrail_engine.slots import Slots

_STEPS_FOR_A_MENTION = 75_000
_USUAL_STEPS = (1_200_000, 2_000_000)
_LEAST_EPISODES = 500
"""In a search of the default length, however long the episodes are."""
_FINAL_EPISODES = (100, 2000)
_FINAL_STEPS = 20_000
"""Short episodes are cheap, so more are measured."""
_FINAL_SHARE = 0.25


def check_whole(name: str, value: object, least: int, most: float = math.inf) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InvalidInput(f"{name} is {value!r}: give a whole number, {least} or more")
    if int(value) > most:
        raise LimitExceeded(f"{name} is {value:,}; the limit is {most:,}")


class Effort:
    """`steps` is for the search. `max_env_steps` bounds everything, and a quarter of it may be held back."""

    def __init__(
        self,
        slots: Slots,
        size: int,
        seed: int,
        steps: int | None,
        max_env_steps: int | None,
        progress: Progress | None,
    ) -> None:
        check_whole("the seed", seed, 0)
        for name, value in (("steps", steps), ("max_env_steps", max_env_steps)):
            if value is not None:
                check_whole(name, value, 1)
        self._seed, self._asked, self._bound = seed, steps, max_env_steps or math.inf
        self._usual = min(max(_STEPS_FOR_A_MENTION * size, _USUAL_STEPS[0]), _USUAL_STEPS[1])
        self.trials = Trials(slots, seed, progress)
        self.plan()

    def plan(self) -> None:
        """Set the search's limit, from what is known so far of how long episodes are."""
        trials = self.trials
        wanted = self._asked or max(self._usual, _LEAST_EPISODES * trials.length)
        held_back = min(_FINAL_SHARE * self._bound, 2 * _FINAL_EPISODES[0] * trials.time_limit)
        trials.limit = math.ceil(min(wanted, self._bound - held_back))
        trials.planned = int(min(self._bound, trials.limit + 2 * self._episodes() * trials.length))

    def final_seeds(self) -> list[int]:
        """End the search. No search plays these seeds."""
        self.trials.stage, self.trials.limit = "measuring on new episodes", self._bound
        return evaluation_seeds(self._seed, self._episodes())

    def warnings(self, measured: int) -> list[str]:
        if measured >= _FINAL_EPISODES[0]:
            return []
        return [f"the limit of {self._bound:,} steps left room to measure only {measured} episodes"]

    def _episodes(self) -> int:
        return min(max(int(_FINAL_STEPS / self.trials.length), _FINAL_EPISODES[0]), _FINAL_EPISODES[1])
