"""What rules say about an environment's state, and what a learner's choice then comes to."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from handrail.errors import InvalidInput
from handrail.rules.binding import bind
from handrail.rules.ruleset import Decision, RuleSet
from handrail.spaces import Interface, Row

ADVICE_MODES = ("extra-action",)
ABSTAIN = -1


def check_advice_mode(mode: str) -> None:
    if mode not in ADVICE_MODES:
        raise InvalidInput(f"there is no advice mode {mode!r}: use {' or '.join(ADVICE_MODES)}")


class Advice(NamedTuple):
    """The rules' word on one state. Actions are indexes into the environment's actions.

    A learner's *choices* are those indexes, and then the extra action, which is never forbidden.
    """

    action: int = ABSTAIN
    forbidden: tuple[int, ...] = ()

    def best(self, values: list[float]) -> int:
        """The allowed choice of greatest value; the first, on a tie."""
        if not self.forbidden:
            return values.index(max(values))
        return max(self._allowed(len(values)), key=values.__getitem__)

    def random(self, choices: int, draw: float) -> int:
        """The allowed choice that a uniform draw from [0, 1) falls on."""
        allowed = self._allowed(choices)
        return allowed[int(draw * len(allowed))]

    def resolve(self, choice: int, values: list[float], actions: int) -> tuple[int, bool]:
        """The real action that a choice plays, and whether it came from the rules."""
        if choice < actions:
            return choice, False
        if self.action != ABSTAIN:
            return self.action, True
        return self.best(values[:actions]), False

    def _allowed(self, choices: int) -> Sequence[int]:
        if not self.forbidden:
            return range(choices)
        return [choice for choice in range(choices) if choice not in self.forbidden]


NO_ADVICE = Advice()


class Adviser:
    """Rules bound to an environment. `decide` stands in for `rules.decide`, as a remote call may."""

    def __init__(
        self, rules: RuleSet, interface: Interface, decide: Callable[[list[float]], Decision] | None = None
    ) -> None:
        binding = bind(
            rules.features, rules.actions, interface.features, interface.actions, interface.action_values
        )
        self.rules, self.interface = rules, interface
        self._decide = decide or rules.decide
        self._columns = list(binding.columns)
        self._in_order = self._columns == list(range(len(interface.features)))
        # The last entry is what an abstention, -1, finds.
        self._plain = [*map(Advice, binding.actions), NO_ADVICE]

    def advise(self, state: Row) -> Advice:
        """Ask the rules once."""
        decision = self._decide((state if self._in_order else state[self._columns]).tolist())
        advice = self._plain[decision.action]
        if not decision.forbidden:
            return advice
        return Advice(advice.action, tuple(self._plain[action].action for action in decision.forbidden))
