"""Steps a second on CartPole-v1 through the gateway, beside dm_env_rpc and Stable-Baselines3.

    pip install dm_env_rpc
    python benchmarks/simulator_speed.py

The server (`handrail up`), the simulator (`serve_simulator`) and the dm_env_rpc server each have a process,
on loopback. Rounds alternate after a warm-up, the clock is wall time, and medians are shown.

Stepping plays random actions and resets finished episodes, through the slots that jobs use.
Training is a whole job: the clock runs from submitting it to holding its result, so it includes queueing,
leasing and storing the policy. Stable-Baselines3 steps in its own process, with the settings of dqn_speed.py.
Neither evaluates.
"""

import argparse
import random
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from threading import Event

import grpc
import gymnasium
import numpy as np
from dm_env_rpc.v1 import connection, dm_env_rpc_pb2, dm_env_rpc_pb2_grpc, tensor_utils
from serving import scratch_home, server

import handrail

ACTION, OBSERVATION, REWARD = 1, 1, 2


def cartpole():
    return gymnasium.make("CartPole-v1", disable_env_checker=True)


class CartPoleService(dm_env_rpc_pb2_grpc.EnvironmentServicer):
    """Only steps: as that protocol has it, a step after an ending begins the next episode."""

    def Process(self, requests, context):
        env, over = cartpole(), True
        for request in requests:
            if over:
                state, reward, over = env.reset()[0], 0.0, False
            else:
                action = tensor_utils.unpack_tensor(request.step.actions[ACTION])
                state, reward, terminated, truncated, _ = env.step(action)
                over = terminated or truncated
            step = dm_env_rpc_pb2.StepResponse(
                state=dm_env_rpc_pb2.TERMINATED if over else dm_env_rpc_pb2.RUNNING,
                observations={
                    OBSERVATION: tensor_utils.pack_tensor(state),
                    REWARD: tensor_utils.pack_tensor(reward),
                },
            )
            yield dm_env_rpc_pb2.EnvironmentResponse(step=step)


def serve_dm_env_rpc():
    server = grpc.server(ThreadPoolExecutor(1))
    dm_env_rpc_pb2_grpc.add_EnvironmentServicer_to_server(CartPoleService(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(f"127.0.0.1:{port}", flush=True)
    server.wait_for_termination()


def step_dm_env_rpc(address, steps):
    """Steps that begin an episode count too, which favours it."""
    with grpc.insecure_channel(address) as channel, closing(connection.Connection(channel)) as link:
        for _ in range(steps):
            action = tensor_utils.pack_tensor(random.getrandbits(1), dtype=np.int32)
            request = dm_env_rpc_pb2.StepRequest(
                actions={ACTION: action}, requested_observations=[OBSERVATION, REWARD]
            )
            observations = link.send(request).observations
            tensor_utils.unpack_tensor(observations[OBSERVATION])
            tensor_utils.unpack_tensor(observations[REWARD])


class NoSupervisor:
    def send(self, **progress):
        pass


def step_handrail(client, name, steps):
    from handrail.rpc.records import from_json
    from handrail_services.worker.stepping import open_slots
    from handrail_services.worker.task import Task

    job = from_json(f'{{"id": "benchmark", "team": "default", "spec": {{"env": {{"id": "sim:{name}"}}}}}}')
    with open_slots(Task(job, None, client, None, NoSupervisor(), Event()), 1) as slots:
        over = every = range(slots.count)
        for _ in range(steps // slots.count):
            slots.reset({slot: random.getrandbits(30) for slot in over})
            outcomes = slots.step({slot: random.getrandbits(1) for slot in every})
            assert len(outcomes) == slots.count
            over = [
                slot for slot, (_, _, terminated, truncated) in outcomes.items() if terminated or truncated
            ]


def train_handrail(client, settings, steps):
    job = client.jobs.wait(client.jobs.train("sim:one", steps, settings=settings, max_env_steps=steps))
    assert job.result.env_steps == steps


def rates(rounds, *contestants):
    """Each contestant is a function and the steps to give it."""
    found = [[] for _ in contestants]
    for run, _ in contestants:
        run(256)
    for _ in range(rounds):
        for (run, steps), own in zip(contestants, found, strict=True):
            start = time.perf_counter()
            run(steps)
            own.append(steps / (time.perf_counter() - start))
    return map(statistics.median, found)


@contextmanager
def running(*arguments):
    """The first line that a process prints, once it has."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, *arguments], **pipes) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def show(case, ours, peer, theirs, target):
    print(f"| {case} | {ours:,.0f} | {peer} | {theirs:,.0f} | {ours / theirs:.1f} | {target} |", flush=True)


def compare(options, client, dm_address):
    from dqn_speed import PLAIN, SHAPES, SHARED, train_stable_baselines

    print("| Case | Handrail | Peer | Peer's rate | Ratio | Target |\n| --- | --- | --- | --- | --- | --- |")
    many, one, theirs = rates(
        options.rounds,
        (partial(step_handrail, client, "many"), 64_000),
        (partial(step_handrail, client, "one"), 4000),
        (partial(step_dm_env_rpc, dm_address), 4000),
    )
    show("Stepping 64 slots", many, "dm_env_rpc", theirs, 10)
    show("Stepping 1 slot", one, "dm_env_rpc", theirs, "")
    for shape in options.shapes:
        ours, theirs = rates(
            options.rounds,
            (partial(train_handrail, client, SHARED | SHAPES[shape] | PLAIN), options.steps),
            (partial(train_stable_baselines, shape, seed=0), options.steps),
        )
        show(f"Training {shape}, 1 slot", ours, "Stable-Baselines3", theirs, 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=10_000, help="of each training run")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--shapes", nargs="*", default=["64x64"], help="networks, as in dqn_speed.py")
    parser.add_argument("--serve", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve == ["dm_env_rpc"]:
        serve_dm_env_rpc()
    elif options.serve:
        handrail.serve_simulator(cartpole, options.serve[0], int(options.serve[1]))
    else:
        with scratch_home(), server(), ExitStack() as stack:
            stack.enter_context(running(__file__, "--serve", "one", "1"))
            stack.enter_context(running(__file__, "--serve", "many", "64"))
            dm_address = stack.enter_context(running(__file__, "--serve", "dm_env_rpc"))
            compare(options, stack.enter_context(handrail.Client()), dm_address)


if __name__ == "__main__":
    main()
