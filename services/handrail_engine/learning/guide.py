"""The `guided` mode: lean on the rules for as long as their measured return is ahead of the learner's."""

from __future__ import annotations

from typing import Any

from handrail.advice import ALWAYS
from handrail_engine.episodes import Episode
from handrail_engine.learning.coach import Coach


class Guide(Coach):
    margin = ALWAYS
    _rules: float | None = None
    _own: float | None = None

    def begin(self, episode: Episode) -> None:
        super().begin(episode)
        if self._rules is None or (self._own is not None and self.margin and self._random.random() < 0.5):
            self._led.add(episode.slot)

    def finish(self, episode: Episode) -> None:
        def blended(mean: float | None) -> float:
            return episode.total if mean is None else 0.7 * mean + 0.3 * episode.total

        if episode.slot in self._led:
            self._rules = blended(self._rules)
        else:
            self._own = blended(self._own)
        if self._rules is not None and self._own is not None:
            self.imitation = float(self._rules > self._own)
            self.margin = ALWAYS * self.imitation

    def state(self) -> dict[str, Any]:
        return super().state() | {"guide": [self._rules, self._own, self.imitation, self.margin]}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._rules, self._own, self.imitation, self.margin = state["guide"]
