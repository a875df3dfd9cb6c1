import shutil
import signal
import subprocess
import sys
from itertools import takewhile

from harness import CART_RULES, ROOT, eventually, program

OWN_LOOP = ROOT / "examples/own_loop.py"


def test_the_javascript_simulator_passes_the_check_and_is_learned(lab):
    folder = shutil.copytree(
        ROOT / "examples/simulators/javascript",
        lab.folder / "js",
        ignore=shutil.ignore_patterns("node_modules"),
    )
    assert '"resolved"' not in (folder / "package-lock.json").read_text()
    install = [program("npm"), "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
    subprocess.run(install, cwd=folder, check=True)
    proto = shutil.copy(ROOT / "protos/handrail/v1/simulator.proto", folder)
    node = [program("node"), folder / "tank.js", proto]

    refused = lab.launch(*node, token="wrong")
    assert "does not know the token" in refused.communicate(timeout=60)[1]
    lab.launch(*node)
    eventually(lambda: lab.attached("tank"))
    assert lab.admin.simulators.check("tank").findings == []
    result = lab.admin.jobs.wait(lab.admin.jobs.train("sim:tank", 10_000, seed=3)).result
    at_random = [episode["return"] for episode in result.episodes[:16]]
    assert sum(at_random) / len(at_random) < 20
    assert result.final_return > 40
    assert result.simulator.slots == 8


def test_an_own_loop_follows_an_alias_as_it_moves_and_uploads_its_trace(lab):
    falling = lab.signed("features pole_angle\nactions left, right\nif pole_angle > 0 then left\n")
    balancing = lab.signed(CART_RULES)
    lab.admin.rules.move_alias(falling, "production")
    arguments = (sys.executable, OWN_LOOP, f"{lab.name}@production", "--episodes", "1000000")
    loop = lab.launch(*arguments, token=lab.token("author").token, stdout=subprocess.PIPE)
    assert loop.stdout.readline() == f"following {falling}\n"
    lab.admin.rules.move_alias(balancing, "production")
    before = list(takewhile(f"following {balancing}\n".__ne__, loop.stdout))
    returns = [int(line.split()[-1]) for line in (*before, loop.stdout.readline(), loop.stdout.readline())]
    assert max(returns[:-2], default=0) < 20
    assert returns[-1] == 500
    loop.send_signal(signal.SIGINT)
    trace = lab.admin.traces.load(loop.stdout.read().split()[-1])
    assert len(trace) >= sum(returns)
    assert trace.action_names == ("left", "right")


def test_an_own_loop_acts_with_a_downloaded_policy(lab):
    policy = lab.admin.jobs.wait(
        lab.admin.jobs.train("CartPole-v1", 100, rules=lab.signed(CART_RULES))
    ).result.policy
    arguments = (sys.executable, OWN_LOOP, policy, "--episodes", "2")
    loop = lab.launch(*arguments, token=lab.token("author").token, stdout=subprocess.PIPE)
    *episodes, uploaded = loop.communicate(timeout=120)[0].splitlines()
    trace = lab.admin.traces.load(uploaded.split()[-1])
    assert len(episodes) == 2
    assert len(trace) == sum(int(line.split()[-1]) for line in episodes)
    assert (trace.actions == lab.admin.policies.load(policy).act_batch(trace.states)).all()
