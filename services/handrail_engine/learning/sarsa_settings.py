"""What a user can set about SARSA."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from handrail_engine.learning.settings import LearnerSettings, Share

PRESETS: dict[str, dict[str, Any]] = {
    # The public Keepaway benchmark's, with radial functions in place of its tiles.
    "keepaway": {
        "basis": "rbf",
        "together": 1,
        "widths": (3.0,) * 11 + (10.0,) * 2,
        "learning_rate": 0.125,
        "gamma": 1.0,
        "lambda": 0.0,
        "epsilon": 0.01,
        "exploration_fraction": 0.0,
        "reward_seconds": 0.1,
    }
}


class SarsaSettings(LearnerSettings):
    """docs/sarsa.md explains each one."""

    preset: Literal["keepaway"] | None = None
    basis: Literal["auto", "tabular", "rbf"] = "auto"
    widths: tuple[Annotated[float, Field(ge=1e-30, le=1e30)], ...] = ()
    """One for all the features, or one for each. With none, they are measured during `learning_starts`."""
    resolution: float = Field(default=4.0, ge=1, le=10_000)
    learning_starts: int = Field(default=500, ge=1, le=1_000_000)
    together: Annotated[int, Field(ge=1)] | None = None
    learning_rate: float = Field(default=0.2, gt=0, le=1)
    gamma: Share = 0.99
    trace_decay: Share = Field(default=0.8, alias="lambda")
    epsilon: Share = 0.05
    exploration_fraction: Share = 0.2
    initial_value: float = Field(default=0.0, ge=-1e9, le=1e9)
    episodes: Annotated[int, Field(ge=1)] | None = None
    hours: Annotated[float, Field(gt=0)] | None = None
    reward_seconds: Annotated[float, Field(gt=0)] | None = None

    def share_done(self, episodes: int, reward: float) -> float:
        hours = abs(reward) * (self.reward_seconds or 0) / 3600
        return max(episodes / self.episodes if self.episodes else 0, hours / self.hours if self.hours else 0)

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, given: Any) -> Any:
        return PRESETS.get(str(given.get("preset")), {}) | given if isinstance(given, dict) else given

    @field_validator("widths", mode="before")
    @classmethod
    def _split_widths(cls, value: Any) -> Any:
        if isinstance(value, str):
            return value.strip("[]() ").replace(",", " ").split()
        return (value,) if isinstance(value, int | float) else value

    @model_validator(mode="after")
    def _check_clock(self) -> Self:
        if self.hours and not self.reward_seconds:
            raise ValueError(
                "hours needs a task whose reward counts time: set reward_seconds to the simulated seconds "
                "that a reward of 1 stands for, or preset=keepaway"
            )
        return self
