"""The values that each feature plausibly takes: from a trace where there is one, and else from the rules."""

from collections import defaultdict
from dataclasses import dataclass
from math import floor, log10
from statistics import median

import numpy as np

from handrail.rules.program import Member, Threshold, leaves
from handrail.rules.ruleset import RuleSet
from handrail.rules.support import trace_columns
from handrail.rules.syntax import Example
from handrail.traces.table import Trace

_SAMPLE = 20_000


@dataclass(frozen=True)
class Span:
    low: float
    high: float
    typical: float | str
    categories: tuple[str, ...] = ()


def sample_of(trace: Trace) -> Trace:
    """In a random order, so that its first rows are a sample too."""
    rows = np.random.default_rng(0).choice(len(trace), min(len(trace), _SAMPLE), replace=False)
    return Trace(
        trace.states[rows], trace.actions[rows], trace.features, trace.action_names, trace.categories
    )


def _mentioned(rules: RuleSet) -> dict[str, list[float | str]]:
    found: dict[str, list[float | str]] = defaultdict(list)
    for leaf in (leaf for clause in rules.program.clauses for leaf in leaves(clause.test)):
        if isinstance(leaf, Threshold | Member) and leaf.slot < len(rules.features):
            values = [leaf.value] if isinstance(leaf, Threshold) else sorted(leaf.categories)
            found[rules.features[leaf.slot]] += values
    for example in (each for each in rules.document.statements if isinstance(each, Example)):
        for name, value in example.values:
            found[name] += [] if value is None else [value]
    return found


def _numeric(values: list[float], typical: float, margin: float) -> Span:
    low, high = min(values), max(values)
    spare = margin * (high - low) or abs(high) or 1
    digits = 1 - floor(log10(high - low + 2 * spare))
    return Span(round(low - spare, digits), round(high + spare, digits), round(typical, digits + 1) + 0.0)


def spans_of(rules: RuleSet, sample: Trace | None) -> dict[str, Span]:
    mentioned = _mentioned(rules)
    columns, categories = trace_columns(rules, sample) if sample else ({}, {})
    spans = {}
    for name in rules.features:
        column = np.asarray(columns.get(name, ()), np.float64)
        seen = column[np.abs(column) < 1e300]
        numbers = [value for value in mentioned[name] if not isinstance(value, str) and abs(value) < 1e300]
        if name in categories or name in rules.categorical:
            labels = (
                *categories.get(name, ()),
                *(value for value in mentioned[name] if isinstance(value, str)),
            )
            labels = tuple(dict.fromkeys(labels)) or ("",)
            commonest = np.bincount(seen.astype(np.intp)).argmax() if name in categories and len(seen) else 0
            spans[name] = Span(0, len(labels), labels[commonest], labels)
        elif len(seen):
            low, middle, high = np.percentile(seen, [0.1, 50, 99.9]).tolist()
            # A threshold far outside the data would squeeze the rest of the map into a sliver.
            near = [value for value in numbers if abs(value - middle) <= 2 * (high - low)]
            spans[name] = _numeric([low, high, *near], middle, 0.1)
        else:
            # Formulas often change their sign at zero.
            around = numbers if len(set(numbers)) > 2 else [*numbers, *(-value for value in numbers), 0]
            spans[name] = _numeric(around, median(numbers or [0]), 0.3)
    return spans
