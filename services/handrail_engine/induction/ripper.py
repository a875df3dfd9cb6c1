"""RIPPER (Cohen 1995): for each action from the rarest up, grow and prune rules, then optimise them."""

from __future__ import annotations

import math

import numpy as np

from handrail_engine.induction import kernels
from handrail_engine.induction.cn2 import MOST_RULES
from handrail_engine.induction.draft import Conjunction, Draft, Goal, Mask, Rule, as_list, conjoin
from handrail_engine.induction.search import Search

_GROWING_SHARE = 2 / 3
_SURPLUS_BITS = 64
_RETRIES = 5


def ripper(search: Search, passes: int, random: np.random.Generator) -> Draft:
    sample = search.sample
    *learned, commonest = [
        action for action in np.argsort(sample.totals, kind="stable").tolist() if sample.totals[action]
    ]
    rules: list[Rule] = []
    left = np.ones(len(sample), np.bool_)
    for action in learned:
        learner = _OneAction(search, action, left, random, max(1, MOST_RULES // len(learned)))
        found = learner.learn(passes)
        rules += [Rule(conditions, action) for conditions in found]
        left = learner.uncovered(found)
    return as_list(rules, sample.majority(np.flatnonzero(left)) if left.any() else commonest)


def _bits_to_choose(total: float, chosen: float) -> float:
    chosen = min(max(chosen, 0), total)
    return (math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)) / math.log(2)


class _OneAction:
    """The rules that tell one action from the others, in the rows that rarer actions left."""

    def __init__(
        self, search: Search, action: int, pool: Mask, random: np.random.Generator, most: int
    ) -> None:
        self.search, self.sample, self.action, self.pool = search, search.sample, action, pool
        self.random, self.most_rules = random, most
        self.positive, self.negative = self.sample.weigh(pool, action)
        self.possible_conditions = 2.0 * float(self.sample.bins.sum())

    def learn(self, passes: int) -> list[Conjunction]:
        rules = self._compress(self._extend([]))
        for _ in range(passes):
            for place in range(len(rules)):
                rules[place] = self._best_variant(rules, place)
            rules = self._compress(self._extend(rules))
        return rules

    def uncovered(self, rules: list[Conjunction]) -> Mask:
        left = self.pool
        for conditions in rules:
            left = left & ~self.sample.fires(conditions)
        return left

    def _bits(self, rules: list[Conjunction], left: Mask) -> float:
        """The description length of the rules and of their exceptions, given the rows that they leave."""
        # Half of the rules' bits count, as their conditions are far from independent.
        theory = sum(
            (math.log2(len(rule) + 1) + _bits_to_choose(self.possible_conditions, len(rule))) / 2
            for rule in rules
        )
        missed, rejected = self.sample.weigh(left, self.action)
        covered = max(0.0, self.positive + self.negative - missed - rejected)
        exceptions = _bits_to_choose(covered, self.negative - rejected)
        return theory + exceptions + _bits_to_choose(missed + rejected, missed)

    def _extend(self, rules: list[Conjunction]) -> list[Conjunction]:
        """Add rules until they are wrong too often, or the description has grown well past its shortest."""
        left = self.uncovered(rules)
        shortest, failures = self._bits(rules, left), 0
        while failures < _RETRIES and len(rules) < self.most_rules:
            growing, pruning = self._split(left)
            rule = self._prune(self._grow((), growing), pruning, by_precision=True)
            positive, negative = self.sample.weigh(self.sample.fires(rule, left), self.action)
            if not rule or positive <= negative or positive + negative < self.search.min_coverage:
                failures += 1  # On few rows, one unlucky split is no reason to stop.
                continue
            rules, left = [*rules, rule], left & ~self.sample.fires(rule)
            bits = self._bits(rules, left)
            if bits > shortest + _SURPLUS_BITS:
                break
            shortest = min(shortest, bits)
        return rules

    def _split(self, rows: Mask) -> tuple[Mask, Mask]:
        growing = self.random.integers(3, size=len(rows), dtype=np.uint8) > 0
        return rows & growing, rows & ~growing

    def _grow(self, conditions: Conjunction, growing: Mask) -> list[Conjunction]:
        """The rule after each step of adding the condition with the highest FOIL gain."""
        self.search.checkpoint()
        steps = [conditions] if conditions else []
        covered = self.sample.fires(conditions, growing)
        rows = np.flatnonzero(covered)
        positive, negative = self.sample.weigh(covered, self.action)
        least = self.search.min_coverage * _GROWING_SHARE
        while positive > 1e-9 and negative > 1e-9 and len(conditions) < self.search.max_length:
            goal = Goal(self.action, kernels.FOIL_GAIN, positive / (positive + negative), least=least)
            best = max(self.search.splits(rows, goal, 1), key=lambda split: split.score, default=None)
            if best is None or best.score <= 1e-9:
                break
            narrower = self.sample.narrow(rows, self.sample.mask(best.condition))
            if len(narrower) == len(rows):
                break
            conditions, rows = conjoin(conditions, best.condition), narrower
            positive, negative = best.positive, best.total - best.positive
            steps.append(conditions)
        return steps

    def _prune(self, steps: list[Conjunction], pruning: Mask, by_precision: bool) -> Conjunction:
        """The step that does best on rows that it was not grown on; of equals, the shortest."""

        def value(conditions: Conjunction) -> float:
            positive, negative = self.sample.weigh(self.sample.fires(conditions, pruning), self.action)
            return (positive + 1) / (positive + negative + 2) if by_precision else positive - negative

        return max(steps, key=value, default=())

    def _best_variant(self, rules: list[Conjunction], place: int) -> Conjunction:
        """A rule, its replacement or its revision: whichever describes the rows most briefly."""
        rule, others = rules[place], rules[:place] + rules[place + 1 :]
        left = self.uncovered(others)
        growing, pruning = self._split(left)
        revisions = [rule[:length] for length in range(1, len(rule))] + self._grow(rule, growing)
        variants = [
            self._prune(steps, pruning, by_precision=False) for steps in (self._grow((), growing), revisions)
        ]
        allowed = [variant for variant in variants if variant and self.search.covers_enough(variant, left)]
        return min([rule, *allowed], key=lambda one: self._bits([one], left & ~self.sample.fires(one)))

    def _compress(self, rules: list[Conjunction]) -> list[Conjunction]:
        """Drop, from the last back, each rule without which the description is shorter."""
        bits = self._bits(rules, self.uncovered(rules))
        for place in reversed(range(len(rules))):
            others = rules[:place] + rules[place + 1 :]
            if (shorter := self._bits(others, self.uncovered(others))) < bits:
                rules, bits = others, shorter
        return rules
