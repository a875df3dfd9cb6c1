"""From a trace to a policy and back, through the command, as a user does it."""

import json

import gymnasium
import numpy as np
import pytest

from handrail import Policy, RuleSet
from harness import Site, public

TRAIN = ("train", "--env", "CartPole-v1", "--steps", 700, "--seed", 3, "--rules", "cart@1")


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    """A simple controller's steps, in the layout of Stable-Baselines' expert files."""
    env, rows = gymnasium.make("CartPole-v1", max_episode_steps=60), []
    for seed in range(12):
        state, over, first = env.reset(seed=seed)[0], False, True
        while not over:
            action = int(state[2] + 0.5 * state[3] > 0)
            rows.append((state, [action], first))
            state, _, *endings, _ = env.step(action)
            over, first = any(endings), False
    path = tmp_path_factory.mktemp("trace") / "expert.npz"
    np.savez(path, **dict(zip(("obs", "actions", "episode_starts"), zip(*rows, strict=True), strict=True)))
    return path


def induce_and_sign(site, trace, key, *options):
    induced = site.json("induce", trace, "--name", "cart", "-o", "cart.rules", *options)
    site.json("experts", "add", "ann", f"{key}.pub")
    site.json("rules", "sign", "cart@1", "--key", key, "--yes")
    return induced


@pytest.mark.parametrize("workers", [0, 2], ids=["no redis", "redis and two workers"])
def test_a_trace_becomes_signed_rules_and_a_policy_that_leads_back_to_them(
    site, trace, keys, workers, request
):
    if workers:
        site.up("--redis", redis := request.getfixturevalue("redis"))
        for _ in range(workers):
            site.spawn("worker", "--redis", redis)
    induced = induce_and_sign(site, trace, keys["ann"])
    rules = RuleSet.load(site.folder / "cart.rules")
    assert (induced["rows"], induced["features"]) == (720, [f"obs_{index}" for index in range(4)])
    assert (induced["size"], induced["digest"]) == (rules.size, rules.digest)
    assert induced["fidelity"] > 0.9

    run = site.json(*TRAIN, "--advice", "extra-action")
    assert (run["status"], run["rules_digest"]) == ("succeeded", rules.digest)
    assert 0 < run["rule_share"] < 1 and run["final_return"] > 0
    assert run["episodes"][-1]["step"] == sum(episode["return"] for episode in run["episodes"])
    assert site.json("runs", "show", run["run"]) == run
    assert site.json("lineage", "cart@1")["policies"] == [run["policy"]]
    assert site.json("lineage", run["policy"])["rules"]["digest"] == rules.digest
    assert "expert.npz; 720 rows" in site.text("lineage", run["policy"], "--svg", "lineage.svg")

    site.json("policies", "export", run["policy"], "policy.safetensors")
    assert Policy.load(site.folder / "policy.safetensors").rules == rules
    played = site.json("evaluate", run["policy"], "--env", "CartPole-v1", "--episodes", 10, "--seed", 3)
    assert played["return"] == run["final_return"]
    asked = site.json("rules", "predict", "cart@1", "--state", "-0.1,0,0.1,0.5")
    assert (asked["action"], asked["digest"]) == ("1", rules.digest)


def test_the_thesis_stack_gives_the_same_episodes_with_remote_and_pinned_advice(site, trace, keys, redis):
    site.up("--redis", redis)
    site.spawn("worker", "--redis", redis)
    limits = ("--min-coverage", 25, "--max-length", 4)
    assert 0 < induce_and_sign(site, trace, keys["ann"], "--engine", "orange", *limits)["agreement"] <= 1
    thesis = (*TRAIN, "--advice", "extra-action", "--set", "preset=thesis", "--set", "backend=torch")
    pinned, remote = site.json(*thesis), site.json(*thesis, "--remote-advice")
    assert remote["spec"]["remote_advice"] and not pinned["spec"]["remote_advice"]
    assert remote["episodes"] == pinned["episodes"]
    assert len(pinned["episodes"]) > 3 and pinned["rule_share"] > 0


def test_a_worker_with_its_own_signers_refuses_what_the_registry_approved(site, trace, keys, redis):
    site.up("--redis", redis)
    signers = site.write("signers", f"bob {public(keys['bob'])}")
    site.spawn("worker", "--redis", redis, variables={"HANDRAIL_ALLOWED_SIGNERS": str(signers)})
    induce_and_sign(site, trace, keys["ann"])
    assert "signed by 0 of the 1 allowed signers" in site.refusal(*TRAIN)
    assert site.json("policies", "list") == []


def test_the_demo_reports_and_keeps_its_key_to_itself(tmp_path):
    with Site(tmp_path, HANDRAIL_ADDRESS="127.0.0.1:1", HANDRAIL_TOKEN="unused") as site:
        printed = site.json("demo", "--out", "out", "--seeds", 1)
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert printed["tasks"] == summary["tasks"]
    assert {version["status"] for version in summary["rules"].values()} == {"approved"}
    ellipse, car = ({arm["name"]: arm for arm in task["arms"]} for task in summary["tasks"])
    assert ellipse["induced rules alone"]["measures"]["final_return"]["mean"] > 180
    assert car["adapted rules alone"]["measures"]["final_return"]["mean"] > -400
    assert car["adapted, guided"]["comparisons"][0]["gains"]["mean_return"]["mean"] > 0
    report = (tmp_path / "out/report.html").read_text()
    assert "Lineage" in report and ellipse["edited, extra action"]["rules_digest"] in report
    assert not site.home.path.exists()
    assert not any(b"PRIVATE KEY" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
