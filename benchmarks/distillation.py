"""Return and size of `distill` with its defaults, beside Orange's CN2, a cloned tree and VIPER.

    python benchmarks/distillation.py FOLDER [--tasks CartPole-v1] [--methods Handrail] [--seeds 100 101 102]

FOLDER holds the DQN zips of DLR-RM/rl-trained-agents. For each seed, all methods are measured on the same
500 episodes, which none has played before, not even for its own report. A cell is the median over the seeds.
"""

import argparse
import sys
import time
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
from distillation_peers import Peers

from handrail import load_teacher
from handrail_engine import distill
from handrail_engine.rollout import evaluation_seeds, rollout
from handrail_engine.slots import LocalSlots

TASKS = {"CartPole-v1": 4, "MountainCar-v0": 8, "Acrobot-v1": 8, "LunarLander-v3": 32}
"""With the size that Handrail is allowed."""
PEERS = {"Orange CN2": Peers.orange, "Cloned tree": Peers.tree, "VIPER": Peers.viper}
METHODS = ["Teacher", "Handrail", *PEERS]
EPISODES = 500


def measure(task, teacher, seed, methods):
    """For each method: its return, its size, and the CPU seconds that making it took."""
    with LocalSlots(partial(gymnasium.make, task), 100) as slots:
        for method in methods:
            began, note = time.process_time(), ""
            if method == "Teacher":
                actor, size = teacher.best, 0
            elif method == "Handrail":
                actor, report = distill(teacher, task, max_size=TASKS[task], seed=seed)
                size, note = actor.size, f", {report['env_steps']:,} steps, fidelity {report['fidelity']:.0%}"
            else:
                actor, size = PEERS[method](Peers(slots, teacher, seed))
            seconds = time.process_time() - began
            earned = rollout(slots, actor, evaluation_seeds(seed + 1_000_000, EPISODES)).mean_return
            print(
                f"{task}, seed {seed}, {method}: {earned:.1f}, size {size}, {seconds:.0f} s{note}",
                file=sys.stderr,
            )
            yield earned, size, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[100, 101, 102])
    arguments = parser.parse_args()
    methods = arguments.methods
    print(f"| Return, size, CPU time | {' | '.join(methods)} |\n{'| --- ' * (len(methods) + 1)}|")
    for task in arguments.tasks:
        teacher = load_teacher(next(arguments.folder.glob(f"{task.partition('-')[0]}-v*.zip")))
        medians = np.median([list(measure(task, teacher, seed, methods)) for seed in arguments.seeds], axis=0)
        cells = (
            f"{earned:.1f}" + f", {size:.0f}, {took:.0f} s" * bool(size) for earned, size, took in medians
        )
        print(f"| {task} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
