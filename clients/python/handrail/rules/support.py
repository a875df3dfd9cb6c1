"""How well each rule, and the whole set, describes a trace."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from handrail.rules.batch import Decisions
from handrail.rules.binding import bind_actions, bind_features
from handrail.rules.ruleset import RuleSet
from handrail.traces.table import Trace

_BLOCK_FLAGS = 1 << 23

Bits = NDArray[np.uint64]


@dataclass(frozen=True)
class RuleSupport:
    line: int
    text: str
    support: int
    """The rows where the rule's condition holds. In a decision list, only those that it decides."""
    precision: float | None
    """The share of those rows where the trace did as the rule says; None if there are none."""


@dataclass(frozen=True)
class Support:
    rows: int
    fidelity: float
    """The share of rows where the set advises the trace's action. An abstention counts as a miss."""
    coverage: float
    """The share of rows where the set does not abstain."""
    rules: tuple[RuleSupport, ...]


class Behaviour(NamedTuple):
    """What a rule set does on each row of a trace."""

    actions: NDArray[np.signedinteger[Any]]
    forbidden: dict[int, NDArray[np.bool_]]
    """For each action that has a `never` rule."""


def trace_columns(
    rules: RuleSet, trace: Trace, rows: Any = slice(None)
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Some rows of a trace, as the states and categories that `predict` and `decide_batch` take."""
    columns = dict(zip(rules.features, bind_features(rules.features, trace.features), strict=True))
    named = {name: trace.categories.get(trace.features[column]) for name, column in columns.items()}
    states = trace.states[rows]
    return (
        {name: states[:, column] for name, column in columns.items()},
        {name: categories for name, categories in named.items() if categories is not None},
    )


def trace_state(rules: RuleSet, trace: Trace, row: int) -> dict[str, float | str | None]:
    """One row, by the rules' names."""
    columns, categories = trace_columns(rules, trace, slice(row, row + 1))
    state: dict[str, float | str | None] = {}
    for name, (value,) in columns.items():
        if not np.isfinite(value):
            state[name] = None
        else:
            state[name] = categories[name][int(value)] if name in categories else float(value)
    return state


def trace_decisions(rules: RuleSet, trace: Trace) -> Iterator[tuple[slice, Decisions]]:
    step = max(256, _BLOCK_FLAGS // (len(rules.rules) + len(rules.actions)))
    for start in range(0, len(trace), step):
        rows = slice(start, start + step)
        yield rows, rules.decide_batch(*trace_columns(rules, trace, rows), strict=False)


def taken_actions(rules: RuleSet, trace: Trace) -> NDArray[np.int16]:
    """For each of the trace's actions, its index among the rules' actions, or -2."""
    # A trace knows only the actions that were taken, so the rules may well have more.
    offered = [*trace.action_names]
    if set(offered) & set(rules.actions):
        offered += [name for name in rules.actions if name not in trace.action_names]
    own = np.full(len(offered), -2, np.int16)
    own[list(bind_actions(rules.actions, offered))] = np.arange(len(rules.actions))
    return own


def packed(flags: NDArray[np.bool_]) -> Bits:
    """64 flags to a word, along the last axis, padded with zeros."""
    words = np.zeros((*flags.shape[:-1], -(-flags.shape[-1] // 64)), np.uint64)
    octets = np.packbits(flags, axis=-1)
    words.view(np.uint8)[..., : octets.shape[-1]] = octets
    return words


def rule_support(rules: RuleSet, trace: Trace) -> Support:
    banned = {clause.action for clause in rules.program.clauses if clause.kind == "never"}
    blocks = (
        (
            rows,
            list(packed(found.fired.T)),
            Behaviour(found.actions, {a: found.forbidden[:, a] for a in banned}),
        )
        for rows, found in trace_decisions(rules, trace)
    )
    return summed_support(rules, trace, blocks)


def summed_support(
    rules: RuleSet, trace: Trace, blocks: Iterable[tuple[slice, list[Bits], Behaviour]]
) -> Support:
    """Each block has some rows, where each rule fires on them, and what the set does there."""
    own = taken_actions(rules, trace)
    clauses = rules.program.clauses
    ranking = [] if rules.program.vote else rules.program.ranking()
    support, agreeing = [0] * len(clauses), [0] * len(clauses)
    right = advised = 0
    for rows, fired, behaviour in blocks:
        taken = own.take(trace.actions[rows])
        right += int(np.count_nonzero(behaviour.actions == taken))
        advised += int(np.count_nonzero(behaviour.actions >= 0))
        undecided = packed(np.ones(len(taken), np.bool_))
        permitted = {action: packed(~flags) for action, flags in behaviour.forbidden.items()}
        for index in ranking:
            fired[index] = fired[index] & undecided & permitted.get(clauses[index].action, undecided)
            undecided ^= fired[index]
        took = {action: packed(taken == action) for action in {clause.action for clause in clauses}}
        for index, clause in enumerate(clauses):
            count = int(np.bitwise_count(fired[index]).sum())
            same = int(np.bitwise_count(fired[index] & took[clause.action]).sum())
            support[index] += count
            agreeing[index] += count - same if clause.kind == "never" else same
    each = tuple(
        RuleSupport(rule.line, rules.describe(index), count, agreeing[index] / count if count else None)
        for index, (rule, count) in enumerate(zip(rules.rules, support, strict=True))
    )
    return Support(len(trace), right / len(trace), advised / len(trace), each)
