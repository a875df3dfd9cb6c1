"""The search that every learner shares: the best next condition, and a beam of conjunctions."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from handrail_engine.induction import kernels
from handrail_engine.induction.draft import (
    Bound,
    Condition,
    Conjunction,
    Goal,
    Mask,
    Members,
    Missing,
    Rows,
    Split,
    conjoin,
)
from handrail_engine.induction.lines import MOST_FEATURES, best_line
from handrail_engine.induction.sample import Sample


class Found(NamedTuple):
    score: float
    conditions: Conjunction
    goal: Goal
    positive: float
    total: float
    parent_rows: Rows


class Search:
    def __init__(
        self,
        sample: Sample,
        *,
        min_coverage: float,
        max_length: int,
        beam_width: int,
        linear: bool,
        checkpoint: Callable[[], None],
    ) -> None:
        self.sample, self.max_length, self.beam_width = sample, max_length, beam_width
        self.min_coverage = min_coverage * (1 - 1e-6)  # Sums of float32 weights fall a little short.
        self.linear, self.checkpoint = linear, checkpoint
        """`checkpoint` is called between units of work, and may raise to cancel."""
        self.least_lead = 0.0
        """By what share of a rule's rows its action must be commoner than any other."""
        self._counts = np.empty((len(sample.bins), kernels.BINS, 2))
        self._best = np.empty((len(sample.bins), 4, 4))
        self._categorical = np.array(list(sample.category_counts), np.intp)
        # Squares of larger values would overflow.
        moderate = [len(own) > 0 and max(-own[0], own[-1]) < 1e100 for own in sample.sorted]
        self._numeric = np.setdiff1d(np.flatnonzero(moderate), self._categorical)
        self._ranked_bins = np.empty((len(sample.bins), int(sample.bins.max())), np.intp)

    def without_lines(self) -> Search:
        plain = copy.copy(self)
        plain.linear = False
        return plain

    def splits(self, rows: Rows, goal: Goal, count: int, near: Condition | None = None) -> list[Split]:
        """The best few conditions on these rows, then the best line, which may resemble `near`."""
        sample = self.sample
        kernels.histogram(sample.codes, rows, sample.actions, sample.weights, goal.action, self._counts)
        if len(self._categorical):
            self._rank_categories()
        kernels.scan(self._counts, sample.bins, goal.measure, goal.prior, goal.m, goal.least, self._best)
        if len(self._categorical):
            self._best[self._categorical, kernels.ABOVE, 0] = -np.inf
        best = self._best.reshape(-1, 4)
        splits = []
        for place in (-best[:, 0]).argsort(kind="stable")[:count].tolist():
            score, cut, positive, total = best[place].tolist()
            if score > -math.inf:
                feature, test = divmod(place, 4)
                splits.append(Split(score, self._condition(feature, test, int(cut)), positive, total))
        if self.linear and len(features := self._numeric) >= 2:
            if len(features) > MOST_FEATURES:
                alone = self._best[features, :, 0].max(axis=1)
                features = features[(-alone).argsort(kind="stable")[:MOST_FEATURES]]
            if line := best_line(sample, features, rows, goal, near if isinstance(near, Bound) else None):
                splits.append(line)
        return splits

    def is_sound(self, conditions: Conjunction, action: int, reach: Mask | None) -> bool:
        """Whether a rule covers enough rows, and its action clearly leads among them.

        A vote can gain from a rule that is mostly wrong and mostly outvoted, but it would mislead a reader.
        """
        fires = self.sample.fires(conditions, reach)
        positive, negative = self.sample.weigh(fires, action)
        if positive + negative < self.min_coverage:
            return False
        rival = positive - self.least_lead * (positive + negative)
        if negative < rival:
            return True
        return bool(
            np.delete(self.sample.action_weights(np.flatnonzero(fires)), action).max(initial=0) < rival
        )

    def _rank_categories(self) -> None:
        """Sort each feature's categories by precision: the best subset is then a prefix, like a threshold."""
        features = self._categorical
        named = self.sample.bins[features, None] - 1
        width = self._ranked_bins.shape[1]
        counts = self._counts[features, :width]
        totals = counts.sum(axis=2)
        overall = counts[:, :, 1].sum(axis=1, keepdims=True) / (totals.sum(axis=1, keepdims=True) + 1e-12)
        # Among many categories some look pure by luck, so each is drawn toward the overall precision.
        doubt = np.maximum(named - 4, 1e-9) / 8
        precision = (counts[:, :, 1] + doubt * overall) / (totals + doubt)
        nameable = (totals > 0) & (np.arange(width) < named)
        order = np.argsort(np.where(nameable, -precision, 1), axis=1, kind="stable")
        each = np.arange(len(features))[:, None]
        self._counts[features, :width, 1] = (totals * precision)[each, order]
        self._counts[features, :width, 0] = (totals * (1 - precision))[each, order]
        self._ranked_bins[features] = order

    def _condition(self, feature: int, test: int, cut: int) -> Condition:
        edges = self.sample.edges[feature]
        if test > kernels.ABOVE:
            return Missing(feature, negated=test == kernels.IS_PRESENT)
        if feature in self.sample.category_counts:
            members = frozenset(map(int, edges[self._ranked_bins[feature, : cut + 1]]))
            return Members(feature, members, self.sample.category_counts[feature])
        return Bound(feature, test == kernels.ABOVE, float(edges[cut]))

    def best_rule(self, rows: Rows, goals: Sequence[Goal]) -> Found | None:
        """Beam search for the conjunction that scores highest on any of the goals."""
        self.checkpoint()
        beam = [Found(-math.inf, (), goal, 0.0, 0.0, rows) for goal in goals]
        best = None
        for _ in range(self.max_length):
            children: dict[tuple[float, float, int], Found] = {}
            for parent in beam:
                own = parent.parent_rows
                if parent.conditions:
                    own = self.sample.narrow(own, self.sample.fires(parent.conditions))
                for score, condition, positive, total in self.splits(own, parent.goal, self.beam_width):
                    if score > parent.score:
                        conditions = conjoin(parent.conditions, condition)
                        child = Found(score, conditions, parent.goal, positive, total, own)
                        # Equal counts nearly always mean the same rows, reached in another order.
                        children.setdefault((positive, total, parent.goal.action), child)
            beam = sorted(children.values(), key=lambda child: -child.score)[: self.beam_width]
            if beam and (best is None or beam[0].score > best.score):
                best = beam[0]
            beam = [child for child in beam if child.positive < child.total]
        return best
