"""Choosing actions during training, under any advice mode and for any learner."""

from __future__ import annotations

import random
from typing import Any

from handrail.advice import ABSTAIN, NO_ADVICE, Adviser, Steering
from handrail_engine.episodes import Episode
from handrail_engine.learning.learner import Turn
from handrail_engine.learning.settings import LearnerSettings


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
        self._forced = settings.forced_episodes
        self._random = random.Random(seed)
        self._begun = 0
        self._led: set[int] = set()

    def begin(self, episode: Episode) -> None:
        self._begun += 1
        (self._led.add if self._begun <= self._forced else self._led.discard)(episode.slot)

    def look(self, episode: Episode) -> Turn:
        if self._adviser is None:
            return Turn(episode.state, NO_ADVICE)
        advice = NO_ADVICE if episode.terminated else self._adviser.advise(episode.state)
        return Turn(self._steering.inputs(episode.state, advice), advice)

    def play(self, episode: Episode, turn: Turn, outputs: list[float], exploration: float) -> int:
        """The real action for this turn. Notes the choice in the turn, and its standing in the episode."""
        turn.choice = self._choose(episode, turn, outputs, exploration)
        if self._adviser is None:
            return turn.choice
        action, episode.standing = self._steering.resolve(turn.choice, outputs, turn.advice)
        return action

    def finish(self, episode: Episode) -> None:
        """Told of each episode that was played to its end."""

    def state(self) -> dict[str, Any]:
        return {"random": self._random.getstate()[1], "begun": self._begun}

    def restore(self, state: dict[str, Any]) -> None:
        self._random.setstate((self._random.VERSION, tuple(state["random"]), None))
        self._begun = state["begun"]

    def _choose(self, episode: Episode, turn: Turn, outputs: list[float], exploration: float) -> int:
        advice = turn.advice
        if advice.action != ABSTAIN and episode.slot in self._led:
            return self._steering.following(advice)
        if self._random.random() < exploration:
            return advice.random(self._steering.choices, self._random.random())
        return self._steering.best(outputs, advice)
