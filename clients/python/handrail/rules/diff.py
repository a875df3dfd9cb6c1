"""What changed between two rule sets: in the text, and in what they do on a trace."""

import difflib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from handrail.rules.ruleset import RuleSet
from handrail.rules.support import Behaviour, trace_columns, trace_decisions, trace_state
from handrail.rules.tokens import split_lines
from handrail.traces.table import Trace


@dataclass(frozen=True)
class ChangedRow:
    row: int
    state: dict[str, float | str | None]


@dataclass(frozen=True)
class Change:
    """The rows that went from one action to another. None is an abstention."""

    old: str | None
    new: str | None
    count: int
    examples: tuple[ChangedRow, ...]


@dataclass(frozen=True)
class ForbiddenChange:
    action: str
    added: int
    """The rows where the action was permitted and is now forbidden."""
    lifted: int


@dataclass(frozen=True)
class Diff:
    text: str
    """A unified diff. It ignores line ends and a byte-order mark."""
    identical: bool
    """Whether the bytes are the same."""
    rows: int | None = None
    """The length of the trace; None, like `changed`, without one."""
    changed: int | None = None
    changes: tuple[Change, ...] = ()
    """The most frequent first."""
    forbidden: tuple[ForbiddenChange, ...] = ()


def diff(
    old: RuleSet,
    new: RuleSet,
    trace: Trace | None = None,
    *,
    labels: tuple[str, str] = ("old", "new"),
    examples: int = 3,
    behaviours: tuple[Behaviour, Behaviour] | None = None,
) -> Diff:
    """Compare two rule sets. Actions are matched by name, so their order may differ.

    A caller that already has both sets' `behaviours` on the trace saves evaluating them.
    """
    lines = difflib.unified_diff(split_lines(old.text), split_lines(new.text), *labels, lineterm="")
    text = "".join(line + "\n" for line in lines)
    if trace is None:
        return Diff(text, old == new)
    names = (None, *dict.fromkeys(old.actions + new.actions))
    was, now = behaviours or (_behaviour(old, trace), _behaviour(new, trace))
    before, after = _advice(old, was, names), _advice(new, now, names)
    rows = np.flatnonzero(before != after)
    pairs = before[rows] * len(names) + after[rows]
    order = np.argsort(pairs, kind="stable")
    found, starts, counts = np.unique(pairs[order], return_index=True, return_counts=True)
    changes = []
    for pair, start, count in zip(found.tolist(), starts.tolist(), counts.tolist(), strict=True):
        # Neighbouring rows are nearly the same state, so the examples are spread out.
        spread = np.linspace(start, start + count - 1, min(examples, count)).astype(np.intp)
        shown = tuple(
            ChangedRow(row, trace_state(old, trace, row) | trace_state(new, trace, row))
            for row in rows[order[spread]].tolist()
        )
        changes.append(Change(names[pair // len(names)], names[pair % len(names)], count, shown))
    changes.sort(key=lambda change: -change.count)
    forbidden = _forbidden_changes(_bans(old, was), _bans(new, now), len(trace))
    return Diff(text, old == new, len(trace), len(rows), tuple(changes), forbidden)


def _advice(rules: RuleSet, behaviour: Behaviour, names: tuple[str | None, ...]) -> NDArray[np.int32]:
    codes = {name: code for code, name in enumerate(names)}
    shared = np.array([codes[name] for name in (*rules.actions, None)], np.int32)
    return shared.take(behaviour.actions)


def _behaviour(rules: RuleSet, trace: Trace) -> Behaviour:
    actions = rules.predict(*trace_columns(rules, trace), strict=False)
    banned = dict.fromkeys(clause.action for clause in rules.program.clauses if clause.kind == "never")
    if not banned:
        return Behaviour(actions, {})
    flags = np.concatenate(
        [found.forbidden.T[list(banned)] for _, found in trace_decisions(rules, trace)], axis=1
    )
    return Behaviour(actions, dict(zip(banned, flags, strict=True)))


def _bans(rules: RuleSet, behaviour: Behaviour) -> dict[str, NDArray[np.bool_]]:
    return {rules.actions[action]: flags for action, flags in behaviour.forbidden.items()}


def _forbidden_changes(
    before: dict[str, NDArray[np.bool_]], after: dict[str, NDArray[np.bool_]], rows: int
) -> tuple[ForbiddenChange, ...]:
    nowhere = np.zeros(rows, np.bool_)
    changes = []
    for action in before | after:
        was, now = before.get(action, nowhere), after.get(action, nowhere)
        if (was != now).any():
            changes.append(ForbiddenChange(action, int((now & ~was).sum()), int((was & ~now).sum())))
    return tuple(changes)
