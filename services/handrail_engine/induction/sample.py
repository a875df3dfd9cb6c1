"""The rows that the search works on, widened to float64 and binned once."""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.traces.table import Trace
from handrail_engine.induction import kernels
from handrail_engine.induction.draft import Bound, Condition, Conjunction, Floats, Mask, Rows

_MOST_EDGES = kernels.MISSING_BIN - 1
_QUANTILES = 128
_LEAST_PLACES = 2500
"""Merging leaves at least this many, so that they can still be split at random and thinned."""


class Sample:
    """Weights are scaled so that a weight reads as a number of rows."""

    def __init__(self, trace: Trace, rows: Rows, weights: NDArray[Any] | None) -> None:
        self.trace = trace
        columns = np.ascontiguousarray(trace.states.take(rows, axis=0).T, dtype=np.float64)
        columns[np.isinf(columns)] = np.nan
        self.rows = len(rows)
        """Before any are merged, and so the sum of the weights."""
        actions = trace.actions[rows].astype(np.int16)
        self.action_count = len(trace.action_names)
        self.category_counts = {
            feature: len(trace.categories[name])
            for feature, name in enumerate(trace.features)
            if name in trace.categories
        }
        self.sorted = [values[: np.searchsorted(values, np.nan)] for values in np.sort(columns, axis=1)]
        """Each feature's values that are not missing."""
        self.edges: list[Floats] = []
        """Each bin's highest value, but for the last bin's; or each bin's category."""
        by_feature = self._encode(columns, actions)
        chosen = np.ones(len(rows)) if weights is None else weights[rows] / weights[rows].max()
        kept, merged = _merged(columns, actions, chosen / chosen.mean())
        if len(kept) < len(rows):
            columns, by_feature, actions = columns.take(kept, 1), by_feature.take(kept, 1), actions[kept]
        self.columns: Floats = columns
        self.actions, self.weights = actions, merged.astype(np.float32)
        self.everything: Rows = np.arange(len(kept))
        self.totals = self.action_weights(self.everything)
        self.codes: kernels.Codes = np.ascontiguousarray(by_feature.T)
        self.bins: Rows = np.array([len(edges) + 1 for edges in self.edges], np.intp)
        self.mask: Callable[[Condition], Mask]
        self.mask = lru_cache(maxsize=256)(partial(_holds, columns, by_feature, self.edges))

    def __len__(self) -> int:
        return len(self.actions)

    @cached_property
    def ranges(self) -> Floats:
        """The width of the middle nine tenths of each feature's values."""
        return np.array([np.ptp(_spaced(own, 21)[1:-1]) if len(own) else 0.0 for own in self.sorted])

    def _encode(self, columns: Floats, actions: kernels.Shorts) -> kernels.Codes:
        by_action = [np.flatnonzero(actions == action) for action in np.flatnonzero(np.bincount(actions))]
        codes = np.empty(columns.shape, np.uint8)
        for feature, values in enumerate(columns):
            if feature in self.category_counts:
                edges, codes[feature] = _category_bins(values, self.category_counts[feature])
            else:
                edges = _numeric_edges(values, self.sorted[feature], by_action)
                padded = np.full(kernels.BINS, np.inf)
                padded[: len(edges)] = edges
                kernels.encode(values, padded, codes[feature])
            self.edges.append(edges)
        return codes

    def fires(self, conditions: Conjunction, within: Mask | None = None) -> Mask:
        """Where all the conditions hold. The result may be shared: do not write to it."""
        for condition in conditions:
            within = self.mask(condition) if within is None else within & self.mask(condition)
        return np.ones(len(self), np.bool_) if within is None else within

    def narrow(self, rows: Rows, mask: Mask) -> Rows:
        kept = np.empty(len(rows), np.intp)
        return kept[: kernels.keep(rows, mask, kept)]

    def weigh(self, mask: Mask, action: int) -> tuple[float, float]:
        """The weight under the mask of this action, and of all others."""
        return kernels.weigh(mask, self.actions, self.weights, action)

    def action_weights(self, rows: Rows) -> Floats:
        return np.bincount(self.actions[rows], self.weights[rows], self.action_count).astype(np.float64)

    def majority(self, rows: Rows) -> int:
        """The commonest action in these rows, or in all if there are none."""
        return int(np.argmax(self.action_weights(rows) if len(rows) else self.totals))


def _merged(columns: Floats, actions: kernels.Shorts, weights: Floats) -> tuple[Rows, Floats]:
    """Agents come back to the same states, so equal rows share one place, with the sum of their weights."""
    most = len(actions) // _LEAST_PLACES
    if most < 2:
        return np.arange(len(actions)), weights
    sizes, heads = np.zeros((2, len(actions)), np.intp)
    kernels.merge(columns.view(np.uint64), actions, most, np.zeros(2**16, np.intp), sizes, heads)
    kept = np.flatnonzero(sizes)
    return kept, np.bincount(heads, weights)[kept].astype(np.float64)


def _holds(columns: Floats, codes: kernels.Codes, edges: list[Floats], condition: Condition) -> Mask:
    """A threshold on the edge of a bin is tested on the codes, which are an eighth of the bytes."""
    if isinstance(condition, Bound) and not condition.slope:
        own = edges[condition.feature]
        cut = int(own.searchsorted(condition.threshold))
        if cut < len(own) and own[cut] == condition.threshold:
            low, high = (cut + 1, _MOST_EDGES) if condition.above else (0, cut)
            mask = np.empty(codes.shape[1], np.bool_)
            kernels.between(codes[condition.feature], low, high, mask)
            return mask
    return condition.holds(columns)


def _spaced(ordered: Floats, count: int) -> Floats:
    """`count` evenly spaced values, from the first to the last."""
    return ordered.take(np.arange(count) * (len(ordered) - 1) // (count - 1))


def _numeric_edges(values: Floats, ordered: Floats, by_action: list[Rows]) -> Floats:
    """Quantiles of all rows and of each action, so that a rare action or a clean split gets its own edges."""
    rises = ordered[1:] > ordered[:-1]
    if np.count_nonzero(rises) <= _MOST_EDGES:
        return ordered[:-1][rises]
    each = (_MOST_EDGES - _QUANTILES) // len(by_action)
    edges = [_spaced(ordered, _QUANTILES if each >= 2 else _MOST_EDGES)]
    for rows in by_action if each >= 2 else ():
        own = np.sort(values[rows])
        if present := int(np.searchsorted(own, np.nan)):
            edges.append(_spaced(own[:present], each))
            edges[-1][0] = ordered[max(0, int(np.searchsorted(ordered, own[0])) - 1)]
    distinct: Floats = np.unique(np.concatenate(edges))
    return distinct.compress(distinct < ordered[-1])


def _category_bins(values: Floats, known: int) -> tuple[Floats, kernels.Codes]:
    """The commonest categories get a bin each. The rest share one more, which no rule names."""
    indexes = np.fmin(values, known).astype(np.intp)
    named = np.argsort(-np.bincount(indexes, minlength=known + 1)[:known], kind="stable")[:_MOST_EDGES]
    bin_of = np.full(known + 1, len(named), np.uint8)
    bin_of[named] = np.arange(len(named))
    bin_of[known] = kernels.MISSING_BIN
    return named.astype(np.float64), bin_of[indexes]
