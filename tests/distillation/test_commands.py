"""`handrail distill` and `handrail rules tune`, through a real server."""

import numpy as np
import pytest

from handrail.errors import BindingError, InvalidInput, LimitExceeded, NotApproved, Revoked
from handrail.policies import Layer
from handrail.teachers import Network
from harness import CART_RULES, Site

CART = ("--env", "CartPole-v1", "--env-set", "max_episode_steps=60")
BALANCER = Network(
    (Layer(np.array([[0, 0, -1, -0.5], [0, 0, 1, 0.5]], np.float32), np.zeros(2, np.float32)),), "Tanh"
)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("distillation")) as site:
        yield site


def ancestors(client, ref):
    return {node.id: node.kind for node in client.lineage(ref).nodes if node.side < 0}


def test_a_file_becomes_a_draft_that_remembers_its_teacher(shared):
    (shared.folder / "balancer").write_bytes(BALANCER.to_bytes())
    done = shared.json(
        "distill", "balancer", *CART, "--max-size", 2, "--max-env-steps", 9000, "-o", "c.rules"
    )
    assert (done["ref"], done["return"], done["teacher_return"]) == ("CartPole-v1@1", 60, 60)
    assert done["size"] <= 2
    assert done["env_steps"] <= 9000
    client = shared.client()
    version = client.rules.get(done["ref"])
    assert (version.status, version.source) == ("draft", (shared.folder / "c.rules").read_bytes())
    assert ancestors(client, done["ref"]) == {done["teacher"]: "teacher", done["id"]: "distill"}
    assert "balancer" in shared.text("lineage", done["ref"])


def test_an_exported_policy_keeps_its_lineage_and_its_revocation(shared):
    client = shared.client()
    ref = client.rules.push("guide", CART_RULES).ref
    run = client.jobs.wait(client.jobs.train("CartPole-v1", 100, rules=ref, allow_draft=True))
    policy = client.policies.load(run.result.policy)
    policy.save(shared.folder / "policy.safetensors")
    shown = shared.text("distill", "policy.safetensors", *CART, "--max-env-steps", 1000, "--name", "copy")
    assert "Stored the draft copy@1" in shown
    assert {run.result.policy, ref} < ancestors(client, "copy@1").keys()
    client.rules.revoke(ref, "wrong")
    for teacher in (run.result.policy, policy):
        with pytest.raises(Revoked):
            client.jobs.distill(teacher, "CartPole-v1", "copy")


def test_tuning_shows_a_diff_and_stores_only_a_gain(shared):
    client = shared.client()
    client.rules.push("cart", CART_RULES.replace("> 0 then right", "> 0.3 then right  # lean"))
    shown = shared.text("rules", "tune", "cart@1", *CART, "--max-env-steps", 15_000)
    assert "\n-if pole_angle + 0.5 * pole_angular_velocity > 0.3 then right  # lean\n+if" in shown
    assert "Stored the draft cart@2, from cart@1" in shown
    assert sorted(ancestors(client, "cart@2").values()) == ["rules", "tune"]

    client.rules.push("good", CART_RULES)
    again = shared.json("rules", "tune", "good", *CART, "--max-env-steps", 3000)
    assert (again["improved"], again["ref"], client.rules.get("good").version) == (False, None, 1)


def test_a_refused_request_stores_nothing(shared):
    client = shared.client()
    client.rules.push("plain", "features pole_angle\nactions left\nelse left\n")
    other = Network(BALANCER.layers, "ReLU")
    before = client.teachers.list(), client.jobs.list()
    for error, attempt in (
        (BindingError, lambda: client.jobs.distill(other, "MountainCar-v0", "x")),
        (InvalidInput, lambda: client.jobs.distill(other, "CartPole-v1", "not a name")),
        (LimitExceeded, lambda: client.jobs.distill(other, "CartPole-v1", "x", max_size=1000)),
        (NotApproved, lambda: client.jobs.distill(other, "sim:plant", "x")),
        (InvalidInput, lambda: client.jobs.tune("plain", "CartPole-v1")),
        (BindingError, lambda: client.jobs.tune("plain", "MountainCar-v0")),
    ):
        with pytest.raises(error):
            attempt()
    assert (client.teachers.list(), client.jobs.list()) == before
    assert "push it" in shared.refusal("rules", "tune", "mine.rules", *CART)
