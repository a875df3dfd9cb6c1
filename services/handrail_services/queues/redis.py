"""Job ids through RQ on Redis, and the worker that takes them."""

import os
import secrets
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from redis import Redis, RedisError
from rq import Queue, SimpleWorker
from rq.serializers import JSONSerializer

from handrail.errors import InvalidInput, Unavailable
from handrail.rpc.connection import Connection
from handrail_services.queues import QUICK_KINDS, QUICK_WAIT_SECONDS, rank
from handrail_services.worker.supervisor import Supervisor

_WORKER_PREFIX = "handrail-worker-"


@contextmanager
def _reaching_redis() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise Unavailable(f"Redis cannot be reached: {error}") from error


def _connect(url: str, **options: Any) -> Redis:
    if url.startswith("rediss:") and (authority := os.environ.get("HANDRAIL_CA")):
        options["ssl_ca_certs"] = authority
    try:
        redis = Redis.from_url(url, socket_connect_timeout=5, **options)
    except ValueError as error:
        raise InvalidInput("the Redis URL is not valid: write redis://HOST:PORT") from error
    with _reaching_redis():
        redis.ping()
    return redis


def _queues(redis: Redis) -> list[Queue]:
    """In the order of `rank`."""
    return [Queue(f"handrail-{name}", redis, serializer=JSONSerializer) for name in (*QUICK_KINDS, "long")]


class RedisQueue:
    def __init__(self, url: str) -> None:
        self._redis = _connect(url, socket_timeout=5)
        self._queues = _queues(self._redis)

    def offer(self, jobs: Mapping[str, str]) -> None:
        with _reaching_redis():
            present = {_job_id(delivery) for queue in self._queues for delivery in queue.job_ids}
            for id, kind in jobs.items():
                if id not in present:
                    self._queues[rank(kind)].enqueue_call(
                        "handrail.job", job_id=f"{id}_{secrets.token_hex(4)}", timeout=-1
                    )

    def workers(self) -> int:
        """Counted by their connections, because RQ's own list goes when Redis is flushed."""
        with _reaching_redis():
            names = {client["name"] for client in self._redis.client_list()}
        return sum(name.startswith(_WORKER_PREFIX) for name in names)

    def close(self) -> None:
        self._redis.close()


def _job_id(delivery: str) -> str:
    return delivery.partition("_")[0]


def _run(supervisor: Supervisor, delivery: Any) -> None:
    """Takes only an id from a delivery. RQ would import and call whatever function Redis names."""
    delivery.delete()
    supervisor.run(_job_id(delivery.id))


class _Worker(SimpleWorker):
    max_connection_wait_time = 2.0
    supervisor: Supervisor
    spare: Supervisor

    def execute_job(self, job: Any, queue: Any) -> None:
        self.set_state("busy")
        ended = threading.Event()
        beside = threading.Thread(target=self._run_quick_jobs, args=(ended,))
        beside.start()
        try:
            _run(self.supervisor, job)
        finally:
            ended.set()
            beside.join()
        self.set_state("idle")

    def _run_quick_jobs(self, ended: threading.Event) -> None:
        """It polls, so an idle worker, which is blocked on the queue, is always served first."""
        while not ended.wait(QUICK_WAIT_SECONDS):
            with suppress(RedisError):
                while not ended.is_set() and (
                    found := Queue.dequeue_any(
                        self.queues[:-1], None, self.connection, serializer=JSONSerializer
                    )
                ):
                    _run(self.spare, found[0])

    def request_stop(self, signum: Any, frame: Any) -> None:
        self.supervisor.shut_down()
        self.spare.shut_down()
        if not (self.supervisor.busy or self.spare.busy):
            raise SystemExit
        self._stop_requested = True


def work(url: str, registry: Connection) -> None:
    """Run jobs until the process is told to stop: one at a time, and quick ones beside a long one."""
    supervisor, spare = Supervisor(registry), Supervisor(registry)
    supervisor.check_in()
    redis = _connect(url, client_name=_WORKER_PREFIX + secrets.token_hex(6))
    try:
        # RQ leaves its loop on some Redis errors, such as a restart in mid-job.
        while not supervisor.shutting_down:
            worker = _Worker(
                _queues(redis), connection=redis, serializer=JSONSerializer, prepare_for_work=False
            )
            worker.supervisor, worker.spare = supervisor, spare
            try:
                worker.work(logging_level="WARNING")
            except RedisError as error:
                supervisor.pause(f"Redis cannot be reached: {error}")
    finally:
        supervisor.shut_down()
