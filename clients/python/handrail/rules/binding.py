"""Matches the features and actions of rules with those of an environment or a trace."""

from collections.abc import Sequence
from dataclasses import dataclass

from handrail.errors import BindingError
from handrail.rules.spelling import is_integer, listing


@dataclass(frozen=True, slots=True)
class Binding:
    columns: tuple[int, ...]
    """For each of the rules' features, its column on the other side."""
    actions: tuple[int, ...]
    """For each of the rules' actions, its index on the other side."""


def bind(
    rule_features: Sequence[str],
    rule_actions: Sequence[str],
    features: Sequence[str],
    actions: Sequence[str],
    action_values: Sequence[int] | None = None,
) -> Binding:
    """`action_values[i]` is the value of action i: by default i, unless integers name the actions."""
    return Binding(bind_features(rule_features, features), bind_actions(rule_actions, actions, action_values))


def bind_features(rule_features: Sequence[str], features: Sequence[str]) -> tuple[int, ...]:
    def mismatch(problem: str) -> BindingError:
        return _mismatch(problem, "features", rule_features, features)

    positions = {f"obs_{column}": column for column in range(len(rule_features))}
    columns = {name: column for column, name in enumerate(features)}
    if positions.keys() == set(rule_features):
        if len(rule_features) != len(features):
            counts = f"{len(rule_features)} against {len(features)}"
            raise mismatch(
                f"obs_0, obs_1, ... bind by position, so the features must match in number ({counts})"
            )
        # A table may hold these very names in another order, as when obs_10 is sorted before obs_2.
        columns = columns if columns.keys() == positions.keys() else positions
    elif unknown := [name for name in rule_features if name not in columns]:
        raise mismatch(f"there is no feature {listing(unknown)}")
    elif len(columns) < len(features) and (twice := [n for n in rule_features if features.count(n) > 1]):
        raise mismatch(f"more than one feature is called {listing(twice)}")
    return tuple(columns[name] for name in rule_features)


def bind_actions(
    rule_actions: Sequence[str], actions: Sequence[str], action_values: Sequence[int] | None = None
) -> tuple[int, ...]:
    indexes = {name: index for index, name in enumerate(actions)}
    if action_values is None and not any(map(is_integer, actions)):
        action_values = range(len(actions))
    if action_values is not None:
        indexes = {name: index for name, index in indexes.items() if not is_integer(name)}
        indexes |= {str(int(value)): index for index, value in enumerate(action_values)}
    if unknown := [name for name in rule_actions if name not in indexes]:
        problem = f"there is no action {listing(unknown)}"
        if action_values is not None and any(map(is_integer, unknown)):
            problem += f" among the values {listing([str(int(value)) for value in action_values])}"
        raise _mismatch(problem, "actions", rule_actions, actions)
    bound = tuple(indexes[name] for name in rule_actions)
    if len(set(bound)) < len(bound):
        same = [name for name in rule_actions if bound.count(indexes[name]) > 1]
        raise _mismatch(f"{listing(same)} name the same action", "actions", rule_actions, actions)
    return bound


def _mismatch(problem: str, noun: str, ours: Sequence[str], theirs: Sequence[str]) -> BindingError:
    return BindingError(
        f"the rules do not fit: {problem}. The rules' {noun} are {listing(list(ours), 40)}; "
        f"those on offer are {listing(list(theirs), 40)}. Rename them in the rules, or translate the rules"
    )
