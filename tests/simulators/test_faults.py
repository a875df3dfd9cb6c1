"""Simulators and gateways that die, stall or answer wrongly."""

import queue
import time
from contextlib import closing, contextmanager

import numpy as np
import pytest

from handrail.errors import InvalidInput, JobFailed
from handrail.rpc.connection import Connection
from handrail.v1 import simulator_pb2 as pb
from harness import eventually, free_port

ONE_NUMBER = np.zeros(1).tobytes()


def ended(lab, job):
    *_, last = lab.admin.jobs.watch(job.id)
    return last


@contextmanager
def by_hand(lab, **changes):
    """A simulator on gRPC's ordinary stream: a function that sends a message and gives the next."""
    declaration = {"name": lab.name, "version": "1", "features": [{"name": "x"}], "slots": 1}
    outbox = queue.SimpleQueue()
    outbox.put(pb.AttachRequest(declaration=declaration | {"actions": ["a", "b"]} | changes))

    def exchange(wait=True, **reply):
        if reply:
            outbox.put(pb.AttachRequest(reply=reply))
        return wait and next(responses).command

    with closing(Connection(lab.address, lab.token("simulator").token)) as connection:
        responses = connection.converse(pb.AttachRequest, iter(outbox.get, None))
        try:
            next(responses)
            yield exchange
        finally:
            outbox.put(None)
            responses.close()


def test_killing_a_simulator_and_then_the_gateway_loses_no_run_and_stores_no_false_transition(site, new_lab):
    address = f"127.0.0.1:{(port := free_port())}"
    # The server's own workers inherit the variable and go straight there. The simulator is forwarded.
    registry = site.up(variables={"HANDRAIL_GATEWAY_ADDRESS": address})
    lab, held = new_lab(site, registry.address), site.folder / "held"

    def start_gateway():
        return site.start("serve", "gateway", "--port", port, variables={"HANDRAIL_ADDRESS": lab.address})

    gateway, simulator = start_gateway(), lab.serve("Held", slots=2)
    run = lab.train(400, record_episodes=100)
    eventually(held.exists)
    simulator.kill()
    simulator.wait()
    held.unlink()
    lab.says(run, "to attach")

    lab.serve("Held", slots=2)
    eventually(held.exists)
    gateway.kill()
    lab.says(run, "waiting for the simulators' gateway")
    held.unlink()  # The step that nobody is waiting for now completes.
    start_gateway()

    job = lab.admin.jobs.wait(run)
    trace = lab.admin.traces.load(job.result.trace)
    # Each kill abandons two episodes at step 14, which leaves each slot 172 steps: eight whole episodes.
    assert (job.attempt, len(job.result.episodes), len(trace)) == (1, 16, 320)
    assert job.result.env_steps == 400 + 2 * 2 + 10 * 20
    assert not trace.terminated.any()
    states, reached = trace.states, trace.next_states
    assert np.array_equal(reached, np.stack([states[:, 0], states[:, 1] + 1, trace.actions - 1], axis=1))
    assert np.array_equal(states[:, 1], np.tile(np.arange(20), 16))


def test_a_run_goes_on_with_the_simulators_that_are_left_and_takes_in_a_new_one(lab):
    doomed = lab.serve("Paced")
    lab.serve("Paced")
    run = lab.train(10**6)
    eventually(lambda: all(each.steps for each in lab.attached()))
    doomed.kill()
    [left] = eventually(lambda: len(found := lab.attached()) == 1 and found)
    eventually(lambda: lab.attached()[0].steps > left.steps + 50)
    lab.serve("Paced")
    eventually(lambda: lab.attached()[1].steps > 50)
    assert lab.admin.jobs.get(run.id).attempt == 1


def test_a_fault_fails_the_run_with_its_cause_and_the_simulator_stays(lab):
    lab.serve("Faulty")
    causes = {
        "nan": "gave NaN for steps after 2 good steps",
        "raises": "reported: the environment failed in step: RuntimeError: the valve is stuck",
        "short": "an observation has 2 numbers, but observation_space has 3",
    }
    for fault, cause in causes.items():
        (lab.folder / "fault").write_text(fault)
        job = ended(lab, lab.train(100))
        assert (job.status, job.attempt) == ("failed", 1)
        assert cause in job.error
        assert (job.result.simulator.name, job.result.env_steps) == (lab.name, 3)
    (lab.folder / "fault").write_text("")
    assert lab.finish(100).final_return == 20
    assert lab.attached()[0].steps == 3 * 3 + 300


