"""The job that turns a trace into draft rules."""

from handrail.errors import Cancelled
from handrail_engine.induction.api import induce_trace
from handrail_engine.induction.settings import InductionSettings
from handrail_services.worker.task import Outcome, Output, Task


def run(task: Task) -> Outcome:
    def progress(done: int, total: int) -> None:
        if not task.report(done, total):
            raise Cancelled("it was stopped")

    spec = task.job.spec
    trace = task.registry.traces.load(spec.trace)
    rules, report = induce_trace(trace, InductionSettings.checked(**spec.settings), progress)
    return Outcome(report, [Output("rules", rules.source)])
