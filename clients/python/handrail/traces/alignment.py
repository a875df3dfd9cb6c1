"""Lines up columns of different lengths: an episode of T steps may have T + 1 observations."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.errors import TraceError
from handrail.traces.columns import Column, Source, Values, Words
from handrail.traces.episodes import find_episodes
from handrail.traces.limits import LIMITS
from handrail.traces.vocabulary import Role, role_of

Lengths = NDArray[np.int64]


def align(columns: dict[Column, Lengths], steps: Lengths, left_out: dict[str, str]) -> Source:
    """Given each column's rows in each episode. A final observation gets a row with no action."""
    fitting = {}
    for column, lengths in columns.items():
        if column.width > LIMITS["features"]:
            left_out[column.name] = (
                f"{column.width:,} numbers a row, past the limit of {LIMITS['features']:,}"
            )
        elif (fits := (lengths == steps) | (lengths == steps + 1)).all():
            fitting[column] = lengths
        elif _role(column) is Role.OBSERVATION:
            episode = int(np.argmin(fits))
            where = f"episode {episode + 1} has" if len(steps) > 1 else "there are"
            raise TraceError(
                f"{where} {lengths[episode]:,} rows of {column.name!r} but {steps[episode]:,} actions: "
                "there must be as many, or one more an episode"
            )
        else:
            left_out[column.name] = "not one value a step"
    states = [lengths for column, lengths in fitting.items() if _role(column) in (Role.OBSERVATION, None)]
    rows = np.max([steps, *states], axis=0)
    aligned = [
        column if (lengths == rows).all() else replace(column, load=partial(_fitted, column, lengths, rows))
        for column, lengths in fitting.items()
    ]
    starts = np.zeros(rows.sum(), bool)
    starts[(np.cumsum(rows) - rows)[rows > 0]] = True
    return Source(aligned, len(starts), left_out, starts=starts)


def align_flat(columns: dict[Column, int], rows: int, steps: Lengths | None = None) -> Source:
    """Given each column's rows and the number of actions. Episodes are in `steps`, or in the columns."""
    longer = {
        count
        for column, count in columns.items()
        if count > rows and _role(column) in (Role.OBSERVATION, None)
    }
    if steps is None and longer - {rows + 1} and rows:
        for count in (rows, max(longer)):
            beside = [column for column in columns if columns[column] == count]
            others = {role: [column for column in beside if _role(column) is role] for role in Role}
            episodes = find_episodes(Source(beside, count), others)
            if episodes and episodes.order is None and rows + episodes.starts.sum() in longer:
                steps = np.diff(np.flatnonzero(episodes.starts), append=count) - (count > rows)
                break
    if steps is None or (longer and rows + len(steps) not in longer):
        lengths = {column: np.array([count]) for column, count in columns.items()}
        return replace(align(lengths, np.array([rows]), {}), starts=None)
    by_count = {rows + len(steps): steps + 1, rows: steps}
    left_out = {
        column.name: "not one value a step" for column, count in columns.items() if count not in by_count
    }
    return align({c: by_count[count] for c, count in columns.items() if count in by_count}, steps, left_out)


def _role(column: Column) -> Role | None:
    return column.role or role_of(column.name)


def _fitted(column: Column, lengths: Lengths, rows: Lengths) -> Values:
    """Each episode's values, cut or filled with missing ones to `rows`."""
    values = column.load()
    ends = np.cumsum(lengths)
    stored = values.codes if isinstance(values, Words) else values
    array: NDArray[Any] = np.delete(stored, ends[lengths > rows] - 1, axis=0)
    gaps = np.cumsum(np.minimum(lengths, rows))[lengths < rows]
    if _role(column) is Role.EPISODE and len(array):
        array = np.insert(array, gaps, array[gaps - 1], axis=0)
    elif isinstance(values, Words):
        array = np.insert(array, gaps, -1)
    else:
        array = np.insert(
            array if array.dtype.kind == "f" else array.astype(np.float64), gaps, np.nan, axis=0
        )
    return Words(array, values.labels) if isinstance(values, Words) else array
