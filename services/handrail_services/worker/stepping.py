"""Opening the environment that a job names."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from handrail.client.jobs import env_modules
from handrail.errors import HandrailError
from handrail.simulators.names import is_simulator, parse_simulator
from handrail.v1.simulator_pb2 import Terms
from handrail_engine.environments import make_env
from handrail_engine.slots import LocalSlots, Slots
from handrail_services.worker.leased_slots import LeasedSlots
from handrail_services.worker.leasing import Lease
from handrail_services.worker.task import Task


def open_slots(task: Task, count: int) -> AbstractContextManager[Slots]:
    """A simulator gives as many slots as it offers, unless the user set `n_envs`: see `Slots.count`."""
    spec = task.job.spec
    if is_simulator(spec.env.id):
        return _leased(task, count if "n_envs" in spec.get("settings", {}) else 0)
    return LocalSlots(lambda: make_env(spec.env.id, spec.env.settings, env_modules()), count)


@contextmanager
def _leased(task: Task, count: int) -> Iterator[Slots]:
    job, (name, version) = task.job, parse_simulator(task.job.spec.env.id)
    # A job that opens its environment twice must get the same simulator both times.
    pinned = task.facts.get("simulator", {}).get("fingerprint")
    terms = Terms(job=job.id, team=job.team, name=name, version=version, fingerprint=pinned, slots=count)
    with closing(Lease(task, terms)) as lease:
        slots = LeasedSlots(lease)
        task.facts["simulator"] = {
            "name": name,
            "version": terms.version,
            "fingerprint": terms.fingerprint,
            "slots": slots.count,
            "seeded": not slots.declaration.ignores_seeds,
        }
        try:
            yield slots
        except HandrailError:
            task.facts["env_steps"] = slots.spent  # A failed job has no other result.
            raise
