"""CN2's two covering loops (Clark and Niblett 1989; Clark and Boswell 1991)."""

import math

import numpy as np

from handrail_engine.induction import kernels
from handrail_engine.induction.draft import Draft, Floats, Goal, Rows, Rule, as_list
from handrail_engine.induction.search import Found, Search

MOST_RULES = 500
HEAVIEST_VOTE = 5
_SIGNIFICANT = 2.7
"""The likelihood ratio that chance exceeds one time in ten."""


def _goal(search: Search, action: int, prior: float, weight: float, laplace: bool) -> Goal:
    if laplace:
        actions = float(np.count_nonzero(search.sample.totals))
        return Goal(action, kernels.M_ESTIMATE, 1 / actions, actions, search.min_coverage)
    # An m this large prefers broad rules to pure slivers, and most of all where there are few rows.
    m = 4 * math.sqrt(weight) + 0.03 * weight
    return Goal(action, kernels.M_ESTIMATE, prior, m, search.min_coverage)


def _beats_chance(found: Found, prior: float) -> bool:
    if found.positive <= prior * found.total:
        return False
    sides = ((found.positive, prior), (found.total - found.positive, 1 - prior))
    ratio = sum(
        seen * math.log(seen / (found.total * share)) for seen, share in sides if min(seen, share) > 0
    )
    return 2 * ratio >= _SIGNIFICANT


def _vote(positive: float, negative: float) -> int:
    """The log odds that the rule is right, as a small whole number."""
    return min(HEAVIEST_VOTE, max(1, round(math.log((positive + 1) / (max(negative, 0) + 1)))))


def unordered(search: Search, laplace: bool) -> Draft:
    """For each action: find a rule, set aside the rows of that action which it covers, and repeat."""
    sample = search.sample
    present = np.flatnonzero(sample.totals).tolist()
    rules: list[Rule] = []
    uncovered = sample.everything
    for action in present:
        weight = float(sample.totals[action])
        prior = weight / sample.rows
        goal = _goal(search, action, prior, weight, laplace)
        rows, others = sample.everything, sample.actions != action
        for _ in range(max(1, MOST_RULES // len(present))):
            found = search.best_rule(rows, [goal])
            if found is None or not _beats_chance(found, prior):
                break
            fires = sample.fires(found.conditions)
            rules.append(Rule(found.conditions, action, _vote(*sample.weigh(fires, action))))
            rows, uncovered = sample.narrow(rows, others | ~fires), sample.narrow(uncovered, ~fires)
    return Draft(tuple(rules), sample.majority(uncovered), ordered=False)


def ordered(search: Search, laplace: bool) -> Draft:
    """Find the best rule for any action, set aside every row that it covers, and repeat."""
    sample = search.sample
    rules: list[Rule] = []
    rows, left = sample.everything, sample.totals
    while len(rules) < MOST_RULES and (found := _next_in_list(search, rows, left, laplace)):
        rules.append(Rule(found.conditions, found.goal.action))
        fires = sample.fires(found.conditions)
        left = left - sample.action_weights(sample.narrow(rows, fires))
        rows = sample.narrow(rows, ~fires)
    return as_list(rules, sample.majority(rows))


def _next_in_list(search: Search, rows: Rows, left: Floats, laplace: bool) -> Found | None:
    """The most precise rule that beats chance. `left` is each action's weight in the rows."""
    actions, remaining = np.flatnonzero(left > 1e-6).tolist(), float(left.sum())
    if len(actions) < 2:
        return None
    weight = (search.sample.rows + remaining) / 2 / len(actions)
    goals = [_goal(search, action, 1 / len(actions), weight, laplace) for action in actions]
    while found := search.best_rule(rows, goals):
        if _beats_chance(found, float(left[found.goal.action]) / remaining):
            return found
        goals.remove(found.goal)  # A common action's rules look precise even when they say nothing.
    return None
