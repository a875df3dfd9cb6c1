"""Jobs while every part of a deployment is killed at random."""

import random
import time
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest
from redis import Redis, RedisError

from handrail import Trace
from handrail.errors import Unavailable
from harness import CIRCLE_RULES, eventually, public
from operations.deployment import Deployment

VICTIMS = (
    "worker-0",
    "worker-1",
    "registry",
    "induction",
    "trainer",
    "gateway",
    "redis",
    "flush",
    "postgres",
)


def strike(deployment, victim):
    if victim != "flush":
        return deployment.containers[victim].kill()
    url = deployment.services["registry"]["environment"]["HANDRAIL_REDIS"]

    def flushed():
        deployment.revive()
        with suppress(RedisError), Redis.from_url(url, ssl_ca_certs=deployment.certificate) as redis:
            return redis.flushall()

    return eventually(flushed)


@pytest.mark.parametrize(
    ("count", "rounds"),
    [(18, 1), pytest.param(100, 4, marks=[pytest.mark.drill, pytest.mark.timeout(1800)])],
)
def test_every_job_ends_once_with_its_lineage(tmp_path, keys, count, rounds):
    chance = random.Random(count)
    victims = [victim for _ in range(rounds) for victim in chance.sample(VICTIMS, len(VICTIMS))]
    strikes = dict(zip(sorted(chance.sample(range(1, count), len(victims))), victims, strict=True))
    quick = {"HANDRAIL_LEASE_SECONDS": "5", "HANDRAIL_CHECKPOINT_SECONDS": "0.2"}
    with Deployment(tmp_path, without=["workbench"], **quick) as deployment, deployment.admin() as client:

        def patiently(call):
            def attempt():
                deployment.revive()
                with suppress(Unavailable):
                    return [call()]

            return eventually(attempt, 120)[0]

        client.experts.add("ann", public(keys["ann"]))
        rules = client.rules.sign(client.rules.push("circle", CIRCLE_RULES), keys["ann"])
        states = np.random.default_rng(0).normal(size=(500, 2))
        trace = client.traces.upload(Trace.from_arrays(states, states[:, 0] > 0)).id

        def submit(number):
            once = {"request_id": f"job-{number}"}
            if number % 4 == 3:
                return client.jobs.induce(trace, f"induced-{number}", **once)
            return client.jobs.train("handrail/Circle-v0", 8_000, seed=number, rules=rules.ref, **once)

        def statuses():
            return Counter(job.status for job in patiently(lambda: client.jobs.list(limit=None)))

        ids = []
        for number in range(count):
            ids.append(patiently(lambda number=number: submit(number)).id)
            if number in strikes:
                # Workers must keep up, or every strike would fall before the first job had run.
                eventually(lambda: statuses()["queued"] < 2, 300)
                time.sleep(chance.uniform(0, 0.3))
                strike(deployment, strikes[number])
        eventually(lambda: not statuses().keys() & {"queued", "running"}, 300)

        jobs = [client.jobs.get(id) for id in ids]
        assert statuses() == {"succeeded": count}, [job.error for job in jobs if job.error]
        assert any(job.attempt > 1 for job in jobs)
        client.audit.verify()
        entries = list(client.audit.entries())
        for action in ("job.submit", "job.finish"):
            assert sorted(entry.subject for entry in entries if entry.action == action) == sorted(ids)
        runs = [job for job in jobs if job.kind == "train"]
        policies = sorted(run.result.policy for run in runs)
        assert sorted(policy.id for policy in client.policies.list(limit=None)) == policies
        assert sorted(client.lineage(rules.ref).policies) == policies
        for job in jobs:
            made = job.result.policy if job.kind == "train" else job.result.output_rules
            sources = {node.id for node in client.lineage(made).nodes if node.side < 0}
            assert sources == {job.id, rules.ref if job.kind == "train" else trace}
        assert all(client.policies.load(policy).rules.digest == rules.digest for policy in policies)
        assert len(client.rules.list(limit=None)) == 1 + count - len(runs)
        print(Counter(entry.action for entry in entries))
