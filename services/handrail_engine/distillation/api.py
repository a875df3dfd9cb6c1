"""The way in: `distill` and `tune`."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import gymnasium
import numpy as np

from handrail.errors import InvalidInput
from handrail.policies import Policy
from handrail.rules.ruleset import RuleSet
from handrail_engine.distillation.constraints import Constraints
from handrail_engine.distillation.distilling import Distillation, distill_with
from handrail_engine.distillation.effort import Effort, check_whole
from handrail_engine.distillation.limits import DEFAULT_SIZE, MAX_SIZE
from handrail_engine.distillation.numbers import require_numbers
from handrail_engine.distillation.teachers import Teacher, labeller
from handrail_engine.distillation.trials import Progress
from handrail_engine.distillation.tuning import Tuning, tune_with
from handrail_engine.environments import make_env
from handrail_engine.slots import LocalSlots, Slots

Environment = str | Callable[[], gymnasium.Env[Any, Any]] | Slots
"""A Gymnasium id, a function that makes an environment, or slots that are already open."""

SLOTS = 16


def distill(
    teacher: Teacher,
    env: Environment,
    *,
    max_size: int = DEFAULT_SIZE,
    seed: int = 0,
    steps: int | None = None,
    max_env_steps: int | None = None,
    env_settings: Mapping[str, Any] | None = None,
    batched: bool = False,
    progress: Progress | None = None,
) -> Distillation:
    """Small rules that play `env` as well as they can, starting from what the teacher does.

    The teacher is a `Policy`, or a callable from one observation to an action, both as the environment has
    them. If `batched`, it is given rows of features instead, and gives an action for each.
    `steps` is the length of the search, and `max_env_steps` bounds the final measurement too.
    """
    check_whole("max_size", max_size, 1, MAX_SIZE)
    with _opened(env, env_settings) as (slots, space):
        effort = Effort(slots, max_size, seed, steps, max_env_steps, progress)
        ask = labeller(teacher, slots.interface, space, batched)
        constraints = Constraints(teacher.rules if isinstance(teacher, Policy) else None, slots.interface)
        if constraints.size >= max_size:
            raise InvalidInput(f"the teacher's `never` rules alone have size {constraints.size}: allow more")
        return distill_with(effort, ask, constraints, max_size, np.random.default_rng(seed))


def tune(
    rules: RuleSet,
    env: Environment,
    *,
    seed: int = 0,
    steps: int | None = None,
    max_env_steps: int | None = None,
    env_settings: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Tuning:
    """The same rules with thresholds and coefficients that earn more in `env`, if any are found."""
    if not isinstance(rules, RuleSet):
        raise InvalidInput(f"a {type(rules).__name__} cannot be tuned: give a RuleSet, as from RuleSet.load")
    require_numbers(rules)
    with _opened(env, env_settings) as (slots, _):
        effort = Effort(slots, rules.size, seed, steps, max_env_steps, progress)
        return tune_with(effort, rules, np.random.default_rng(seed))


@contextmanager
def _opened(
    env: Environment, settings: Mapping[str, Any] | None
) -> Iterator[tuple[Slots, gymnasium.Space[Any] | None]]:
    if isinstance(env, str):
        env = partial(make_env, env, settings or {})
    elif settings:
        raise InvalidInput(
            "env_settings apply only to a Gymnasium id: give them where the environment is made"
        )
    if callable(env):
        made: list[gymnasium.Env[Any, Any]] = []

        def make() -> gymnasium.Env[Any, Any]:
            made.append(env())
            return made[-1]

        with LocalSlots(make, SLOTS) as slots:
            yield slots, made[0].observation_space
    elif hasattr(env, "interface"):
        yield env, None
    else:
        raise InvalidInput(
            f"a {type(env).__name__} cannot be played many times at once: "
            "give a Gymnasium id, or a function that makes the environment"
        )
