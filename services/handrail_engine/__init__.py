"""Handrail's algorithms, with no network or database. Importing this registers its tasks with Gymnasium."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from handrail_engine.distillation.api import distill, tune
    from handrail_engine.induction.api import induce

__all__ = ["distill", "induce", "tune"]

# Loaded on first use, because they import numba.
_HOMES = {"distill": "distillation", "induce": "induction", "tune": "distillation"}

gymnasium.register("handrail/Circle-v0", "handrail_engine.tasks.shapes:Circle", max_episode_steps=200)
gymnasium.register("handrail/Ellipse-v0", "handrail_engine.tasks.shapes:Ellipse", max_episode_steps=200)
gymnasium.register(
    "handrail/MountainCar2D-v0", "handrail_engine.tasks.mountain_car:MountainCar2D", max_episode_steps=1000
)
gymnasium.register(
    "handrail/MountainCar3D-v0", "handrail_engine.tasks.mountain_car:MountainCar3D", max_episode_steps=1000
)
gymnasium.register(
    "handrail/Keepaway-v0", "handrail_engine.tasks.keepaway:Keepaway", max_episode_steps=10_000
)
gymnasium.register(
    "handrail/Ringworld-v0", "handrail_engine.tasks.ringworld:Ringworld", max_episode_steps=1000
)
gymnasium.register(
    "handrail/KnightJoust-v0", "handrail_engine.tasks.knight_joust:KnightJoust", max_episode_steps=24
)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"handrail_engine.{_HOMES[name]}.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
