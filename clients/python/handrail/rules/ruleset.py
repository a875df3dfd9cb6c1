"""A rule set: its exact bytes, its tree, and what it decides."""

import codecs
import hashlib
from bisect import bisect_right
from functools import cached_property
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import NDArray

from handrail.errors import InvalidInput, LimitExceeded, RuleSyntaxError
from handrail.rules.batch import Decisions, block_rows, decide_block
from handrail.rules.limits import MAX_BYTES
from handrail.rules.printer import print_lines, print_statement
from handrail.rules.program import Program
from handrail.rules.resolver import resolve
from handrail.rules.shape import tidy
from handrail.rules.single import Decision, SingleEvaluator
from handrail.rules.spelling import screen_lines
from handrail.rules.states import Categories, Table, read_state
from handrail.rules.syntax import Document, Rule
from handrail.rules.tokens import Mistake, split_lines

__all__ = ["Decision", "Decisions", "EveryActionForbidden", "RuleSet"]

_ROWS = (list, tuple)


class EveryActionForbidden(InvalidInput):
    """The `never` rules leave a state with nothing to do."""


class RuleSet:
    """Immutable, and safe to share between threads. Make one with `parse`, `load` or `from_document`."""

    def __init__(self, source: bytes, document: Document, program: Program) -> None:
        self.source = source
        self.document = document
        self.program = program
        self.features = program.inputs
        self.actions = program.actions
        self.categorical = frozenset(
            name for name, kind in zip(program.inputs, program.kinds, strict=True) if kind == "category"
        )
        self.size = sum(program.mentions)
        self.rules = tuple(rule for rule in document.statements if isinstance(rule, Rule) and rule.enabled)
        self.has_never = any(rule.kind == "never" for rule in self.rules)

    @classmethod
    def parse(cls, source: bytes | str) -> RuleSet:
        from handrail.rules.parser import parse_lines  # lark is slow to import.

        source = _within_limit(source)
        lines = split_lines(_decode(source))
        screen_lines(lines)
        try:
            document = Document(tidy(parse_lines(lines).statements))
            return cls(source, document, resolve(document))
        except Mistake as mistake:
            raise mistake.located(lines) from None

    @classmethod
    def load(cls, path: str | Path) -> RuleSet:
        try:
            with Path(path).open("rb") as file:
                source = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise InvalidInput(f"cannot read the rule file {path}: {error.strerror}") from error
        return cls.parse(source)

    @classmethod
    def from_document(cls, document: Document) -> RuleSet:
        """Check and print a tree. The result is what parsing that text would give."""
        lines: list[str] = []
        try:
            document = Document(tidy(document.statements))
            lines = list(print_lines(document.statements))
            screen_lines(lines)
            return cls(_within_limit("\n".join([*lines, ""])), document, resolve(document))
        except Mistake as mistake:
            raise mistake.located(lines) from None

    def save(self, path: str | Path) -> None:
        Path(path).write_bytes(self.source)

    @cached_property
    def text(self) -> str:
        """The source as text, without a byte-order mark."""
        return _decode(self.source)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.source).hexdigest()

    def describe(self, index: int) -> str:
        """One of `rules` as text, without its comment."""
        return print_statement(self.rules[index])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSet) and self.source == other.source

    def __hash__(self) -> int:
        return hash(self.source)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<RuleSet {self.digest[:12]}: {len(self.rules)} rules, size {self.size}>"

    @cached_property
    def _single(self) -> SingleEvaluator:
        return SingleEvaluator(self.program)

    def decide(self, state: Any) -> Decision:
        """Decide one state: values in the order of `features`, or by name. None and NaN are missing."""
        single = self._single
        if type(state) is ndarray:
            state = state.tolist()
        decision = None
        if single.numeric and type(state) in _ROWS and len(state) == len(self.features):
            try:
                if single.thresholds_only:
                    mask = single.all_rules
                    for column, cuts, standing in single.numbers:
                        # float() widens a float32, which would otherwise narrow the thresholds.
                        mask &= standing[bisect_right(cuts, float(state[column]))]
                    decision = single.decisions.get(mask) or single.remember(mask)
                elif isfinite(sum(values := [*map(float, state)])):
                    decision = single.decide(values)
            except TypeError, ValueError, OverflowError:
                pass  # The general path reads None, and names a bad value.
        if decision is None:
            decision = single.decide(read_state(self.program, state))
        if self.has_never and len(decision.forbidden) == len(self.actions):
            raise self._dead_end(decision.fired, "this state")
        return decision

    def decide_batch(
        self, states: Any, categories: Categories | None = None, *, strict: bool = True
    ) -> Decisions:
        """Decide rows of states, or columns by name. Numbers in a column of `categories` are indexes into it.

        Unless `strict`, a state with every action forbidden abstains instead of raising an error.
        """
        table = Table(self.program, states, categories)
        fired = np.empty((len(self.rules), table.rows), np.bool_)
        forbidden = np.zeros((len(self.actions), table.rows), np.bool_)
        return Decisions(self._decide_table(table, strict, fired, forbidden), fired.T, forbidden.T)

    def predict(self, states: Any, categories: Categories | None = None, *, strict: bool = True) -> Any:
        """The actions that `decide_batch` would give, as an int32 array; for one state, an int."""
        if strict and not categories and _is_one_row(states):
            return self.decide(states).action
        table = Table(self.program, states, categories)
        actions = self._decide_table(table, strict)
        return int(actions[0]) if table.single else actions

    def _decide_table(
        self,
        table: Table,
        strict: bool,
        fired: NDArray[np.bool_] | None = None,
        forbidden: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int32]:
        actions = np.empty(table.rows, np.int32)
        for start in range(0, table.rows, self._block_rows):
            stop = min(start + self._block_rows, table.rows)
            record = None if fired is None else fired[:, start:stop]
            actions[start:stop], banned = decide_block(
                self.program, table.block(start, stop), stop - start, record
            )
            if forbidden is not None:
                for action, flags in banned.items():
                    forbidden[action, start:stop] = flags
            if strict and len(banned) == len(self.actions):
                stuck = np.logical_and.reduce(list(banned.values()))
                if stuck.any():
                    row = start + int(stuck.argmax())
                    record = np.empty((len(self.rules), 1), np.bool_)
                    decide_block(self.program, table.block(row, row + 1), 1, record)
                    raise self._dead_end(tuple(np.flatnonzero(record).tolist()), f"state {row}")
        return actions

    @cached_property
    def _block_rows(self) -> int:
        return block_rows(self.program)

    def _dead_end(self, fired: tuple[int, ...], where: str) -> EveryActionForbidden:
        rules = [index for index in fired if self.rules[index].kind == "never"]
        named = "; ".join(f"line {self.rules[index].line}: {self.describe(index)}" for index in rules[:10])
        more = "; ..." if len(rules) > 10 else ""
        return EveryActionForbidden(
            f"every action is forbidden in {where} ({named}{more}); narrow one of these rules"
        )


def _is_one_row(states: Any) -> bool:
    if type(states) is ndarray:
        return states.ndim == 1 and states.size > 0
    if type(states) is dict:
        return all(isinstance(value, float | int | str | None) for value in states.values())
    return type(states) in _ROWS and len(states) > 0 and isinstance(states[0], float | int | str)


def _within_limit(source: bytes | str) -> bytes:
    # A lone surrogate is let through here so that decoding can say where it is.
    data = source.encode(errors="surrogatepass") if isinstance(source, str) else bytes(source)
    if len(data) > MAX_BYTES:
        raise LimitExceeded(f"a rule file may have at most {MAX_BYTES:,} bytes; use fewer rules")
    return data


def _decode(source: bytes) -> str:
    data = source.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        lines = data[: error.start].decode().split("\n")
        problem = f"the byte 0x{data[error.start]:02x} is not UTF-8 text; save the file as UTF-8"
        raise RuleSyntaxError(problem, len(lines), len(lines[-1]) + 1) from None
