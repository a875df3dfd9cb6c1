"""What `guided` has measured of the rules and the learner, and the grip that follows from it.

Every quantity is relative to the rules' lead over an unadvised learner, so none depends on a task's rewards.
"""

import math
from dataclasses import dataclass, field

from handrail.advice import ALWAYS

EARNS_TRUST, KEEPS_TRUST = 0.8, 0.5
"""The rules' lead, in standard errors."""
SEARCH_KEPT, NARROW_SEARCH, CALM = 0.8, 0.3, 0.05
"""Trusted rules replace the wandering at the start: exploration falls with each held episode, to CALM."""
OWN_EXPLORATION = 1 / 3
WHOLE_EPISODE = 200
"""Steps. Under flawed rules, a shorter episode counts as only a part of one."""
NO_HEADROOM = 0.15
"""Rules within this share of their lead of earning the best reward at every step leave little to find."""
STAYS_FLAWED = 0.6
"""Flaws must fall to this share of what reveals them, before the rules count as sound again."""
LOOSEST, FLAWED_GRIP, TIGHTEST = -4.0, -2.0, 5.0
"""Of the grip: the margin is 2**grip times the rules' lead for each step. Flawed rules have none below -2."""
LOOSENING, LEAST_LOOSENING, FLAWED_LOOSENING, LARGEST_MOVE = 0.4, 0.1, 1.5, 2.0
"""Changes of the grip in one episode."""
TOLERANCE = 0.05
"""A gain is measured in this share of the rules' lead, plus the spread of their returns."""
SETBACK = 0.5
"""Of the rules' lead. Each episode that loses this much slows the loosening."""
FIRST_LEAN, LEAN_KEPT, STORED_LEAN = 1.2, 0.97, 0.5
"""In gaps between the learner's values; what an episode leaves of it; and the share that a policy keeps."""
GAP_NEWS = 0.01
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

    @property
    def length(self) -> float:
        return self.steps / self.count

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
    peak: float = -math.inf
    trough: float = math.inf
    """The best and worst rewards of any step that did not end its episode."""
    fruitless: int = 0
    """The rules' episodes that found nothing."""
    forgone: float = 0.0
    """The returns of the rules' episodes that ended while every step paid: they might have doubled."""
    trusted: bool = False
    flawed: bool = False
    """Trusted rules were seen to leave much to gain, or to fail often. Otherwise they are sound."""
    searched: float = 0.0
    """Episodes that the learner has played while the rules were trusted."""
    gap: float = 0.0
    """How far apart the learner has lately valued a state's best and worst actions."""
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
    def harmful(self) -> bool:
        return self.measured and not self.matched and self.lead < 0

    @property
    def lead(self) -> float:
        return self.rules.mean - self.plain.mean

    @property
    def lead_a_step(self) -> float:
        return self.lead / self.rules.length

    @property
    def search(self) -> float:
        """How widely a held episode explores. Headroom is worth a search, but chance upsets erratic rules."""
        first = 1 if self.roomy(self.lead) else 0 if self.flawed else NARROW_SEARCH
        return float(first * SEARCH_KEPT**self.searched)

    @property
    def own_share(self) -> float:
        """Of the learner's exploration, after the search. Little, if rules are sound or a slip is fatal."""
        return 1.0 if self.flawed and not self.forgone else OWN_EXPLORATION

    @property
    def let_go(self) -> bool:
        """Sound rules hold the learner until it beats them. Flawed ones do only if it is far behind."""
        return self.grip < FLAWED_GRIP if self.flawed else self.grip == LOOSEST and self.gain > OUTGROWN_GAIN

    @property
    def training_margin(self) -> float:
        return max(self._margin, self._lean)

    @property
    def stored_margin(self) -> float:
        """A policy that leaves rules which still do better takes a risk, and gains nothing."""
        worth_leaving = self.gain > (-CLEAR_GAIN if self.flawed else CLEAR_GAIN)
        return max(self._margin, STORED_LEAN * self._lean) if worth_leaving else ALWAYS

    @property
    def imitation(self) -> float:
        return min(max(1 + self.grip / 2, 0), 1) * self.lead_a_step

    @property
    def _margin(self) -> float:
        return 0.0 if self.let_go else 2**self.grip * self.lead_a_step

    @property
    def _lean(self) -> float:
        """Where the aim is to last, only danger teaches, and leaning on flawed rules leads there sooner."""
        return FIRST_LEAN * LEAN_KEPT**self.searched * self.gap if self.flawed and self.forgone else 0.0

    @property
    def headroom(self) -> float:
        """What the rules would gain by lasting longer, and by earning the best reward at every step."""
        rules = self.rules
        # Rewards of both signs are gains and losses, so their peak is no level that could be kept up.
        below_peak = 0.0 if self.trough < 0 < self.peak else self.peak * rules.length - rules.mean
        return max(0.0, below_peak) + self.forgone / rules.count

    def roomy(self, lead: float) -> bool:
        return self.headroom > NO_HEADROOM * lead

    def judge(self) -> None:
        rules, plain = self.rules, self.plain
        if not self.measured:
            return
        variance = (rules.squares + plain.squares) / max(1, rules.count + plain.count - 2)
        error = math.sqrt(variance * (1 / rules.count + 1 / plain.count))
        self.trusted = self.lead > error * (KEEPS_TRUST if self.trusted else EARNS_TRUST)
        if self.trusted:
            lead = self.lead * (STAYS_FLAWED if self.flawed else 1)
            was, self.flawed = self.flawed, self.roomy(lead) or rules.spread > SETBACK * lead
            if self.flawed and not was:
                self.grip, self.gain = LOOSEST, 0.0

    def add_reward(self, reward: float) -> None:
        if not self.trough <= reward <= self.peak:
            self.trough, self.peak = min(self.trough, reward), max(self.peak, reward)

    def add_values(self, values: list[float]) -> None:
        self.gap += GAP_NEWS * (max(values) - min(values) - self.gap)

    def add_search(self, length: int) -> None:
        self.searched += min(1, length / WHOLE_EPISODE) if self.flawed else 1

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
            loosening = max(LOOSENING / (1 + self.setbacks), LEAST_LOOSENING)
            self.loosen(gain + (FLAWED_LOOSENING if self.flawed else loosening))

    def loosen(self, amount: float) -> None:
        self.grip = min(max(self.grip - amount, LOOSEST), TIGHTEST)
