"""What a user can set about training."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from handrail.errors import LimitExceeded
from handrail.validation import validated

MAX_PARAMETERS = 50_000_000
MAX_ACTIVATIONS = 200_000_000
"""The batch size times the units in all layers."""
MAX_REPLAY_BYTES = 8 * 2**30
MAX_EVALUATIONS = 2000

Share = Annotated[float, Field(ge=0, le=1)]

PRESETS: dict[str, dict[str, Any]] = {
    "thesis": {
        "net_arch": (10, 10),
        "learning_rate": 0.001,
        "learning_rate_decay": 0.0,
        "gamma": 0.9,
        "buffer_size": 2000,
        "batch_size": 32,
        "learning_starts": 32,
        "train_freq": 1,
        "n_steps": 1,
        "tau": 1.0,
        "target_update_interval": 1,  # The same as having no target network.
        "exploration_initial_eps": 0.1,
        "exploration_final_eps": 0.1,
        "loss": "squared",
        "max_grad_norm": None,
        "double_q": False,
        "dueling": False,
        "scale_observations": False,
        "exploration_repeat": 1,
        "keep_best": False,
    }
}


class LearnerSettings(BaseModel):
    """What every learner can be told. Values may be given as text. docs/training.md explains each one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    n_envs: int = Field(default=1, ge=1, le=1024)
    exploration_repeat: int = Field(default=1, ge=1, le=10_000)
    forced_episodes: int = Field(default=0, ge=0)
    value_bonus: float = Field(default=10.0, ge=-1e9, le=1e9)
    eval_freq: int | None = Field(default=None, ge=0)
    """None fits evaluations into `eval_share` of the steps, and 0 turns them off."""
    n_eval_episodes: int = Field(default=10, ge=1, le=10_000)
    eval_share: float = Field(default=0.25, gt=0, le=100)
    keep_best: bool = True

    @property
    def lost_exploration(self) -> float:
        """The least share of random choices while episode after episode finds nothing."""
        return 0.0

    def share_done(self, episodes: int, reward: float) -> float:
        """How much these episodes, with this reward in all, have used of a budget other than steps."""
        return 0.0

    def check_size(self, features: int, actions: int, steps: int) -> None:
        """Refuse a run that is too large, before anything is allocated."""
        if self.eval_freq and steps > MAX_EVALUATIONS * self.eval_freq:
            raise LimitExceeded(
                f"eval_freq={self.eval_freq} asks for more than {MAX_EVALUATIONS:,} evaluations: "
                f"set it to {-(-steps // MAX_EVALUATIONS)} or more"
            )

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Settings from a user, with one line for the first fault."""
        return validated(cls, values)


class DqnSettings(LearnerSettings):
    """The DQN's own. Where Stable-Baselines3 has a setting, the name and meaning are the same."""

    preset: Literal["thesis"] | None = None
    net_arch: tuple[Annotated[int, Field(ge=1, le=8192)], ...] = Field(default=(64, 64), max_length=16)
    learning_rate: float = Field(default=0.002, gt=0, le=1)
    learning_rate_decay: Share = 0.9
    buffer_size: int = Field(default=100_000, ge=1, le=100_000_000)
    learning_starts: int = Field(default=500, ge=0)
    batch_size: int = Field(default=32, ge=1, le=65_536)
    tau: float = Field(default=1.0, gt=0, le=1)
    gamma: Share = 0.99
    n_steps: int = Field(default=12, ge=1, le=1000)
    train_freq: int = Field(default=1, ge=1)
    gradient_steps: int = Field(default=-1, ge=-1, le=100_000)
    target_update_interval: int = Field(default=150, ge=1)
    exploration_fraction: Share = 0.2
    exploration_initial_eps: Share | None = None
    """None is 1, or `exploration_final_eps` when continuing a policy."""
    exploration_final_eps: Share = 0.05
    exploration_repeat: int = Field(default=60, ge=1, le=10_000)
    max_grad_norm: Annotated[float, Field(gt=0)] | None = 10.0
    loss: Literal["huber", "squared"] = "squared"
    double_q: bool = True
    dueling: bool = True
    scale_observations: bool = True
    backend: Literal["auto", "numba", "torch"] = "auto"
    device: str = "auto"

    @property
    def lost_exploration(self) -> float:
        first = 1.0 if self.exploration_initial_eps is None else self.exploration_initial_eps
        return first / 2 if self.exploration_repeat > 1 else 0.0

    def check_size(self, features: int, actions: int, steps: int) -> None:
        super().check_size(features, actions, steps)
        widths = [features, *self.net_arch, actions]
        parameters = sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))
        if parameters > MAX_PARAMETERS:
            raise LimitExceeded(
                f"the network would have {parameters:,} parameters, and the limit is {MAX_PARAMETERS:,}: "
                "set a smaller net_arch"
            )
        if sum(widths) * self.batch_size > MAX_ACTIVATIONS:
            raise LimitExceeded(
                f"batch_size={self.batch_size} is too large for a network of {sum(widths):,} units: "
                f"set it to {MAX_ACTIVATIONS // sum(widths)} or less"
            )
        capacity, most = min(self.buffer_size, steps), MAX_REPLAY_BYTES // (24 + 8 * features + 4 * actions)
        if capacity > most:
            raise LimitExceeded(
                f"a replay of {capacity:,} steps with {features:,} features is past the limit of "
                f"{MAX_REPLAY_BYTES // 2**30} GiB: set buffer_size to {most} or less"
            )

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, given: Any) -> Any:
        return PRESETS.get(str(given.get("preset")), {}) | given if isinstance(given, dict) else given

    @field_validator("net_arch", mode="before")
    @classmethod
    def _split_widths(cls, value: Any) -> Any:
        if isinstance(value, str):
            return value.strip("[]() ").replace(",", " ").split()
        return (value,) if isinstance(value, int) else value

    @field_validator("preset", "exploration_initial_eps", "max_grad_norm", mode="before")
    @classmethod
    def _read_none(cls, value: Any) -> Any:
        return None if isinstance(value, str) and value.lower() in ("none", "null") else value

    @field_validator("buffer_size", "learning_starts", "target_update_interval", mode="before")
    @classmethod
    def _read_exponent(cls, value: Any) -> Any:
        return float(value) if isinstance(value, str) and re.fullmatch(r"[\d.]+e\+?\d\d?", value) else value

    @field_validator("device")
    @classmethod
    def _check_device(cls, device: str) -> str:
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
            raise ValueError("it should be auto, cpu, cuda or cuda:N")
        return device

    @model_validator(mode="after")
    def _check_backend(self) -> Self:
        if self.backend == "numba" and self.device.startswith("cuda"):
            raise ValueError(
                f"backend=numba cannot use device={self.device}: set backend=torch or device=cpu"
            )
        return self
