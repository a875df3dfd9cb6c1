"""Making rules easier to read while hardly changing what they do."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from handrail.rules import syntax as s
from handrail.rules.ruleset import RuleSet
from handrail_engine.distillation.climbing import Allowed
from handrail_engine.distillation.numbers import Numbers
from handrail_engine.distillation.trials import Floats
from handrail_engine.induction.decimals import to_digits

_MOST_DIGITS = 6


class Trimmer:
    """Each method may change the first rules' action in at most the share `tolerance` of `states`."""

    def __init__(self, rules: RuleSet, states: Floats, tolerance: float, allowed: Allowed) -> None:
        self._states, self._tolerance, self._allowed = states, tolerance, allowed
        self._actions = rules.predict(states, strict=False)

    def pruned(self, rules: RuleSet) -> RuleSet:
        """Without the rules, conditions and second features that matter least. It reprints the text."""
        while cuts := sorted(
            filter(self._harmless, _cuts(rules)), key=lambda cut: (self._changed(cut), cut.size)
        ):
            rules = cuts[0]
        return rules

    def restored(self, rules: RuleSet, source: RuleSet) -> RuleSet:
        """With the source's own numbers wherever the new ones do not matter, for a short diff."""
        numbers = Numbers(source)
        return self._settled(numbers, Numbers(rules).values, lambda index, _: [numbers.values[index]])

    def rounded(self, rules: RuleSet, source: RuleSet | None = None) -> RuleSet:
        """With as few digits as will do. Numbers that are still the source's stay as they are."""
        numbers = Numbers(source or rules)

        def shorter(index: int, value: float) -> list[float]:
            if source is not None and value == numbers.values[index]:
                return []
            return [to_digits(value, digits) for digits in range(1, _MOST_DIGITS)]

        return self._settled(numbers, Numbers(rules).values, shorter)

    def _settled(
        self, numbers: Numbers, values: Floats, choices: Callable[[int, float], list[float]]
    ) -> RuleSet:
        for index, value in enumerate(values.tolist()):
            for choice in dict.fromkeys(choices(index, value)):
                values[index] = choice
                if choice == value or self._harmless(numbers.written(values)):
                    break
                values[index] = value
        return numbers.written(values)

    def _changed(self, rules: RuleSet) -> float:
        return float(np.mean(rules.predict(self._states, strict=False) != self._actions))

    def _harmless(self, rules: RuleSet) -> bool:
        return self._changed(rules) <= self._tolerance and self._allowed(rules)


def _cuts(rules: RuleSet) -> Iterator[RuleSet]:
    statements = rules.document.statements
    for place, rule in enumerate(statements):
        if isinstance(rule, s.Rule) and rule.kind != "never":
            shorter = [(replace(rule, condition=condition),) for condition in _shorter(rule.condition)]
            for middle in [(), *shorter]:
                yield RuleSet.from_document(
                    s.Document((*statements[:place], *middle, *statements[place + 1 :]))
                )


def _shorter(condition: s.Condition) -> Iterator[s.Condition]:
    match condition:
        case s.AllOf(parts):
            for place, part in enumerate(parts):
                for middle in [(), *((each,) for each in _shorter(part))]:
                    yield s.AllOf((*parts[:place], *middle, *parts[place + 1 :]))
        case s.Comparison(left=s.Arithmetic("+" | "-" as sign, first, second)):
            yield replace(condition, left=first)
            if isinstance(second, s.Arithmetic) and second.left == s.Number(1):
                yield replace(condition, left=s.Arithmetic(sign, first, second.right))
