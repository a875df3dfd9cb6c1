"""Job ids through RQ on Redis, and the worker that takes them."""

import os
import secrets
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from redis import Redis, RedisError
from rq import Queue
from rq.exceptions import DequeueTimeout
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
        redis = Redis.from_url(url, socket_connect_timeout=5, socket_timeout=5, **options)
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
        self._redis = _connect(url)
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


def _take(queues: list[Queue], seconds: int | None) -> str | None:
    """Only an id. RQ's own worker would import and call whatever function Redis names."""
    with _reaching_redis(), suppress(DequeueTimeout):
        if found := Queue.dequeue_any(queues, seconds, queues[0].connection, serializer=JSONSerializer):
            found[0].delete()
            return _job_id(found[0].id)
    return None


def _run_quick_jobs(spare: Supervisor, queues: list[Queue], ended: threading.Event) -> None:
    """It polls, so an idle worker, which is blocked on the queue, is always served first."""
    while not ended.wait(QUICK_WAIT_SECONDS):
        with suppress(Unavailable):
            while not (ended.is_set() or spare.shutting_down) and (id := _take(queues, None)):
                spare.run(id)


def work(url: str, registry: Connection) -> None:
    """Run jobs until SIGINT or SIGTERM: one at a time, and quick ones beside a long one."""
    supervisor, spare = Supervisor(registry), Supervisor(registry)
    supervisor.check_in()
    queues = _queues(_connect(url, client_name=_WORKER_PREFIX + secrets.token_hex(6)))

    def shut_down(*_: object) -> None:
        supervisor.shut_down()
        spare.shut_down()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, shut_down)
    while not supervisor.shutting_down:
        try:
            id = _take(queues, 1)
        except Unavailable as error:
            supervisor.pause(str(error))
            continue
        if id is not None:
            ended = threading.Event()
            (beside := threading.Thread(target=_run_quick_jobs, args=(spare, queues[:-1], ended))).start()
            try:
                supervisor.run(id)
            finally:
                ended.set()
                beside.join()
