"""Jobs under interruption and faults."""

import json
import os
import signal
import time
from io import BytesIO

import pytest
from redis import Redis

from handrail.errors import Conflict
from handrail.v1 import jobs_pb2 as pb
from harness import eventually

ENDLESS = ("train", "--env", "CartPole-v1", "--steps", 10**9)
SHORT = ("train", "--env", "CartPole-v1", "--steps", 300)
OWN_ENV = """
import os, pathlib, time
import gymnasium

class Plant(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(2), gymnasium.spaces.Discrete(2)

    def __init__(self, fault=None, gate=None):
        self.fault, self.gate = fault, gate and pathlib.Path(gate)

    def reset(self, seed=None, options=None):
        if self.fault == "crash":
            os.kill(os.getpid(), 9)
        if self.fault == "raise":
            raise RuntimeError("the valve is stuck")
        while self.gate and not self.gate.exists():
            self.gate.with_suffix(".pid").write_text(str(os.getpid()))
            time.sleep(0.05)
        return 0, {}

    def step(self, action):
        return 0, 1.0, True, False, {}

gymnasium.register("Plant-v0", entry_point=Plant)
"""
PLANT = ("train", "--env", "plant:Plant-v0", "--steps", 20)


@pytest.fixture
def plant(site):
    site.write("plant.py", OWN_ENV)
    site.variables["HANDRAIL_ENV_MODULES"] = "plant"
    return site


def job_process(site):
    """The process that waits at the gate."""
    file = site.folder / "gate.pid"
    return int(eventually(lambda: file.exists() and file.read_text()))


def is_gone(pid):
    return "Z" in (os.popen(f"ps -o stat= -p {pid}").read() or "Z")


def test_two_commands_at_once_start_one_server_and_both_finish(site):
    commands = [site.spawn(*SHORT, "--seed", seed, "--json") for seed in (1, 2)]
    runs = [json.loads(command.communicate()[0]) for command in commands]
    assert {run["status"] for run in runs} == {"succeeded"}
    assert {run["run"] for run in site.json("runs", "list")} == {run["run"] for run in runs}


def test_a_detached_run_outlives_its_command_and_can_be_watched_or_cancelled(site):
    endless, short = site.json(*ENDLESS, "--detach"), site.json(*SHORT, "--detach")
    assert (endless["status"], endless["policy"]) == ("queued", None)
    eventually(lambda: site.client().jobs.get(endless["run"]).progress.done)
    cancelled = site.json("runs", "cancel", endless["run"])
    assert cancelled["status"] == "cancelled" and cancelled["policy"]
    assert site.json("runs", "watch", short["run"])["status"] == "succeeded"


def test_ctrl_c_cancels_that_commands_job_alone(site):
    # The first command starts the server, and a terminal signals its whole group.
    interrupted = site.spawn(*ENDLESS, process_group=0)
    eventually(site.home.server)
    jobs = site.client().jobs
    (first,) = eventually(jobs.list)
    other = site.json(*ENDLESS, "--detach")["run"]
    os.killpg(interrupted.pid, signal.SIGINT)
    complaint = interrupted.communicate()[1]
    assert (interrupted.returncode, complaint.strip()) == (130, f"Cancelled {first.id}.")
    eventually(lambda: jobs.get(first.id).status == "cancelled")
    assert eventually(lambda: jobs.get(other).progress.done) and jobs.get(other).status == "running"


def test_one_request_id_makes_one_job(site):
    jobs = site.client().jobs
    assert len({jobs.train("CartPole-v1", 10, request_id="nightly").id for _ in range(2)}) == 1
    with pytest.raises(Conflict):
        jobs.train("CartPole-v1", 20, request_id="nightly")


def test_a_users_environment_is_imported_only_when_listed_and_never_stale(site):
    site.write("plant.py", OWN_ENV)
    assert "HANDRAIL_ENV_MODULES" in site.refusal(*PLANT)
    site.variables["HANDRAIL_ENV_MODULES"] = "plant"
    assert site.json(*PLANT)["final_return"] == 1
    site.write("plant.py", OWN_ENV.replace("1.0", "2.25"))
    assert site.json(*PLANT)["final_return"] == 2.25
    author = site.client().tokens.create("author", {"default": "author"}).token
    assert "HANDRAIL_ENV_MODULES" in site.refusal(*PLANT, variables={"HANDRAIL_TOKEN": author})


def test_an_error_fails_a_job_at_once_and_a_crash_after_three_tries(plant):
    assert "the valve is stuck" in plant.refusal(*PLANT, "--env-set", "fault=raise")
    assert (
        "tried 3 times" in (line := plant.refusal(*PLANT, "--env-set", "fault=crash")) and "signal 9" in line
    )
    assert [run["attempt"] for run in plant.json("runs", "list")] == [3, 1]
    assert plant.json("policies", "list") == []


def test_a_job_that_hangs_can_still_be_cancelled(plant):
    run = plant.json(*PLANT, "--env-set", f"gate={plant.folder}/gate", "--detach")["run"]
    hung = job_process(plant)
    assert plant.json("runs", "cancel", run)["status"] == "cancelled"
    assert is_gone(hung)


