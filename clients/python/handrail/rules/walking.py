"""Finding and replacing the names in expressions and conditions."""

from collections.abc import Iterator, Mapping

from handrail.rules import syntax as s


def names_in(node: s.Expression | s.Condition) -> Iterator[str]:
    """Every mention of a feature or `let` name, from left to right."""
    match node:
        case s.Name(name):
            yield name
        case s.Negative(inside) | s.InCategories(inside) | s.IsMissing(inside):
            yield from names_in(inside)
        case s.Arithmetic(_, left, right) | s.Comparison(_, left, right):
            yield from names_in(left)
            yield from names_in(right)
        case s.Call(_, parts) | s.AllOf(parts) | s.AnyOf(parts):
            for part in parts:
                yield from names_in(part)


def substituted(expression: s.Expression, values: Mapping[str, s.Expression]) -> s.Expression:
    """Every name must have a value."""
    match expression:
        case s.Name(name):
            return values[name]
        case s.Negative(operand):
            return s.Negative(substituted(operand, values))
        case s.Arithmetic(operator, left, right):
            return s.Arithmetic(operator, substituted(left, values), substituted(right, values))
        case s.Call(function, arguments):
            return s.Call(function, tuple(substituted(argument, values) for argument in arguments))
    return expression
