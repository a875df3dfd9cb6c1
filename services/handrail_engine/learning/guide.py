"""The `guided` mode: hold on to rules as tightly as measured returns warrant. See docs/advice.md."""

from dataclasses import asdict, dataclass, field, replace
from enum import Enum, auto
from typing import Any

from handrail.advice import ABSTAIN, ALWAYS, Adviser, Steering
from handrail_engine.episodes import Episode
from handrail_engine.learning.coach import Coach, found_nothing
from handrail_engine.learning.evidence import CALM, LARGEST_MOVE, LOOSENING, LOOSEST, Evidence, Returns
from handrail_engine.learning.learner import Turn
from handrail_engine.learning.settings import LearnerSettings

FALL_SHARE, FALL_STEPS = 0.07, 10
"""An episode has fallen once it is behind the rules' pace for this share of it, and this many steps."""
WANDERING = 0.5
"""An episode that explores more than this is meant to stray, so it is not caught."""
FIRST_HELD = 4
TRIES = 3
"""Episodes for rules that look sound, and for rules that find nothing: either may be luck."""
SHUNNED = 0.5
"""A random choice that falls on harmful advice is drawn again with this chance."""
FREE_SHARE, LEAST_RULES_SHARE, LEAST_RETRY_SHARE = 0.1, 0.02, 0.003
"""Shares of episodes: with no margin, and for trusted and untrusted rules."""
SHOWING, MOST_SHOWING = 3, 0.5
"""The share of episodes in which flawed rules show the way, for each unit that the learner is behind them."""
FEW_DEPARTURES = 0.01


class _Style(Enum):
    RULES = auto()
    """The rules play, which measures them."""
    PLAIN = auto()
    """The learner plays and explores as it would with no advice."""
    HELD = auto()
    """The learner plays, and departs from the advice only for a gain above the margin."""
    FREE = auto()
    """The same with no margin, in case letting go wholly is better than letting go in part."""
    CAUGHT = auto()
    """The first plain episode, once it has shown enough. The rules finish it."""


@dataclass(slots=True)
class _Plan:
    style: _Style
    steering: Steering
    search: float
    calm: float
    """It explores as much as `search`, or at least calmly, but never more than the learner would."""
    exploration: float = 0.0
    """How much it did, at its latest step."""
    departures: int = 0
    rewards: list[float] = field(default_factory=list)
    """Of an episode that the rules play."""
    behind: int = 0
    """Steps in a row that earned less than the rules did at the same time."""
    slipped_at: float = 0.0
    """The reward of the first of them."""
    fell: bool = False
    """Whether it has been behind for long."""


