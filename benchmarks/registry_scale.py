"""Predict, listing and lineage with 1,000 versions and runs, and with 100,000.

    python benchmarks/registry_scale.py [--databases SMALL_URL LARGE_URL]

One real version, run and policy are made through the services, and their rows are then copied under new
names: ten versions to a name, each with its signature, a run, a policy, their links and audit entries.
Both registries run at once, rounds alternate, and medians are shown. A cold Predict is the first one for
a version, which the registry has not cached.
"""

import argparse
import os
import random
import statistics
import time
from contextlib import ExitStack

from serving import scratch_home, server, signed
from sqlalchemy import select

import handrail
from handrail.home import Home
from handrail_services.registry import schema
from handrail_services.registry.database import open_database

RULES = "features x, y\nactions up, down, left, right\nif x > 0.5 then left\nif x <= -0.5 then right\n"
PER_NAME, ROUNDS, CALLS = 10, 9, 10


def ref_of(number):
    return f"set{number // PER_NAME}@{number % PER_NAME + 1}"


def copies(number):
    """What differs from the real rows, by table."""
    ref, run, policy = ref_of(number), f"run-{number:012x}", f"policy-{number:012x}"
    name, key = ref.partition("@")[0], {"number": number + 2}
    pinned = key | {"version_number": number + 2}
    first = number % PER_NAME == 0
    links = [(ref, run), (run, policy)] + ([] if first else [(ref_of(number - 1), ref)])
    return {
        schema.rule_sets: [{"name": name}] * first,
        schema.versions: [key | {"ref": ref, "name": name, "version": number % PER_NAME + 1}],
        schema.signatures: [pinned],
        schema.jobs: [pinned | {"id": run}],
        schema.artifacts: [pinned | {"id": policy}],
        schema.links: [{"parent": parent, "child": child} for parent, child in links],
        schema.audit: [{"sequence": 100 + 6 * number + entry} for entry in range(6)],
    }


def fill(url, count):
    engine = open_database(url)
    with engine.begin() as db:
        real = {table: db.execute(select(table)).first()._asdict() for table in copies(0)}
        for start in range(0, count, 1_000):
            made = [copies(number) for number in range(start, start + 1_000)]
            for table, row in real.items():
                db.execute(table.insert(), [row | change for each in made for change in each[table]])
    engine.dispose()


def registry(stack, count, url):
    home = stack.enter_context(scratch_home())
    stack.enter_context(server("--database", url := url or f"sqlite:///{home}/registry.db"))
    admin = handrail.Client(Home().server().address, Home().token())
    admin.jobs.wait(admin.jobs.train("handrail/Circle-v0", 10, rules=signed(admin, "real", RULES)))
    fill(url, count)
    reader = admin.tokens.create("reader", {"default": "reader"}).token
    return calls(handrail.Client(Home().server().address, reader), count)


def calls(client, count):
    unseen = iter(random.Random(0).sample(range(count), count))
    return {
        "Predict": lambda: client.decide("real@1", [1, 0]),
        "Predict, cold": lambda: client.decide(ref_of(next(unseen)), [1, 0]),
        "List 100 versions": client.rules.list,
        "List a name's versions": lambda: client.rules.list(ref_of(next(unseen)).partition("@")[0]),
        "List 100 runs": lambda: client.jobs.list("train"),
        "List 100 policies": client.policies.list,
        "Lineage of a version": lambda: client.lineage(ref_of(next(unseen))),
        "Lineage of a policy": lambda: client.lineage(f"policy-{next(unseen):012x}"),
    }


def milliseconds(call):
    began = time.perf_counter()
    for _ in range(CALLS):
        call()
    return (time.perf_counter() - began) / CALLS * 1e3


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--databases", nargs=2, default=[None, None], help="two empty PostgreSQL databases")
    with ExitStack() as stack:
        sizes = zip((1_000, 100_000), parser.parse_args().databases, strict=True)
        small, large = (registry(stack, count, url) for count, url in sizes)
        os.sync()
        print("| Call | 1,000: ms | 100,000: ms | Ratio |")
        for name in small:
            rounds = [(milliseconds(small[name]), milliseconds(large[name])) for _ in range(ROUNDS)]
            few, many = map(statistics.median, zip(*rounds, strict=True))
            print(f"| {name} | {few:.2f} | {many:.2f} | {many / few:.2f} |", flush=True)


if __name__ == "__main__":
    main()
