"""Jobs through Redis: what one costs, what a second worker gains, and how soon a killed one's job resumes.

    python benchmarks/jobs.py

Every setting is the default. The registry, Redis and the workers share this machine's cores. The experiment
is timed as a whole command, after a small one has warmed each worker.
"""

import argparse
import os
import socket
import statistics
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from serving import COMMAND, running, scratch_home, server

import handrail

EXPERIMENT = """
seeds = 8
[tasks.cartpole]
env = "CartPole-v1"
steps = {steps}
[arms.plain]
[arms.small]
settings = {{ net_arch = "32,32" }}
"""
JOBS = 100


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def experiment(home, name, steps):
    (file := home / f"{name}.toml").write_text(EXPERIMENT.format(steps=steps))
    began = time.perf_counter()
    subprocess.run([*COMMAND, "experiment", file, "--out", home / name], check=True, capture_output=True)
    return time.perf_counter() - began


def cost_of_a_job(client, registry):
    waits, before = [], cpu_seconds(registry)
    for seed in range(JOBS):
        began = time.perf_counter()
        client.jobs.wait(client.jobs.train("CartPole-v1", 1, seed=seed, max_env_steps=1))
        waits.append(time.perf_counter() - began)
    spent = (cpu_seconds(registry) - before) / JOBS
    print(f"A run of one step: {statistics.median(waits) * 1e3:.0f} ms, {spent * 1e3:.0f} ms of server CPU")


def cost_of_calls(client, registry):
    ref = client.rules.push("one", "features x\nactions a\nif x > 0 then a\n").ref
    for name, call, count in (
        ("Predict", lambda: client.decide(ref, [1.0], allow_draft=True), 10_000),
        ("Reading a version", lambda: client.rules.get(ref), 500),
        ("A logged write", lambda: client.rules.review(ref, "a comment"), 100),
    ):
        before = cpu_seconds(registry)
        for _ in range(count):
            call()
        print(f"{name}: {(cpu_seconds(registry) - before) / count * 1e3:.2f} ms of server CPU")


def resumption(client, registry, first, start_worker):
    def load(seconds):
        before = cpu_seconds(registry)
        time.sleep(seconds)
        return (cpu_seconds(registry) - before) / seconds

    idle, run = load(5), client.jobs.train("CartPole-v1", 10**8).id
    time.sleep(15)
    print(f"Server CPU: {idle:.1%} of a core idle, {load(10):.1%} with one long run")
    start_worker()
    reached = client.jobs.get(run).progress.done
    first.kill()
    began = time.perf_counter()
    resumed = next(job for job in client.jobs.watch(run) if job.attempt == 2 and job.progress.done)
    print(
        f"Killed at step {reached:,}; at step {resumed.progress.done:,} on another worker "
        f"after {time.perf_counter() - began:.1f} s"
    )
    client.jobs.cancel(run)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=50_000, help="of each of the experiment's 16 runs")
    steps = parser.parse_args().steps
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with scratch_home() as home, ExitStack() as stack:
        stack.enter_context(running("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""))
        time.sleep(0.5)
        registry = stack.enter_context(server("--redis", url := f"redis://127.0.0.1:{port}"))

        def start_worker():
            return stack.enter_context(running(*COMMAND, "worker", "--redis", url))

        client, times = handrail.Client(), []
        resumption(client, registry, start_worker(), start_worker)
        for count in (1, 2):
            experiment(home, f"warm-{count}", 3_000)
            times.append(experiment(home, f"timed-{count}", steps))
            if count == 1:
                cost_of_a_job(client, registry)
                cost_of_calls(client, registry)
                start_worker()
                time.sleep(2)
        one, two = times
        print(f"The experiment: {one:.1f} s on one worker, {two:.1f} s on two: {one / two:.2f} x")


if __name__ == "__main__":
    main()
