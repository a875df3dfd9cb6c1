"""Turns a tree into text that parses back to the same tree."""

from collections.abc import Iterable, Iterator

from handrail.rules import syntax as s
from handrail.rules.spelling import quote, spell_action, spell_name, spell_number

_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2}


def print_document(document: s.Document) -> str:
    return "".join(line + "\n" for line in print_lines(document.statements))


def print_lines(statements: Iterable[s.Statement]) -> Iterator[str]:
    for statement in statements:
        yield _commented(print_statement(statement), statement.comment)
        if isinstance(statement, s.InnerSet):
            yield from (line and "    " + line for line in print_lines(statement.statements))
            yield _commented("end", statement.end_comment)


def _commented(code: str, comment: str | None) -> str:
    if comment is None:
        return code
    return f"{code}{'  ' if code else ''}# {comment}".rstrip()


def print_statement(statement: s.Statement) -> str:
    """One line, without its comment. Of an inner set, the first line."""
    match statement:
        case s.Rule(condition, action, weight, kind, enabled):
            start = ("" if enabled else "off ") + ("override " if kind == "override" else "")
            verb = "never" if kind == "never" else "then"
            end = "" if weight == 1 else f" weight {weight}"
            return f"{start}if {print_condition(condition)} {verb} {spell_action(action)}{end}"
        case s.Remark():
            return ""
        case s.Language(version):
            return f"language {version}"
        case s.Features(names):
            return "features " + ", ".join(map(spell_name, names))
        case s.Actions(names):
            return "actions " + ", ".join(map(spell_action, names))
        case s.Combine(mode):
            return f"combine {mode}"
        case s.Let(name, value):
            return f"let {spell_name(name)} = {print_expression(value)}"
        case s.Else(fallback):
            return f"else {spell_action(fallback)}"
        case s.Example(values, expected, forbidden):
            return (
                f"example {print_state(values)} {'never' if forbidden else 'then'} {spell_action(expected)}"
            )
        case s.InnerSet(name, parameters):
            return f"ruleset {spell_name(name)}({', '.join(map(spell_name, parameters))})"


def print_state(values: Iterable[tuple[str, float | str | None]]) -> str:
    """A state as an `example` line gives it."""
    return ", ".join(f"{spell_name(name)} = {_print_value(value)}" for name, value in values)


def _print_value(value: float | str | None) -> str:
    if value is None:
        return "missing"
    return quote(value) if isinstance(value, str) else spell_number(value)


def print_condition(condition: s.Condition) -> str:
    match condition:
        case s.Comparison(operator, left, right):
            other = print_expression(right)
            if operator in ("==", "!=") and other.startswith('"'):
                other = f"({other})"  # Without them, it would be a category.
            return f"{print_expression(left)} {operator} {other}"
        case s.InCategories(subject, (category,), negated):
            return f"{print_expression(subject)} {'!=' if negated else '=='} {quote(category)}"
        case s.InCategories(subject, categories, negated):
            choices = ", ".join(map(quote, categories))
            return f"{print_expression(subject)} {'not in' if negated else 'in'} ({choices})"
        case s.IsMissing(subject, negated):
            return f"{print_expression(subject)} is {'not ' if negated else ''}missing"
        case s.AllOf(parts):
            return " and ".join(map(_print_part, parts)) or "true"
        case s.AnyOf(parts):
            return " or ".join(map(_print_part, parts))


def _print_part(part: s.Condition) -> str:
    """Groups always get parentheses, so that no reader needs to know that `and` binds before `or`."""
    text = print_condition(part)
    return f"({text})" if isinstance(part, s.AllOf | s.AnyOf) and part.parts else text


def print_expression(expression: s.Expression, binding: int = 0) -> str:
    match expression:
        case s.Name(name):
            return spell_name(name)
        case s.Number(value):
            return spell_number(value)
        case s.Negative(operand):
            text = print_expression(operand)
            return f"-{text}" if isinstance(operand, s.Name | s.Call) else f"-({text})"
        case s.Arithmetic(operator, left, right):
            own = _BINDING[operator]
            text = f"{print_expression(left, own)} {operator} {print_expression(right, own + 1)}"
            return f"({text})" if own < binding else text
        case s.Call(function, arguments):
            return f"{spell_name(function)}({', '.join(map(print_expression, arguments))})"
