"""Each feature through the library, the gRPC client and the command, on usual inputs and on ten times those.

    python benchmarks/interfaces.py

The usual input is a CSV trace of 50,000 rows and 4 features, 20 rules, 20,000 training steps, or 100
episodes. The server is running and warm, and each time is the quicker of two, in seconds. The command's
time includes starting Python and reading its files.
"""

import argparse
import subprocess
import time

import gymnasium
import numpy as np
from predict_local import random_rules
from serving import COMMAND, scratch_home, server, signed

import handrail
import handrail_engine
from handrail.rules.check import check
from handrail.rules.diff import diff
from handrail_engine.learning.dqn import train
from handrail_engine.slots import LocalSlots


def seconds(work):
    if work is None:
        return ""
    times = []
    for _ in range(2):
        began = time.perf_counter()
        work() if callable(work) else subprocess.run(
            [*COMMAND, *work.split()], check=True, capture_output=True
        )
        times.append(time.perf_counter() - began)
    return f"{min(times):.3f}"


def cases(home, client, scale):
    """For each feature: a library call, a client call and a command line."""
    states = np.random.default_rng(scale).normal(size=(50_000 * scale, 4))
    actions = (states[:, 0] + states[:, 1] > 0) + 2 * (states[:, 2] > 0.5)
    csv, file, steps, episodes = home / f"{scale}.csv", home / f"{scale}.rules", 20_000 * scale, 100 * scale
    columns = "obs_0,obs_1,obs_2,obs_3,action"
    np.savetxt(csv, np.c_[states, actions], ["%.6f"] * 4 + ["%d"], ",", header=columns, comments="")
    trace, rules, other = handrail.read_trace(csv), random_rules(20 * scale, 4), random_rules(21 * scale, 4)
    rules.save(file)
    ref, other_ref = signed(client, "rules", rules), signed(client, "rules", other)
    jobs, env = client.jobs, "CartPole-v1"
    policy = jobs.wait(jobs.train(env, 2_000)).result.policy
    return {
        "Induce from a file": (
            lambda: handrail_engine.induce((read := handrail.read_trace(csv)).states, read.actions),
            lambda: jobs.wait(jobs.induce(handrail.read_trace(csv), "induced")),
            f"induce {csv}",
        ),
        "Push": (
            lambda: handrail.RuleSet.load(file),
            lambda: client.rules.push("r", rules),
            f"rules push {file}",
        ),
        "Sign": (
            None,
            lambda: client.rules.sign(ref, home / "key"),
            f"rules sign {ref} --key {home}/key --yes",
        ),
        "Check with a trace": (lambda: check(rules, trace), None, f"rules check {file} --trace {csv}"),
        "Diff with a trace": (
            lambda: diff(rules, other, trace),
            None,
            f"rules diff {ref} {other_ref} --trace {csv}",
        ),
        "Predict the trace": (lambda: rules.predict(states), lambda: client.predict(ref, states), None),
        "Predict one state": (None, None, f"rules predict {ref} --state 1,0,0,1"),
        "Train": (
            lambda: train(LocalSlots(lambda: gymnasium.make(env), 1), steps=steps, seed=0),
            lambda: jobs.wait(jobs.train(env, steps)),
            f"train --env {env} --steps {steps}",
        ),
        "Evaluate": (
            None,
            lambda: jobs.wait(jobs.evaluate(policy, env, episodes=episodes)),
            f"evaluate {policy} --env {env} --episodes {episodes}",
        ),
        "List versions": (None, client.rules.list, "rules list"),
        "Lineage": (None, lambda: client.lineage(policy), f"lineage {policy}"),
        "Verify the log": (None, client.audit.verify, "audit verify"),
        "Help": (None, None, "--help"),
    }


def main():
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter).parse_args()
    with scratch_home() as home, server():
        usual, large = (cases(home, handrail.Client(), scale) for scale in (1, 10))
        print("| Feature | Library | gRPC | Command | Library, 10 x | gRPC, 10 x | Command, 10 x |")
        for name in usual:
            print(f"| {name} | {' | '.join(map(seconds, usual[name] + large[name]))} |", flush=True)


if __name__ == "__main__":
    main()
