"""The numbers of a rule file that may be tuned, and the same file with others in their places."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from typing import Any, NamedTuple

import numpy as np

from handrail.errors import InvalidInput, LimitExceeded
from handrail.rules import syntax as s
from handrail.rules.ruleset import RuleSet
from handrail.rules.spelling import RESERVED, spell_number
from handrail.rules.tokens import Piece, split_line
from handrail_engine.distillation.limits import MAX_NUMBERS


class _Place(NamedTuple):
    """Where a number stands in the text, with the sign or the `+` or `-` before it."""

    start: int
    end: int
    value: float
    gap: str | None
    """The spaces after the `+` or `-` that joins it to a sum. None if there is no such operator."""

    def spelled(self, value: float) -> str:
        if self.gap is None:
            return spell_number(value)
        return f"{'-' if value < 0 else '+'}{self.gap}{spell_number(abs(value))}"


class Numbers:
    """Thresholds and coefficients. Every other byte of the file stays as it is.

    Left out are weights, examples, switched-off rules, tests of equality, `never` rules, and the `let`
    names and inner sets on which those last two depend.
    """

    def __init__(self, rules: RuleSet) -> None:
        self.rules = rules
        lines = rules.text.split("\n")
        starts = np.cumsum([0, *(len(line) + 1 for line in lines)]).tolist()
        self._places = [
            place
            for line, free in _free_numbers(rules.document.statements)
            for place, is_free in zip(_places(lines[line - 1], starts[line - 1]), free, strict=False)
            if is_free
        ]
        if len(self._places) > MAX_NUMBERS:
            raise LimitExceeded(
                f"the rules have {len(self._places):,} numbers to tune; the limit is {MAX_NUMBERS:,}"
            )
        self.values = np.array([place.value for place in self._places])

    def written(self, values: Sequence[float] | np.ndarray[Any, Any]) -> RuleSet:
        text, parts, done = self.rules.text, [], 0
        for place, value in zip(self._places, values, strict=True):
            if value != place.value:
                parts += [text[done : place.start], place.spelled(value)]
                done = place.end
        mark = codecs.BOM_UTF8 if self.rules.source.startswith(codecs.BOM_UTF8) else b""
        return RuleSet.parse(mark + "".join([*parts, text[done:]]).encode()) if parts else self.rules


def require_numbers(rules: RuleSet) -> None:
    if not len(Numbers(rules).values):
        raise InvalidInput(
            "the rules have no number that can be tuned: give them a threshold, as in `x > 0`, "
            "that no `never` rule depends on"
        )


def _nodes(node: Any) -> Iterator[Any]:
    """A node and all below it, in reading order."""
    if isinstance(node, tuple):
        for part in node:
            yield from _nodes(part)
    elif is_dataclass(node):
        yield node
        for field in fields(node):
            yield from _nodes(getattr(node, field.name))


def _names(node: Any) -> set[str]:
    used = (each for each in _nodes(node) if isinstance(each, s.Name | s.Call))
    return {each.name if isinstance(each, s.Name) else each.function for each in used}


def _is_equality(node: Any) -> bool:
    return isinstance(node, s.Comparison) and node.operator in ("==", "!=")


def _is_fixed(node: Any) -> bool:
    return _is_equality(node) or (isinstance(node, s.Rule) and node.kind == "never")


def needed_by(nodes: Iterable[Any], statements: Sequence[s.Statement]) -> set[str]:
    """The names that these nodes use, and those that the `let` names and inner sets among them use."""
    needed = _names(tuple(nodes))
    named = [each for each in statements if isinstance(each, s.Let | s.InnerSet)]
    while more := _names(tuple(each for each in named if each.name in needed)) - needed:
        needed |= more
    return needed


def _free_numbers(statements: Sequence[s.Statement]) -> Iterator[tuple[int, list[bool]]]:
    """Each line that may change, and which of its numbers."""
    held = needed_by(filter(_is_fixed, _nodes(tuple(statements))), statements)
    for statement in statements:
        if isinstance(statement, s.InnerSet) and statement.name not in held:
            yield from _free_numbers(statement.statements)
        elif (isinstance(statement, s.Let) and statement.name not in held) or (
            isinstance(statement, s.Rule) and statement.enabled and statement.kind != "never"
        ):
            fixed = {id(each) for node in _nodes(statement) if _is_equality(node) for each in _nodes(node)}
            numbers = (node for node in _nodes(statement) if isinstance(node, s.Number))
            yield statement.line, [id(number) not in fixed for number in numbers]


def _places(line: str, offset: int) -> Iterator[_Place]:
    pieces = list(split_line(line))
    for index, (kind, text, column) in enumerate(pieces):
        if kind != "NUMBER":
            continue
        start, end, sign = column - 1, column - 1 + len(text), pieces[index - 1]
        if sign.text not in ("+", "-"):
            yield _Place(offset + start, offset + end, float(text), None)
            continue
        gap = line[sign.column : start] if _ends_a_value(pieces[index - 2]) else None
        yield _Place(offset + sign.column - 1, offset + end, float(sign.text + text), gap)


def _ends_a_value(piece: Piece) -> bool:
    return piece.text == ")" or (piece.kind != "SYMBOL" and piece.text not in RESERVED)
