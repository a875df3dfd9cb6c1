"""The learners that `--learner` names. Checking their settings loads neither numba nor torch."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from handrail.errors import InvalidInput
from handrail_engine.learning.sarsa_settings import SarsaSettings
from handrail_engine.learning.settings import DqnSettings, LearnerSettings

if TYPE_CHECKING:
    from handrail_engine.learning.loop import Training

_SETTINGS: dict[str, type[LearnerSettings]] = {"dqn": DqnSettings, "sarsa": SarsaSettings}


def settings_for(learner: str, values: Mapping[str, Any]) -> LearnerSettings:
    if learner not in _SETTINGS:
        raise InvalidInput(f"there is no learner {learner!r}: use {' or '.join(_SETTINGS)}")
    return _SETTINGS[learner].parse(values)


def trainer(learner: str) -> Callable[..., Training]:
    """The `train` of the module that has the learner's name."""
    train: Callable[..., Training] = import_module(f"{__package__}.{learner}").train
    return train
