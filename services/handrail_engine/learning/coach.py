"""Choosing actions during training, under any advice mode and for any learner."""

import math
import random
from typing import Any

from handrail.advice import ABSTAIN, NO_ADVICE, Adviser, Steering
from handrail_engine.episodes import Episode
from handrail_engine.learning.learner import Turn
from handrail_engine.learning.settings import LearnerSettings

LOST = 3
"""Episodes in a row that find nothing, after which exploration stops falling."""
HOLDING = 2 / 3
"""The share of episodes in the dark that hold their random choices. Some goals need finer moves."""


def found_nothing(episode: Episode) -> bool:
    """Cut off, with the same cost at every step, so there is nothing to learn from it."""
    flat = episode.reward <= 0 and math.isclose(episode.total, episode.reward * episode.length)
    return flat and not episode.terminated


class Coach:
    """Asks the rules once for each state, and plays the learner's choice: greedy, random or forced."""

    margin = 0.0
    """The margin of a policy taken now: see `Steering`."""
    imitation = 0.0
    """See `Learner.learn`."""

    def __init__(
        self, adviser: Adviser | None, steering: Steering, settings: LearnerSettings, seed: int
    ) -> None:
        self._adviser, self._steering = adviser, steering
        self._forced, self._repeat = settings.forced_episodes, settings.exploration_repeat
        # Holds are log-uniform, so they try every time scale alike.
        self._mean_hold = self._repeat + 1 - math.lgamma(self._repeat + 2) / math.log(self._repeat + 1)
        self._random = random.Random(seed)
        self._lost_exploration = settings.lost_exploration
        self._begun, self._fruitless, self._in_the_dark = 0, 0, False
        self._led: set[int] = set()
        self._held: dict[int, list[int]] = {}

    def begin(self, episode: Episode) -> None:
        self._begun += 1
        self._held.pop(episode.slot, None)
        (self._led.add if self._begun <= self._forced else self._led.discard)(episode.slot)

    def look(self, episode: Episode) -> Turn:
        if self._adviser is None:
            return Turn(episode.state, NO_ADVICE)
        advice = NO_ADVICE if episode.terminated else self._adviser.advise(episode.state)
        return Turn(self._steering.inputs(episode.state, advice), advice)

    def play(self, episode: Episode, turn: Turn, outputs: list[float], exploration: float) -> int:
        """The real action for this turn. Notes the choice in the turn, and its standing in the episode."""
        if self._fruitless >= LOST:
            exploration = max(exploration, self._lost_exploration)
        turn.choice = self._choose(episode, turn, outputs, exploration)
        if self._adviser is None:
            return turn.choice
        action, episode.standing = self._steering.resolve(turn.choice, outputs, turn.advice)
        return action

    def finish(self, episode: Episode) -> None:
        """Told of each episode that was played to its end."""
        self._fruitless = self._fruitless + 1 if found_nothing(episode) else 0
        self._in_the_dark = self._repeat > 1 and self._fruitless > 0 and self._random.random() < HOLDING

    def state(self) -> dict[str, Any]:
        return {
            "random": self._random.getstate()[1],
            "begun": self._begun,
            "dark": [self._fruitless, self._in_the_dark],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._random.setstate((self._random.VERSION, tuple(state["random"]), None))
        self._begun, (self._fruitless, self._in_the_dark) = state["begun"], state["dark"]

    def _choose(self, episode: Episode, turn: Turn, outputs: list[float], exploration: float) -> int:
        if episode.slot in self._led and turn.advice.action != ABSTAIN:
            return self._steering.following(turn.advice)
        choice = self._explore(episode.slot, turn, exploration)
        return self._steering.best(outputs, turn.advice) if choice is None else choice

    def _explore(self, slot: int, turn: Turn, share: float) -> int | None:
        """A random choice, at this share of the steps. In the dark, each is held for a while."""
        held = self._held.get(slot)
        if not held or (choice := held.pop()) in turn.advice.forbidden:
            holding = self._in_the_dark
            if self._random.random() >= (
                share / (share + self._mean_hold * (1 - share)) if holding else share
            ):
                return None
            choice = turn.advice.random(self._steering.choices, self._random.random())
            if holding:
                self._held[slot] = [choice] * (int((self._repeat + 1) ** self._random.random()) - 1)
        turn.explored = True
        return choice
