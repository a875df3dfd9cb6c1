"""What a column's values say about it, where its name does not settle its role."""

import numpy as np

from handrail.traces.columns import Column, Source, Values, Words, is_whole
from handrail.traces.limits import LIMITS
from handrail.traces.vocabulary import MAYBE_CLOCK, key

_SAMPLE = 100_000
_FEW_VALUES = 32


def is_discrete(column: Column) -> bool:
    if column.width > 1:
        return False
    values = column.element()
    if isinstance(values, Words):
        return len(values.labels) <= LIMITS["actions"]
    return is_whole(values[:_SAMPLE]) and len(np.unique(values[:_SAMPLE])) <= _FEW_VALUES


def comes_in_runs(column: Column) -> bool:
    """Whether each value fills one stretch of rows and never returns, as an id of episodes does."""
    values = column.element()
    ids = (values.codes if isinstance(values, Words) else values)[:_SAMPLE]
    return is_whole(ids) and int(np.count_nonzero(ids[1:] != ids[:-1])) < min(
        len(np.unique(ids)), len(ids) / 2
    )


def is_clock(column: Column, source: Source) -> bool:
    """Whether a column counts rows or time. `T` may be a temperature, so the values must agree."""
    if column.width > 1 or isinstance(values := column.element(), Words) or len(values) < 2:
        return False
    sample = values[:_SAMPLE].astype(np.float64)
    if not np.isfinite(sample[:2]).all() or np.isinf(sample).any():
        return False
    steps = np.diff(sample)
    rising, falling = int((steps > 0).sum()), int((steps < 0).sum())
    if column.name == "T" and not np.allclose(steps[steps > 0], steps[0]):
        return False
    if MAYBE_CLOCK.fullmatch(key(column.name)):
        if not falling:
            return rising >= min(len(steps) / 4, 10)
        restarts = (sample[1:][steps < 0] <= sample[0] + np.abs(steps[0])).all()
        return bool((restarts and rising >= max(2 * falling, len(steps) / 2)) or falling == len(steps) > 20)
    if not source.named and column is source.columns[0] and sample[0] in (0, 1) and (steps == 1).all():
        return len(steps) > 2
    # Seconds, milliseconds, microseconds or nanoseconds since 1970, for the years 2001 to 2096.
    since_1970 = any(unit <= sample[0] <= sample[-1] < 4 * unit for unit in (1e9, 1e12, 1e15, 1e18))
    return bool(since_1970 and rising and not falling)


def odd_one_out(source: Source, columns: list[Column], discrete: list[Column]) -> Column | None:
    """A labelled table has its class at one end. This is the end that is plainly unlike the rest."""
    if len(columns) < 2:
        return None
    if (not source.named or (len(columns) == 2 and columns[0].width > 1)) and discrete == columns[-1:]:
        return columns[-1]
    labels = {c: set(c.values.labels) if isinstance(c.values, Words) else {""} for c in columns}
    ends = []
    for end in (columns[0], columns[-1]):
        if not isinstance(end.values, Words) or not 1 < len(labels[end]) <= source.rows / 2:
            continue
        rest = [labels[column] for column in columns if column is not end]
        alone = bool(set.intersection(*rest)) and not labels[end] & set.union(*rest)
        # A name such as Win/Loss, over the values w and l.
        initials = sorted(word.strip()[:1].casefold() for word in end.name.split("/"))
        if alone or initials == sorted(label[0].casefold() for label in labels[end]):
            ends.append(end)
    return ends[0] if len(ends) == 1 else None


def useless(values: Values) -> str | None:
    """Why no rule could be learned from a column, if none could."""
    if not isinstance(values, Words):
        return "empty" if np.isnan(values[:1]).all() and np.isnan(values).all() else None
    count = len(values.labels)
    if count > LIMITS["categories in a feature"] or count > max(_FEW_VALUES, 0.9 * len(values)):
        return "free text"
    if any(len(label) > LIMITS["characters in a name"] for label in values.labels):
        return "free text"
    return None if count else "empty"
