"""The `guided` mode: hold on to rules as tightly as measured returns say is worthwhile. See docs/advice.md.

Every quantity is relative to the rules' lead over an unadvised learner, so none depends on a task's rewards.
"""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, field, replace
from enum import Enum, auto
from typing import Any

from handrail.advice import ABSTAIN, ALWAYS, Adviser, Steering
from handrail_engine.episodes import Episode
from handrail_engine.learning.coach import Coach
from handrail_engine.learning.learner import Turn
from handrail_engine.learning.settings import LearnerSettings

EARNS_TRUST, KEEPS_TRUST = 0.9, 0.5
"""The rules' lead, in standard errors."""
FIRST_EXPLORATION, EXPLORATION_KEPT, CALM = 0.5, 0.8, 0.05
"""Trusted rules replace the wandering at the start: exploration falls with each held episode, to CALM."""
LOOSEST, TIGHTEST = -4.0, 5.0
"""Bounds of the grip: the margin is 2**grip times the rules' lead for each step."""
LOOSENING, LARGEST_MOVE = 0.4, 2.0
TOLERANCE = 0.05
"""A shortfall is measured in this share of the rules' lead, plus the spread of their returns."""
FREE_SHARE, LEAST_RULES_SHARE, LEAST_RETRY_SHARE = 0.1, 0.02, 0.003


class _Style(Enum):
    RULES = auto()
    """The rules play, which measures them."""
    PLAIN = auto()
    """The learner plays and explores as it would with no advice."""
    HELD = auto()
    """The learner plays, and departs from the advice only for a gain above the margin."""
    FREE = auto()
    """The same with no margin, in case letting go wholly is better than letting go in part."""


@dataclass(slots=True)
class _Plan:
    style: _Style
    steering: Steering
    exploration: float
    departures: int = 0


@dataclass(slots=True)
class _Returns:
    count: int = 0
    mean: float = 0.0
    squares: float = 0.0
    best: float = -math.inf
    steps: int = 0

    def add(self, episode: Episode) -> None:
        self.count, self.steps = self.count + 1, self.steps + episode.length
        change = episode.total - self.mean
        self.mean += change / self.count
        self.squares += change * (episode.total - self.mean)
        self.best = max(self.best, episode.total)


@dataclass(slots=True)
class _Evidence:
    rules: _Returns = field(default_factory=_Returns)
    plain: _Returns = field(default_factory=_Returns)
    matched: int = 0
    """Plain episodes that were no better than the rules' best."""
    held: int = 0
    trusted: bool = False
    grip: float = 0.0

    @property
    def lead(self) -> float:
        return self.rules.mean - self.plain.mean


