"""A teacher's `never` rules, which bind every candidate that is played and the rules that come out."""

from dataclasses import replace

from handrail.rules import syntax as s
from handrail.rules.binding import bind
from handrail.rules.ruleset import RuleSet
from handrail.spaces import Interface
from handrail_engine.distillation.numbers import needed_by


class Constraints:
    def __init__(self, rules: RuleSet | None, interface: Interface) -> None:
        self.features = interface.features
        """The names that candidates must give the environment's features."""
        self.size = 0
        self._statements: list[s.Statement] = []
        if rules is None or not rules.has_never:
            return
        bound = bind(
            rules.features, rules.actions, interface.features, interface.actions, interface.action_values
        )
        renamed = dict(zip(bound.columns, rules.features, strict=True))
        self.features = tuple(renamed.get(column, name) for column, name in enumerate(interface.features))
        actions = {
            own: interface.actions[index] for own, index in zip(rules.actions, bound.actions, strict=True)
        }
        bans = [replace(rule, action=actions[rule.action]) for rule in rules.rules if rule.kind == "never"]
        needed = needed_by(bans, rules.document.statements)
        self._statements = [
            s.Remark(comment="From the teacher's own rules."),
            *(
                each
                for each in rules.document.statements
                if isinstance(each, s.Let | s.InnerSet) and each.name in needed
            ),
            *bans,
            s.Remark(),
        ]
        header = s.Features(self.features), s.Actions(interface.actions)
        self.size = RuleSet.from_document(s.Document((*header, *self._statements))).size

    def added_to(self, rules: RuleSet) -> RuleSet:
        if not self._statements:
            return rules
        given = rules.document.statements
        first = next(place for place, each in enumerate(given) if isinstance(each, s.Rule | s.Else))
        return RuleSet.from_document(s.Document((*given[:first], *self._statements, *given[first:])))
