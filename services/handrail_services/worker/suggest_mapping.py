"""The job that searches for mappings of a version's features and actions onto another task's."""

from handrail_engine.matching.search import suggest_mappings
from handrail_services.worker.stepping import open_slots
from handrail_services.worker.task import Outcome, Task


def run(task: Task) -> Outcome:
    spec, source = task.job.spec, task.rules()
    assert source is not None
    steps = min(spec.steps, spec.env.max_steps or spec.steps)
    with open_slots(task, 1) as slots:
        return Outcome(
            suggest_mappings(
                source, slots, steps=steps, count=spec.count, seed=spec.seed, progress=task.report
            )
        )
