"""The runs of an experiment as one JSON document, from which the report is drawn."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from math import inf
from statistics import median_high
from typing import Any

from handrail.experiments.experiment import Cell, Experiment
from handrail.experiments.measures import MEASURES, TIMES, Measured, grid
from handrail.experiments.preparing import Made
from handrail.experiments.spec import Task
from handrail.experiments.uncertainty import comparison, estimate, ratio

Runs = Mapping[tuple[str, str], Sequence[Measured]]
"""By task and arm, in the order of the seeds."""

_COMPARED = ("jumpstart", "mean_return", "asymptotic", "final_return")
_RATIOS = ("regret", *TIMES)
_OVERALL = ("regret", "to_threshold")


def _values(task: Task, runs: Sequence[Measured], measure: str) -> list[float] | None:
    """None unless every run has the measure. One that never reached the threshold counts as the budget."""
    if not all(measure in run.measures for run in runs):
        return None
    return [task.budget if (value := run.measures[measure]) is None else value for run in runs]


def _pair(task: Task, runs: Runs, cell: Cell, other: str, measure: str) -> tuple[Any, Any] | None:
    ours, theirs = (_values(task, runs[cell.task, arm], measure) for arm in (cell.arm, other))
    if not (ours and theirs):
        return None
    # A curve cannot tell times within its first point apart, and a time of 0 would swamp a geometric mean.
    least = task.budget / task.points if measure in TIMES else -inf
    return [max(least, value) for value in ours], [max(least, value) for value in theirs]


def _against(task: Task, runs: Runs, cell: Cell, other: str) -> dict[str, Any]:
    pairs = {measure: _pair(task, runs, cell, other, measure) for measure in (*_COMPARED, *_RATIOS)}
    gains = {measure: comparison(*pair) for measure in _COMPARED if (pair := pairs[measure])}
    return {
        "against": other,
        "verdict": gains["mean_return"]["verdict"],
        "gains": gains,
        "ratios": {measure: ratio([pair]) for measure in _RATIOS if (pair := pairs[measure])},
    }


def _arm(experiment: Experiment, runs: Runs, cell: Cell) -> dict[str, Any]:
    task, own = experiment.file.tasks[cell.task], runs[cell.task, cell.arm]
    measures = {key: estimate(values) for key in MEASURES if (values := _values(task, own, key))}
    for key in measures.keys() & TIMES:
        times = [time for run in own if (time := run.measures[key]) is not None]
        middle = median_high(times + [inf] * (len(own) - len(times)))
        measures[key] |= {"median": middle if middle in times else None, "reached": len(times)}
    # A learner is always set beside its own rules playing alone.
    alone = [
        other.arm
        for other in experiment.cells
        if other.alone and not cell.alone and (other.task, other.rules) == (cell.task, cell.rules)
    ]
    return {
        "name": cell.arm,
        "group": cell.group,
        "alone": cell.alone,
        **({} if cell.alone else asdict(cell.learning)),
        "advice": own[0].advice,
        "rules": own[0].rules,
        "rules_digest": own[0].rules_digest,
        "draft": any(run.draft for run in own),
        "measures": measures,
        "published": task.published.get(cell.arm, {}),
        "comparisons": [_against(task, runs, cell, other) for other in cell.against],
        "against_rules_alone": _against(task, runs, cell, alone[0]) if alone else None,
        "curves": {
            kind: estimate([run.curves[kind] for run in own])
            for kind in own[0].curves
            if all(kind in run.curves for run in own)
        },
        "runs": [
            {key: value for key, value in vars(run).items() if key not in ("measures", "curves")}
            | run.measures
            for run in own
        ],
    }


def _overall(experiment: Experiment, runs: Runs) -> list[dict[str, Any]]:
    """Ratios as geometric means, for each comparison that is made on more than one task."""
    shared = defaultdict(list)
    for cell in experiment.cells:
        for other in cell.against:
            shared[cell.arm, other].append(cell)
    rows = []
    for (arm, other), cells in shared.items():
        ratios = {}
        for measure in _OVERALL:
            pairs = [_pair(experiment.file.tasks[cell.task], runs, cell, other, measure) for cell in cells]
            ratios[measure] = ratio(list(filter(None, pairs))) if all(pairs) else None
        if len(cells) > 1 and any(ratios.values()):
            rows.append(
                {"arm": arm, "against": other, "tasks": [cell.task for cell in cells], "ratios": ratios}
            )
    return rows


def summarise(experiment: Experiment, runs: Runs, made: Mapping[str, Sequence[Made]]) -> dict[str, Any]:
    """`made` has every copy of each stage, rule file and ref."""
    file = experiment.file
    return {
        "name": experiment.name,
        "title": experiment.title,
        "description": file.description,
        "published_in": file.published_in,
        "seeds": list(experiment.seeds),
        "preparations": experiment.preparations,
        "stages": [
            {
                "name": key,
                "story": made[key][0].story,
                "copies": [each.facts | {"rules": each.version and each.version.ref} for each in made[key]],
            }
            for key in experiment.stages
        ],
        "rules": {
            key: {field: version[field] for field in ("ref", "digest", "size", "status")}
            | {"text": version.source.decode("utf-8-sig")}
            for key, copies in made.items()
            if (version := copies[0].version)
        },
        "overall": _overall(experiment, runs),
        "tasks": [
            {
                "name": key,
                "title": task.title or key,
                **{name: getattr(task, name) for name in ("env", "env_settings", "threshold", "best_return")},
                **{
                    name: getattr(task, name)
                    for name in ("budget", "threshold_on", "return_name", "first_episodes", "last_episodes")
                },
                "unit": task.clock.unit if task.clock else "steps",
                "grid": grid(task).tolist(),
                "arms": [_arm(experiment, runs, cell) for cell in experiment.cells if cell.task == key],
            }
            for key, task in file.tasks.items()
        ],
    }
