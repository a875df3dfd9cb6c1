"""How well Handrail and Stable-Baselines3 learn CartPole-v1 with the settings that dqn_speed.py times.

    python benchmarks/dqn_learning.py [--keep FILE]

Stable-Baselines3's runs take about 15 minutes, so `--keep` stores them in a file for the next time.
One rollout function plays both libraries' policies, from the same seeds. Intervals are 95%, by bootstrap.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from dqn_speed import LEARNERS, SHAPES, SHARED, cartpole

from handrail_engine.rollout import evaluation_seeds, rollout
from handrail_engine.slots import LocalSlots

STEPS = {"64x64": 20_000, "256x256": 12_000, "10x10": 20_000}
MEASURES = ("Final greedy return", "Training return, averaged over steps")


def measure(learner, shape, seed):
    actor, returns = learner(shape, STEPS[shape], seed)
    final = rollout(LocalSlots(cartpole, 20), actor, evaluation_seeds(seed, 20)).mean_return
    return [final, float(np.average(returns, weights=returns))]  # A return is also its episode's length.


def with_interval(values, baseline=(0,)):
    random = np.random.default_rng(0)
    ours, theirs = (random.choice(side, (10_000, len(side))).mean(axis=1) for side in (values, baseline))
    low, high = np.percentile(ours - theirs, [2.5, 97.5])
    return f"{np.mean(values) - np.mean(baseline):.0f} ({low:.0f} to {high:.0f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    kept = json.loads(options.keep.read_text()) if options.keep and options.keep.exists() else {}

    print("| Network, steps | Measure | Handrail | Stable-Baselines3 | Difference |")
    print("| --- | --- | --- | --- | --- |")
    for shape, steps in STEPS.items():
        ours, theirs = [], []
        for seed in range(options.seeds):
            ours.append(measure(LEARNERS["Handrail"], shape, seed))
            key = json.dumps([SHARED, SHAPES[shape], steps, seed])
            if key not in kept:
                kept[key] = measure(LEARNERS["Stable-Baselines3"], shape, seed)
                if options.keep:
                    options.keep.write_text(json.dumps(kept))
            theirs.append(kept[key])
        for name, first, second in zip(MEASURES, np.transpose(ours), np.transpose(theirs), strict=True):
            cells = [with_interval(first), with_interval(second), with_interval(first, second)]
            print(f"| {shape}, {steps:,} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
