"""From a draft to the rule language."""

from handrail.rules import syntax
from handrail.rules.ruleset import RuleSet
from handrail.traces.table import Trace
from handrail_engine.induction.draft import Bound, Condition, Draft, Missing, Rule


def write_rules(draft: Draft, trace: Trace) -> RuleSet:
    rules = draft.rules
    if not draft.ordered:
        rules = tuple(sorted(rules, key=lambda rule: (rule.action, -rule.strength, rule.size)))
    statements: tuple[syntax.Statement, ...] = (
        syntax.Language(),
        syntax.Features(trace.features),
        syntax.Actions(trace.action_names),
        syntax.Combine("first" if draft.ordered else "vote"),
        syntax.Remark(),
        *(_rule(rule, draft.ordered, trace) for rule in rules),
        syntax.Else(trace.action_names[draft.default]),
    )
    return RuleSet.from_document(syntax.Document(statements))


def _rule(rule: Rule, ordered: bool, trace: Trace) -> syntax.Rule:
    parts = tuple(_condition(condition, trace) for condition in sorted(rule.conditions, key=_reading_order))
    condition = parts[0] if len(parts) == 1 else syntax.AllOf(parts)
    return syntax.Rule(condition, trace.action_names[rule.action], 1 if ordered else rule.strength)


def _reading_order(condition: Condition) -> tuple[int, int, bool]:
    """Features come in their declared order, and a lower bound just before its upper bound."""
    return condition.size, condition.feature, isinstance(condition, Bound) and not condition.above


def _condition(condition: Condition, trace: Trace) -> syntax.Condition:
    subject: syntax.Expression = syntax.Name(trace.features[condition.feature])
    if isinstance(condition, Missing):
        return syntax.IsMissing(subject, condition.negated)
    if isinstance(condition, Bound):
        if condition.slope:
            term: syntax.Expression = syntax.Name(trace.features[condition.other])
            if abs(condition.slope) != 1:
                term = syntax.Arithmetic("*", syntax.Number(abs(condition.slope)), term)
            subject = syntax.Arithmetic("+" if condition.slope > 0 else "-", subject, term)
        return syntax.Comparison(
            ">" if condition.above else "<=", subject, syntax.Number(condition.threshold)
        )
    names = trace.categories[trace.features[condition.feature]]
    negated = len(names) > len(condition.categories) > len(names) / 2
    listed = (name for index, name in enumerate(names) if (index in condition.categories) != negated)
    return syntax.InCategories(subject, tuple(listed), negated)
