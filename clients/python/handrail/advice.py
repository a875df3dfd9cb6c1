"""What rules say about an environment's state, and what a learner's choice then comes to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from handrail.errors import InvalidInput
from handrail.rules.binding import bind
from handrail.rules.ruleset import Decision, RuleSet
from handrail.spaces import Interface, Row

ADVICE_MODES = ("guided", "extra-action", "value-bonus", "extra-variable")
DEFAULT_MODE = "guided"
ABSTAIN = -1
ALWAYS = 1e30
"""A margin that no value beats, and that JSON can hold."""

UNADVISED, FROM_RULES, AGREED, DEPARTED = range(4)
"""How a played action stands to the advice. AGREED is the advised action, chosen over the extra action."""


def check_advice_mode(mode: str) -> None:
    if mode not in ADVICE_MODES:
        raise InvalidInput(f"there is no advice mode {mode!r}: use {', '.join(ADVICE_MODES)}")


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

    def _allowed(self, choices: int) -> Sequence[int]:
        if not self.forbidden:
            return range(choices)
        return [choice for choice in range(choices) if choice not in self.forbidden]


NO_ADVICE = Advice()


@dataclass(frozen=True, slots=True)
class Steering:
    """How one advice mode joins the rules to a learner's values, in training and in a stored policy.

    A learner maps `inputs(state, advice)` to `outputs` numbers, from which `worth` values each of `choices`.

    - `extra-action`: one more choice, which plays the advice.
    - `value-bonus`: `bonus` is added to the value of the advised action.
    - `extra-variable`: one more input for each action, which is 1 for the advised one.
    - `guided`: another action than the advised one is played only if it is worth more by `margin`.
    """

    mode: str | None
    """None where there are no rules."""
    actions: int
    bonus: float = 0.0
    margin: float = 0.0

    def __post_init__(self) -> None:
        if self.mode is not None:
            check_advice_mode(self.mode)

    @property
    def extra_inputs(self) -> int:
        return self.actions if self.mode == "extra-variable" else 0

    @property
    def choices(self) -> int:
        return self.actions + (self.mode == "extra-action")

    @property
    def outputs(self) -> int:
        return self.choices

    def inputs(self, state: Row, advice: Advice) -> Row:
        if self.mode != "extra-variable":
            return state
        inputs = np.zeros(len(state) + self.actions)
        inputs[: len(state)] = state
        if advice.action != ABSTAIN:
            inputs[len(state) + advice.action] = 1.0
        return inputs

    def worth(self, outputs: list[float], advice: Advice) -> list[float]:
        """The value of each choice, as a new list. This is what a learner fits to the return."""
        values = outputs.copy()
        if advice.action != ABSTAIN:
            values[advice.action] += self.bonus
        return values

    def best(self, outputs: list[float], advice: Advice) -> int:
        """The greedy choice."""
        if advice.action == ABSTAIN:
            return advice.best(outputs)
        values = self.worth(outputs, advice)
        values[advice.action] += self.margin
        return advice.best(values)

    def following(self, advice: Advice) -> int:
        """The choice that plays the advice, where there is some."""
        return self.actions if self.mode == "extra-action" else advice.action

    def resolve(self, choice: int, outputs: list[float], advice: Advice) -> tuple[int, int]:
        """The real action that a choice plays, and how that stands to the advice."""
        if advice.action == ABSTAIN:
            return choice if choice < self.actions else advice.best(outputs[: self.actions]), UNADVISED
        if choice == self.following(advice):
            return advice.action, FROM_RULES
        return choice, AGREED if choice == advice.action else DEPARTED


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
        self._columns = np.array(binding.columns, np.intp)
        self._in_order = list(binding.columns) == list(range(len(interface.features)))
        # The last entry is what an abstention, -1, finds.
        self._plain = [*map(Advice, binding.actions), NO_ADVICE]

    def advise(self, state: Row) -> Advice:
        """Ask the rules once."""
        decision = self._decide((state if self._in_order else state[self._columns]).tolist())
        advice = self._plain[decision.action]
        if not decision.forbidden:
            return advice
        return Advice(advice.action, tuple(self._plain[action].action for action in decision.forbidden))
