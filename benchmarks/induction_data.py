"""The traces that the induction benchmarks learn from, each with held-out episodes."""

import gymnasium
import numpy as np

import handrail_engine  # noqa: F401  (registers the Circle task)
from handrail.traces.table import Trace
from handrail_engine.induction.rows import some_rows

ROWS = 40_000


def circle(seed, rows=ROWS):
    """Step toward the origin along the longer axis, with one action in ten taken at random."""
    env, random = gymnasium.make("handrail/Circle-v0"), np.random.default_rng(seed)
    states, actions, episodes = [], [], []
    while len(states) < rows:
        episode, done = episodes[-1] + 1 if episodes else 0, False
        state, _ = env.reset(seed=int(random.integers(2**31)))
        while not done:
            x, y = state
            action = random.integers(4) if random.random() < 0.1 else np.argmax([-y, y, x, -x])
            states.append(np.array(state))
            actions.append(action)
            episodes.append(episode)
            state, _, terminated, truncated, _ = env.step(int(action))
            done = terminated or truncated
    names = ("up", "down", "left", "right")
    return Trace(np.array(states), np.array(actions), ("x", "y"), names, episodes=np.array(episodes))


def split_episodes(trace, seed, rows=ROWS):
    """`rows` rows from shuffled episodes to learn from, and the episodes that they leave untouched."""
    rank = np.random.default_rng(seed).permutation(trace.episodes.max() + 1)[trace.episodes]
    order = np.argsort(rank, kind="stable")
    return some_rows(trace, order[:rows]), some_rows(trace, rank > rank[order[rows - 1]])


def accuracy(predicted, trace):
    return float(np.mean(predicted == trace.actions))
