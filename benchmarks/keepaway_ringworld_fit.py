"""Fit Ringworld's chance of capture to Keepaway, by maximum likelihood.

Each decision of a random Keepaway team is replayed as a Ringworld move from the same distances and angle.
The fit is the `danger_range` under which capture best predicts which of those decisions lost the ball.

    python benchmarks/keepaway_ringworld_fit.py
"""

import cmath
import math

import gymnasium
import numpy as np

from handrail_engine.rollout import rollout
from handrail_engine.slots import LocalSlots
from handrail_engine.tasks.ringworld import capture_chance, chase

EPISODES = 3000


def distances_on_the_way(state, action):
    """How far the opponent is after each step of the same move in Ringworld."""
    player, opponent, target = 0j, complex(state["dist_k1_t1"]), 0j
    if action:
        mate = f"k{action + 1}"
        target = cmath.rect(state[f"dist_k1_{mate}"], math.radians(state[f"angle_{mate}"]))
    while True:
        player, opponent = chase(player, opponent, target)
        yield abs(opponent - player)
        if abs(target - player) < 1e-6:
            return


def main():
    generator = np.random.default_rng(0)
    with LocalSlots(lambda: gymnasium.make("handrail/Keepaway-v0")) as slots:
        trace = rollout(
            slots, lambda states: generator.integers(3, size=len(states)), range(EPISODES), record=True
        ).trace
    states = [dict(zip(slots.interface.features, row, strict=True)) for row in trace.states]
    ways = [list(distances_on_the_way(*move)) for move in zip(states, trace.actions, strict=True)]
    distances, owners = np.concatenate(ways), np.repeat(np.arange(len(ways)), list(map(len, ways)))

    def log_likelihood(danger_range):
        safe = np.bincount(owners, np.log(1 + 1e-9 - capture_chance.py_func(distances, danger_range)))
        return np.where(trace.terminated, np.log(1e-6 - np.expm1(safe)), safe).sum()

    best = max((tenths / 10 for tenths in range(2, 61)), key=log_likelihood)
    print(f"{len(ways):,} decisions: danger_range={best}")
    for distance in (1, 2, 3, 5, 8):
        print(f"chance at {distance} m: {capture_chance(float(distance), best):.3f}")


if __name__ == "__main__":
    main()
