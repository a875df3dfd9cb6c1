"""The tables of an experiment file. docs/experiments.md explains each key."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

MAX_RUNS = 20_000
MAX_STAGES = 500
"""Counted over all preparations."""

Count = Annotated[int, range(1, 10**10 + 1)]
Seed = Annotated[int, range(2**31)]


@dataclass(frozen=True, kw_only=True)
class Learning:
    """What the file, a task and an arm may each say about the learner. The last that says so decides."""

    learner: str | None = None
    advice: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Clock:
    """An axis other than steps."""

    unit: str
    budget: float
    key: str
    """The key of an episode that gives the time at its end or, with `summed`, its duration."""
    summed: bool = False
    per_unit: float = 1


@dataclass(frozen=True, kw_only=True)
class Task(Learning):
    env: str
    steps: Count
    title: str = ""
    env_settings: dict[str, Any] = field(default_factory=dict)
    max_env_steps: Count | None = None
    threshold: float | None = None
    threshold_on: Literal["greedy", "training"] = "greedy"
    goal_share: float | None = None
    best_return: float | None = None
    rules: dict[str, str] = field(default_factory=dict)
    clock: Clock | None = None
    return_name: str = "return"
    return_scale: float = 1
    first_episodes: Count = 10
    last_episodes: Count = 10
    points: Annotated[int, range(2, 1001)] = 50
    weigh: Literal["time", "episodes"] = "time"
    alone_episodes: Count = 10
    published: dict[str, dict[str, float | str]] = field(default_factory=dict)

    @property
    def budget(self) -> float:
        return self.clock.budget if self.clock else self.steps


@dataclass(frozen=True, kw_only=True)
class Arm(Learning):
    rules: str | None = None
    alone: bool = False
    tasks: list[str] | None = None
    against: list[str] | None = None
    group: str | None = None


@dataclass(frozen=True, kw_only=True)
class Train:
    env: str
    steps: Count
    env_settings: dict[str, Any] = field(default_factory=dict)
    max_env_steps: Count | None = None
    learner: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    seed: Seed = 0
    record_episodes: Annotated[int, range(10**6 + 1)] = 0


@dataclass(frozen=True, kw_only=True)
class Record:
    source: str
    episodes: Count
    env_settings: dict[str, Any] = field(default_factory=dict)
    max_env_steps: Count | None = None


@dataclass(frozen=True, kw_only=True)
class Induce:
    source: str
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Edit:
    source: str
    move_outward: dict[str, float] = field(default_factory=dict)
    append: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Translate:
    source: str
    mapping: str
    allow_safety_changes: bool = False


@dataclass(frozen=True, kw_only=True)
class Wrap:
    source: str
    into: str
    inner: str | None = None
    allow_safety_changes: bool = False


Stage = Train | Record | Induce | Edit | Translate | Wrap
STAGES: dict[str, type[Stage]] = {
    kind.__name__.lower(): kind for kind in (Train, Record, Induce, Edit, Translate, Wrap)
}


@dataclass(frozen=True, kw_only=True)
class File(Learning):
    tasks: dict[str, Task]
    arms: dict[str, Arm]
    stages: dict[str, dict[str, Any]] = field(default_factory=dict)
    title: str = ""
    description: str = ""
    published_in: str = ""
    seeds: Annotated[int, range(1, 1001)] = 10
    first_seed: Seed = 1
    preparations: Annotated[int, range(1, 1001)] = 1
