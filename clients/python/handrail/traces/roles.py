"""The one place that decides which columns are features, the action, and everything else."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handrail.errors import TraceError
from handrail.traces import vocabulary as words
from handrail.traces.columns import Column, Source, Values, Words, is_whole
from handrail.traces.limits import LIMITS
from handrail.traces.options import ReadOptions
from handrail.traces.vocabulary import Role, is_named, key, listed

_SAMPLE = 100_000
_FEW_VALUES = 32


@dataclass(frozen=True)
class Part:
    """A plain column, or one element of a column of vectors."""

    name: str
    column: Column
    index: int = 0

    @property
    def values(self) -> Values:
        return self.column.element(self.index)


@dataclass
class Roles:
    action: list[Part]
    features: list[Part]
    next_features: list[Part] | None
    """The next value of each feature, where the file has all of them."""
    others: dict[Role, list[Column]]
    left_out: dict[str, str]


def assign_roles(source: Source, options: ReadOptions) -> Roles:
    roles = {column: column.role or words.role_of(column.name) for column in source.columns}
    chooser = _Chooser(source, roles)
    ignored = set(chooser.find(options.ignore, "--ignore", usable=False))
    asked = chooser.find(options.features, "--features")
    chooser.find(options.categorical, "--categorical")
    left_out = source.left_out | {part.name: "ignored" for part in chooser.parts if part in ignored}
    for column in source.columns:
        if ignored.issuperset(chooser.parts_of[column]):
            del roles[column]
    if options.episode is not None:
        episode = chooser.one(options.episode, "--episode")[0].column
        roles |= {column: Role.INDEX for column, role in roles.items() if role is Role.EPISODE}
        roles[episode] = Role.EPISODE

    if options.action is not None:
        action = chooser.one(options.action, "--action")
    else:
        taken = {part.column for part in asked}
        free = {column: role for column, role in roles.items() if column not in taken or role is Role.ACTION}
        action = chooser.parts_of[_find_action(source, free, options)]
    if action[0].column.width <= len(action) or roles.get(action[0].column) is Role.ACTION:
        roles.pop(action[0].column, None)
    _refine(source, roles, action[0].column, keep={part.column for part in asked})

    ignored.update(action)
    features = asked or _find_features(chooser, roles, left_out)
    features = [part for part in features if part not in ignored]
    if not features:
        reasons = listed(f"{name} ({reason})" for name, reason in _left_out(roles, left_out, []).items())
        raise TraceError(
            "the file holds actions but no states"
            + (f": it has only {reasons}; choose features with --features" if reasons else "")
        )
    others = {role: [column for column in roles if roles[column] is role] for role in Role}
    next_features = _pair_with_next(features, others[Role.NEXT], chooser)
    return Roles(action, features, next_features, others, _left_out(roles, left_out, features))


def find_only_action(source: Source, options: ReadOptions) -> Column:
    """The column of actions in a file that is said to hold them."""
    roles = {column: column.role or words.role_of(column.name) for column in source.columns}
    if options.action is not None:
        parts = _Chooser(source, roles).one(options.action, "--action")
        return parts[0].column if len(parts) > 1 else Column.holding(parts[0].name, parts[0].values)
    unexplained = [column for column, role in roles.items() if role is None and not _is_clock(column, source)]
    if len(unexplained) == 1 and Role.ACTION not in roles.values():
        return unexplained[0]
    if not source.named and len(unexplained) > 1:
        numbers = [column.values for column in unexplained if isinstance(column.values, np.ndarray)]
        if len(numbers) == len(unexplained):
            return Column.holding("action", np.column_stack(numbers))
    return _find_action(source, roles, options)


class _Chooser:
    """Finds the parts that an option names."""

    def __init__(self, source: Source, roles: dict[Column, Role | None]) -> None:
        self.source = source
        self.parts_of: dict[Column, list[Part]] = {}
        # One whole observation is obs_0, obs_1, ..., the names that bind to an environment by position.
        vectors = [column for column in source.columns if column.width]
        wholes = [
            column
            for column in vectors
            if words.role_of(words.member_name(column.name)) is Role.OBSERVATION or key(column.name) == "s"
        ]
        unexplained = [column for column in source.columns if roles[column] is None]
        whole = min(wholes, key=_is_state, default=None) or next(
            (c for c in vectors if c in unexplained[:1] and len(unexplained) <= 2 and len(vectors) == 1), None
        )
        for column in source.columns:
            stem = words.member_name(column.name) if roles[column] is Role.OBSERVATION else column.name
            names = [f"{'obs' if column is whole else stem}_{index}" for index in range(column.width)]
            if column is whole and len(source.feature_names) == column.width:
                names = list(source.feature_names)
            elif column is not whole and column.width <= 1:
                names = [stem]
            self.parts_of[column] = [Part(name, column, index) for index, name in enumerate(names)]
        self.parts = [part for parts in self.parts_of.values() for part in parts]

    def find(self, patterns: Sequence[str], option: str, usable: bool = True) -> list[Part]:
        found: list[Part] = []
        for pattern in patterns:
            parts = (
                [part for part in self.parts if pattern in (part.name, part.column.name)]
                or [p for p in self.parts if any(is_named(n, [pattern]) for n in (p.name, p.column.name))]
                or [part for part in self.parts if key(pattern) == key(part.column.name) != ""]
                or [part for part in self.parts if part.column.name == f"column_{pattern}"]
            )
            unusable = [name for name in self.source.left_out if is_named(name, [pattern])]
            if not parts and not unusable:
                names = listed(column.name for column in self.source.columns)
                raise TraceError(f"{option} names {pattern!r}, but the columns are: {names}")
            if not parts and usable:
                reason = self.source.left_out[unusable[0]]
                raise TraceError(f"{option} names {unusable[0]!r}, which cannot be used ({reason})")
            found += parts
        return list(dict.fromkeys(found))

    def one(self, pattern: str, option: str) -> list[Part]:
        parts = self.find([pattern], option)
        if len({part.column for part in parts}) > 1:
            raise TraceError(f"{option} takes one column, but {pattern!r} is {listed(p.name for p in parts)}")
        return parts


def _is_state(column: Column) -> bool:
    """Where a file has both, `states` is the simulator's and the observation is what the agent saw."""
    return key(column.name).startswith("state")


