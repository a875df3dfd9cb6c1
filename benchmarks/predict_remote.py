"""Predict through the registry, beside an empty gRPC call and beside Orange in process.

    python benchmarks/predict_remote.py

The rules are Orange's ordered CN2 on Circle, signed. The empty call goes to a bare Python server of each
kind, threaded and asyncio on uvloop, with no token and no message; the quicker one is the baseline.
Rounds alternate, the clock is wall time, and medians are shown.
"""

import argparse
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import uvloop
from serving import running, scratch_home, server, signed

import handrail
from handrail.home import Home

ROUNDS = 15


def listen(empty_server, answer):
    handlers = {"Call": grpc.unary_unary_rpc_method_handler(answer)}
    empty_server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("Empty", handlers)])
    print(empty_server.add_insecure_port("127.0.0.1:0"), flush=True)
    return empty_server


def serve_threaded():
    (empty_server := listen(grpc.server(ThreadPoolExecutor(4)), lambda *_: b"")).start()
    empty_server.wait_for_termination()


async def serve_asyncio():
    async def answer(*_):
        return b""

    await (empty_server := listen(grpc.aio.server(), answer)).start()
    await empty_server.wait_for_termination()


def medians(contestants, inputs):
    """Seconds for one input."""
    found = {name: [] for name in contestants}
    for _ in range(ROUNDS):
        for name, call in contestants.items():
            began = time.perf_counter()
            for each in inputs:
                call(each)
            found[name].append((time.perf_counter() - began) / len(inputs))
    return {name: statistics.median(times) for name, times in found.items()}


def empty_call(stack, kind):
    port = int(stack.enter_context(running(sys.executable, __file__, "--serve", kind)).stdout.readline())
    call = stack.enter_context(grpc.insecure_channel(f"127.0.0.1:{port}")).unary_unary("/Empty/Call")
    return lambda _: call(b"", wait_for_ready=True)


def compare(rows):
    from predict_local import set_up

    model, rules, states, _ = set_up(rows=rows)
    with scratch_home(), server(), ExitStack() as stack:
        local = handrail.Client()
        ref = signed(local, "circle", rules.source)
        client = handrail.Client(Home().server().address, Home().token())
        assert (client.predict(ref, states) == rules.predict(states)).all()
        empty = {f"Empty call, {kind}": empty_call(stack, kind) for kind in ("threaded", "asyncio")}
        ours = {
            "Predict": lambda state: client.decide(ref, state).action,
            "Predict, finding the home's server": lambda state: local.decide(ref, state).action,
            "Predict on a stream": stack.enter_context(client.decide_stream(ref)),
        }
        times = medians(empty | ours, states[:500].tolist())
        print(f"{len(rules.rules)} rules\n| One state | Microseconds | Against the quicker empty call |")
        for name, seconds in times.items():
            print(f"| {name} | {seconds * 1e6:.0f} | {seconds / min(map(times.get, empty)):.2f} |")

        batches = {"Orange, in process": model.predict, "Predict over gRPC": lambda x: client.predict(ref, x)}
        print("| Batch | | Million states a second | Against Orange |")
        for size in (1_000, 10_000, 100_000):
            times = medians(batches, [states[:size]] * 3)
            for name, seconds in times.items():
                ratio = times["Orange, in process"] / seconds
                print(f"| {size:,} | {name} | {size / seconds / 1e6:.2f} | {ratio:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=40_000, help="that Orange learns from")
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve == "threaded":
        serve_threaded()
    elif options.serve:
        uvloop.run(serve_asyncio())
    else:
        compare(options.rows)
