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
EXPLORATION_KEPT, NARROW_SEARCH, CALM = 0.8, 0.4, 0.05
"""Trusted rules replace the wandering at the start: exploration falls with each held episode, to CALM."""
LOOSEST, TIGHTEST = -4.0, 5.0
"""Bounds of the grip: the margin is 2**grip times the rules' lead for each step."""
LOOSENING, LEAST_LOOSENING, LARGEST_MOVE = 0.4, 0.1, 2.0
SETBACK = 0.5
"""Of the rules' lead. Each episode that loses this much slows the loosening."""
CLEAR_GAIN, OUTGROWN_GAIN = 0.2, 0.5
TOLERANCE = 0.05
"""A shortfall is measured in this share of the rules' lead, plus the spread of their returns."""
FALL_SHARE, FALL_STEPS = 0.07, 10
"""The rules take over an episode that is behind their pace for this share of it, and this many steps."""
NO_HEADROOM = 0.15
"""Rules within this share of their lead of earning their best reward at every step leave little to find."""
NEWS = 0.15
"""The weight of an episode in the learner's recent gain."""
FREE_SHARE, LEAST_RULES_SHARE, LEAST_RETRY_SHARE = 0.1, 0.02, 0.003


class _Style(Enum):
    RULES = auto()
    """The rules play, which measures them."""
    PLAIN = auto()
    """The learner plays and explores as it would with no advice."""
    HELD = auto()
    """The learner plays, and departs from the advice only for a gain above the margin."""
    CAUGHT = auto()
    """The rules finish the first plain episode, which has shown enough."""
    FREE = auto()
    """The same with no margin, in case letting go wholly is better than letting go in part."""


@dataclass(slots=True)
class _Plan:
    style: _Style
    steering: Steering
    exploration: float
    departures: int = 0
    rewards: list[float] = field(default_factory=list)
    """Of an episode that the rules play."""
    behind: int = 0
    """Steps in a row that earned less than the rules did at the same time."""
    slipped_at: float = 0.0
    """The reward of the first of them."""
    fell: bool = False
    """Whether it has been behind for long."""


@dataclass(slots=True)
class _Returns:
    count: int = 0
    mean: float = 0.0
    squares: float = 0.0
    best: float = -math.inf
    steps: int = 0

    @property
    def spread(self) -> float:
        return math.sqrt(self.squares / self.count)

    def add(self, total: float, length: int) -> None:
        self.count, self.steps = self.count + 1, self.steps + length
        change = total - self.mean
        self.mean += change / self.count
        self.squares += change * (total - self.mean)
        self.best = max(self.best, total)


