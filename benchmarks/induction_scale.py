"""Time and peak memory of `handrail induce`, from file to rules, on 1 and 10 million rows of 8 features.

    python benchmarks/induction_scale.py [--formats npz parquet csv]

Each file gets a new server, which a small induction warms up. The time covers reading, uploading, storing,
the job and its report. Memory is resident memory, with Python, its libraries and mapped files. Linux only.
The table is the arrays of the stored trace: float32, but float64 from CSV, whose numbers are text.
"""

import argparse
import json
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from serving import COMMAND, scratch_home

from handrail import Client
from handrail.home import Home

BLOCK = 10_000
FEATURES = "abcdefgh"


def write(path, rows):
    """Four actions with curved and slanted borders, one in ten of them taken at random."""
    random = np.random.default_rng(0)
    states, actions = random.standard_normal((rows, len(FEATURES)), np.float32), np.empty(rows, np.int32)
    for start in range(0, rows, BLOCK):
        a, b, c, d, e = states[start : start + BLOCK, :5].T
        best = np.argmax([a + b / 2, c - a, d * d - 1, e], axis=0)
        actions[start : start + BLOCK] = np.where(
            random.random(BLOCK) < 0.1, random.integers(4, size=BLOCK), best
        )
    beside = {"action": actions, "episode": np.arange(rows, dtype=np.int32) // 500}
    if path.suffix == ".npz":
        np.savez(path, obs=states, **beside)
    else:
        table = pa.table(dict(zip(FEATURES, states.T, strict=True)) | beside)
        (pyarrow.csv.write_csv if path.suffix == ".csv" else pyarrow.parquet.write_table)(table, path)


def resident(process):
    """Bytes now, and at the most so far."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return [1024 * int(re.search(rf"{name}:\s*(\d+)", status)[1]) for name in ("VmRSS", "VmHWM")]


def start(path):
    return psutil.Popen(
        [*COMMAND, "induce", path, "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def measure(home, path):
    """The report, the seconds, the peak of the largest process, and the peak of all together."""
    server = psutil.Process(home.server().pid)
    services = [server, *server.children(recursive=True)]
    began, largest, together = time.perf_counter(), 0, 0
    command = start(path)
    while command.poll() is None:
        with suppress(FileNotFoundError, ProcessLookupError, TypeError):  # The command has just ended.
            now, most = zip(*map(resident, [command, *services]), strict=True)
            largest, together = max(largest, *most), max(together, sum(now))
        time.sleep(0.01)
    return json.load(command.stdout), time.perf_counter() - began, largest, together


def run(format, rows):
    with scratch_home() as folder:
        home, small, large = Home(folder), *(folder / f"{n}.{format}" for n in "sl")
        write(small, BLOCK)
        write(large, rows)
        start(small).communicate()
        report, seconds, largest, together = measure(home, large)
        assert report.get("rows") == rows, report
        with Client() as client:
            table = client.traces.load(report["trace"]).nbytes
    memory = " | ".join(f"{peak / 1e6:.0f} MB ({peak / table:.1f}x)" for peak in (largest, together))
    return seconds, f"{table / 1e6:.0f} MB | {memory} | {report['size']} | {report['fidelity']:.1%}"


def main():
    formats = ["npz", "parquet", "csv"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--formats", nargs="+", choices=formats, default=formats)
    arguments = parser.parse_args()
    print("| File | Rows | Time | Table | Largest process | All processes | Size | Fidelity |")
    print("| --- " * 8 + "|")
    for format in arguments.formats:
        first = None
        for rows in (1_000_000, 10_000_000):
            seconds, rest = run(format, rows)
            first = first or seconds
            print(f"| {format} | {rows:,} | {seconds:.1f} s ({seconds / first:.1f}x) | {rest} |", flush=True)


if __name__ == "__main__":
    main()
