"""One induction from start to end: sample, cover, simplify, meet the size limit, place the thresholds."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.rules.ruleset import RuleSet
from handrail.traces.table import Trace
from handrail_engine.induction import cn2
from handrail_engine.induction.board import Board
from handrail_engine.induction.budget import shrinking, within_budget
from handrail_engine.induction.draft import Mask, Rows
from handrail_engine.induction.ripper import ripper
from handrail_engine.induction.rows import draw_rows, wrong_rows
from handrail_engine.induction.sample import Sample
from handrail_engine.induction.search import Search
from handrail_engine.induction.settings import InductionSettings
from handrail_engine.induction.simplify import simplify
from handrail_engine.induction.thresholds import place_thresholds
from handrail_engine.induction.writing import write_rules

_NEARLY_EXACT = 0.001
_CORRECTIONS = 3


class Learner:
    """Learns from the eligible rows when it is made. The settings' coverage and length must be resolved."""

    def __init__(
        self,
        trace: Trace,
        settings: InductionSettings,
        eligible: Mask,
        weights: NDArray[Any] | None,
        checkpoint: Callable[[], None],
    ) -> None:
        self._trace, self._settings, self._weights, self._checkpoint = trace, settings, weights, checkpoint
        self._eligible_rows = int(np.count_nonzero(eligible))
        self._random = np.random.default_rng(settings.seed)
        rows = draw_rows(eligible, searched_rows(len(trace.features)), self._random)
        self._learn(rows)
        # Rules that are all but exact on a sample can be made exact by showing them the rows that they miss.
        for _ in range(_CORRECTIONS if len(rows) < self._eligible_rows else 0):
            if Board(self._search.sample, self._draft).errors() > _NEARLY_EXACT * len(rows):
                break
            missed = np.setdiff1d(wrong_rows(self.rules, trace, eligible, len(rows) // 10), rows)
            if not len(missed):
                break
            rows = np.union1d(rows, missed)
            self._learn(rows)
        self.searched_rows = len(rows)

    def _learn(self, rows: Rows) -> None:
        settings = self._settings
        assert settings.min_coverage is not None and settings.max_length is not None
        self._search = search = Search(
            Sample(self._trace, rows, self._weights),
            min_coverage=settings.min_coverage * len(rows) / self._eligible_rows,
            max_length=settings.max_length,
            beam_width=settings.beam_width,
            linear=settings.linear,
            checkpoint=self._checkpoint,
        )
        if settings.algorithm == "ripper":
            draft = ripper(search, settings.passes, self._random)
        else:
            cover = cn2.unordered if settings.algorithm == "cn2" else cn2.ordered
            draft = cover(search, laplace=settings.scoring == "laplace")
        if settings.simplify:
            draft = simplify(search, draft)
        if settings.max_size is not None or (settings.linear and settings.simplify):
            draft = within_budget(search, draft, settings.max_size or math.inf)
        self._draft = place_thresholds(search, draft, move=settings.simplify)
        self.rules = write_rules(self._draft, self._trace)

    def smaller(self) -> Iterator[RuleSet]:
        """The rules cut down step by step, to none at all."""
        for draft in shrinking(self._search, self._draft):
            yield write_rules(place_thresholds(self._search, draft, move=True), self._trace)


def searched_rows(features: int) -> int:
    """The most rows that a search reads. More would not change rules short enough to read."""
    return min(100_000, max(5_000, 4_000_000 // features))
