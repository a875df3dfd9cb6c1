"""Playing whole episodes with a fixed actor: what evaluation, distillation and tuning share."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from handrail.advice import ABSTAIN, DEPARTED, FROM_RULES, UNADVISED, Adviser
from handrail.errors import InvalidInput
from handrail.policies import Policy
from handrail.rules.ruleset import RuleSet
from handrail.spaces import Interface, Row
from handrail.traces.table import Trace
from handrail_engine.episodes import Arena, Episode, Report, Reporter, as_trace, evaluation_seeds
from handrail_engine.slots import Slots

__all__ = ["Actor", "Chooser", "Rollout", "evaluation_seeds", "play_out", "rollout", "rules_alone"]

Actor = Policy | RuleSet | Adviser | Callable[[Row], ArrayLike]
"""A callable is given rows of features, and gives an index into the environment's actions for each."""

Chooser = Callable[[Sequence[Episode]], list[tuple[int, int]]]
"""Gives each running episode an action, and says how it stands to the advice."""


@dataclass(frozen=True)
class Rollout:
    returns: list[float]
    """In the order of the seeds. If the budget or a stop came first, those of the first seeds."""
    lengths: list[int]
    ended: int
    """How many of those episodes the environment ended, before any time limit."""
    rule_share: float
    """The share of those episodes' steps whose action came from rules."""
    departure_share: float | None
    """Among their steps that had advice, the share that played another action. None if none had any."""
    env_steps: int
    trace: Trace | None
    stopped: bool

    @property
    def mean_return(self) -> float | None:
        return fmean(self.returns) if self.returns else None


def rollout(
    slots: Slots,
    actor: Actor,
    seeds: Sequence[int],
    *,
    max_env_steps: int | None = None,
    record: bool = False,
    advised: bool = True,
    report: Report | None = None,
) -> Rollout:
    """Play one episode from each seed, to its end. The result does not depend on the number of slots.

    With `advised` off, a policy hears its rules only for what they forbid.
    """
    return play_out(slots, _chooser(actor, slots.interface, advised), seeds, max_env_steps, record, report)


def play_out(
    slots: Slots,
    choose: Chooser,
    seeds: Sequence[int],
    max_env_steps: int | None,
    record: bool,
    report: Report | None,
) -> Rollout:
    """`rollout` for a caller that tells the episodes apart, as when each has another player."""
    arena, reporter = Arena(slots, seeds, max_env_steps, record), Reporter(report)
    finished: dict[int, Episode] = {}
    progress: list[dict[str, float]] = []

    while len(finished) < len(seeds) and arena.spent < arena.budget and reporter.go_on(arena.spent, progress):
        # Under a budget, run only as many episodes at once as are sure to finish.
        arena.begin(int(max(1, min(slots.count, (arena.budget - arena.spent) / arena.time_limit))))
        playing = arena.running
        if not playing:
            continue
        moves = {}
        for episode, choice in zip(playing, choose(playing), strict=True):
            moves[episode.slot], episode.standing = choice
        arena.step(moves)
        for episode in playing:
            if episode.over and not episode.lost:
                finished[episode.number] = episode
                progress.append(episode.summary(arena.spent))

    # Episodes past an unfinished one are left out: they finished first because they were short.
    counted = [finished[number] for number in takewhile(finished.__contains__, count())]
    lengths = [episode.length for episode in counted]
    standings = sum((np.array(episode.standings) for episode in counted), np.zeros(4, int)).tolist()
    with_advice = sum(lengths) - standings[UNADVISED]
    return Rollout(
        returns=[episode.total for episode in counted],
        lengths=lengths,
        ended=sum(episode.terminated for episode in counted),
        rule_share=standings[FROM_RULES] / max(1, sum(lengths)),
        departure_share=standings[DEPARTED] / with_advice if with_advice else None,
        env_steps=arena.spent,
        trace=as_trace(counted, slots.interface),
        stopped=reporter.stopped,
    )


def _chooser(actor: Actor, interface: Interface, advised: bool) -> Chooser:
    if isinstance(actor, Policy):
        actor.check_fits(interface)
        return lambda episodes: actor.choose(_states(episodes), advised)
    if isinstance(actor, RuleSet | Adviser):
        return rules_alone([actor if isinstance(actor, Adviser) else Adviser(actor, interface)])
    valid = range(len(interface.actions))

    def choose(episodes: Sequence[Episode]) -> list[tuple[int, int]]:
        actions = np.ravel(actor(_states(episodes))).tolist()
        if len(actions) != len(episodes) or not all(action in valid for action in actions):
            raise InvalidInput(f"the actor gave {actions}: give one index below {len(valid)} for each state")
        return [(int(action), UNADVISED) for action in actions]

    return choose


def rules_alone(advisers: Sequence[Adviser]) -> Chooser:
    """The advisers take the episodes in turn."""
    actions = len(advisers[0].interface.actions)
    # Each episode draws from its own seed, whichever slot plays it and whatever runs beside it.
    draws: dict[int, random.Random] = defaultdict(random.Random)

    def choose(episode: Episode) -> tuple[int, int]:
        if not episode.length:
            draws[episode.slot].seed(episode.seed)
        advice = advisers[episode.number % len(advisers)].advise(episode.state)
        if advice.action == ABSTAIN:
            return advice.random(actions, draws[episode.slot].random()), UNADVISED
        return advice.action, FROM_RULES

    return lambda episodes: [choose(episode) for episode in episodes]


def _states(episodes: Sequence[Episode]) -> Row:
    return np.array([episode.state for episode in episodes])
