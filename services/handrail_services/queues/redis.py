"""Job ids through RQ on Redis, and the worker that takes them."""

import secrets
from collections.abc import Mapping
from typing import Any

from redis import Redis, RedisError
from rq import Queue, SimpleWorker
from rq.serializers import JSONSerializer

from handrail.errors import InvalidInput, Unavailable
from handrail.rpc.connection import Connection
from handrail_services.queues import QUICK_KINDS
from handrail_services.worker.supervisor import Supervisor

_QUICK, _LONG = "handrail-quick", "handrail-long"


def _connect(url: str, **options: Any) -> Redis:
    try:
        redis = Redis.from_url(url, socket_connect_timeout=5, **options)
        redis.ping()
    except ValueError as error:
        raise InvalidInput(f"the Redis URL is not valid ({error}): write redis://HOST:PORT") from error
    except RedisError as error:
        raise Unavailable(f"Redis cannot be reached: {error}") from error
    return redis


class RedisQueue:
    def __init__(self, url: str) -> None:
        self._redis = _connect(url, socket_timeout=5)
        self._queues = {name: Queue(name, self._redis, serializer=JSONSerializer) for name in (_QUICK, _LONG)}

    def offer(self, jobs: Mapping[str, str]) -> None:
        try:
            present = {_job_id(delivery) for queue in self._queues.values() for delivery in queue.job_ids}
            for id, kind in jobs.items():
                if id not in present:
                    self._queues[_QUICK if kind in QUICK_KINDS else _LONG].enqueue_call(
                        "handrail.job", job_id=f"{id}_{secrets.token_hex(4)}", timeout=-1
                    )
        except RedisError as error:
            raise Unavailable(f"Redis cannot be reached: {error}") from error

    def close(self) -> None:
        self._redis.close()


def _job_id(delivery: str) -> str:
    return delivery.partition("_")[0]


class _Worker(SimpleWorker):
    """Takes only an id from a delivery. RQ would import and call whatever function Redis names."""

    supervisor: Supervisor

    def execute_job(self, job: Any, queue: Any) -> None:
        job.delete()
        self.set_state("busy")
        self.supervisor.run(_job_id(job.id))
        self.set_state("idle")

    def request_stop(self, signum: Any, frame: Any) -> None:
        self.supervisor.shut_down()
        if not self.supervisor.busy:
            raise SystemExit
        self._stop_requested = True


def work(url: str, registry: Connection) -> None:
    """Run jobs, one at a time, until the process is told to stop."""
    supervisor = Supervisor(registry)
    supervisor.check_in()
    redis = _connect(url)
    try:
        # RQ leaves its loop on some Redis errors, such as a restart in mid-job.
        while not supervisor.shutting_down:
            worker = _Worker(
                [_QUICK, _LONG], connection=redis, serializer=JSONSerializer, prepare_for_work=False
            )
            worker.supervisor = supervisor
            try:
                worker.work(logging_level="WARNING")
            except RedisError as error:
                supervisor.pause(f"Redis cannot be reached: {error}")
    finally:
        supervisor.shut_down()
