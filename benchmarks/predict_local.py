"""Local prediction against Orange's CN2 classifiers, with the same rules.

    python benchmarks/predict_local.py

`set_up` gives other benchmarks Orange's model, its rules as a RuleSet, and states that neither has seen.
"""

import argparse
import statistics
import subprocess
import sys
import time
from typing import Any, NamedTuple

import numpy as np
from induction_data import circle

from handrail.rules.check import check
from handrail.rules.ruleset import RuleSet
from handrail_engine.induction.orange import convert_orange, fit_orange, orange_predictions

ROUNDS = 5
FIRST_PARSE = """
import time, numpy
start = time.process_time()
from handrail.rules.ruleset import RuleSet
imported = time.process_time()
RuleSet.parse("features x\\nactions a\\nif x > 0 then a").predict([1])
print(imported - start, time.process_time() - imported)
"""


class Contest(NamedTuple):
    model: Any
    rules: RuleSet
    states: np.ndarray
    """States that the model has not seen."""
    training_states: np.ndarray


def set_up(ordered=True, rows=40_000, states=100_000):
    """Orange learns Circle with the thesis's limits. Only an ordered model scores its rules as we do."""
    trace = circle(seed=0, rows=rows)
    model = fit_orange(trace, ordered=ordered, min_coverage=250, max_length=4)
    rules = convert_orange(model, trace, ordered=ordered)
    return Contest(model, rules, circle(seed=1, rows=states).states, trace.states)


def seconds_each(function, inputs):
    """CPU seconds for one input, as the median of several rounds."""
    rounds = []
    for part in (inputs[start::ROUNDS] for start in range(ROUNDS)):
        began = time.process_time()
        for each in part:
            function(each)
        rounds.append((time.process_time() - began) / len(part))
    return statistics.median(rounds)


def against_orange(ordered):
    model, rules, states, training_states = set_up(ordered)
    # Our thresholds lie between two data values and Orange's on one, so a new state can fall between the two.
    seen, new = (np.mean(rules.predict(x) == orange_predictions(model, x)) for x in (training_states, states))
    print(f"\nOrange's {'ordered' if ordered else 'unordered'} CN2: {len(rules.rules)} rules")
    print(f"  the same action in {seen:.2%} of the training states and {new:.2%} of new ones")

    # Orange's `predict` skips its checks and conversions, so it is the fastest that Orange offers.
    raw = seconds_each(model.predict, list(states[:2000, None]))
    times = {
        "Orange, model(state)": seconds_each(model, list(states[:2000])),
        "Orange, model.predict(state[None])": raw,
        "Handrail, predict(array)": seconds_each(RuleSet.parse(rules.source).predict, list(states)),
        "Handrail, decide(list)": seconds_each(RuleSet.parse(rules.source).decide, states.tolist()),
    }
    for name, seconds in times.items():
        print(f"  one state  {name:36} {seconds * 1e6:9.2f} us  {raw / seconds:7.1f} x")
    theirs = seconds_each(model.predict, [states] * ROUNDS)
    for name, seconds in {
        "Orange": theirs,
        "Handrail": seconds_each(rules.predict, [states] * ROUNDS),
    }.items():
        print(f"  batch      {name:36} {len(states) / seconds / 1e6:9.2f} M/s {theirs / seconds:7.1f} x")


def random_rules(count, features):
    """Rules of three thresholds that overlap far more than induced ones, so decisions seldom repeat."""
    random = np.random.default_rng(0)
    lines = [f"features {', '.join(f'obs_{i}' for i in range(features))}", "actions 0, 1, 2, 3"]
    for _ in range(count):
        columns = random.choice(features, 3, replace=False)
        tests = [f"obs_{i} {random.choice(['>', '<='])} {random.normal():.3f}" for i in columns]
        lines.append(f"if {' and '.join(tests)} then {random.integers(4)} weight {random.integers(1, 4)}")
    return RuleSet.parse("\n".join(lines))


def scaling():
    print("\nRandom rules on a million float32 states")
    print("  rules features  decide us  predict s  decide_batch s  parse ms  check s")
    for count, features in ((20, 4), (60, 4), (60, 8), (200, 8)):
        rules = random_rules(count, features)
        states = np.random.default_rng(1).normal(size=(1_000_000, features)).astype(np.float32)
        print(
            f"  {count:5} {features:8} {seconds_each(rules.decide, states[:100_000].tolist()) * 1e6:10.2f}"
            f" {seconds_each(rules.predict, [states] * ROUNDS):10.3f}"
            f" {seconds_each(rules.decide_batch, [states] * ROUNDS):15.3f}"
            f" {seconds_each(RuleSet.parse, [rules.source] * ROUNDS) * 1e3:9.1f}"
            f" {seconds_each(check, [rules] * ROUNDS):8.2f}"
        )


def start_up():
    runs = [subprocess.check_output([sys.executable, "-c", FIRST_PARSE]).split() for _ in range(ROUNDS)]
    imported, parsed = np.median(np.array(runs, float), axis=0) * 1e3
    print(
        f"\nAfter NumPy, importing takes {imported:.0f} ms, and the first parse and decision {parsed:.0f} ms"
    )


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    against_orange(ordered=True)
    against_orange(ordered=False)
    scaling()
    start_up()
