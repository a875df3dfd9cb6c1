"""Training steps a second on stock CartPole-v1: Handrail beside Stable-Baselines3, one thread each.

    python benchmarks/dqn_speed.py

Both take the same settings, steps and gradient updates. The clock runs from making the environment to the
trained network, after one warm-up of each, and neither evaluates. Rounds alternate, and medians are shown.
"""

import argparse
import statistics
import time

import gymnasium
import torch
from stable_baselines3 import DQN

from handrail_engine.learning.dqn import train
from handrail_engine.learning.settings import DqnSettings
from handrail_engine.slots import LocalSlots

SHARED = {
    "learning_rate": 0.001,
    "buffer_size": 100_000,
    "learning_starts": 100,
    "gamma": 0.99,
    "n_steps": 1,
    "tau": 1.0,
    "gradient_steps": 1,
    "target_update_interval": 250,
    "exploration_fraction": 0.2,
    "exploration_initial_eps": 1.0,
    "exploration_final_eps": 0.05,
    "max_grad_norm": 10,
    "device": "cpu",
}
SHAPES = {
    "10x10": {"net_arch": [10, 10], "batch_size": 32, "train_freq": 1},
    "64x64": {"net_arch": [64, 64], "batch_size": 32, "train_freq": 1},
    "256x256": {"net_arch": [256, 256], "batch_size": 64, "train_freq": 2},
}
PLAIN = {
    "loss": "huber",
    "double_q": False,
    "dueling": False,
    "scale_observations": False,
    "learning_rate_decay": 0,
    "exploration_repeat": 1,
    "eval_freq": 0,
}
"""Turns off what Stable-Baselines3's DQN does not have."""
TARGETS = {"10x10": 30, "64x64": 30, "256x256": 4}


def cartpole():
    return gymnasium.make("CartPole-v1")


def train_handrail(shape, steps, seed):
    """Gives the greedy policy, as a function of rows of states, and the training episodes' returns."""
    settings = DqnSettings(**SHARED, **SHAPES[shape], **PLAIN)
    training = train(LocalSlots(cartpole), steps=steps, seed=seed, settings=settings, evaluation_episodes=0)
    return training.policy.act_batch, [episode["return"] for episode in training.episodes]


def train_stable_baselines(shape, steps, seed):
    torch.set_num_threads(1)
    settings = SHARED | SHAPES[shape]
    model = DQN(
        "MlpPolicy", cartpole(), seed=seed, policy_kwargs={"net_arch": settings.pop("net_arch")}, **settings
    )
    model.learn(steps)
    returns = model.get_env().envs[0].get_episode_rewards()
    return lambda states: model.predict(states.astype("float32"), deterministic=True)[0], returns


LEARNERS = {"Handrail": train_handrail, "Stable-Baselines3": train_stable_baselines}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--cpu-time", action="store_true", help="for a busy machine; the default is wall time"
    )
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter

    print("| Network, batch, update every | Handrail | Stable-Baselines3 | Ratio | Target |")
    print("| --- | --- | --- | --- | --- |")
    for shape, sizes in SHAPES.items():
        rates = {name: [] for name in LEARNERS}
        for learner in LEARNERS.values():
            learner(shape, 150, 0)
        for seed in range(options.rounds):
            for name, learner in LEARNERS.items():
                start = clock()
                learner(shape, options.steps, seed)
                rates[name].append(options.steps / (clock() - start))
        ours, theirs = map(statistics.median, rates.values())
        case = f"{shape}, {sizes['batch_size']}, {sizes['train_freq']}"
        print(
            f"| {case} | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.1f} | {TARGETS[shape]} |", flush=True
        )


if __name__ == "__main__":
    main()
