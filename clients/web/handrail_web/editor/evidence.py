"""Measures rules on a trace again and again, evaluating only the conditions that are new."""

import threading
from dataclasses import replace

import numpy as np

from handrail.rules import syntax as s
from handrail.rules.batch import settle
from handrail.rules.diff import Diff, diff
from handrail.rules.ruleset import RuleSet
from handrail.rules.support import Behaviour, Bits, Support, packed, summed_support, trace_columns
from handrail.traces.table import Trace

MOST_ROWS = 2_000_000
_MOST_VALUES = 50_000_000
_MOST_FLAGS = 1_000_000_000
_BLOCK_WORDS = 1 << 17


def _key(rule: s.Rule) -> tuple[s.Condition, bool]:
    """A `never` rule also fires where a missing value leaves it undecided."""
    return rule.condition, rule.kind == "never"


class Evidence:
    def __init__(self, trace: Trace, parent: RuleSet) -> None:
        most = min(MOST_ROWS, _MOST_VALUES // len(trace.features), _MOST_FLAGS // (len(parent.rules) + 1))
        # At random, because every nth row could fall in step with a cycle in the trace.
        rows = (
            np.random.default_rng(0).choice(len(trace), most, replace=False)
            if len(trace) > most
            else slice(None)
        )
        self.whole_rows = len(trace)
        self.trace = Trace(
            np.asfortranarray(trace.states[rows]),
            np.array(trace.actions[rows]),
            trace.features,
            trace.action_names,
            trace.categories,
        )
        self._parent = parent
        self._before: Behaviour | None = None
        self._definitions: tuple[s.Statement, ...] = ()
        self._fired: dict[tuple[s.Condition, bool], Bits] = {}
        self._measuring = threading.Lock()

    def measure(self, rules: RuleSet) -> tuple[Support, Diff]:
        """What `rule_support`, and `diff` against the parent, would give."""
        with self._measuring:
            self._before = self._before or self._behaviour(self._parent)[1]
            fired, now = self._behaviour(rules)
        support = summed_support(rules, self.trace, [(slice(None), fired, now)])
        return support, diff(self._parent, rules, self.trace, behaviours=(self._before, now))

    def _behaviour(self, rules: RuleSet) -> tuple[list[Bits], Behaviour]:
        named = (each for each in rules.document.statements if isinstance(each, s.Let | s.InnerSet))
        definitions = (s.Features(rules.features), *(replace(each, comment=None) for each in named))
        if definitions != self._definitions:
            self._definitions, self._fired = definitions, {}
        keys = [_key(rule) for rule in rules.rules]
        unknown = {key: rule for key, rule in zip(keys, rules.rules, strict=True) if key not in self._fired}
        alone = RuleSet.from_document(s.Document((s.Actions(rules.actions), *definitions, *unknown.values())))
        known = self._fired | dict(zip(unknown, self._evaluate(alone), strict=True))
        fired, rows = [known[key] for key in keys], len(self.trace)
        self._fired = dict(zip(keys, fired, strict=True))
        settled = settle(
            rules.program, lambda i: np.unpackbits(fired[i].view(np.uint8), count=rows).view(bool), rows
        )
        return fired, Behaviour(*settled)

    def _evaluate(self, rules: RuleSet) -> list[Bits]:
        step = 64 * max(1, _BLOCK_WORDS // (len(rules.rules) + len(rules.actions)))
        blocks = (
            rules.decide_batch(*trace_columns(rules, self.trace, slice(start, start + step)), strict=False)
            for start in range(0, len(self.trace), step)
        )
        return [bits.copy() for bits in np.hstack([packed(block.fired.T) for block in blocks])]
