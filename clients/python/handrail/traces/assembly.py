"""Builds the table from columns whose roles are known, keeping only real (state, action) pairs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.errors import TraceError
from handrail.traces.actions import read_actions, with_names
from handrail.traces.checks import check_trace
from handrail.traces.columns import Source, Words
from handrail.traces.episodes import Flags, find_episodes, find_terminated, flags
from handrail.traces.features import read_states
from handrail.traces.options import ReadOptions
from handrail.traces.padding import filler_actions, rows_of_zeros
from handrail.traces.roles import Roles
from handrail.traces.table import Trace
from handrail.traces.vocabulary import Role, key


def assemble(source: Source, roles: Roles, options: ReadOptions, origin: dict[str, Any]) -> Trace:
    """Uses up the source: its columns are freed as the table grows."""
    actions, bins = read_actions(roles.action, options)
    episodes = find_episodes(source, roles.others)
    arrays: dict[str, NDArray[Any] | None] = {
        "actions": actions.codes,
        "rewards": _rewards(roles),
        "terminated": find_terminated(roles.others),
        "real": (actions.codes >= 0) & ~_final_observations(roles),
    }
    needed = {part.column for part in (*roles.features, *(roles.next_features or ()))}
    for column in set(source.columns) - needed:
        column.release()
    arrays["states"], arrays["next_states"], labels = read_states(
        roles.features, roles.next_features, options
    )
    for column in needed:
        column.release()

    table = {name: array for name, array in arrays.items() if array is not None}
    arrays.clear()
    if episodes and episodes.order is not None:
        source.notes.append("episodes were interleaved, so rows are grouped by episode")
        _keep_rows(table, episodes.order)
    if episodes:
        table["episodes"] = np.cumsum(episodes.starts, dtype=np.int32)
        table["episodes"] -= 1
    real = table.pop("real")
    if not real.any():
        raise TraceError("the trace is empty: no row has an action")
    if source.all_steps and not real.all():
        raise TraceError(f"{source.locate(int(np.argmin(real)))} has no action: give one, or remove the row")
    if not source.all_steps and bins is None:
        starts = episodes.starts if episodes else np.append(True, np.zeros(source.rows - 1, bool))
        real &= ~filler_actions(table["actions"], actions.labels, starts)
        if (padding := rows_of_zeros(table, actions.labels, starts) & real).any():
            source.notes.append(f"padding was left out: {padding.sum():,} rows of zeros")
            real = real[~padding]
            _keep_rows(table, ~padding)
    if not real.all():
        _drop_rows(table, real, source)
    actions = Words(table.pop("actions"), actions.labels)
    if bins is None:
        actions = _named(actions, options, source)
    if "rewards" in table and not np.isfinite(table["rewards"]).all():
        source.notes.append("some rewards are missing, so none are kept")
        del table["rewards"]

    columns = tuple(part.name for part in roles.features)
    # Numbers for names, as pandas gives them, are no names.
    is_named = source.named and columns != tuple(map(str, range(len(columns))))
    features = columns if is_named else tuple(f"obs_{index}" for index in range(len(columns)))
    origin = origin | {
        "features": list(features),
        "action": roles.action[0].column.name if len(roles.action) > 1 else roles.action[0].name,
        "action_names": list(actions.labels),
        "action_bins": bins,
        "episode": episodes.taken_from if episodes else None,
        "episodes": int(table["episodes"][-1]) + 1 if episodes else None,
        "left_out": {
            name: why for name, why in roles.left_out.items() if not episodes or name != episodes.taken_from
        },
        "notes": source.notes,
    }
    if not is_named:
        origin["feature_columns"] = list(columns)
    trace = Trace(
        actions=actions.codes,
        features=features,
        action_names=actions.labels,
        categories={name: each for name, each in zip(features, labels, strict=True) if each},
        origin=origin,
        **table,
    )
    check_trace(trace)
    return trace


def _rewards(roles: Roles) -> NDArray[Any] | None:
    for column in roles.others[Role.REWARD]:
        if column.width <= 1 and isinstance(values := column.element(), np.ndarray):
            return np.ascontiguousarray(values, np.float32 if values.dtype == np.float32 else np.float64)
    return None


def _final_observations(roles: Roles) -> Flags | np.bool_:
    """In RLDS, the row marked `is_last` holds the final observation, and its action means nothing."""
    for column in roles.others[Role.DONE] if roles.others[Role.START] else ():
        if key(column.name) == "is_last" and (last := flags(column)) is not None:
            return last
    return np.False_


def _keep_rows(table: dict[str, NDArray[Any]], rows: NDArray[Any]) -> None:
    for name in table:
        table[name] = table[name][rows]
    if "episodes" in table:
        changes = np.diff(table["episodes"], prepend=table["episodes"][0]) > 0
        table["episodes"] = np.cumsum(changes, dtype=np.int32)


def _drop_rows(table: dict[str, NDArray[Any]], real: Flags, source: Source) -> None:
    """Drop the rows with no action. One that closes an episode still shows where the last step led."""
    last = np.append(table["episodes"][1:] != table["episodes"][:-1], True) if "episodes" in table else None
    closing = ~real & (np.arange(len(real)) == len(real) - 1 if last is None else last)
    if gaps := np.count_nonzero(~real & ~closing):
        first = source.locate(int(np.argmax(~real & ~closing)))
        source.notes.append(f"rows with no action were left out: {gaps:,}, starting at {first}")
    if closing.any():
        source.notes.append(f"final observations, which have no action, are not steps: {closing.sum():,}")
    if "terminated" in table:
        table["terminated"] = table["terminated"] | np.append((table["terminated"] & closing)[1:], False)
    following = None
    if "next_states" not in table and last is not None and not (last & real).any():
        following = table["states"][1:][real[:-1]]
    _keep_rows(table, real)
    if following is not None:
        table["next_states"] = following


def _named(actions: Words, options: ReadOptions, source: Source) -> Words:
    taken = np.zeros(len(actions.labels), bool)
    taken[actions.codes] = True
    if not taken.all():
        labels = tuple(label for label, kept in zip(actions.labels, taken, strict=True) if kept)
        actions = Words((np.cumsum(taken, dtype=np.int32) - 1)[actions.codes], labels)
    names = options.action_names or source.action_names
    return with_names(actions, names) if names else actions
