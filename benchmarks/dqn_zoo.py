"""The default DQN, with no rules, within the step budgets of the Stable-Baselines3 Zoo.

    python benchmarks/dqn_zoo.py [--seeds 20] [TASK ...]

Each stored policy plays 30 episodes on seeds that neither trained nor chose it. LunarLander needs Box2D.
"""

import argparse
from functools import partial
from statistics import median

import gymnasium

from handrail_engine.learning.dqn import train
from handrail_engine.slots import LocalSlots

BUDGETS_AND_TARGETS = {
    "CartPole-v1": (50_000, 475),
    "MountainCar-v0": (120_000, -110),
    "Acrobot-v1": (100_000, -100),
    "LunarLander-v3": (100_000, 155),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="*", default=list(BUDGETS_AND_TARGETS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=3000)
    options = parser.parse_args()

    print("| Task | Steps | Median return | Target | Worst to best | Seeds at the target |")
    print("| --- | --- | --- | --- | --- | --- |")
    for task in options.tasks:
        (steps, target), slots = BUDGETS_AND_TARGETS[task], LocalSlots(partial(gymnasium.make, task))
        returns = [
            train(slots, steps=steps, seed=options.first_seed + seed, evaluation_episodes=30).final_return
            for seed in range(options.seeds)
        ]
        span, met = f"{min(returns):.0f} to {max(returns):.0f}", sum(each >= target for each in returns)
        row = task, f"{steps:,}", f"{median(returns):.1f}", target, span, f"{met} of {len(returns)}"
        print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
