"""A rule set as the rows that the browser edits. Each value is spelled as it stands in the text."""

from collections.abc import Mapping
from typing import Any

from handrail.rules import syntax as s
from handrail.rules.printer import print_condition, print_expression, print_lines, print_statement
from handrail.rules.ruleset import RuleSet
from handrail.rules.spelling import quote, spell_action, spell_name, spell_number
from handrail_web.charts import COLOURS
from handrail_web.editor.spans import Span

MOST_ROWS = 1_000


def _condition(condition: s.Condition) -> dict[str, Any]:
    match condition:
        case s.Comparison(operator, left):
            subject = print_expression(left)
            other = print_condition(condition).removeprefix(f"{subject} {operator} ")
            return {"subject": subject, "operator": operator, "other": other}
        case s.InCategories(left, categories, negated):
            test, labels = "not in" if negated else "in", [*map(quote, categories)]
            return {"subject": print_expression(left), "operator": test, "labels": labels}
        case s.IsMissing(left, negated):
            return {"subject": print_expression(left), "operator": f"is {'not ' * negated}missing"}
    return {"subject": f"({print_condition(condition)})", "operator": ""}


def _row(rule: s.Rule, above: list[str]) -> dict[str, Any]:
    parts = rule.condition.parts if isinstance(rule.condition, s.AllOf | s.AnyOf) else (rule.condition,)
    return {
        "line": rule.line,
        "enabled": rule.enabled,
        "kind": rule.kind,
        "join": "or" if isinstance(rule.condition, s.AnyOf) else "and",
        "conditions": [*map(_condition, parts)],
        "action": spell_action(rule.action),
        "weight": str(rule.weight),
        "comment": rule.comment or "",
        "above": above,
    }


def _subjects(rules: RuleSet, spans: Mapping[str, Span]) -> list[dict[str, Any]]:
    """What a condition can be about: the features, and the values that `let` names."""
    inner = {each.name: each for each in rules.document.statements if isinstance(each, s.InnerSet)}
    spans = dict(spans)
    for let in (each for each in rules.document.statements if isinstance(each, s.Let)):
        spans[let.name] = Span(0, 0, 0)
        if isinstance(let.value, s.Name):
            spans[let.name] = spans[let.value.name]
        elif isinstance(let.value, s.Call) and let.value.function in inner:
            declared = (
                each.names for each in inner[let.value.function].statements if isinstance(each, s.Actions)
            )
            spans[let.name] = Span(0, 0, 0, next(declared, ()))
    return [
        {
            "text": spell_name(name),
            "label": name,
            "labels": [*map(quote, span.categories)],
            "typical": "0" if isinstance(span.typical, str) else spell_number(span.typical),
        }
        for name, span in spans.items()
    ]


def sheet_of(rules: RuleSet, spans: Mapping[str, Span]) -> dict[str, Any] | None:
    """None where there are too many rules to show as rows."""
    rows, above = [], list[str]()
    combine = {"line": 0, "value": "vote", "comment": ""}
    otherwise = {"line": 0, "value": "abstain", "comment": ""}
    head = body = 0
    for each in rules.document.statements:
        if isinstance(each, s.Rule):
            rows.append(_row(each, above))
            above, body = [], each.line
        elif isinstance(each, s.Combine | s.Else):
            value = print_statement(each).partition(" ")[2]
            (combine if isinstance(each, s.Combine) else otherwise).update(
                line=each.line, value=value, comment=each.comment or ""
            )
        elif isinstance(each, s.Let | s.InnerSet | s.Remark):
            lines = list(print_lines([each]))
            above += filter(None, lines)
            body = body if isinstance(each, s.Remark) else each.line + len(lines) - 1
        if isinstance(each, s.Language | s.Features | s.Actions | s.Combine):
            head = each.line
    if len(rows) > MOST_ROWS:
        return None
    return {
        "rows": rows,
        "combine": combine,
        "otherwise": otherwise,
        # The lines after which a missing `combine`, and a new rule, are written.
        "head": head,
        "body": max(head, body),
        "subjects": _subjects(rules, spans),
        "actions": [
            {"text": spell_action(name), "label": name, "colour": COLOURS[index % len(COLOURS)]}
            for index, name in enumerate(rules.actions)
        ],
    }