def _find_action(source: Source, roles: dict[Column, Role | None], options: ReadOptions) -> Column:
    named = [column for column, role in roles.items() if role is Role.ACTION]
    named = [column for column in named if column.role is Role.ACTION] or named
    if len(named) == 1:
        return named[0]
    choices = named or [column for column, role in roles.items() if role in (None, Role.ABOUT_ACTION)]
    if not named:
        discrete = [column for column in choices if _is_discrete(column)]
        likely = [column for column in discrete if words.MAYBE_ACTION.fullmatch(key(column.name))]
        if len(likely) == 1:
            return likely[0]
        if _is_training_log(roles):
            held = listed([*(column.name for column in source.columns), *source.left_out])
            raise TraceError(
                f"the file holds no states or actions, only {held or 'nothing'}: "
                "record a trace with handrail.traces.TraceRecorder"
            )
        is_log = Role.TIME.value in source.left_out.values() or set(roles.values()) - {None, Role.INDEX}
        if not is_log and options.action_bins is None and (odd := _odd_one_out(source, choices, discrete)):
            source.notes.append(f"{odd.name} looks like the class; --action chooses another column")
            return odd
        choices = discrete + [column for column in choices if column not in discrete]
    remedy = "" if named else ", or give a file of actions with --actions FILE"
    names = f" (one of: {listed(column.name for column in choices)})" if choices else ""
    raise TraceError(f"cannot tell which column is the action: choose with --action COLUMN{names}{remedy}")


def _is_training_log(roles: dict[Column, Role | None]) -> bool:
    """Returns, lengths and losses over time, as monitors and evaluation callbacks write them."""
    summary = r"[rlt]|results|successes|len(gth)?s?|loss|value|wall_time|(rollout|train|eval|time|charts)_.*"
    return all(
        re.fullmatch(summary, key(column.name))
        if role is None
        else role not in (Role.OBSERVATION, Role.ABOUT_ACTION)
        for column, role in roles.items()
    )


def _is_discrete(column: Column) -> bool:
    if column.width > 1:
        return False
    values = column.element()
    if isinstance(values, Words):
        return len(values.labels) <= LIMITS["actions"]
    return is_whole(values[:_SAMPLE]) and len(np.unique(values[:_SAMPLE])) <= _FEW_VALUES


def _odd_one_out(source: Source, columns: list[Column], discrete: list[Column]) -> Column | None:
    """A labelled table has its class at one end. This is the end that is plainly unlike the rest."""
    if len(columns) < 2:
        return None
    if not source.named and discrete == columns[-1:]:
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


