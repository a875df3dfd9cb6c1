"""The compose file's own commands, environment and health checks, as separate processes over TLS."""

import json
import ssl
import subprocess
import sys
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

import pytest
from prometheus_client.parser import text_string_to_metric_families

from handrail import Client
from handrail.errors import NotAuthenticated, Unavailable
from harness import eventually
from operations.deployment import Deployment

SIMULATOR = """
import gymnasium, handrail
handrail.serve_simulator(lambda: gymnasium.make("CartPole-v1"), name="cart", slots=2)
"""


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("deployment")) as deployment:
        yield deployment


def test_the_main_job_and_a_simulator_run_through_separate_services(deployment):
    user = deployment.user()
    rows = (f"{n},0,{'left' if n > 0 else 'right'}\n" for n in range(-50, 50))
    user.write("walk.csv", "x,y,action\n" + "".join(rows))
    assert user.json("induce", "walk.csv")["ref"] == "walk@1"
    run = user.json(
        "train", "--env", "handrail/Circle-v0", "--steps", 300, "--rules", "walk@1", "--allow-draft"
    )
    assert user.json("lineage", "walk@1")["policies"] == [run["policy"]]
    assert "continuous" in user.refusal("train", "--env", "Pendulum-v1")

    token = user.json("tokens", "create", "cart", "--role", "simulator")["token"]
    variables = deployment.user(token).variables | {"HANDRAIL_ADDRESS": deployment.address(7473)}
    with subprocess.Popen([sys.executable, "-c", SIMULATOR], env=variables) as simulator:
        try:
            assert user.json("train", "--env", "sim:cart", "--steps", 200)["simulator"]["name"] == "cart"
        finally:
            simulator.kill()


def test_nothing_answers_without_tls_its_certificate_and_a_token(deployment):
    token = deployment.secrets["HANDRAIL_ADMIN_TOKEN"]
    with pytest.raises(NotAuthenticated):
        Client(deployment.address(7472), "guess", ca=deployment.certificate).jobs.train("CartPole-v1", 10)
    for address in (deployment.address(7470), deployment.address(7470).replace("grpcs", "grpc")):
        with pytest.raises(Unavailable):
            Client(address, token).rules.list()


def test_metrics_count_calls_and_errors(deployment):
    def samples():
        trusting = HTTPSHandler(context=ssl.create_default_context(cafile=deployment.certificate))
        with build_opener(ProxyHandler({}), trusting).open(
            f"https://localhost:{deployment.ports[9470]}"
        ) as page:
            families = text_string_to_metric_families(page.read().decode())
        return {
            (each.name, *each.labels.values()): each.value for family in families for each in family.samples
        }

    before = samples()
    deployment.admin().rules.list()
    deployment.user().refusal("rules", "show", "nothing@1")
    after, listed = samples(), ("handrail_call_seconds_count", "ListRules")
    assert after[listed] == before[listed] + 1
    assert after["handrail_call_errors_total", "NOT_FOUND", "GetRules"] == 1
    assert after["handrail_database_up",] == 1 and after["handrail_free_bytes",] > 0


def test_doctor_and_the_health_check_name_the_part_that_is_down(deployment):
    def troubles():
        report = json.loads(user.run("doctor", "--json").stdout)
        return {finding["part"] for finding in report["findings"] if finding["status"] == "error"}

    user, containers = deployment.user(), deployment.containers
    assert "2 workers" in user.text("doctor")
    containers["trainer"].kill()
    containers["redis"].kill()
    assert troubles() == {"trainer", "queue"}
    containers["postgres"].kill()
    eventually(lambda: not containers["registry"].healthy())
    eventually(lambda: deployment.revive() or containers["registry"].healthy())
    eventually(lambda: not troubles())


def test_logs_are_json_and_hold_no_secret(deployment):
    deployment.user("hr_" + "x" * 43).refusal("rules", "list")
    logs = {name: container.log.read_text() for name, container in deployment.containers.items()}
    entries = [json.loads(line) for line in logs["registry"].splitlines() if line.startswith("{")]
    assert any(entry.get("action") == "token.create" for entry in entries)
    assert any(entry.get("method") == "ListRules" and "refused" in entry["message"] for entry in entries)
    secrets = [value for name, value in deployment.secrets.items() if name.endswith(("TOKEN", "PASSWORD"))]
    assert len(secrets) == 4
    assert not [secret for secret in [*secrets, "x" * 43] if secret in "".join(logs.values())]