class Guide(Coach):
    """Gives each episode a style, and learns from its return."""

    def __init__(
        self, adviser: Adviser | None, steering: Steering, settings: LearnerSettings, seed: int
    ) -> None:
        super().__init__(adviser, steering, settings, seed)
        self._seen = Evidence()
        self._plans: dict[int, _Plan] = {}
        self._take_stock()

    def begin(self, episode: Episode) -> None:
        super().begin(episode)
        style, seen = _Style.RULES if episode.slot in self._led else self._style(), self._seen
        if style is _Style.PLAIN:
            margin, search, calm = 0.0, 1.0, CALM
        elif style is _Style.RULES:
            # Sound rules explore as much as a held episode, so that the two can be compared.
            margin, search, calm = ALWAYS, 0.0, CALM * (seen.trusted and not seen.flawed)
        else:
            margin, search, calm = seen.training_margin * (style is _Style.HELD), seen.search, CALM
        self._plans[episode.slot] = _Plan(style, replace(self._steering, margin=margin), search, calm)

    def finish(self, episode: Episode) -> None:
        plan, seen = self._plans[episode.slot], self._seen
        if plan.style is _Style.PLAIN:
            seen.plain.add(episode.total, episode.length)
            seen.matched += episode.total <= seen.rules.best
        elif plan.style is _Style.RULES:
            seen.rules.add(episode.total, episode.length)
            seen.pace = [*plan.rewards, episode.reward]
            seen.fruitless += found_nothing(episode)
            seen.forgone += episode.total * (episode.terminated and min(seen.pace) > 0)
        elif plan.steering.margin == ALWAYS and episode.reward < seen.pace[-1]:
            # The rules caught it and could not bring it back, so the failure is theirs.
            seen.rules.add(episode.total, episode.length)
        elif seen.trusted and plan.style is not _Style.CAUGHT:
            seen.add_search(episode.length)
            self._move_grip(episode, plan)
        seen.judge()
        self._take_stock()
        if seen.trusted:
            self._fruitless, self._in_the_dark = 0, False
        elif plan.style is _Style.PLAIN:
            super().finish(episode)

    def state(self) -> dict[str, Any]:
        return super().state() | {"seen": asdict(self._seen)}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        seen = state["seen"]
        self._seen = Evidence(**seen | {name: Returns(**seen[name]) for name in ("rules", "plain")})
        self._take_stock()

    def _choose(self, episode: Episode, turn: Turn, outputs: list[float], exploration: float) -> int:
        plan, advice, seen = self._plans[episode.slot], turn.advice, self._seen
        if episode.length:
            self._watch(episode, plan)
        if advice.action == ABSTAIN:  # Nothing to hold on to, so the learner is on its own.
            return super()._choose(episode, turn, outputs, exploration)
        if seen.forgone:
            seen.add_values(outputs)
        turn.on_trial = plan.style is _Style.RULES and not seen.plain.count and seen.rules.count < TRIES
        turn.trial_passed = self._trial_passed
        calm = min(plan.calm, self._own_share * exploration)
        plan.exploration = min(exploration, max(plan.search, calm))
        choice = self._explore(episode.slot, turn, plan.exploration)
        if choice == advice.action and seen.harmful and self._random.random() < SHUNNED:
            choice = advice.random(self._steering.choices, self._random.random())
        if choice is None:
            choice = plan.steering.best(outputs, advice)
            plan.departures += choice != advice.action
        return choice

    def _watch(self, episode: Episode, plan: _Plan) -> None:
        """Compare the latest step with the rules' pace, and let them catch an episode that is falling."""
        seen, length = self._seen, episode.length
        seen.add_reward(episode.reward)
        if plan.style is _Style.RULES:
            plan.rewards.append(episode.reward)
            return
        if plan.fell or length > len(seen.pace) or seen.let_go:
            return
        shortfall = seen.pace[length - 1] - episode.reward
        plan.behind = plan.behind + 1 if shortfall > 0 else 0
        if plan.behind == 1:
            plan.slipped_at = episode.reward
        # An episode that is climbing back may only have had a harder start.
        long = plan.behind >= max(FALL_STEPS, FALL_SHARE * len(seen.pace))
        plan.fell = long and episode.reward <= plan.slipped_at
        if not plan.fell or not seen.catching or (plan.style is _Style.HELD and plan.exploration > WANDERING):
            return
        if plan.style is _Style.PLAIN and not seen.plain.count:
            left = seen.pace[length:]
            foreseen = episode.total + sum(left) - shortfall * len(left)
            if foreseen < seen.rules.mean and not seen.roomy(seen.rules.mean - foreseen):
                seen.plain.add(foreseen, len(seen.pace))
                plan.style = _Style.CAUGHT
            else:
                plan.fell = False
        if plan.style in (_Style.HELD, _Style.CAUGHT):
            plan.steering, plan.search = replace(self._steering, margin=ALWAYS), 0.0

    def _style(self) -> _Style:
        seen, draw = self._seen, self._random.random()
        if not seen.rules.count and not seen.plain.count:
            return _Style.RULES if self._begun % 2 else _Style.PLAIN
        if not seen.measured:
            return _Style.RULES if seen.fruitless == seen.rules.count < TRIES else _Style.PLAIN
        unmeasured = 1 / (seen.rules.count + 1) ** 2
        if not seen.trusted:
            # Rules that found nothing, or lose to every plain episode, are hardly tried again.
            hope = 0 if seen.fruitless == seen.rules.count else seen.matched / seen.plain.count
            retry = 2 * unmeasured * hope + LEAST_RETRY_SHARE
            return _Style.RULES if draw < (0.5 if seen.lead > 0 else retry) else _Style.PLAIN
        if not seen.flawed and seen.rules.count < TRIES:
            return _Style.RULES
        if seen.flawed and draw < min(-SHOWING * seen.gain, MOST_SHOWING):
            return _Style.RULES
        if seen.searched < FIRST_HELD or seen.grip == LOOSEST:
            return _Style.HELD
        if draw < max(LEAST_RULES_SHARE, 4 * unmeasured):
            return _Style.RULES
        return _Style.FREE if seen.grip > -1 and self._random.random() < FREE_SHARE else _Style.HELD

    def _move_grip(self, episode: Episode, plan: _Plan) -> None:
        seen = self._seen
        if plan.style is _Style.FREE:
            if episode.total >= seen.rules.mean:
                seen.catching &= not plan.fell
                seen.loosen(LARGEST_MOVE)
        elif (
            plan.exploration <= CALM and plan.departures <= FEW_DEPARTURES * episode.length and not plan.fell
        ):
            # In effect the rules played it, so a poor return is no reason to hold tighter.
            seen.rules.add(episode.total, episode.length)
            seen.loosen(LOOSENING)
        else:
            seen.add_held(episode.total, plan.exploration)

    def _take_stock(self) -> None:
        seen = self._seen
        self._own_share = seen.own_share
        # Rules with headroom linger where they stop short, and a network fitted to that extrapolates badly.
        self._trial_passed = seen.trusted and not seen.roomy(seen.lead)
        if seen.trusted:
            self.margin, self.imitation = seen.stored_margin, seen.imitation
        else:
            self.margin, self.imitation = 0.0 if seen.measured else ALWAYS, 0.0
