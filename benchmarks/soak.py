"""Many connected clients calling Predict for a long time: errors, latency, and the registry's memory.

    python benchmarks/soak.py [--clients 200] [--minutes 10] [--pause 0.1]

Each client has a connection, a token and a thread of its own, and pauses between calls as a control loop
does. Every answer is checked. A version is pushed each five seconds, which empties the registry's cache.
"""

import argparse
import random
import threading
import time
from collections import Counter
from pathlib import Path

import numpy as np
from serving import scratch_home, server, signed

import handrail
from handrail.errors import HandrailError
from handrail.home import Home

RULES = "features x, y\nactions left, right\nif x > y then left\nelse right\n"


def resident_mib(pid):
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmRSS:")[2].split()[0]) / 1024


def call_until(done, client, ref, pause, latencies, errors):
    while not done.wait(random.uniform(0, 2 * pause)):
        x, y, began = random.random(), random.random(), time.perf_counter()
        try:
            if client.decide(ref, [x, y]).action != ("left" if x > y else "right"):
                errors.append("a wrong answer")
        except HandrailError as error:
            errors.append(str(error))
        latencies.append(time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--pause", type=float, default=0.1, help="mean seconds between a client's calls")
    options = parser.parse_args()
    with scratch_home(), server() as registry:
        admin, done, latencies, errors = handrail.Client(), threading.Event(), [], []
        ref = signed(admin, "soak", RULES)
        for number in range(options.clients):
            token = admin.tokens.create(f"client-{number}", {"default": "reader"}).token
            given = (
                done,
                handrail.Client(Home().server().address, token),
                ref,
                options.pause,
                latencies,
                errors,
            )
            threading.Thread(target=call_until, args=given).start()
        print("| Minute | Calls | Errors | Median ms | 99th percentile ms | Registry MiB |")
        for minute in range(1, options.minutes + 1):
            for _ in range(12):
                time.sleep(5)
                admin.rules.push("other", RULES)
            taken, latencies[:] = np.array(latencies) * 1e3, []
            middle, tail = np.percentile(taken, [50, 99])
            cells = f"{len(taken):,} | {len(errors)} | {middle:.2f} | {tail:.1f}"
            print(f"| {minute} | {cells} | {resident_mib(registry.pid):.1f} |", flush=True)
        done.set()
        time.sleep(1)
    for error, count in Counter(errors).items():
        print(count, error)


if __name__ == "__main__":
    main()
