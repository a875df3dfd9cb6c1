"""The example edit that adapts Circle's rules to Ellipse."""

from dataclasses import replace
from decimal import Decimal

from handrail.rules.ruleset import RuleSet
from handrail.rules.syntax import AllOf, Comparison, Condition, Document, Name, Number, Remark, Rule


def _outward(condition: Condition, feature: str, distance: int) -> Condition:
    match condition:
        case AllOf(parts):
            return AllOf(tuple(_outward(part, feature, distance) for part in parts))
        case Comparison(_, Name(name), Number(value)) if name == feature:
            # In decimal, so that 0.1 becomes 2.1 and not its neighbour.
            moved = Decimal(repr(value)) + (distance if value >= 0 else -distance)
            return replace(condition, right=Number(float(moved)))
    return condition


def move_outward(rules: RuleSet, feature: str, distance: int) -> RuleSet:
    """Move every threshold on `feature` away from zero."""
    statements = [
        replace(each, condition=_outward(each.condition, feature, distance))
        if isinstance(each, Rule)
        else each
        for each in rules.document.statements
    ]
    remark = Remark(comment=f"An example edit: every threshold on {feature} is moved outward by {distance}.")
    return RuleSet.from_document(Document((statements[0], remark, *statements[1:])))
