"""A draft in play on a sample: what it gets right, and what each rule has at stake."""

from typing import NamedTuple

import numpy as np

from handrail_engine.induction import kernels
from handrail_engine.induction.draft import Draft, Mask, Rule, as_list, cost_of
from handrail_engine.induction.sample import Sample


class Stake(NamedTuple):
    rows: Mask
    """The rows that a rule mends (those of its action) or spoils (the others) if it fires on them."""
    reach: Mask | None
    """In a list, the rows that no earlier rule takes."""


class Board:
    def __init__(self, sample: Sample, draft: Draft) -> None:
        self.sample, self.default, self.ordered = sample, draft.default, draft.ordered
        self.rules = list(draft.rules)
        self.fires = np.empty((len(self.rules), len(sample)), np.bool_)
        for place, rule in enumerate(self.rules):
            self.fires[place] = sample.fires(rule.conditions)
        self._work = np.empty((4, len(sample)), np.int16)

    @property
    def size(self) -> int:
        return sum(rule.size for rule in self.rules)

    def draft(self) -> Draft:
        if self.ordered:
            return as_list(sorted(self.rules, key=lambda rule: -rule.strength), self.default)
        return Draft(tuple(self.rules), self.default, ordered=False)

    def put(self, place: int, rule: Rule) -> None:
        """Replace a rule, or add one at the end."""
        if place == len(self.rules):
            self.rules.append(rule)
            self.fires = np.concatenate([self.fires, self.sample.fires(rule.conditions)[None]])
        elif rule.conditions != self.rules[place].conditions:
            self.fires[place] = self.sample.fires(rule.conditions)
        self.rules[place] = rule
        if self.ordered and rule.strength % 2:
            ranking = sorted(range(len(self.rules)), key=lambda other: self.rules[other].strength)
            for rank, other in enumerate(ranking, start=1):
                self.rules[other] = self.rules[other]._replace(strength=2 * rank)

    def remove(self, place: int) -> None:
        """The last rule takes the place of the one removed."""
        self.rules[place], self.fires[place] = self.rules[-1], self.fires[-1]
        self.rules.pop()
        self.fires = self.fires[:-1]

    def _play(self, skip: int) -> None:
        table = np.array([rule[1:] for rule in self.rules], np.int16).reshape(-1, 2)
        kernels.contest(self.fires, table, self.ordered, self.default, skip, self.sample.actions, self._work)

    def needed(self, place: int) -> kernels.Shorts:
        """The strength at which this rule would mend or spoil each row. Valid until the next question."""
        self._play(place)
        needed: kernels.Shorts = self._work[2]
        return needed

    def stake_at(self, strength: int) -> Stake:
        """The stake of the rule last given to `needed`, if it had this strength."""
        return Stake(self._work[2] <= strength, self._work[1] < strength if self.ordered else None)

    def stake(self, place: int) -> Stake:
        self._play(place)
        return self.stake_at(self.rules[place].strength)

    def net(self, mask: Mask, action: int) -> float:
        mended, spoiled = self.sample.weigh(mask, action)
        return mended - spoiled

    def errors(self) -> float:
        self._play(-1)
        return sum(self.sample.weigh(self._work[0] != self.sample.actions, 0))

    def loss(self, price: float) -> float:
        return self.errors() + price * sum(cost_of(rule.conditions) for rule in self.rules)

    def most_missed(self) -> list[int]:
        """The actions that the rules miss anywhere, the most often missed first."""
        self._play(-1)
        missed = self.sample.action_weights(np.flatnonzero(self._work[0] != self.sample.actions))
        return [action for action in (-missed).argsort(kind="stable").tolist() if missed[action]]

    def settle_default(self) -> None:
        """The default is the majority of the rows that no rule covers."""
        if len(uncovered := np.flatnonzero(~self.fires.any(axis=0))):
            self.default = self.sample.majority(uncovered)