def test_a_killed_workers_job_dies_with_it_and_is_finished_once_by_another(plant, redis):
    plant.up("--redis", redis, variables={"HANDRAIL_LEASE_SECONDS": "3"})
    jobs = plant.client().jobs
    run = plant.json(*PLANT, "--env-set", f"gate={plant.folder}/gate", "--detach")["run"]
    with Redis.from_url(redis) as connection:
        eventually(connection.keys)
        connection.flushall()
    worker = plant.spawn("worker", "--redis", redis)
    orphan = job_process(plant)
    worker.kill()
    eventually(lambda: is_gone(orphan))
    plant.write("gate", "")
    plant.spawn("worker", "--redis", redis)
    assert jobs.wait(run).attempt == 2
    assert len(plant.json("policies", "list")) == 1


def test_a_run_survives_a_restart_of_its_server(plant):
    run = plant.json(*PLANT, "--env-set", f"gate={plant.folder}/gate", "--detach")["run"]
    job_process(plant)
    assert plant.json("down")["stopped"]
    plant.write("gate", "")
    assert plant.json("runs", "watch", run)["status"] == "succeeded"


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "stopped"])
def test_another_worker_goes_on_from_a_checkpoint(site, redis, ending):
    site.up("--redis", redis, variables={"HANDRAIL_LEASE_SECONDS": "3"})
    # A worker that is told to stop must save by itself, long before the usual time.
    interval = {"HANDRAIL_CHECKPOINT_SECONDS": "0.1" if ending == signal.SIGKILL else "1000"}
    first, client = site.spawn("worker", "--redis", redis, variables=interval), site.client()
    run, checkpoints = site.json(*ENDLESS, "--detach")["run"], site.home.path / "files/checkpoints"
    eventually(lambda: client.jobs.get(run).progress.done > 30_000, 120)
    if ending == signal.SIGKILL:
        older = set(checkpoints.glob("*/*"))
        eventually(lambda: set(checkpoints.glob("*/*")) - older)
    first.send_signal(ending)
    first.wait()
    site.spawn("worker", "--redis", redis)
    resumed = next(job for job in client.jobs.watch(run) if job.attempt == 2 and job.progress.done)
    assert resumed.progress.done > 30_000
    assert "job.resume" in [entry.action for entry in client.audit.entries([run])]
    episodes = site.json("runs", "cancel", run)["episodes"]
    assert episodes[0]["step"] < 1_000 and [e["step"] for e in episodes] == sorted(
        e["step"] for e in episodes
    )
    eventually(lambda: not list(checkpoints.iterdir()))


@pytest.mark.parametrize("through_redis", [False, True], ids=["local", "redis"])
def test_long_runs_do_not_starve_an_induction(plant, request, through_redis):
    plant.variables["HANDRAIL_LOCAL_WORKERS"] = "1"
    if through_redis:
        plant.up("--redis", redis := request.getfixturevalue("redis"))
        plant.spawn("worker", "--redis", redis)
    for _ in range(2):
        plant.json(*PLANT, "--env-set", f"gate={plant.folder}/gate", "--detach")
    job_process(plant)
    plant.write("walk.csv", "x,action\n" + "".join(f"{n},{n > 0}\n" for n in range(-50, 50)))
    assert plant.json("induce", "walk.csv")["ref"] == "walk@1"
    assert [run["status"] for run in plant.json("runs", "list")] == ["queued", "running"]
    plant.write("gate", "")


def test_a_job_that_outlasts_many_leases_runs_once(plant, redis):
    plant.up("--redis", redis, variables={"HANDRAIL_LEASE_SECONDS": "3"})
    for _ in range(2):
        plant.spawn("worker", "--redis", redis)
    run = plant.json(*PLANT, "--env-set", f"gate={plant.folder}/gate", "--detach")["run"]
    job_process(plant)
    time.sleep(7)
    plant.write("gate", "")
    assert plant.client().jobs.wait(run).attempt == 1


def test_an_attempt_that_was_given_up_can_store_nothing(site, redis):
    site.up("--redis", redis)
    client = site.client()
    call, run = client.connection.call, client.jobs.train("CartPole-v1", 10).id
    stale = pb.Attempt(job=run, number=call(pb.ClaimJobRequest(id=run)).job.attempt)
    assert not call(pb.ClaimJobRequest(id=run)).HasField("job")
    call(pb.ReleaseJobRequest(attempt=stale))
    call(pb.ClaimJobRequest(id=run))
    finish = pb.FinishJobRequest(attempt=stale, outputs=[pb.Output(kind="policy")])
    for late in (finish, pb.SaveCheckpointRequest(attempt=stale)):
        with pytest.raises(Conflict, match=r"attempt 1 of .* is over"):
            client.connection.upload(late, [BytesIO(b"late")])
    assert (client.jobs.get(run).status, client.policies.list()) == ("running", [])


def test_a_run_says_which_checkpoint_it_kept(site):
    short = ("train", "--env", "CartPole-v1", "--steps", "300", "--set", "eval_freq=0")
    run = site.json(*short)
    assert run["kept_step"] == run["trained_steps"] == 300
