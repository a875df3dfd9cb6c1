"""Asking a teacher, whether a policy or any callable, what it would do."""

import math
import reprlib
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from handrail.errors import InvalidInput, JobFailed
from handrail.policies import Policy
from handrail.simulators.local import cause
from handrail.spaces import Interface
from handrail.teachers import Network
from handrail_engine.distillation.trials import Labeller

Teacher = Policy | Network | Callable[[Any], Any]


def labeller(teacher: Teacher, interface: Interface, space: Space[Any] | None, batched: bool) -> Labeller:
    """Without the observations' `space`, a callable is given rows of features."""
    if isinstance(teacher, Policy):
        teacher.check_fits(interface)
        return lambda states: [action for action, _ in teacher.choose(states)]
    if isinstance(teacher, Network):
        teacher.check_fits(interface)
        return lambda states: teacher.best(states).tolist()
    if not callable(teacher):
        raise InvalidInput(
            f"{reprlib.repr(teacher)} cannot teach: give a Policy, or a function from observation to action"
        )
    indexes = {value: index for index, value in enumerate(interface.action_values)}

    def ask(question: Any, count: int) -> list[int]:
        try:
            answer = teacher(question)
        except Exception as error:
            raise JobFailed(f"the teacher failed: {cause(error)}") from error
        try:
            return [indexes[value] for value in np.reshape(answer, count).tolist()]
        except KeyError, TypeError, ValueError:
            shown = " ".join(reprlib.repr(answer).split())
            raise InvalidInput(
                f"the teacher gave {shown}: it must give only an action, from {min(indexes)} to "
                f"{max(indexes)}, for each observation"
            ) from None

    if batched:
        return lambda states: ask(states.copy(), len(states))
    return lambda states: [
        ask(row.copy() if space is None else _observation(space, iter(row.tolist())), 1)[0] for row in states
    ]


def _observation(space: Space[Any], values: Iterator[float]) -> Any:
    """A row of features as the environment gave it."""
    if isinstance(space, spaces.Dict):
        parts = {key: _observation(space[key], values) for key in sorted(space.keys())}
        return {key: parts[key] for key in space}
    if isinstance(space, spaces.Tuple):
        return tuple(_observation(part, values) for part in space)
    if isinstance(space, spaces.Discrete):
        return int(next(values))
    shape = space.shape or ()
    return np.array([*islice(values, math.prod(shape))], space.dtype).reshape(shape)
