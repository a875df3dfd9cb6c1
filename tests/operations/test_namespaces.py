"""A worker and a simulator, each with a network and a view of the files of its own. It needs root."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from harness import CART_RULES, ROOT, program, public
from operations.deployment import Container, Deployment

pytestmark = pytest.mark.drill

SERVICES = "10.74.70.1"
SIMULATOR = """
import gymnasium, handrail
handrail.serve_simulator(lambda: gymnasium.make("CartPole-v1"), name="cart", slots=4)
"""
# The services' folders are all under /tmp. It is covered with an empty one that holds only the certificate.
ALONE = """
pem=$(cat "$HANDRAIL_CA") && mount -t tmpfs none /tmp && cd /tmp && echo "$pem" > ca.pem &&
HANDRAIL_CA=/tmp/ca.pem exec "$@"
"""


def ip(*arguments):
    subprocess.run([program("ip"), *arguments], check=True)


@contextmanager
def hosts(*names):
    """Each host's command prefix. They are joined by a bridge that is in the first, and by nothing else."""
    spaces = [f"handrail-{os.getpid()}-{name}" for name in names]
    with ExitStack() as stack:
        for number, space in enumerate(spaces):
            ip("netns", "add", space)
            stack.callback(ip, "netns", "delete", space)
            ip("-n", space, "link", "set", "lo", "up")
            if number == 0:
                ip("-n", space, "link", "add", "eth0", "type", "bridge")
            else:
                ip(
                    "-n",
                    spaces[0],
                    "link",
                    "add",
                    f"to{number}",
                    "type",
                    "veth",
                    "peer",
                    "eth0",
                    "netns",
                    space,
                )
                ip("-n", spaces[0], "link", "set", f"to{number}", "master", "eth0", "up")
            ip("-n", space, "address", "add", f"10.74.70.{number + 1}/24", "dev", "eth0")
            ip("-n", space, "link", "set", "eth0", "up")
        yield [[program("ip"), "netns", "exec", space] for space in spaces]


def run_across_hosts(folder, key, worker_host, simulator_host):
    with Deployment(folder, SERVICES, without=["worker", "workbench"]) as deployment:
        client = deployment.admin()
        client.experts.add("ann", public(key))
        rules = client.rules.sign(client.rules.push("cart", CART_RULES), key)
        token = client.tokens.create("cart", {"default": "simulator"}).token
        variables = deployment.user(token).variables | {"HANDRAIL_ADDRESS": deployment.address(7473)}
        alone = ["sh", "-c", ALONE, "sh"]
        deployment.containers |= {
            "worker": deployment.worker("worker", [*worker_host, *alone]),
            "simulator": Container(
                folder / "simulator",
                [*simulator_host, *alone, sys.executable, "-c", SIMULATOR],
                variables,
                None,
            ),
        }
        deployment.revive()
        run = client.jobs.wait(client.jobs.train("sim:cart", 2_000, rules=rules.ref))
        assert run.result.simulator.name == "cart"
        assert client.lineage(rules.ref).policies == [run.result.policy]
        for name in ("worker", "simulator"):
            root = f"/proc/{deployment.containers[name].process.pid}"
            assert Path(root, "ns/net").stat().st_ino != Path("/proc/self/ns/net").stat().st_ino
            assert not Path(f"{root}/root{folder}/registry").exists()


def test_a_worker_and_a_simulator_on_hosts_of_their_own_complete_a_run_over_tls(tmp_path, keys):
    assert tmp_path.is_relative_to("/tmp")
    assert not ROOT.is_relative_to("/tmp"), "the hosts cannot see /tmp: move the checkout"
    with hosts("services", "worker", "simulator") as (services, worker, simulator):
        call = f"run_across_hosts(Path({str(tmp_path)!r}), Path({str(keys['ann'])!r}), {worker}, {simulator})"
        script = f"from pathlib import Path\nfrom operations.test_namespaces import run_across_hosts\n{call}"
        subprocess.run([*services, sys.executable, "-c", script], cwd=ROOT / "tests", check=True)
