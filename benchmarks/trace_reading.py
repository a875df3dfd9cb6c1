"""Time and peak memory of reading a trace of 8 features from CSV, Parquet and NPZ, at two sizes.

    python benchmarks/trace_reading.py [--rows 10000000]

Each file is read by a new process, whose peak resident memory includes Python and its libraries.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

FEATURES = 8


def write(path, rows):
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    random = np.random.default_rng(0)
    states = random.standard_normal((rows, FEATURES), np.float32)
    beside = {"action": random.integers(4, size=rows), "episode": np.arange(rows) // 500}
    if path.suffix == ".npz":
        np.savez(path, obs=states, **beside)
    else:
        table = pa.table({f"x{index}": states[:, index] for index in range(FEATURES)} | beside)
        (pyarrow.csv.write_csv if path.suffix == ".csv" else pyarrow.parquet.write_table)(table, path)


def read(path):
    from handrail.traces import read_trace

    start = time.perf_counter()
    trace = read_trace(path)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([len(trace), trace.states.dtype.name, seconds, trace.nbytes, peak]))


def in_new_process(*arguments):
    """Writing is done apart too: a child's peak memory starts from its parent's."""
    command = [sys.executable, __file__, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--read", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:
        return write(arguments.write, arguments.rows)
    if arguments.read:
        return read(arguments.read)
    print("| Format | Rows | Type | Seconds | Table, MB | Peak, MB | Peak / table |")
    print("| --- | ---: | --- | ---: | ---: | ---: | ---: |")
    for kind in ("csv", "parquet", "npz"):
        for size in (arguments.rows // 10, arguments.rows):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / f"trace.{kind}"
                in_new_process("--write", path, "--rows", size)
                rows, dtype, seconds, table, peak = json.loads(in_new_process("--read", path))
            sizes = f"{table / 1e6:.0f} | {peak / 1e6:.0f} | {peak / table:.2f}"
            print(f"| {kind} | {rows:,} | {dtype} | {seconds:.2f} | {sizes} |", flush=True)
    return None


if __name__ == "__main__":
    main()
