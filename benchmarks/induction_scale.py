"""Time and peak memory of `induce_trace`, report included, on 1 and 10 million rows of 8 float32 features.

    python benchmarks/induction_scale.py

Each size runs in a process of its own, whose peak memory includes the interpreter and the table.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from handrail.traces.table import Trace
from handrail_engine.induction.api import induce_trace
from handrail_engine.induction.settings import InductionSettings

BLOCK = 10_000


def table(rows):
    """Four actions with curved and slanted borders, one in ten of them taken at random."""
    random = np.random.default_rng(0)
    states, actions = random.standard_normal((rows, 8), np.float32), np.empty(rows, np.int32)
    for start in range(0, rows, BLOCK):
        a, b, c, d, e = states[start : start + BLOCK, :5].T
        best = np.argmax([a + b / 2, c - a, d * d - 1, e], axis=0)
        actions[start : start + BLOCK] = np.where(
            random.random(BLOCK) < 0.1, random.integers(4, size=BLOCK), best
        )
    episodes = np.repeat(np.arange(rows // 500, dtype=np.int32), 500)
    return Trace(states, actions, tuple("abcdefgh"), tuple("0123"), episodes=episodes)


def run(rows, algorithm):
    settings = InductionSettings(algorithm=algorithm)
    induce_trace(table(BLOCK), settings)  # Loads the compiled kernels.
    trace = table(rows)
    wall, cpu = time.perf_counter(), time.process_time()
    report = induce_trace(trace, settings).report
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return (
        f"| {rows:,} | {wall:.2f} s | {cpu:.2f} s | {trace.nbytes / 1e6:.0f} MB | {peak / 1e6:.0f} MB "
        f"| {report['size']} | {report['fidelity']:.1%} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--algorithm", default="cn2")
    algorithm = parser.parse_args().algorithm
    print("| Rows | Time | CPU time | Table | Peak memory | Size | Fidelity |\n" + "| --- " * 7 + "|")
    for rows in (1_000_000, 10_000_000):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print(pool.submit(run, rows, algorithm).result(), flush=True)


if __name__ == "__main__":
    main()
