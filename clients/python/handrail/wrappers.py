"""A Gymnasium wrapper that gives any learner the rules as one extra action."""

from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from numpy.typing import NDArray

from handrail.advice import ABSTAIN, Advice, Adviser
from handrail.errors import InvalidInput
from handrail.rules.ruleset import RuleSet
from handrail.spaces import describe_env, encoder


class ExtraAction(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Adds a last action, which plays what the rules advise. No action that they forbid is ever played.

    A forbidden action is replaced by the advice. Where that is wanted and the rules abstain, a random allowed
    action is played, drawn from the seed of `reset`. Each step's `info` gains `played_action`, `from_rules`
    and `blocked`. The rules see the observations of `env`, so wrappers that rescale them go outside.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], rules: RuleSet | str) -> None:
        """`rules` is a rule set or its text."""
        rules = RuleSet.parse(rules) if isinstance(rules, str) else rules
        # As text, so that the environment's spec stays plain data.
        gymnasium.utils.RecordConstructorArgs.__init__(self, rules=rules.source.decode())
        super().__init__(env)
        interface = describe_env(env)
        self.rules, self._adviser = rules, Adviser(rules, interface)
        self._values, self._encode = interface.action_values, encoder(env.observation_space)
        self.action_space = gymnasium.spaces.Discrete(len(self._values) + 1, start=self._values[0])
        self._random = np.random.default_rng()
        self._advice: Advice | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        if seed is not None:
            # A stream of its own, so that the environment's draws are as they would be without it.
            self._random = np.random.default_rng([seed, 1])
        self._advice = self._adviser.advise(self._encode(observation))
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        advice, choice, extra = self._current(), int(action) - self._values[0], len(self._values)
        if not 0 <= choice <= extra:
            raise InvalidInput(f"{action} is not in {self.action_space}")
        blocked = choice in advice.forbidden
        asked = blocked or choice == extra
        if asked:
            choice = (
                advice.action if advice.action != ABSTAIN else advice.random(extra, self._random.random())
            )
        observation, reward, terminated, truncated, info = self.env.step(self._values[choice])
        # Nothing is played in a final state, where the rules may well forbid everything.
        self._advice = None if terminated or truncated else self._adviser.advise(self._encode(observation))
        facts = {
            "played_action": self._values[choice],
            "from_rules": asked and advice.action != ABSTAIN,
            "blocked": blocked,
        }
        return observation, reward, terminated, truncated, info | facts

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are allowed now, for learners that can mask the others."""
        allowed = np.ones(len(self._values) + 1, np.bool_)
        allowed[list(self._current().forbidden)] = False
        return allowed

    def _current(self) -> Advice:
        if self._advice is None:
            raise gymnasium.error.ResetNeeded("no episode is running: call reset first")
        return self._advice
