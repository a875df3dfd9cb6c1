"""Other ways from a teacher to something readable. Each gives (actor, size): the best of its variants.

An actor is a rule set, or a function from rows of features to actions.
"""

from functools import partial
from itertools import islice

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from handrail_engine.episodes import training_seeds
from handrail_engine.induction.orange import convert_orange, fit_orange, orange_predictions
from handrail_engine.induction.rows import some_rows
from handrail_engine.rollout import rollout

TRACE_ROWS = 20_000
LEAVES = (4, 8, 16, 32)
VIPER_ROUNDS = 10
ROUND_EPISODES = 10
CHOOSING_EPISODES = 40


class Peers:
    def __init__(self, slots, teacher, seed):
        self.slots, self.teacher, self.seed, self.seeds = slots, teacher, seed, training_seeds(seed)
        first = self.play(teacher.best, ROUND_EPISODES)
        trace = self.play(teacher.best, int(1.3 * TRACE_ROWS / np.mean(first.lengths)) + 1).trace
        self.trace = some_rows(trace, slice(TRACE_ROWS))

    def play(self, actor, episodes):
        return rollout(self.slots, actor, list(islice(self.seeds, episodes)), record=True)

    def best(self, candidates):
        seeds = list(islice(self.seeds, CHOOSING_EPISODES))
        return max(candidates, key=lambda each: (rollout(self.slots, each[0], seeds).mean_return, -each[1]))

    def orange(self):
        """CN2 with coverage 250 and length 4: ordered, unordered, and unordered as a plain vote."""
        candidates = []
        for ordered in (True, False):
            model = fit_orange(self.trace, ordered=ordered, min_coverage=250, max_length=4)
            rules = convert_orange(model, self.trace, ordered=ordered)
            candidates.append((rules, rules.size))
        return self.best([*candidates, (partial(orange_predictions, model), rules.size)])

    def fit(self, leaves, states, actions, weights=None):
        """A tree's size counts each test once, though as rules it would be repeated for every leaf below."""
        tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=self.seed)
        return tree.fit(states, actions, weights).predict, tree.get_n_leaves() - 1

    def tree(self):
        return self.best([self.fit(leaves, self.trace.states, self.trace.actions) for leaves in LEAVES])

    def viper(self):
        """DAgger, with each state weighted by the gap between its best and worst Q (Bastani et al. 2018)."""
        candidates = []
        for leaves in LEAVES:
            states, rounds = self.trace.states[: TRACE_ROWS // 4], []
            values = self.teacher.values(states)
            for _ in range(VIPER_ROUNDS):
                fitted = self.fit(leaves, states, values.argmax(axis=1), np.ptp(values, axis=1))
                played = self.play(fitted[0], ROUND_EPISODES)
                rounds.append((played.mean_return, fitted))
                states = np.concatenate([states, played.trace.states])
                values = np.concatenate([values, self.teacher.values(played.trace.states)])
            candidates += [fitted for _, fitted in sorted(rounds, key=lambda each: -each[0])[:2]]
        return self.best(candidates)