def _refine(source: Source, roles: dict[Column, Role | None], action: Column, keep: set[Column]) -> None:
    """Give roles to the names that mean something only beside their values or their neighbours."""
    keys = {key(column.name) for column in roles}
    has_state = Role.OBSERVATION in roles.values() or any(map(words.STATE_ELEMENT.fullmatch, keys))
    terse = key(action.name) == "a"
    after_action = set(source.columns[source.columns.index(action) :])
    for column, role in roles.items():
        name = key(column.name)
        if role is not None or column in keep:
            continue
        if words.before_step(column.name) in keys or (
            name in ("obs_2", "s_2", "state_2") and (column.width or (terse and keys >= {"s"}))
        ):
            roles[column] = Role.NEXT
        elif name == "s" and column.width:
            roles[column] = Role.OBSERVATION
        elif name == "r" and (terse or has_state or column in after_action):
            roles[column] = Role.REWARD
        elif name == "d" and terse and "r" in keys:
            roles[column] = Role.DONE
        elif has_state and words.MAYBE_OUTPUT.fullmatch(name):
            roles[column] = Role.BOOKKEEPING
        elif words.MAYBE_EPISODE.fullmatch(name) and _comes_in_runs(column):
            roles[column] = Role.INDEX if Role.EPISODE in roles.values() else Role.EPISODE
        elif _is_clock(column, source):
            roles[column] = Role.STEP


def _comes_in_runs(column: Column) -> bool:
    values = column.element()
    ids = (values.codes if isinstance(values, Words) else values)[:_SAMPLE]
    return is_whole(ids) and np.count_nonzero(ids[1:] != ids[:-1]) < min(len(np.unique(ids)), len(ids) / 2)


def _is_clock(column: Column, source: Source) -> bool:
    """Whether a column counts rows or time. `T` may be a temperature, so the values must agree."""
    if column.width > 1 or isinstance(values := column.element(), Words) or len(values) < 2:
        return False
    sample = values[:_SAMPLE].astype(np.float64)
    steps = np.diff(sample)
    rising, falling = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if words.MAYBE_CLOCK.fullmatch(key(column.name)) and column.name != "T":
        restarts = sample[1:][steps < 0]
        from_the_start = (restarts <= sample[0] + np.abs(steps[0])).all()
        return bool((rising > falling and from_the_start) or (falling == len(steps) > 20))
    if not source.named and column is source.columns[0] and sample[0] in (0, 1) and (steps == 1).all():
        return len(steps) > 2
    # Seconds, milliseconds, microseconds or nanoseconds since 1970, for the years 2001 to 2096.
    since_1970 = any(unit <= sample[0] <= sample[-1] < 4 * unit for unit in (1e9, 1e12, 1e15, 1e18))
    return bool(since_1970 and rising and not falling)


def _find_features(
    chooser: _Chooser, roles: dict[Column, Role | None], left_out: dict[str, str]
) -> list[Part]:
    observed = [column for column, role in roles.items() if role is Role.OBSERVATION]
    previous = [column for column, role in roles.items() if role is Role.PREVIOUS]
    if previous and Role.NEXT not in roles.values():
        names = listed(
            column.name for column in roles if roles[column] in (Role.PREVIOUS, Role.OBSERVATION, None)
        )
        raise TraceError(
            f"cannot tell which state the action was chosen in: choose with --features ({names})"
        )
    whole = [column for column in observed if column.width or words.member_name(column.name) != column.name]
    if whole or (previous and not observed):
        chosen = [column for column in whole if not _is_state(column)] or whole or previous
    else:
        for name, reason in chooser.source.left_out.items():
            if words.role_of(name) is Role.OBSERVATION and reason != "ignored":
                raise TraceError(f"{name!r} cannot be used ({reason}): choose other columns with --features")
        chosen = [column for column, role in roles.items() if role in (None, Role.OBSERVATION)]
    for column in chosen:
        if reason := _useless(column.values):
            left_out[column.name] = reason
    return [part for column in chosen if column.name not in left_out for part in chooser.parts_of[column]]


def _useless(values: Values) -> str | None:
    if not isinstance(values, Words):
        return "empty" if np.isnan(values[:1]).all() and np.isnan(values).all() else None
    count = len(values.labels)
    if count > LIMITS["categories in a feature"] or count > max(_FEW_VALUES, 0.9 * len(values)):
        return "free text"
    return None if count else "empty"


def _pair_with_next(features: list[Part], following: list[Column], chooser: _Chooser) -> list[Part] | None:
    by_key = {words.before_step(column.name): column for column in following}
    columns = list(dict.fromkeys(part.column for part in features))
    partners = {column: by_key.get(key(column.name)) for column in columns}
    if len(columns) == len(following) == 1:
        partners = {columns[0]: following[0]}
    paired = []
    for part in features:
        partner = partners[part.column]
        if partner is None or max(partner.width, 1) != max(part.column.width, 1):
            return None
        paired.append(chooser.parts_of[partner][part.index])
    return paired


def _left_out(roles: dict[Column, Role | None], known: dict[str, str], used: list[Part]) -> dict[str, str]:
    features = {part.column for part in used}
    reasons = {
        column.name or "(unnamed)": role.value if role else "not chosen"
        for column, role in roles.items()
        if column not in features
    }
    return reasons | known
