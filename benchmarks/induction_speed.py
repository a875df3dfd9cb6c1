"""Handrail's learners beside Orange's CN2 and wittgenstein's RIPPER, on 40,000 rows.

    python benchmarks/induction_speed.py cartpole-stable-baselines.npz

Handrail's time is the median of nine calls to `induce`, from arrays to a written rule set, with its kernels
compiled. A peer is timed once, fitting only. Accuracy is on episodes that nobody learned from.
"""

import argparse
import statistics
import time
from pathlib import Path

from induction_data import accuracy, circle, split_episodes
from induction_peers import Wittgenstein, orange, orange_scores

from handrail.traces import read_trace
from handrail_engine import induce

LIMITS = {"min_coverage": 250, "max_length": 4}


def timed(clock, work):
    start = clock()
    result = work()
    return clock() - start, result


def ours(algorithm, train, test, clock):
    # wittgenstein has no limit on coverage, so our RIPPER gets none either, and the longer search.
    limits = LIMITS | ({"min_coverage": 1} if algorithm == "ripper" else {})
    runs = [
        timed(clock, lambda: induce(train.states, train.actions, algorithm=algorithm, **limits))
        for _ in range(10)
    ]
    rules = runs[-1][1]
    seconds = statistics.median(seconds for seconds, _ in runs[1:])
    return seconds, rules.size, accuracy(rules.predict(test.states), test)


def peer(algorithm, train, test, clock):
    if algorithm == "ripper":
        seconds, model = timed(clock, lambda: Wittgenstein(train, 0, max_rule_conds=LIMITS["max_length"]))
        return seconds, model.size, model.accuracy(test)
    ordered = algorithm == "cn2-ordered"
    seconds, model = timed(clock, lambda: orange(train, ordered=ordered, **LIMITS))
    size, accuracies = orange_scores(model, train, test, ordered=ordered)
    return seconds, size, max(accuracies)


def main():
    algorithms = ["cn2", "cn2-ordered", "ripper"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("traces", type=Path, nargs="*", help="each with episodes and over 40,000 rows")
    parser.add_argument("--algorithms", nargs="+", choices=algorithms, default=algorithms)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy with other work")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    tasks = {"Circle": (circle(2 * arguments.seed), circle(2 * arguments.seed + 1))}
    tasks |= {path.stem: split_episodes(read_trace(path), arguments.seed) for path in arguments.traces}
    print("| Trace | Algorithm | Handrail: time, size, accuracy | Peer: time, size, accuracy | Speed-up |")
    print("| --- " * 5 + "|")
    for algorithm in arguments.algorithms:
        for name, (train, test) in tasks.items():
            results = [learner(algorithm, train, test, clock) for learner in (ours, peer)]
            cells = " | ".join(f"{seconds:.3f} s, {size}, {share:.1%}" for seconds, size, share in results)
            print(f"| {name} | {algorithm} | {cells} | {results[1][0] / results[0][0]:.0f}x |", flush=True)


if __name__ == "__main__":
    main()
