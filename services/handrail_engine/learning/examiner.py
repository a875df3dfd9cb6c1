"""Periodic greedy evaluation, and the choice of the checkpoint to keep. Neither affects what is learned."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from handrail.policies import Policy
from handrail_engine.episodes import DEFAULT_TIME_LIMIT, selection_seeds
from handrail_engine.learning.settings import LearnerSettings
from handrail_engine.rollout import Rollout, rollout
from handrail_engine.slots import Slots

EVALUATIONS = 25
"""In a run, at most, unless `eval_freq` is set."""
FINALISTS = 3
PLAYOFF_SHARE = 0.3
"""Of the steps allowed for evaluation."""
PLAYOFF_EPISODES = 100
CLEAR_GAIN = 0.05
"""Of the range of a run's evaluations: what counts as better where too few episodes show the noise."""
MOST_WAITING_NUMBERS = 50_000_000


@dataclass(eq=False)
class _Candidate:
    step: int
    policy: Policy
    returns: dict[int, float]
    """By seed."""

    @property
    def rank(self) -> tuple[float, int]:
        return fmean(self.returns.values()), self.step


class Examiner:
    """Takes a copy of the policy when it is due, and plays it once the slots are between episodes.

    So evaluation needs no slot of its own, and cuts no training episode short.
    """

    def __init__(
        self,
        slots: Slots,
        settings: LearnerSettings,
        steps: int,
        seed: int,
        most_steps: float,
        go_on: Callable[[], bool],
    ) -> None:
        self.evaluations: list[dict[str, float]] = []
        self.waiting: list[_Candidate] = []
        self.spent = 0
        self.due = math.inf if settings.eval_freq == 0 else 0
        """The step at which `consider` is next wanted."""
        self._slots, self._settings, self._seed, self._go_on = slots, settings, seed, go_on
        self._steps, self._most_steps = steps, most_steps
        self._every = settings.eval_freq or max(1, math.ceil(steps / EVALUATIONS))
        self._allowance = settings.eval_share * steps
        self._length = float(slots.time_limit or DEFAULT_TIME_LIMIT)
        self._best: list[_Candidate] = []

    def consider(self, step: int, policy: Callable[[], Policy]) -> None:
        self.due = (step // self._every + 1) * self._every
        if self._settings.eval_freq is None and step:
            earned = self._allowance * (1 - PLAYOFF_SHARE) * step / self._steps
            if self.waiting or self.spent + self._length > earned:
                return
        taken = policy()
        if len(self.waiting) * sum(layer.weight.size for layer in taken.layers) <= MOST_WAITING_NUMBERS:
            self.waiting.append(_Candidate(step, taken, {}))

    def examine(self) -> None:
        """Play the waiting policies. Every slot must be free."""
        for candidate in self.waiting:
            episodes = self._settings.n_eval_episodes
            if self._settings.eval_freq is None:
                affordable = self._allowance * (1 - PLAYOFF_SHARE) / EVALUATIONS / self._length
                episodes = max(1, min(episodes, int(affordable)))
            if played := self._play(candidate, selection_seeds(self._seed, episodes)):
                self.evaluations.append(
                    {"step": candidate.step, "return": candidate.rank[0], "ended": played.ended / episodes}
                )
                ranked = sorted([*self._best, candidate], key=lambda each: each.rank, reverse=True)
                # The latest is always kept, so that `choose` finds the last one here.
                self._best = [each for each in ranked if each is candidate or ranked.index(each) < FINALISTS]
        self.waiting = []

    def choose(self, step: int, last: Policy) -> tuple[int, Policy]:
        """The policy to keep and its step. The best few play again on new seeds, since a best may be luck."""
        if self._settings.eval_freq == 0:
            return step, last
        self.waiting = [each for each in self.waiting if each.step < step]
        if all(each.step < step for each in self._best):
            self.waiting.append(_Candidate(step, last, {}))
        self.examine()
        # With no measure of the last policy, nothing shows that an earlier one is better.
        if not self._settings.keep_best or all(each.step < step for each in self._best):
            return step, last
        episodes = int(self._allowance * PLAYOFF_SHARE / len(self._best) / self._length)
        if episodes and len(self._best) > 1:
            seeds = selection_seeds(
                self._seed, min(episodes, PLAYOFF_EPISODES), self._settings.n_eval_episodes
            )
            for candidate in self._best:
                self._play(candidate, seeds)
        best = max(self._best, key=lambda each: each.rank)
        latest = max(self._best, key=lambda each: each.step)
        return (best.step, best.policy) if self._beats(best, latest) else (step, last)

    def state(self) -> dict[str, Any]:
        def stored(candidates: list[_Candidate]) -> list[Any]:
            return [(each.step, each.policy.to_bytes(), [*each.returns.items()]) for each in candidates]

        numbers = self.evaluations, self.spent, self.due, self._length
        return {"numbers": numbers, "best": stored(self._best), "waiting": stored(self.waiting)}

    def restore(self, state: dict[str, Any]) -> None:
        self.evaluations, self.spent, self.due, self._length = state["numbers"]
        self._best, self.waiting = (
            [
                _Candidate(step, Policy.from_bytes(policy), dict(returns))
                for step, policy, returns in state[name]
            ]
            for name in ("best", "waiting")
        )

    def _beats(self, earlier: _Candidate, latest: _Candidate) -> bool:
        """Whether by more than noise. An early policy that passed a few episodes may fail on others."""
        gains = [
            earlier.returns[seed] - latest.returns[seed] for seed in earlier.returns if seed in latest.returns
        ]
        if len(gains) >= 3:
            # One failure alone is one standard error, and should count.
            return fmean(gains) > 0.7 * stdev(gains) / math.sqrt(len(gains))
        curve = [evaluation["return"] for evaluation in self.evaluations]
        return fmean(gains) > CLEAR_GAIN * (max(curve) - min(curve))

    def _play(self, candidate: _Candidate, seeds: list[int]) -> Rollout | None:
        """Add the returns of these episodes, unless they cannot all be finished."""
        left = self._most_steps - self.spent
        if left < len(seeds) * (self._slots.time_limit or 1) or not self._go_on():
            return None
        most = None if math.isinf(left) else int(left)
        played = rollout(
            self._slots, candidate.policy, seeds, max_env_steps=most, report=lambda *_: self._go_on()
        )
        self.spent += played.env_steps
        if len(played.returns) < len(seeds):
            return None
        candidate.returns.update(zip(seeds, played.returns, strict=True))
        self._length = fmean(played.lengths)
        return played
