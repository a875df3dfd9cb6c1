"""The best condition on two features: a coarse look at every pair, then closer looks at the best few."""

import math

import numpy as np

from handrail_engine.induction import kernels
from handrail_engine.induction.decimals import to_digits
from handrail_engine.induction.draft import Bound, Floats, Goal, Rows, Split
from handrail_engine.induction.sample import Sample

MOST_FEATURES = 12
"""Pairs are formed among this many features: those that do best alone."""
_ANGLES = 8
_STEP = math.pi / _ANGLES
_FINE_BINS = 256
_REACH = 3.01
"""Bins span this many standard deviations each way: not a whole number, so that grid data miss the edges."""
_LEAST_SHARE = 0.02
"""A second feature that moves the left side less than this is not worth reading."""


def best_line(sample: Sample, features: Rows, rows: Rows, goal: Goal, near: Bound | None) -> Split | None:
    """`near` is a line that is being replaced: slopes close to its own are tried too."""
    if len(rows) < 8:
        return None
    seen = sample.columns[features[:, None], _thinned(rows, 512)]
    present = ~np.isnan(seen)
    means = np.where(present, seen, 0).sum(axis=1) / np.maximum(present.sum(axis=1), 1)
    centred = np.where(present, seen - means[:, None], 0)
    covariance = centred @ centred.T / centred.shape[1]
    spread = np.sqrt(covariance.diagonal())
    usable = np.flatnonzero(spread > 1e-12 * abs(means) + 1e-100)
    if len(usable) < 2:
        return None
    plane = _Planes(sample, goal, features, means, covariance)
    first, second = (usable[side] for side in np.triu_indices(len(usable), 1))
    angles = np.tile((np.arange(_ANGLES) + 0.5) * _STEP, (len(first), 1))
    for kept, most_rows, bins, step in ((4, 768, 24, _STEP / 4), (1, 3072, 128, _STEP / 16)):
        pairs = np.repeat(first, angles.shape[1]), np.repeat(second, angles.shape[1])
        lines = plane.lines(*pairs, *plane.directions(*pairs, angles.ravel()))
        scores = plane.scan(lines, pairs, rows, most_rows, bins)[:, :, 0].max(axis=1).reshape(angles.shape)
        top = (-scores.max(axis=1)).argsort(kind="stable")[:kept]
        first, second = first[top], second[top]
        angles = angles[top, scores[top].argmax(axis=1)][:, None] + step * np.arange(-3, 4)
    candidates = plane.readable(int(first[0]), int(second[0]), angles[0])
    if near is not None and near.slope and {near.feature, near.other} <= set(features[usable].tolist()):
        own = features.tolist().index(near.feature), features.tolist().index(near.other)
        candidates += [(*own, to_digits(near.slope * factor, 2)) for factor in (0.85, 0.93, 1, 1.07, 1.15)]
    return plane.best_of(list(dict.fromkeys(candidates)), rows) if candidates else None


def _thinned(rows: Rows, most: int) -> Rows:
    # An odd step does not fall in with actions that alternate.
    return np.ascontiguousarray(rows[:: (len(rows) // most) | 1])


class _Planes:
    """Lines through pairs of features. `first` and `second` index `features`."""

    def __init__(self, sample: Sample, goal: Goal, features: Rows, means: Floats, covariance: Floats) -> None:
        self.sample, self.goal, self.features = sample, goal, features
        self.means, self.covariance, self.spread = means, covariance, np.sqrt(covariance.diagonal())

    def directions(self, first: Rows, second: Rows, angles: Floats) -> tuple[Floats, Floats]:
        """Coefficients for angles in the whitened plane, where even steps suit correlated features too."""
        correlation = self.covariance[first, second] / (self.spread[first] * self.spread[second])
        across = np.sin(angles) / np.sqrt(np.maximum(1 - correlation**2, 1e-6))
        return (np.cos(angles) - correlation * across) / self.spread[first], across / self.spread[second]

    def lines(self, first: Rows, second: Rows, a: Floats, b: Floats) -> Floats:
        """Rows of (a, b, c) such that a * first + b * second + c spans 0 to 1 over the bins."""
        own = (a * self.spread[first]) ** 2 + (b * self.spread[second]) ** 2
        variance = np.maximum(own + 2 * a * b * self.covariance[first, second], 1e-9 * own)
        scale = 1 / (2 * _REACH * np.sqrt(variance))
        centre = a * self.means[first] + b * self.means[second]
        return np.stack([a * scale, b * scale, 0.5 - centre * scale], axis=1)

    def scan(self, lines: Floats, pairs: tuple[Rows, Rows], rows: Rows, most_rows: int, bins: int) -> Floats:
        sample, goal, some = self.sample, self.goal, _thinned(rows, most_rows)
        counts, best = np.zeros((len(lines), bins + 1, 2)), np.empty((len(lines), 4, 4))
        weights = sample.weights[some].astype(np.float64) * (len(rows) / len(some))
        values = np.empty((len(self.features), len(some)))
        for used in set(np.concatenate(pairs).tolist()):
            sample.columns[self.features[used]].take(some, out=values[used], mode="clip")
        sides = sample.actions[some] == goal.action
        kernels.project(values, sides, weights, *pairs, lines * bins, np.empty(len(some), np.int32), counts)
        kernels.scan(counts, np.full(len(lines), bins), goal.measure, goal.prior, goal.m, goal.least, best)
        return best[:, : kernels.ABOVE + 1]

    def readable(self, first: int, second: int, angles: Floats) -> list[tuple[int, int, float]]:
        """Slopes of one or two digits, the shorter first. The feature that counts most has no coefficient."""
        a, b = self.directions(np.full(len(angles), first), np.full(len(angles), second), angles)
        middle = len(angles) // 2
        ranges = self.sample.ranges[self.features]
        if abs(a[middle]) * ranges[first] < abs(b[middle]) * ranges[second]:
            first, second, a, b = second, first, b, a
        least = _LEAST_SHARE * self.spread[first] / self.spread[second]
        slopes = [slope for slope in (b / a).tolist() if least < abs(slope) < math.inf]
        return [(first, second, to_digits(slope, digits)) for digits in (1, 2) for slope in slopes]

    def best_of(self, candidates: list[tuple[int, int, float]], rows: Rows) -> Split | None:
        first, second, slopes = (np.array(column) for column in zip(*candidates, strict=True))
        lines = self.lines(first, second, np.ones(len(slopes)), slopes)
        rough = self.scan(lines, (first, second), rows, 3072, _FINE_BINS)
        # Look again at the best few, with all the bins spread over the eight around each one's cut.
        top = np.sort((-rough[:, :, 0].max(axis=1)).argsort(kind="stable")[:3])
        cuts = rough[top, rough[top, :, 0].argmax(axis=1), 1]
        first, second, slopes, lines = first[top], second[top], slopes[top], lines[top] * (_FINE_BINS / 8)
        lines[:, 2] += 0.5 - (cuts + 1) / 8
        best = self.scan(lines, (first, second), rows, len(rows) + 1, _FINE_BINS)
        line, test = divmod(int(best[:, :, 0].argmax()), 2)
        score, cut, positive, total = best[line, test].tolist()
        if score == -math.inf:
            return None
        threshold = float(((cut + 1) / _FINE_BINS - lines[line, 2]) / lines[line, 0])
        feature, other = int(self.features[first[line]]), int(self.features[second[line]])
        bound = Bound(feature, test == kernels.ABOVE, threshold, other, float(slopes[line]))
        return Split(score, bound, positive, total)
