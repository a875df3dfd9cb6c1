"""The semantics of the language, written as plainly as possible, for the real evaluators to be held to."""

import math
import operator

import numpy as np

from handrail.rules import syntax as s

OPERATORS = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"==": operator.eq, "!=": operator.ne, "abs": abs, "min": min, "max": max},
    **{"sqrt": math.sqrt, "sin": np.sin, "cos": np.cos},
}


def clean(value):
    if value is None or isinstance(value, str):
        return value
    return float(value) if math.isfinite(value) else None


def apply(function, *arguments):
    try:
        return None if None in arguments else clean(function(*arguments))
    except ZeroDivisionError, ValueError:
        return None


def value_of(expression, names, sets):
    match expression:
        case s.Number(number):
            return number
        case s.Name(name):
            return names[name]
        case s.Negative(operand):
            return apply(operator.neg, value_of(operand, names, sets))
        case s.Arithmetic(sign, left, right):
            return apply(OPERATORS[sign], value_of(left, names, sets), value_of(right, names, sets))
    arguments = [value_of(argument, names, sets) for argument in expression.arguments]
    if inner := sets.get(expression.function):
        return decide(inner.statements, dict(zip(inner.parameters, arguments, strict=True)), sets)[0]
    return apply(OPERATORS[expression.function], *arguments)


def truth(condition, names, sets):
    """True, False, or None where a missing value leaves it undecided."""
    match condition:
        case s.Comparison(sign, left, right):
            sides = value_of(left, names, sets), value_of(right, names, sets)
            return None if None in sides else OPERATORS[sign](*sides)
        case s.InCategories(subject, categories, negated):
            value = value_of(subject, names, sets)
            return None if value is None else (value in categories) != negated
        case s.IsMissing(subject, negated):
            return (value_of(subject, names, sets) is None) != negated
    answers = [truth(part, names, sets) for part in condition.parts]
    decisive = isinstance(condition, s.AnyOf)
    return decisive if decisive in answers else None if None in answers else not decisive


def decide(statements, state, sets=()):
    """The name of the action or None, the indexes of the rules that fire, and the forbidden names."""
    names, sets = {name: clean(value) for name, value in state.items()}, dict(sets)
    rules, fired, mode, fallback = [], [], "vote", None
    for statement in statements:
        match statement:
            case s.Actions():
                actions = statement.names
            case s.Combine():
                mode = statement.mode
            case s.Else():
                fallback = statement.action
            case s.Let(name, expression):
                names[name] = value_of(expression, names, sets)
            case s.InnerSet(name):
                sets[name] = statement
            case s.Rule(enabled=True):
                answer = truth(statement.condition, names, sets)
                if answer or (answer is None and statement.kind == "never"):
                    fired.append(len(rules))
                rules.append(statement)
    forbidden = {rules[index].action for index in fired if rules[index].kind == "never"}
    counted = [rules[index] for index in fired if rules[index].action not in forbidden]
    if overrides := [rule for rule in counted if rule.kind == "override"]:
        action = overrides[0].action
    elif not counted:
        action = None if fallback in forbidden else fallback
    elif mode == "first":
        action = counted[0].action
    else:
        action = max(actions, key=lambda name: sum(rule.weight for rule in counted if rule.action == name))
    return action, fired, forbidden