@dataclass(slots=True)
class _Evidence:
    rules: _Returns = field(default_factory=_Returns)
    plain: _Returns = field(default_factory=_Returns)
    matched: int = 0
    """Plain episodes that were no better than the rules' best."""
    held: int = 0
    trusted: bool = False
    grip: float = 0.0
    gain: float = 0.0
    """How far the learner's recent episodes beat the rules."""
    setbacks: int = 0
    pace: list[float] = field(default_factory=list)
    """The rewards of the latest episode that the rules played."""
    catching: bool = True
    """Off once an episode that fell behind has gone on to beat the rules: here, patience pays."""

    @property
    def lead(self) -> float:
        return self.rules.mean - self.plain.mean

    @property
    def headroom(self) -> float:
        """What the rules would gain by earning their best reward at every step."""
        return max(self.pace) * len(self.pace) - sum(self.pace)

    @property
    def roomy(self) -> bool:
        return self.headroom > NO_HEADROOM * self.lead

    @property
    def exploration(self) -> float:
        """The most that the next held episode explores. Visible headroom is worth a wider search."""
        fallen = EXPLORATION_KEPT**self.held
        return CALM if fallen < CALM else max(CALM, fallen * (1 if self.roomy else NARROW_SEARCH))

    @property
    def outgrown(self) -> bool:
        return self.grip == LOOSEST and self.gain > OUTGROWN_GAIN

    @property
    def margin(self) -> float:
        return 0.0 if self.outgrown else 2**self.grip * self.lead_a_step

    @property
    def lead_a_step(self) -> float:
        return self.lead * self.rules.count / self.rules.steps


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
            margin = seen.margin if style is _Style.HELD else 0.0
            exploration = seen.exploration
            seen.held += 1
        self._plans[episode.slot] = _Plan(style, replace(self._steering, margin=margin), exploration)

    def finish(self, episode: Episode) -> None:
        plan, seen = self._plans[episode.slot], self._seen
        if plan.style is _Style.PLAIN:
            seen.plain.add(episode.total, episode.length)
            seen.matched += episode.total <= seen.rules.best
        elif plan.style is _Style.RULES:
            seen.rules.add(episode.total, episode.length)
            seen.pace = [*plan.rewards, episode.reward]
        elif seen.trusted and plan.style is not _Style.CAUGHT:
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
        if episode.length:
            self._watch(episode, plan)
        turn.on_trial = plan.style is _Style.RULES and not self._seen.rules.count
        if advice.action == ABSTAIN:  # Nothing to hold on to, so the learner is on its own.
            return super()._choose(episode, turn, outputs, exploration)
        choice = self._explore(episode.slot, turn, min(exploration, plan.exploration))
        if choice is None:
            choice = plan.steering.best(outputs, advice)
            plan.departures += choice != advice.action
        return choice

    def _watch(self, episode: Episode, plan: _Plan) -> None:
        """Compare the latest step with the rules' pace, and let them catch an episode that is falling."""
        seen, length = self._seen, episode.length
        if plan.style is _Style.RULES:
            plan.rewards.append(episode.reward)
            return
        if plan.fell or length > len(seen.pace) or seen.outgrown:
            return
        shortfall = seen.pace[length - 1] - episode.reward
        plan.behind = plan.behind + 1 if shortfall > 0 else 0
        if plan.behind == 1:
            plan.slipped_at = episode.reward
        # An episode that is climbing back may only have had a harder start.
        long = plan.behind >= max(FALL_STEPS, FALL_SHARE * len(seen.pace))
        plan.fell = long and episode.reward <= plan.slipped_at
        if not plan.fell or not seen.catching or (plan.style is _Style.HELD and plan.exploration > 0.5):
            return
        if plan.style is _Style.PLAIN and not seen.plain.count:
            left = seen.pace[length:]
            foreseen = episode.total + sum(left) - shortfall * len(left)
            if seen.headroom < NO_HEADROOM * (seen.rules.mean - foreseen):
                seen.plain.add(foreseen, len(seen.pace))
                plan.style = _Style.CAUGHT
            else:
                plan.fell = False
        if plan.style in (_Style.HELD, _Style.CAUGHT):
            plan.steering, plan.exploration = replace(self._steering, margin=ALWAYS), CALM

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
        if seen.held < 4 or seen.grip == LOOSEST:
            return _Style.HELD
        if draw < max(LEAST_RULES_SHARE, 4 * unmeasured):
            return _Style.RULES
        return _Style.FREE if seen.grip > -1 and self._random.random() < FREE_SHARE else _Style.HELD

    def _tightening(self, episode: Episode, plan: _Plan) -> float:
        """How far an episode of the learner's moves the grip. Left alone, the grip loosens."""
        rules = self._seen.rules
        if plan.style is _Style.FREE:
            won = episode.total >= rules.mean
            self._seen.catching &= not (won and plan.fell)
            return -LARGEST_MOVE * won
        if plan.exploration <= CALM and plan.departures <= 0.01 * episode.length and not plan.fell:
            # In effect the rules played it, so a poor return is no reason to hold tighter.
            rules.add(episode.total, episode.length)
            return -LOOSENING
        seen = self._seen
        unit = TOLERANCE * seen.lead + rules.spread
        gain = min(max((episode.total - rules.mean) / unit, -LARGEST_MOVE), LARGEST_MOVE)
        if plan.exploration > 2 * CALM:  # Exploring may be to blame for a loss.
            seen.gain += NEWS * (max(gain, 0) - seen.gain)
            return min(-gain - LOOSENING, 0.0)
        seen.gain += NEWS * (gain - seen.gain)
        seen.setbacks += episode.total < rules.mean - SETBACK * seen.lead
        return -gain - max(LOOSENING / (1 + seen.setbacks), LEAST_LOOSENING)

    def _set_margin(self) -> None:
        seen = self._seen
        if not seen.trusted:
            self.margin, self.imitation = 0.0 if seen.rules.count and seen.plain.count else ALWAYS, 0.0
            return
        # Until the learner does better, a policy gains nothing by leaving the rules, and takes a risk.
        erratic = seen.rules.spread > SETBACK * seen.lead
        hopeful = seen.gain > CLEAR_GAIN or erratic or (seen.exploration > 2 * CALM and seen.roomy)
        self.margin = seen.margin if hopeful else ALWAYS
        self.imitation = min(max(1 + seen.grip / 2, 0), 1) * seen.lead_a_step
