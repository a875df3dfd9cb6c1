"""Checks what can be checked without knowing names, and gives a built tree the form that parsing would."""

import math
from dataclasses import replace
from numbers import Integral

from handrail.rules import syntax as s
from handrail.rules.limits import MAX_CHAIN, MAX_NESTING, MAX_WEIGHT
from handrail.rules.tokens import Mistake


def tidy(statements: tuple[s.Statement, ...], line: int = 1, inner: bool = False) -> tuple[s.Statement, ...]:
    """Number the lines and unwrap groups of one. What passes is shallow enough for recursive code."""
    result = []
    for statement in statements:
        result.append(_statement(statement, line, inner))
        line += len(statement.statements) + 2 if isinstance(statement, s.InnerSet) else 1
    return tuple(result)


def _statement(statement: s.Statement, line: int, inner: bool) -> s.Statement:
    comment = statement.comment and statement.comment.rstrip()
    if inner and isinstance(statement, s.Language | s.Features | s.Example | s.InnerSet):
        raise Mistake("this line cannot stand inside a `ruleset`; move it out, or add `end` above it", line)
    match statement:
        case s.Rule(condition, action, weight, kind, enabled):
            if not isinstance(weight, Integral) or not 1 <= weight <= MAX_WEIGHT:
                problem = f"a weight is a whole number from 1 to {MAX_WEIGHT}, not {weight}"
                raise Mistake(problem, line, "weight", repeat=True)
            if weight != 1 and kind != "advise":
                raise Mistake(f"`{kind}` rules have no weight; delete it", line)
            condition = _condition(condition, line, 0)
            return s.Rule(condition, action, int(weight), kind, enabled, comment=comment, line=line)
        case s.Let(_, value):
            _check_expression(value, line, 0, 0)
        case s.InnerSet(_, _, body, end_comment):
            end_comment = end_comment and end_comment.rstrip()
            statement = replace(statement, statements=tidy(body, line + 1, True), end_comment=end_comment)
        case s.Language(version) if version != 1:
            raise Mistake(f"this Handrail reads language 1, not {version}", line)
        case s.Combine(mode) if mode not in ("vote", "first"):
            raise Mistake(f"rules combine by `vote` or `first`, not {mode!r}", line)
        case s.Example(values, expected, forbidden):
            if not values or (forbidden and expected is None):
                raise Mistake("an example needs at least one value, and an action after `never`", line)
            for _, given in values:
                if not isinstance(given, str | None):
                    _check_expression(s.Number(given), line, 0, 0)
    return replace(statement, comment=comment, line=line)


def _condition(condition: s.Condition, line: int, nesting: int) -> s.Condition:
    _check_nesting(nesting, line)
    match condition:
        case s.Comparison(_, left, right):
            _check_expression(left, line, nesting, 0)
            _check_expression(right, line, nesting, 0)
        case s.AnyOf(()) | s.InCategories(_, ()):
            raise Mistake("a choice among nothing can never hold; delete the rule", line)
        case s.InCategories(subject) | s.IsMissing(subject):
            _check_expression(subject, line, nesting, 0)
        case s.AllOf(parts) | s.AnyOf(parts):
            parts = tuple([_condition(part, line, nesting + 1) for part in parts])
            return parts[0] if len(parts) == 1 else type(condition)(parts)
    return condition


def _check_expression(expression: s.Expression, line: int, nesting: int, chain: int) -> None:
    _check_nesting(nesting, line)
    if chain > MAX_CHAIN:
        raise Mistake(f"more than {MAX_CHAIN} operations in a row; name parts of them with `let`", line)
    match expression:
        case s.Number(value) if not math.isfinite(value):
            raise Mistake(f"{value} is not a finite number; use `is missing` to test for such values", line)
        case s.Arithmetic(_, left, right):
            _check_expression(left, line, nesting, chain + 1)
            _check_expression(right, line, nesting + 1, chain)
        case s.Negative(operand):
            _check_expression(operand, line, nesting + 1, chain)
        case s.Call(_, arguments):
            for argument in arguments:
                _check_expression(argument, line, nesting + 1, chain)


def _check_nesting(nesting: int, line: int) -> None:
    if nesting > MAX_NESTING:
        raise Mistake(
            f"this is nested more than {MAX_NESTING} deep; split it, or name parts with `let`", line
        )
