"""Opening the environment that a job names."""

from contextlib import AbstractContextManager

from handrail.client.jobs import env_modules
from handrail_engine.environments import make_env
from handrail_engine.slots import LocalSlots, Slots
from handrail_services.worker.task import Task


def open_slots(task: Task, count: int) -> AbstractContextManager[Slots]:
    env = task.job.spec.env
    return LocalSlots(lambda: make_env(env.id, env.settings, env_modules()), count)
