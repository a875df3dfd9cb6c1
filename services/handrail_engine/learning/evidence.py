"""What `guided` has measured of the rules and the learner, and the grip that follows from it.

Every quantity is relative to the rules' lead over an unadvised learner, so none depends on a task's rewards.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field

EARNS_TRUST, KEEPS_TRUST = 0.9, 0.5
"""The rules' lead, in standard errors."""
EXPLORATION_KEPT, NARROW_SEARCH, CALM = 0.8, 0.4, 0.05
"""Trusted rules replace the wandering at the start: exploration falls with each held episode, to CALM."""
NO_HEADROOM = 0.15
"""Rules within this share of their lead of earning their best reward at every step leave little to find."""
LOOSEST, TIGHTEST = -4.0, 5.0
"""Bounds of the grip: the margin is 2**grip times the rules' lead for each step."""
LOOSENING, LEAST_LOOSENING, LARGEST_MOVE = 0.4, 0.1, 2.0
"""Changes of the grip in one episode."""
TOLERANCE = 0.05
"""A gain is measured in this share of the rules' lead, plus the spread of their returns."""
SETBACK = 0.5
"""Of the rules' lead. Each episode that loses this much slows the loosening."""
NEWS = 0.15
"""The weight of an episode in the learner's recent gain."""
CLEAR_GAIN, OUTGROWN_GAIN = 0.2, 0.5


@dataclass(slots=True)
class Returns:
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
class Evidence:
    rules: Returns = field(default_factory=Returns)
    plain: Returns = field(default_factory=Returns)
    """Of the learner, playing as it would with no advice."""
    matched: int = 0
    """Plain episodes that were no better than the rules' best."""
    pace: list[float] = field(default_factory=list)
    """The rewards of the latest episode that the rules played."""
    trusted: bool = False
    held: int = 0
    """Episodes that the learner has begun while the rules were trusted."""
    grip: float = 0.0
    gain: float = 0.0
    """How far the recent ones beat the rules."""
    setbacks: int = 0
    catching: bool = True
    """Off once an episode that fell behind has gone on to beat the rules: here, patience pays."""

    @property
    def measured(self) -> bool:
        return self.rules.count > 0 and self.plain.count > 0

    @property
    def lead(self) -> float:
        return self.rules.mean - self.plain.mean

    @property
    def lead_a_step(self) -> float:
        return self.lead * self.rules.count / self.rules.steps

    @property
    def exploration(self) -> float:
        """The most that the next held episode explores. Visible headroom is worth a wider search."""
        fallen = EXPLORATION_KEPT**self.held
        return CALM if fallen < CALM else max(CALM, fallen * (1 if self.roomy(self.lead) else NARROW_SEARCH))

    @property
    def outgrown(self) -> bool:
        return self.grip == LOOSEST and self.gain > OUTGROWN_GAIN

    @property
    def margin(self) -> float:
        return 0.0 if self.outgrown else 2**self.grip * self.lead_a_step

    @property
    def imitation(self) -> float:
        return min(max(1 + self.grip / 2, 0), 1) * self.lead_a_step

    @property
    def worth_leaving(self) -> bool:
        """Until the learner does better, a policy that leaves steady rules takes a risk and gains nothing."""
        erratic = self.rules.spread > SETBACK * self.lead
        return self.gain > CLEAR_GAIN or erratic or (self.exploration > 2 * CALM and self.roomy(self.lead))

    def roomy(self, lead: float) -> bool:
        """Whether the rules would gain much by earning their best reward at every step."""
        return max(self.pace) * len(self.pace) - sum(self.pace) > NO_HEADROOM * lead

    def judge(self) -> None:
        rules, plain = self.rules, self.plain
        if self.measured:
            variance = (rules.squares + plain.squares) / max(1, rules.count + plain.count - 2)
            error = math.sqrt(variance * (1 / rules.count + 1 / plain.count))
            self.trusted = self.lead > error * (KEEPS_TRUST if self.trusted else EARNS_TRUST)

    def add_held(self, total: float, exploration: float) -> None:
        """A shortfall tightens the grip. Left alone, it loosens."""
        unit = TOLERANCE * self.lead + self.rules.spread
        gain = min(max((total - self.rules.mean) / unit, -LARGEST_MOVE), LARGEST_MOVE)
        if exploration > 2 * CALM:  # Exploring may be to blame for a loss.
            self.gain += NEWS * (max(gain, 0) - self.gain)
            self.loosen(max(gain + LOOSENING, 0.0))
        else:
            self.gain += NEWS * (gain - self.gain)
            self.setbacks += total < self.rules.mean - SETBACK * self.lead
            self.loosen(gain + max(LOOSENING / (1 + self.setbacks), LEAST_LOOSENING))

    def loosen(self, amount: float) -> None:
        self.grip = min(max(self.grip - amount, LOOSEST), TIGHTEST)
