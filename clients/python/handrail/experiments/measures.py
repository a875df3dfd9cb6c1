"""One run's curves and measures, from its episodes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.errors import InvalidInput
from handrail.experiments.spec import Task

Numbers = NDArray[np.float64]

MEASURES = {
    "jumpstart": "Jumpstart",
    "asymptotic": "Asymptotic",
    "accumulated": "Accumulated",
    "mean_return": "Mean",
    "regret": "Regret",
    "to_threshold": "To threshold",
    "to_goal": "To the goal share",
    "final_return": "Final, greedy",
    "return_without_rules": "Rules off",
    "rule_share": "Steps by rules",
    "departure_share": "Departures",
}
TIMES = ("to_threshold", "to_goal")
_HOLD = 3
"""A threshold counts as reached once this many points in a row are at or above it."""


@dataclass(frozen=True)
class Measured:
    job: str
    seed: int
    rules: str | None
    rules_digest: str | None
    draft: bool
    advice: str | None
    policy: str | None
    measures: dict[str, float | None]
    """Each of the TIMES is None for a run that never got there."""
    curves: dict[str, Numbers] = field(repr=False)


def grid(task: Task) -> Numbers:
    """The middle of each stretch of the budget that a point of a curve stands for."""
    return (np.arange(task.points, dtype=np.float64) + 0.5) * task.budget / task.points


def _column(episodes: Sequence[Mapping[str, float]], key: str) -> Numbers:
    if key not in episodes[0]:
        raise InvalidInput(f"episodes have no {key!r} for the clock; they have {', '.join(episodes[0])}")
    return np.array([episode[key] for episode in episodes], np.float64)


def _ends(task: Task, episodes: Sequence[Mapping[str, float]]) -> Numbers:
    """When each episode ended. Those of parallel environments are laid end to end."""
    if task.clock is None:
        lengths = _column(episodes, "length").cumsum()
        return np.asarray(lengths * episodes[-1]["step"] / lengths[-1])
    times = _column(episodes, task.clock.key) / task.clock.per_unit
    return times.cumsum() if task.clock.summed else times


def _binned(task: Task, ends: Numbers, values: Numbers) -> Numbers:
    """The mean value in each stretch. The last episode also stands for the one that the budget cut off."""
    ends = np.concatenate([[0], ends[:-1], [max(ends[-1], task.budget)]])
    weights = np.diff(ends) if task.weigh == "time" else np.ones(len(values))
    edges = np.linspace(0, task.budget, task.points + 1)
    area, weight = (
        np.diff(np.interp(edges, ends, np.concatenate([[0], each.cumsum()])))
        for each in (weights * values, weights)
    )
    return np.asarray(area / weight)


def _reached(times: Numbers, returns: Numbers, threshold: float) -> float | None:
    above = returns >= threshold
    return next((float(time) for at, time in enumerate(times) if above[at : at + _HOLD].all()), None)


def _areas(task: Task, curve: Numbers) -> dict[str, float | None]:
    mean = float(curve.mean())
    areas: dict[str, float | None] = {"accumulated": mean * task.budget, "mean_return": mean}
    if task.best_return is not None:
        areas["regret"] = (task.best_return - mean) * task.budget
    return areas


def _measured(job: Any, seed: int, measures: dict[str, float | None], curves: dict[str, Numbers]) -> Measured:
    advice, policy = job.rules and job.spec.get("advice"), job.result.get("policy")
    return Measured(job.id, seed, job.rules, job.rules_digest, job.draft, advice, policy, measures, curves)


def _episodes(job: Any) -> Sequence[Mapping[str, float]]:
    if not (episodes := job.result.get("episodes")):
        raise InvalidInput(f"no episode of {job.id} finished: give the task more steps")
    return list(episodes)


def of_training(task: Task, job: Any, seed: int) -> Measured:
    result, episodes = job.result, _episodes(job)
    ends = _ends(task, episodes)
    if task.clock and ends[-1] < task.budget * (1 - 1 / task.points):
        raise InvalidInput(
            f"{job.id} ended after {ends[-1]:.4g} of {task.budget:g} {task.clock.unit}: give it more steps"
        )
    if not task.clock and result.get("trained_steps", task.steps) < task.steps:
        raise InvalidInput(
            f"{job.id} ended after {result.trained_steps:,} of {task.steps:,} steps: "
            "lower `steps`, or raise the setting that ended it"
        )
    # What was played past the budget is no part of the experiment.
    episodes = episodes[: int(np.searchsorted(ends, task.budget)) + 1]
    ends, returns = ends[: len(episodes)], _column(episodes, "return") * task.return_scale
    curves = {"training": _binned(task, ends, returns)}
    measures: dict[str, float | None] = {
        "jumpstart": float(returns[: task.first_episodes].mean()),
        "asymptotic": float(returns[-task.last_episodes :].mean()),
        **_areas(task, curves["training"]),
    }
    judged = grid(task) + task.budget / task.points / 2, curves["training"]
    if evaluations := result.get("evaluations"):
        times, greedy = _column(evaluations, "step"), _column(evaluations, "return") * task.return_scale
        if task.clock:
            times = np.interp(times, [0, *_column(episodes, "step")], [0, *ends])
        curves["greedy"] = np.interp(grid(task), times, greedy)
        if task.threshold_on == "greedy":
            judged = times, greedy
        if task.goal_share is not None:
            measures["to_goal"] = _reached(times, _column(evaluations, "ended"), task.goal_share)
    elif task.goal_share is not None:
        raise InvalidInput(f"goal_share needs evaluations, and {job.id} had none: set eval_freq above 0")
    if task.threshold is not None:
        measures["to_threshold"] = _reached(*judged, task.threshold)
    for key in ("final_return", "return_without_rules"):
        if result.get(key) is not None:
            measures[key] = result[key] * task.return_scale
    if job.rules:
        curves["reliance"] = _binned(task, ends, _column(episodes, "rule_share"))
        measures["rule_share"] = float(curves["reliance"].mean())
        if result.get("departure_share") is not None:
            measures["departure_share"] = result.departure_share
    return _measured(job, seed, measures, curves)


def of_rules_alone(task: Task, job: Any, seed: int) -> Measured:
    """Rules do not learn, so their curve is flat."""
    returns, lengths = (_column(_episodes(job), key) for key in ("return", "length"))
    level = float(returns.mean()) * task.return_scale
    weighed = np.average(returns, weights=lengths if task.weigh == "time" else None) * task.return_scale
    curves = {"training": np.full(task.points, weighed), "greedy": np.full(task.points, level)}
    measures = dict.fromkeys(("jumpstart", "asymptotic", "final_return"), level) | _areas(
        task, curves["training"]
    )
    return _measured(job, seed, measures, curves)
