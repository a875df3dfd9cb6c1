"""Handrail's algorithms, with no network or database. Importing this registers its tasks with Gymnasium."""

from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from handrail_engine.induction.api import induce

__all__ = ["induce"]

gymnasium.register("handrail/Circle-v0", "handrail_engine.tasks.shapes:Circle", max_episode_steps=200)
gymnasium.register("handrail/Ellipse-v0", "handrail_engine.tasks.shapes:Ellipse", max_episode_steps=200)


def __getattr__(name: str) -> Any:
    if name == "induce":  # Loaded on first use, because it imports numba.
        from handrail_engine.induction.api import induce

        return induce
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
