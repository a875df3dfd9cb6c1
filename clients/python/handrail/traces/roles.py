"""The one place that decides which columns are features, the action, and everything else."""

import re
from dataclasses import dataclass

import numpy as np

from handrail.errors import TraceError
from handrail.traces import vocabulary as words
from handrail.traces.columns import Column, Source
from handrail.traces.evidence import comes_in_runs, is_clock, is_discrete, odd_one_out, useless
from handrail.traces.options import ReadOptions
from handrail.traces.parts import Chooser, Part, is_state
from handrail.traces.vocabulary import Role, key, listed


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
    chooser = Chooser(source, roles)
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
    later = _after(action[0].column, source) if not asked and Role.REWARD in roles.values() else set()
    if unsure := [part.name for part in features if part.column in later and roles[part.column] is None]:
        source.notes.append(f"{listed(unsure, 8)}: logged after the action; --ignore any that came of it")
    others = {role: [column for column in roles if roles[column] is role] for role in Role}
    next_features = _pair_with_next(features, others[Role.NEXT], chooser)
    return Roles(action, features, next_features, others, _left_out(roles, left_out, features))


def find_only_action(source: Source, options: ReadOptions) -> Column:
    """The column of actions in a file that is said to hold them."""
    roles = {column: column.role or words.role_of(column.name) for column in source.columns}
    if options.action is not None:
        parts = Chooser(source, roles).one(options.action, "--action")
        return parts[0].column if len(parts) > 1 else Column.holding(parts[0].name, parts[0].values)
    unexplained = [column for column, role in roles.items() if role is None and not is_clock(column, source)]
    if len(unexplained) == 1 and Role.ACTION not in roles.values():
        return unexplained[0]
    if not source.named and len(unexplained) > 1:
        numbers = [column.values for column in unexplained if isinstance(column.values, np.ndarray)]
        if len(numbers) == len(unexplained):
            return Column.holding("action", np.column_stack(numbers))
    return _find_action(source, roles, options)


def _find_action(source: Source, roles: dict[Column, Role | None], options: ReadOptions) -> Column:
    named = [column for column, role in roles.items() if role is Role.ACTION]
    named = [column for column in named if column.role is Role.ACTION] or named
    if len(named) == 1:
        return named[0]
    choices = named or [column for column, role in roles.items() if role in (None, Role.ABOUT_ACTION)]
    if not named:
        discrete = [column for column in choices if is_discrete(column)]
        likely = [column for column in discrete if words.MAYBE_ACTION.fullmatch(key(column.name))]
        has_context = any(role or key(column.name) in ("s", "s_0", "r") for column, role in roles.items())
        if len(likely) > 1 or not has_context:
            # Alone, `a` is just the first of a, b, c.
            likely = [column for column in likely if key(column.name) != "a"]
        if len(likely) == 1:
            return likely[0]
        if _is_training_log(roles):
            held = listed([*(column.name for column in source.columns), *source.left_out])
            raise TraceError(
                f"the file holds no states or actions, only {held or 'nothing'}: "
                "record a trace with handrail.traces.TraceRecorder"
            )
        is_log = Role.TIME.value in source.left_out.values() or set(roles.values()) - {None, Role.INDEX}
        if not is_log and options.action_bins is None and (odd := odd_one_out(source, choices, discrete)):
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


def _after(action: Column, source: Source) -> set[Column]:
    """Logs run state, action, outcome. A table that begins with its action has no such order."""
    place = source.columns.index(action)
    has_states_before = any(
        words.role_of(column.name) in (None, Role.OBSERVATION) for column in source.columns[:place]
    )
    return set(source.columns[place + 1 :]) if has_states_before else set()


def _is_second_state(column: Column, keys: set[str], after_action: bool) -> bool:
    """`obs2` as a vector; or, after the action, `next_pos`, or `x2` beside `x`."""
    name = key(column.name)
    if name in ("obs_2", "s_2", "state_2") and column.width:
        return True
    return after_action and (name.startswith(("next_", "new_")) or name.replace("_2", "", 1) in keys - {name})


def _refine(source: Source, roles: dict[Column, Role | None], action: Column, keep: set[Column]) -> None:
    """Give roles to the names that mean something only beside their values or their neighbours."""
    keys = {key(column.name) for column in roles}
    has_state = any(column.width for column in roles) or any(map(words.STATE_ELEMENT.fullmatch, keys))
    terse = key(action.name) == "a"
    after_action = _after(action, source)
    is_outcome = after_action if Role.REWARD in roles.values() else set()
    for column, role in roles.items():
        name = key(column.name)
        if role is not None or column in keep:
            continue
        if words.before_step(column.name) in keys or _is_second_state(column, keys, column in after_action):
            roles[column] = Role.NEXT
        elif name == "s" and column.width:
            roles[column] = Role.OBSERVATION
        elif name == "r" and (terse or has_state or column in after_action or "state" in keys):
            roles[column] = Role.REWARD
        elif name == "d" and terse and "r" in keys:
            roles[column] = Role.DONE
        elif (has_state or column in is_outcome) and words.MAYBE_OUTPUT.fullmatch(name):
            roles[column] = Role.BOOKKEEPING
        elif words.MAYBE_EPISODE.fullmatch(name) and comes_in_runs(column):
            roles[column] = Role.INDEX if Role.EPISODE in roles.values() else Role.EPISODE
        elif is_clock(column, source):
            roles[column] = Role.STEP


def _find_features(
    chooser: Chooser, roles: dict[Column, Role | None], left_out: dict[str, str]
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
        chosen = [column for column in whole if not is_state(column)] or whole or previous
    else:
        for name, reason in chooser.source.left_out.items():
            if words.role_of(name) is Role.OBSERVATION and reason != "ignored":
                raise TraceError(f"{name!r} cannot be used ({reason}): choose other columns with --features")
        chosen = [column for column, role in roles.items() if role in (None, Role.OBSERVATION)]
    for column in chosen:
        if why := useless(column.values):
            left_out[column.name] = why
    return [part for column in chosen if column.name not in left_out for part in chooser.parts_of[column]]


def _pair_with_next(features: list[Part], following: list[Column], chooser: Chooser) -> list[Part] | None:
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
