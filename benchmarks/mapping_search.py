"""How much of some rules' worth `suggest-mapping` recovers in a task whose names say nothing.

    python benchmarks/mapping_search.py CartPole-v1 examples/rules/cartpole.rules
    python benchmarks/mapping_search.py handrail/Keepaway-v0 RINGWORLD.rules --mapping MAPPING.toml

Without --mapping, each trial shuffles the task's features, multiplies each by 0.01 to 100, and permutes its
actions; the share is of the rules' gain over random play. With it, the task is as it is, and the share is of
that mapping's return. Every figure is from episodes that the search never played.
"""

import argparse
import time

import gymnasium
import numpy as np

from handrail.rules.adapting import translate
from handrail.rules.mapping import TaskMapping
from handrail.rules.ruleset import RuleSet
from handrail_engine.environments import make_env
from handrail_engine.matching.limits import DEFAULT_STEPS
from handrail_engine.matching.search import suggest_mappings
from handrail_engine.rollout import evaluation_seeds, rollout
from handrail_engine.slots import LocalSlots


class Scrambled(gymnasium.Env):
    def __init__(self, env, seed):
        self.env, random = env.unwrapped, np.random.default_rng(seed)
        width = env.observation_space.shape[0]
        self.order, self.scales = random.permutation(width), 10 ** random.uniform(-2, 2, width)
        self.moves = random.permutation(env.action_space.n)
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (width,), np.float64)
        self.action_space = env.action_space

    def reset(self, *, seed=None, options=None):
        return self.env.reset(seed=seed)[0][self.order] * self.scales, {}

    def step(self, action):
        observation, *rest = self.env.step(self.moves[action])
        return observation[self.order] * self.scales, *rest


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("env")
    parser.add_argument("rules", type=RuleSet.load)
    parser.add_argument("--mapping", type=TaskMapping.load)
    parser.add_argument("--first-trial", type=int, default=100)
    parser.add_argument("--trials", type=int, default=5)
    parser.add_argument("--steps", type=int, default=DEFAULT_STEPS)
    parser.add_argument("--episodes", type=int, default=100)
    given = parser.parse_args()
    seeds = evaluation_seeds(0, given.episodes)

    def make(trial):
        env = make_env(given.env, {})
        if given.mapping or trial is None:
            return env
        return gymnasium.wrappers.TimeLimit(Scrambled(env, trial), env.spec.max_episode_steps)

    with LocalSlots(lambda: make(None)) as slots:
        known = translate(given.rules, given.mapping).rules if given.mapping else given.rules
        goal, random = rollout(slots, known, seeds).mean_return, np.random.default_rng(0)
        actions = len(slots.interface.actions)
        chance = rollout(slots, lambda states: random.integers(actions, size=len(states)), seeds).mean_return
    print(f"{given.env}: the right mapping {goal:.1f}, random play {chance:.1f}")
    floor, shares = 0 if given.mapping else chance, []
    for trial in range(given.first_trial, given.first_trial + given.trials):
        with LocalSlots(lambda trial=trial: make(trial)) as slots:
            start = time.process_time()
            report = suggest_mappings(given.rules, slots, steps=given.steps, seed=trial)
            seconds, best = time.process_time() - start, report["mappings"][0]
            mapping = TaskMapping(best["features"], best["actions"], best["target_features"])
            earned = rollout(slots, translate(given.rules, mapping).rules, seeds).mean_return
        shares.append((earned - floor) / (goal - floor))
        print(
            f"trial {trial}: {earned:.1f}, {shares[-1]:.0%}; {report['candidates']:,} mappings, "
            f"{report['env_steps']:,} steps, {seconds:.1f} s of CPU"
        )
    print(f"mean {np.mean(shares):.0%}, least {min(shares):.0%}")


if __name__ == "__main__":
    main()
