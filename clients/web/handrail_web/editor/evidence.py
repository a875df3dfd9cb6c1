"""Measures rules on a trace again and again, evaluating only the conditions that are new."""

import threading

import numpy as np

from handrail.rules import syntax as s
from handrail.rules.batch import settle
from handrail.rules.diff import Diff, diff
from handrail.rules.ruleset import RuleSet
from handrail.rules.support import Behaviour, Bits, Support, packed, summed_support, trace_columns
from handrail.rules.walking import names_in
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
        self.parent_fidelity: float | None = None
        self._parent = parent
        self._before: Behaviour | None = None
        self._setting: object = None
        self._lets: dict[str, s.Expression] = {}
        self._fired: dict[tuple[s.Condition, bool], Bits] = {}
        self._measuring = threading.Lock()

    def measure(self, rules: RuleSet) -> tuple[Support, Diff]:
        """What `rule_support`, and `diff` against the parent, would give."""
        with self._measuring:
            if self._before is None:
                support, self._before = self._support(self._parent)
                self.parent_fidelity = support.fidelity
            support, now = self._support(rules)
        return support, diff(self._parent, rules, self.trace, behaviours=(self._before, now))

    def _support(self, rules: RuleSet) -> tuple[Support, Behaviour]:
        definitions = [each for each in rules.document.statements if isinstance(each, s.Let | s.InnerSet)]
        self._forget_what_changed(rules.features, definitions)
        keys = [_key(rule) for rule in rules.rules]
        unknown = {key: rule for key, rule in zip(keys, rules.rules, strict=True) if key not in self._fired}
        header = s.Features(rules.features), s.Actions(rules.actions)
        alone = RuleSet.from_document(s.Document((*header, *definitions, *unknown.values())))
        known = self._fired | dict(zip(unknown, self._evaluate(alone), strict=True))
        fired, rows = [known[key] for key in keys], len(self.trace)
        self._fired = dict(zip(keys, fired, strict=True))
        settled = settle(
            rules.program, lambda i: np.unpackbits(fired[i].view(np.uint8), count=rows).view(bool), rows
        )
        behaviour = Behaviour(*settled)
        return summed_support(rules, self.trace, [(slice(None), fired, behaviour)]), behaviour

    def _forget_what_changed(self, features: tuple[str, ...], definitions: list[s.Let | s.InnerSet]) -> None:
        """The same condition means something else once a name in it does."""
        setting = features, [each for each in definitions if isinstance(each, s.InnerSet)]
        lets = {each.name: each.value for each in definitions if isinstance(each, s.Let)}
        changed: set[str] = set()
        for name, value in lets.items():
            if self._lets.get(name) != value or not changed.isdisjoint(names_in(value)):
                changed.add(name)
        if setting != self._setting:
            self._fired = {}
        elif changed:
            self._fired = {
                key: bits for key, bits in self._fired.items() if changed.isdisjoint(names_in(key[0]))
            }
        self._setting, self._lets = setting, lets

    def _evaluate(self, rules: RuleSet) -> list[Bits]:
        step = 64 * max(1, _BLOCK_WORDS // (len(rules.rules) + len(rules.actions)))
        blocks = (
            rules.decide_batch(*trace_columns(rules, self.trace, slice(start, start + step)), strict=False)
            for start in range(0, len(self.trace), step)
        )
        return [bits.copy() for bits in np.hstack([packed(block.fired.T) for block in blocks])]