class Guide(Coach):
    """Gives each episode a style, and learns from its return."""

    def __init__(
        self, adviser: Adviser | None, steering: Steering, settings: LearnerSettings, seed: int
    ) -> None:
        super().__init__(adviser, steering, settings, seed)
        self._seen = _Evidence()
        self._plans: dict[int, _Plan] = {}
        self._set_margin()

    def begin(self, episode: Episode) -> None:
        super().begin(episode)
        style, seen = _Style.RULES if episode.slot in self._led else self._style(), self._seen
        if style is _Style.PLAIN:
            margin, exploration = 0.0, 1.0
        elif style is _Style.RULES:
            # As much as a held episode has, so that the two can be compared.
            margin, exploration = ALWAYS, CALM if seen.trusted and episode.slot not in self._led else 0.0
        else:
            margin = self.margin if style is _Style.HELD else 0.0
            exploration = max(CALM, FIRST_EXPLORATION * EXPLORATION_KEPT**seen.held)
            seen.held += 1
        self._plans[episode.slot] = _Plan(style, replace(self._steering, margin=margin), exploration)

    def finish(self, episode: Episode) -> None:
        plan, seen = self._plans[episode.slot], self._seen
        if plan.style is _Style.PLAIN:
            seen.plain.add(episode)
            seen.matched += episode.total <= seen.rules.best
        elif plan.style is _Style.RULES:
            seen.rules.add(episode)
        elif seen.trusted:
            seen.grip = min(max(seen.grip + self._tightening(episode, plan), LOOSEST), TIGHTEST)
        rules, plain = seen.rules, seen.plain
        if rules.count and plain.count:
            variance = (rules.squares + plain.squares) / max(1, rules.count + plain.count - 2)
            error = math.sqrt(variance * (1 / rules.count + 1 / plain.count))
            seen.trusted = seen.lead > error * (KEEPS_TRUST if seen.trusted else EARNS_TRUST)
        self._set_margin()
        if seen.trusted:
            self._in_the_dark = False
        elif plan.style is _Style.PLAIN:
            super().finish(episode)

    def state(self) -> dict[str, Any]:
        return super().state() | {"seen": asdict(self._seen)}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        seen = state["seen"]
        self._seen = _Evidence(**seen | {name: _Returns(**seen[name]) for name in ("rules", "plain")})
        self._set_margin()

    def _choose(self, episode: Episode, turn: Turn, outputs: list[float], exploration: float) -> int:
        plan, advice = self._plans[episode.slot], turn.advice
        if advice.action == ABSTAIN:  # Nothing to hold on to, so the learner is on its own.
            return super()._choose(episode, turn, outputs, exploration)
        choice = self._explore(episode.slot, turn, min(exploration, plan.exploration))
        if choice is None:
            choice = plan.steering.best(outputs, advice)
            plan.departures += choice != advice.action
        return choice

    def _style(self) -> _Style:
        seen, draw = self._seen, self._random.random()
        if not seen.rules.count and not seen.plain.count:
            return _Style.RULES if self._begun % 2 else _Style.PLAIN
        if not seen.rules.count or not seen.plain.count:
            return _Style.PLAIN if seen.rules.count else _Style.RULES
        unmeasured = 1 / (seen.rules.count + 1) ** 2
        if not seen.trusted:
            # Rules that lose to every plain episode are hardly tried again. Those that tie get a few chances.
            retry = 2 * unmeasured * seen.matched / seen.plain.count + LEAST_RETRY_SHARE
            return _Style.RULES if draw < (0.5 if seen.lead > 0 else retry) else _Style.PLAIN
        if seen.held < 4:
            return _Style.HELD
        if draw < max(LEAST_RULES_SHARE, 4 * unmeasured):
            return _Style.RULES
        return _Style.FREE if seen.grip > LOOSEST + 1 and self._random.random() < FREE_SHARE else _Style.HELD

    def _tightening(self, episode: Episode, plan: _Plan) -> float:
        """How far an episode of the learner's moves the grip. Left alone, the grip loosens."""
        rules = self._seen.rules
        if plan.style is _Style.FREE:
            return -LARGEST_MOVE * (episode.total >= rules.mean)
        if plan.exploration <= CALM and plan.departures <= 0.01 * episode.length:
            rules.add(
                episode
            )  # In effect the rules played it, so a poor return is no reason to hold tighter.
            return -LOOSENING
        unit = TOLERANCE * self._seen.lead + math.sqrt(rules.squares / rules.count)
        move = min(max((rules.mean - episode.total) / unit - LOOSENING, -LARGEST_MOVE), LARGEST_MOVE)
        return min(move, 0.0) if plan.exploration > 2 * CALM else move  # Then exploring may be to blame.

    def _set_margin(self) -> None:
        seen = self._seen
        if seen.trusted:
            lead_a_step = seen.lead * seen.rules.count / seen.rules.steps
            self.margin, self.imitation = 2**seen.grip * lead_a_step, min(1, 2**seen.grip) * lead_a_step
        else:
            self.margin, self.imitation = 0.0 if seen.rules.count and seen.plain.count else ALWAYS, 0.0
