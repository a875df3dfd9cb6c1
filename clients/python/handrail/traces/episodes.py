"""Where episodes begin, and which steps really ended the task."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.errors import TraceError
from handrail.traces.columns import Column, Source, Words
from handrail.traces.vocabulary import Role, key

Flags = NDArray[np.bool_]
Others = dict[Role, list[Column]]

ENDINGS = (Role.DONE, Role.TERMINAL, Role.TERMINATED, Role.TRUNCATED)
_TRUTH = dict.fromkeys(("true", "t", "yes", "y"), 1.0) | dict.fromkeys(("false", "f", "no", "n"), 0.0)


@dataclass(frozen=True)
class Episodes:
    starts: Flags
    taken_from: str
    order: NDArray[np.intp] | None = None
    """Where episodes were interleaved, the order of rows that `starts` refers to."""


def find_episodes(source: Source, others: Others) -> Episodes | None:
    if ids := others[Role.EPISODE]:
        return _from_ids(ids[0])
    starts = np.zeros(source.rows, bool) if source.starts is None else source.starts.copy()
    used = [] if source.starts is None else ["the file's layout"]
    for role in (Role.START, *ENDINGS):
        for column in others[role]:
            if (marks := flags(column)) is None:
                continue
            used.append(column.name)
            if role is Role.START:
                starts |= marks
            elif source.starts is None:
                starts[1:] |= marks[:-1]
            else:
                # The row after an episode's last step may be its final observation.
                starts[1:-1] |= marks[:-2] & ~source.starts[2:]
    for column in others[Role.STEP] if not used else ():
        steps = column.element()
        if isinstance(steps, Words) or not (back := steps[1:] < steps[:-1]).any():
            continue
        # A counter that starts again, not rows that are out of order.
        if (steps[1:][back] <= steps[0]).all() and back.mean() <= 0.5:
            starts[1:] = back
            used = [column.name]
            break
    starts[0] = True
    return Episodes(starts, ", ".join(used)) if used else None


def _from_ids(column: Column) -> Episodes:
    values = column.element()
    ids = values.codes if isinstance(values, Words) else values
    blank = ids < 0 if isinstance(values, Words) else np.isnan(ids)
    if blank.any() and not blank.all():
        # Spreadsheets name an episode on its first row only.
        ids = ids[np.maximum.accumulate(np.where(blank, np.argmin(blank), np.arange(len(ids))))]
    starts = _changes(np.zeros(len(ids)) if blank.all() else ids)
    if np.count_nonzero(starts) > len(ids) / 2:
        _, first, inverse = np.unique(ids, return_index=True, return_inverse=True)
        if len(first) < np.count_nonzero(starts):
            order = np.argsort(first[inverse], kind="stable")
            return Episodes(_changes(ids[order]), column.name, order)
    return Episodes(starts, column.name)


def _changes(ids: NDArray[Any]) -> Flags:
    return np.concatenate([[True], ids[1:] != ids[:-1]])


def flags(column: Column) -> Flags | None:
    """A column of yes and no; None if it holds something else. A missing value is no."""
    values = column.element()
    if isinstance(values, Words):
        if not {label.casefold() for label in values.labels} <= _TRUTH.keys():
            return None
        values = values.as_numbers([_TRUTH[label.casefold()] for label in values.labels])
    marks: Flags = values == 1
    return marks if (marks | (values == 0) | np.isnan(values)).all() else None


def find_terminated(others: Others) -> Flags | None:
    """Only where the file tells endings from time limits: `done` alone may be either."""
    first = {role: flags(others[role][0]) if others[role] else None for role in ENDINGS}
    if others[Role.TERMINATED]:
        if first[Role.TERMINATED] is None and others[Role.TERMINATED][0].role:
            raise TraceError("terminated must hold only true and false")
        return first[Role.TERMINATED]
    terminal, timeouts = first[Role.TERMINAL], first[Role.TRUNCATED]
    if terminal is not None and any(key(column.name) == "episode_terminals" for column in others[Role.DONE]):
        return terminal
    ended = terminal if terminal is not None else first[Role.DONE]
    return None if ended is None or timeouts is None else ended & ~timeouts
