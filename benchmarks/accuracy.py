"""Cross-validated accuracy and size on small public tables, every learner with its defaults.

    python benchmarks/accuracy.py house-votes-84.csv mushroom.csv

Orange's four sample sets are always used. In a CSV file, the first column is the class.
"""

import argparse
import csv
import warnings
from pathlib import Path

import numpy as np
import Orange
from induction_peers import Wittgenstein, orange, orange_scores
from sklearn.model_selection import StratifiedKFold

from handrail.traces import ReadOptions, read_trace
from handrail_engine import induce
from handrail_engine.induction.rows import some_rows

ORANGE_SETS = ("iris", "titanic", "zoo", "heart_disease")


def tables(paths):
    for name in ORANGE_SETS:
        yield name, read_trace(Path(Orange.__file__).parent / "datasets" / f"{name}.tab")
    for path in paths:
        with path.open(newline="") as file:
            yield path.stem, read_trace(path, ReadOptions(action=next(csv.reader(file))[0]))


def folds(trace, seeds):
    for seed in seeds:
        splitter = StratifiedKFold(10, shuffle=True, random_state=seed)
        for train, test in splitter.split(trace.states, trace.actions):
            yield some_rows(trace, train), some_rows(trace, test)


def ours(algorithm):
    def score(train, test):
        rules = induce(
            train.states,
            train.actions,
            features=train.features,
            action_names=train.action_names,
            categories=train.categories,
            algorithm=algorithm,
        )
        return rules.size, np.mean(rules.predict(test.states, test.categories) == test.actions)

    return score


def by_orange(ordered):
    def score(train, test):
        size, accuracies = orange_scores(orange(train, ordered=ordered), train, test, ordered=ordered)
        return size, *accuracies

    return score


def by_wittgenstein(train, test):
    model = Wittgenstein(train, seed=0)
    return model.size, model.accuracy(test)


LEARNERS = {
    "Handrail cn2": ours("cn2"),
    "Handrail cn2-ordered": ours("cn2-ordered"),
    "Handrail ripper": ours("ripper"),
    "Orange unordered": by_orange(ordered=False),
    "Orange ordered": by_orange(ordered=True),
    "wittgenstein": by_wittgenstein,
}


def cross_validate(score, trace, seeds):
    """Mean accuracy and size. Of several scorings, the one that is better over all folds counts."""
    size, *accuracies = np.mean([score(train, test) for train, test in folds(trace, seeds)], axis=0)
    return max(accuracies), size


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", type=Path, nargs="*")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="one 10-fold split for each")
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "The least populated class")  # The zoo has four amphibians.
    traces = dict(tables(arguments.tables))
    print(f"| Accuracy, size | {' | '.join(traces)} | Mean |\n{'| --- ' * (len(traces) + 2)}|")
    for name in arguments.learners:
        cells = [cross_validate(LEARNERS[name], trace, arguments.seeds) for trace in traces.values()]
        row = " | ".join(f"{accuracy:.2%}, {size:.1f}" for accuracy, size in [*cells, np.mean(cells, axis=0)])
        print(f"| {name} | {row} |", flush=True)


if __name__ == "__main__":
    main()
