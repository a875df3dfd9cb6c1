"""RIPPER (Cohen 1995): for each action from the rarest up, grow and prune rules, then optimise them."""

import math

import numpy as np

from handrail_engine.induction import kernels
from handrail_engine.induction.cn2 import MOST_RULES
from handrail_engine.induction.draft import Conjunction, Draft, Goal, Mask, Rule, as_list, conjoin
from handrail_engine.induction.search import Search

_GROWING_SHARE = 2 / 3
_SURPLUS_BITS = 64
_RETRIES = 5
_SHIFTS = 4096


def ripper(search: Search, passes: int, random: np.random.Generator) -> Draft:
    sample = search.sample
    *learned, commonest = [
        action for action in np.argsort(sample.totals, kind="stable").tolist() if sample.totals[action]
    ]
    rules: list[Rule] = []
    left = np.ones(len(sample), np.bool_)
    for action in learned:
        learner = _OneAction(search, action, left, random, max(1, MOST_RULES // len(learned)))
        learner.learn(passes)
        rules += [Rule(conditions, action) for conditions in learner.rules]
        left = learner.claims == 0
    return as_list(rules, sample.majority(np.flatnonzero(left)) if left.any() else commonest)


def _bits_to_choose(total: float, chosen: float) -> float:
    chosen = min(max(chosen, 0), total)
    return (math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)) / math.log(2)


class _OneAction:
    """The rules that tell one action from the others, in the rows that rarer actions left."""

    def __init__(
        self, search: Search, action: int, pool: Mask, random: np.random.Generator, most: int
    ) -> None:
        self.search, self.sample, self.action = search, search.sample, action
        self.random, self.most_rules = random, most
        self.positive, self.negative = self.sample.weigh(pool, action)
        possible = 2.0 * float(self.sample.bins.sum())
        # Half of a rule's bits count, as its conditions are far from independent.
        self.rule_bits = [
            (math.log2(length + 1) + _bits_to_choose(possible, length)) / 2
            for length in range(search.max_length + 1)
        ]
        self.rules: list[Conjunction] = []
        self.claims = (~pool).astype(np.int16)
        """How many rules cover each row. Those of rarer actions count as one."""
        self.draws = random.integers(3, size=len(pool) + _SHIFTS, dtype=np.uint8) > 0

    def learn(self, passes: int) -> None:
        for number in range(passes + 1):
            for place in range(len(self.rules) if number else 0):
                self._optimise(place)
            self._extend()
            self._compress()

    def _left_without(self, rule: Conjunction) -> Mask:
        left: Mask = self.claims == self.sample.fires(rule)
        return left

    def _bits(self, conditions: Conjunction, left: Mask, before: tuple[float, float]) -> float:
        """The description length of a rule and of all exceptions, if the other rules leave these rows."""
        positive, negative = self.sample.weigh(self.sample.fires(conditions, left), self.action)
        return self.rule_bits[len(conditions)] + self._exceptions(before[0] - positive, before[1] - negative)

    def _exceptions(self, missed: float, rejected: float) -> float:
        """The bits that name the errors, given the uncovered weight of this action and of the others."""
        covered = max(0.0, self.positive + self.negative - missed - rejected)
        wrong = _bits_to_choose(covered, self.negative - rejected)
        return wrong + _bits_to_choose(max(0.0, missed + rejected), missed)

    def _extend(self) -> None:
        """Add rules until they are wrong too often, or the description has grown well past its shortest."""
        left = self.claims == 0
        missed, rejected = self.sample.weigh(left, self.action)
        shortest, theory, failures = self._exceptions(missed, rejected), 0.0, 0
        while failures < _RETRIES and len(self.rules) < self.most_rules:
            growing, pruning = self._split(left)
            rule = self._prune(self._grow((), growing), pruning, by_precision=True)
            fires = self.sample.fires(rule)
            positive, negative = self.sample.weigh(fires & left, self.action)
            if not rule or positive <= negative or positive + negative < self.search.min_coverage:
                failures += 1  # On few rows, one unlucky split is no reason to stop.
                continue
            self.rules.append(rule)
            self.claims += fires
            left, missed, rejected = left & ~fires, missed - positive, rejected - negative
            theory += self.rule_bits[len(rule)]
            bits = theory + self._exceptions(missed, rejected)
            if bits > shortest + _SURPLUS_BITS:
                break
            shortest = min(shortest, bits)

    def _split(self, rows: Mask) -> tuple[Mask, Mask]:
        # One long draw, shifted, is as good as a new one and far cheaper.
        start = int(self.random.random() * _SHIFTS)
        growing = rows & self.draws[start : start + len(rows)]
        return growing, rows ^ growing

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

    def _optimise(self, place: int) -> None:
        """Keep a rule, its replacement or its revision: whichever describes the rows most briefly."""
        rule = self.rules[place]
        left = self._left_without(rule)
        growing, pruning = self._split(left)
        revisions = [rule[:length] for length in range(1, len(rule))] + self._grow(rule, growing)
        variants = [
            self._prune(steps, pruning, by_precision=False) for steps in (self._grow((), growing), revisions)
        ]
        allowed = [
            one for one in variants if one and one != rule and self.search.is_sound(one, self.action, left)
        ]
        before = self.sample.weigh(left, self.action)
        best = min([rule, *allowed], key=lambda one: self._bits(one, left, before))
        if best != rule:
            self.claims -= self.sample.fires(rule)
            self.claims += self.sample.fires(best)
            self.rules[place] = best

    def _compress(self) -> None:
        """Drop, from the last back, each rule without which the description is shorter."""
        for place, rule in reversed(list(enumerate(self.rules))):
            left = self._left_without(rule)
            before = self.sample.weigh(left, self.action)
            if self._exceptions(*before) < self._bits(rule, left, before):
                self.claims -= self.sample.fires(self.rules.pop(place))
