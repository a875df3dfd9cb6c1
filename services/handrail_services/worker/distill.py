"""The job that turns a teacher into small draft rules."""

from contextlib import AbstractContextManager

from handrail.client.jobs import env_modules
from handrail.errors import Tampered
from handrail.policies import Policy
from handrail.teachers import Network
from handrail_engine.distillation.api import SLOTS, distill
from handrail_engine.slots import Slots
from handrail_services.worker.stepping import open_slots
from handrail_services.worker.task import Outcome, Output, Task


def search_slots(task: Task) -> AbstractContextManager[Slots]:
    """Several slots are a little quicker, which is not worth making a costly environment many times."""
    return open_slots(task, 1 if env_modules() else SLOTS)


def _teacher(task: Task) -> Policy | Network:
    id = task.job.spec.teacher
    teacher = task.registry.teachers.load(id)
    if task.job.rules and not (isinstance(teacher, Policy) and teacher.rules == task.rules()):
        raise Tampered(f"the rules inside {id} are not those that it was trained with")
    return teacher


def run(task: Task) -> Outcome:
    spec, teacher = task.job.spec, _teacher(task)
    with search_slots(task) as slots:
        rules, report = distill(
            teacher,
            slots,
            max_size=spec.max_size,
            seed=spec.seed,
            steps=spec.steps,
            max_env_steps=spec.env.max_steps,
            progress=task.report,
        )
    return Outcome(report, [Output("rules", rules.source)])
