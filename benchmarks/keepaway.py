"""Keepaway against the benchmark's checks, and the time of one 40-hour SARSA trial under each advice mode.

python benchmarks/keepaway.py [--episodes N] [--no-trials] [--animation docs/images/keepaway.gif]
"""

import argparse
import time
from pathlib import Path
from statistics import fmean, stdev

import numpy as np

from handrail import RuleSet
from handrail.advice import ADVICE_MODES, Adviser
from handrail.spaces import describe_env
from handrail_engine.learning.sarsa import train
from handrail_engine.learning.sarsa_settings import SarsaSettings
from handrail_engine.rollout import evaluation_seeds, rollout
from handrail_engine.slots import LocalSlots
from handrail_engine.tasks.keepaway import Keepaway

SEED = 1000
FIXED = RuleSet.load(Path(__file__).parent.parent / "examples/rules/keepaway.rules")
HEAD = "features dist_k1_t1\nactions hold, pass_near, pass_far\n"
TEAMS = {
    "random": RuleSet.parse(HEAD + "else abstain"),
    "always holding": RuleSet.parse(HEAD + "else hold"),
    "fixed policy": FIXED,
}


def checks(slots, episodes):
    for name, rules in TEAMS.items():
        played = rollout(slots, rules, evaluation_seeds(SEED, episodes), record=True)
        seconds, trace = [total / 10 for total in played.returns], played.trace
        passes = trace.rewards[(trace.actions > 0) & ~trace.terminated]
        cycles = (
            f"; the middle half of its passes take {np.percentile(passes, [25, 75])} cycles"
            if len(passes)
            else ""
        )
        print(f"{name}: {fmean(seconds):.1f} ± {stdev(seconds) / episodes**0.5:.1f} s{cycles}")


def trial(slots, mode, hours):
    settings = SarsaSettings.parse({"preset": "keepaway", "hours": hours, "eval_freq": 0})
    advice = {"adviser": Adviser(FIXED, slots.interface), "advice": mode} if mode else {}
    wall, cpu = time.perf_counter(), time.process_time()
    episodes = train(slots, steps=10**7, seed=SEED, settings=settings, **advice).episodes
    return (
        f"{time.perf_counter() - wall:.1f} s ({time.process_time() - cpu:.1f} s of CPU) for "
        f"{episodes[-1]['step']:,} decisions; the last 500 episodes hold for "
        f"{fmean(each['return'] for each in episodes[-500:]) / 10:.1f} s"
    )


def animate(file, cycles=150):
    from PIL import Image

    env = Keepaway(render_mode="rgb_array_list")
    adviser, (state, _) = Adviser(FIXED, describe_env(env)), env.reset(seed=1)
    frames, over = [], False
    while len(frames) < cycles and not over:
        state, _, over, _, _ = env.step(adviser.advise(state).action)
        frames += env.render()
    palette = Image.fromarray(frames[0]).quantize(4)
    first, *rest = (Image.fromarray(frame).quantize(palette=palette) for frame in frames)
    first.save(file, save_all=True, append_images=rest, duration=100, loop=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--no-trials", action="store_true")
    parser.add_argument("--animation", type=Path, help="write the fixed policy's play as a GIF")
    arguments = parser.parse_args()
    if arguments.animation:
        animate(arguments.animation)
    with LocalSlots(Keepaway) as slots:
        checks(slots, arguments.episodes)
        for mode in () if arguments.no_trials else (None, *ADVICE_MODES):
            trial(slots, mode, 0.01)  # Compiles.
            print(f"40 hours, {mode or 'no rules'}: {trial(slots, mode, 40)}", flush=True)


if __name__ == "__main__":
    main()