def test_a_step_past_its_time_out_fails_the_run_and_the_simulator_comes_back(lab):
    lab.serve("Held", step_timeout=1.5)
    with pytest.raises(JobFailed, match=r"did not answer a step within its declared 1\.5 s"):
        lab.finish(100)
    eventually(lambda: not lab.attached())
    (lab.folder / "held").unlink()
    assert lab.finish(20).final_return == 20


def test_a_reset_has_a_time_out_of_its_own(lab):
    with by_hand(lab, reset_timeout_seconds=0.1), pytest.raises(JobFailed, match=r"a reset within .* 0\.1 s"):
        lab.finish(10)


def test_a_long_idle_wait_is_no_time_out(lab):
    lab.serve("Tally", step_timeout=1.5, reset_timeout=1.5)
    lab.finish(1, max_env_steps=1)
    [before] = lab.attached()
    time.sleep(2.5)  # Past both time-outs, and a second look at the token.
    assert lab.finish(20).final_return == 20
    assert lab.attached()[0].id == before.id


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"observations": bytes(4)}, "sent 4 bytes of observations, as if they were float32: it must send 8"),
        ({"truncated": []}, "sent 1 rewards, 1 terminated and 0 truncated"),
        ({"rewards": [np.inf]}, "gave inf for the reward"),
        ({"sequence": 1}, "sent reply 1 when reply 2 was due"),
    ],
)
def test_a_wrong_answer_fails_the_run_with_the_cause(lab, reply, cause):
    right = {"observations": ONE_NUMBER, "rewards": [0], "terminated": [False], "truncated": [False]}
    with by_hand(lab) as exchange:
        run = lab.train(10)
        step = exchange(sequence=exchange().sequence, observations=ONE_NUMBER)
        exchange(wait=False, **right | {"sequence": step.sequence} | reply)
        job = ended(lab, run)
    assert job.status == "failed"
    assert cause in job.error


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": ""}, "not a valid simulator version"),
        ({"slots": 0}, "has 0 slots"),
        ({"actions": ["a", "a"]}, "2 actions named 'a'"),
        ({"actions": ["a\x1b[2J"]}, "cannot name"),
        ({"action_values": [1]}, "2 distinct action values"),
        ({"features": []}, "has 0 features"),
        ({"features": [{"name": "x", "low": 2, "high": 1}]}, "x has the empty range"),
        ({"features": [{"name": f"x{at}"} for at in range(4000)], "slots": 1024}, "fewer slots"),
        ({"step_timeout_seconds": np.nan}, "step_timeout_seconds is nan"),
    ],
)
def test_a_bad_declaration_is_refused(lab, changes, cause):
    with pytest.raises(InvalidInput, match=cause), by_hand(lab, **changes):
        pass
    assert not lab.attached()


def test_an_eleven_megabyte_reply_arrives(lab):
    features = [{"name": f"x{at}"} for at in range(1400)]
    states, flags = np.zeros((1000, 1400)).tobytes(), [True] * 1000
    with by_hand(lab, features=features, slots=1000) as exchange:
        run = lab.train(1000, max_env_steps=1000, settings={"learning_starts": 1000, "net_arch": "4"})
        step = exchange(sequence=exchange().sequence, observations=states)
        outcomes = {"observations": states, "rewards": [1] * 1000, "terminated": flags, "truncated": flags}
        exchange(wait=False, sequence=step.sequence, **outcomes)
        assert len(lab.admin.jobs.wait(run).result.episodes) == 1000


@pytest.mark.parametrize("moment", ["in a slow step", "waiting"])
def test_a_stopped_run_leaves_its_checkpoint(lab, moment):
    simulator, held = lab.serve("Held"), lab.folder / "held"
    rules = lab.signed("features steps\nactions down, up\nif steps > 3 then up\n")
    run = lab.train(1000, rules=rules)
    eventually(held.exists)
    if moment == "waiting":
        simulator.kill()
        lab.says(run, "to attach")
        lab.admin.rules.revoke(rules, "unsafe")
    else:
        lab.admin.jobs.cancel(run.id)
    job = ended(lab, run)
    assert (job.status, job.result.env_steps, len(job.result.episodes)) == ("cancelled", 30, 1)
    assert lab.admin.policies.get(job.result.policy).details.checkpoint

    if moment == "in a slow step":
        # The late reply belongs to nobody, and must not reach the next run.
        following = lab.train(20)
        lab.says(following, "busy with a step of an earlier job")
        held.unlink()
        assert lab.admin.jobs.wait(following).result.final_return == 20


def test_a_run_that_never_had_a_simulator_can_be_cancelled(lab):
    lab.says(run := lab.train(10), "to attach")
    lab.admin.jobs.cancel(run.id)
    job = ended(lab, run)
    assert (job.status, job.result) == ("cancelled", {})
