"""An evolutionary search over mappings, which allows for noisy returns."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from handrail.errors import InvalidInput
from handrail.rules import syntax as s
from handrail.rules.adapting import translate
from handrail.rules.ruleset import RuleSet
from handrail.spaces import Interface
from handrail_engine.distillation.effort import check_whole
from handrail_engine.distillation.racing import mean, standard_error
from handrail_engine.distillation.trials import Progress, Trials
from handrail_engine.matching.candidates import Candidate, Player, Space
from handrail_engine.matching.limits import DEFAULT_COUNT, DEFAULT_STEPS, MAX_COUNT, check_searchable
from handrail_engine.slots import Slots

_ELITE, _CHILDREN, _PROMOTED, _GENERATIONS = 10, 64, 8, 36
_OF_ONE_PAIRING = 3
"""In the elite, so that one pairing's scales cannot crowd out every other pairing."""
_TRIES = 10
"""For each child, to find one whose advice is new."""
_ENDS = {"drawing": 0.15, "refining": 0.8, "racing": 0.9}
"""The share of the budget by which each phase ends. The rest measures the winners."""
_FINAL_EPISODES = 1000


def _ranked(players: Sequence[Player]) -> list[Player]:
    """By mean return less one standard error, so that a lucky newcomer does not displace a proven one."""
    played = [player for player in players if player.returns and not player.stuck]
    spreads = [np.std(player.returns, ddof=1) for player in played if len(player.returns) > 1]
    noise = float(np.median(spreads)) if spreads else 0.0
    return sorted(played, key=lambda player: noise / math.sqrt(len(player.returns)) - fmean(player.returns))


def _varied_best(players: Sequence[Player], count: int, alike: int) -> list[Player]:
    seen: Counter[Any] = Counter()
    kept = []
    for player in _ranked(players):
        seen[player.candidate.pairing] += 1
        if seen[player.candidate.pairing] <= alike:
            kept.append(player)
    return kept[:count]


class _Search:
    def __init__(self, space: Space, trials: Trials, budget: int, seed: int) -> None:
        self.space, self.trials, self.budget = space, trials, budget
        self.elite: list[Player] = []
        self.tried = 0
        self._random = random.Random(seed + 1)

    def play(self, players: Sequence[Player], steps: float) -> None:
        returns = self.trials.play(players, self.trials.fresh_seeds(steps, len(players))).returns
        # Everybody plays the same seeds, so those with a record show how lucky each seed is.
        known = [
            row - fmean(player.returns)
            for player, row in zip(players, returns, strict=True)
            if player.returns
        ]
        luck = np.median(known, axis=0) if len(known) >= _ELITE / 2 else 0
        for player, row in zip(players, (returns - luck).tolist(), strict=True):
            player.returns += row

    def child(self, drawn: float) -> Candidate:
        if not self.elite or self._random.random() < drawn:
            return self.space.drawn()
        return self.space.varied(self.elite[int(len(self.elite) * self._random.random() ** 2)].candidate)

    def children(self, drawn: float) -> list[Player]:
        """Those whose advice differs from each other's and from the elite's."""
        seen = {None, *(self.space.advice(player.candidate) for player in self.elite)}
        # A generation must fit in what is left, or none of it would count.
        wanted = max(1, min(_CHILDREN, int(self.trials.left / self.trials.length / 3)))
        children: list[Player] = []
        for _ in range(_TRIES * wanted):
            if (
                len(children) < wanted
                and (advice := self.space.advice(child := self.child(drawn))) not in seen
            ):
                seen.add(advice)
                children.append(Player(self.space, child))
        return children

    def phase(self, name: str, drawn: float) -> None:
        trials, steps = self.trials, self.budget / _GENERATIONS
        trials.limit = _ENDS[name] * self.budget
        while trials.left > 0 and (children := self.children(drawn)):
            best = f", best {fmean(self.elite[0].returns):.4g}" if self.elite else ""
            trials.stage = f"{name}: {self.tried:,} mappings{best}"
            self.play(children, steps / 2)
            self.tried += sum(bool(child.returns) for child in children)
            # The episodes that singled a child out flatter it, so it starts afresh beside the elite.
            promising = [Player(self.space, child.candidate) for child in _ranked(children)[:_PROMOTED]]
            if contenders := self.elite + promising:
                self.play(contenders, steps / 2)
                self.elite = _varied_best(contenders, _ELITE, _OF_ONE_PAIRING)
            if paths := self.elite and trials.play(self.elite[:3], trials.fresh_seeds(0), record=True).paths:
                self.space.observe(paths)

    def winners(self, count: int) -> list[Candidate]:
        self.trials.limit, self.trials.stage = _ENDS["racing"] * self.budget, "racing the best"
        if self.elite:
            self.play(self.elite, self.trials.left)
        return [self.space.plainest(player.candidate) for player in _varied_best(self.elite, count, 1)]


def _abstaining(interface: Interface) -> RuleSet:
    return RuleSet.from_document(s.Document((s.Features(interface.features), s.Actions(interface.actions))))


def suggest_mappings(
    rules: RuleSet,
    slots: Slots,
    *,
    steps: int = DEFAULT_STEPS,
    count: int = DEFAULT_COUNT,
    seed: int = 0,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """The best `count` pairings as mapping files, measured on new episodes. `steps` bounds all play."""
    check_whole("steps", steps, 1)
    check_whole("the count", count, 1, MAX_COUNT)
    check_searchable(rules, slots.interface)
    trials, chance = Trials(slots, seed, progress), _abstaining(slots.interface)
    trials.planned, trials.limit, trials.stage = steps, steps, "playing at random"
    space = Space(rules, slots.interface, seed)
    space.observe(trials.play([chance], trials.fresh_seeds(steps / 200), record=True).paths)
    search = _Search(space, trials, steps, seed)
    search.phase("drawing", drawn=1.0)
    search.phase("refining", drawn=0.15)
    mappings = [space.mapping(candidate) for candidate in search.winners(count)]
    if not mappings:
        raise InvalidInput(
            f"no mapping was found in {steps:,} steps, with episodes of about {trials.length:.0f}: give more"
            + (", or narrow the `never` rules, which may forbid every action" if rules.has_never else "")
        )

    trials.limit, trials.stage = steps, "measuring on new episodes"
    players = [chance, *(translate(rules, mapping).rules for mapping in mappings)]
    # More seeds than are likely to fit, since the limit ends the play.
    seeds = trials.fresh_seeds(4 * trials.left, len(players))[:_FINAL_EPISODES]
    by_chance, *returns = trials.play(players, seeds).returns
    found = [
        {
            "return": mean(own),
            "standard_error": standard_error(own),
            "toml": mapping.to_toml(),
            **vars(mapping),
        }
        for mapping, own in zip(mappings, returns, strict=True)
    ]
    found.sort(key=lambda each: -(each["return"] or 0))
    noise = math.hypot(found[0]["standard_error"] or 0, standard_error(by_chance) or 0)
    return {
        "mappings": found,
        "random_return": mean(by_chance),
        "beats_random": len(by_chance) > 1 and bool(found[0]["return"] - by_chance.mean() > 3 * noise),
        "test_episodes": len(by_chance),
        "candidates": search.tried,
        "budget": steps,
        "env_steps": trials.spent,
    }
