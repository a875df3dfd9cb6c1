"""The job that searches a version's numbers for a better return."""

from handrail_engine.distillation.api import tune
from handrail_services.worker.distill import search_slots
from handrail_services.worker.task import Outcome, Output, Task


def run(task: Task) -> Outcome:
    spec, source = task.job.spec, task.rules()
    assert source is not None
    with search_slots(task) as slots:
        rules, report = tune(
            source,
            slots,
            seed=spec.seed,
            steps=spec.steps,
            max_env_steps=spec.env.max_steps,
            progress=task.report,
        )
    return Outcome(report, [Output("rules", rules.source)] if report["improved"] else [])
