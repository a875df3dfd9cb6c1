"""Example edits: what an experiment does where a person would edit the rules."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal

from handrail.errors import InvalidInput, RuleSyntaxError
from handrail.experiments.spec import Edit
from handrail.rules import syntax as s
from handrail.rules.hints import nearest
from handrail.rules.ruleset import RuleSet


def _outward(condition: s.Condition, distances: Mapping[str, float]) -> s.Condition:
    match condition:
        case s.AllOf(parts) | s.AnyOf(parts):
            return type(condition)(tuple(_outward(part, distances) for part in parts))
        case s.Comparison(_, s.Name(name), s.Number(value)) if name in distances:
            # In decimal, so that 0.1 becomes 2.1 and not its neighbour.
            moved = Decimal(repr(value)) + Decimal(repr(distances[name])) * (1 if value >= 0 else -1)
            return replace(condition, right=s.Number(float(moved)))
    return condition


def describe(edit: Edit) -> str:
    done = [f"every threshold on {name} moves outward by {by:g}" for name, by in edit.move_outward.items()]
    return f"An example edit: {'; '.join(done + [f'`{line}` is added' for line in edit.append]) or 'none'}."


def edited(rules: RuleSet, edit: Edit) -> RuleSet:
    for name in edit.move_outward:
        if name not in rules.features:
            raise InvalidInput(f"move_outward names {name!r}; {nearest(name, rules.features, 'features')}")
    statements = (
        replace(each, condition=_outward(each.condition, edit.move_outward))
        if isinstance(each, s.Rule) and each.kind == "advise"
        else each
        for each in rules.document.statements
        if not isinstance(each, s.Language)
    )
    try:
        moved = RuleSet.from_document(
            s.Document((s.Language(), s.Remark(comment=describe(edit)), *statements))
        )
        return RuleSet.parse(moved.text + "".join(f"{line}\n" for line in edit.append))
    except RuleSyntaxError as error:
        raise InvalidInput(f"the edited rules would not be valid: {error.problem}") from error
