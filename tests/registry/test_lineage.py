import json
from xml.etree import ElementTree

import numpy as np
import pytest

from handrail import Trace
from handrail.bundle import verify_bundle
from handrail.errors import InvalidInput, NotApproved, Revoked, Tampered
from handrail.lineage_picture import draw
from handrail.trust import Trust
from harness import CIRCLE_RULES, eventually, public

CIRCLE = "handrail/Circle-v0"
SMALL = {"net_arch": "10,10"}


def train(team, steps=400, **options):
    return team.admin.jobs.train(CIRCLE, steps, settings=SMALL, **options)


def test_lineage_runs_both_ways_from_source_policy_to_target_policy(team):
    admin = team.admin
    source = admin.jobs.wait(train(team, 1_000, record_episodes=4))
    induction = admin.jobs.wait(admin.jobs.induce(source.result.trace, team.rule_set, {"max_length": 2}))
    induced, edited = induction.result.output_rules, team.approved()
    target = admin.jobs.wait(train(team, rules=edited))

    graph = admin.lineage(target.result.policy)
    nodes = {node.id: node for node in graph.nodes}
    chain = [target.result.policy, target.id, edited, induced, induction.id, source.result.trace]
    for child, parent in zip(chain, [*chain[1:], source.result.policy], strict=True):
        assert parent in nodes[child].parents
    assert (graph.rules.ref, graph.rules.signatures[0].person) == (edited, "ann")
    assert nodes[induction.id].job.spec.settings.max_length == 2
    assert admin.lineage(edited).policies == [target.result.policy]
    assert admin.lineage(induced).policies == []
    assert admin.lineage(source.result.policy).derived_policies == [target.result.policy]

    policy = admin.policies.load(target.result.policy)
    assert (policy.rules.digest, policy.metadata["seed"]) == (graph.rules.digest, 0)


def test_a_run_keeps_the_version_that_its_alias_had_at_submission(team):
    first, second = team.approved(), team.approved(CIRCLE_RULES + "# second\n")
    team.admin.rules.move_alias(first, "live")
    run = train(team, rules=f"{team.rule_set}@live")
    team.admin.rules.move_alias(second, "live")
    policy = team.admin.policies.load(team.admin.jobs.wait(run).result.policy)
    assert policy.rules.source == CIRCLE_RULES.encode()


def test_training_with_a_draft_must_be_asked_for_and_is_recorded(team):
    with pytest.raises(NotApproved):
        train(team, rules=(ref := team.push()))
    assert team.admin.jobs.list() == []
    policy = team.admin.jobs.wait(train(team, rules=ref, allow_draft=True)).result.policy
    team.sign(ref, "ann")
    assert team.admin.policies.get(policy).draft


@pytest.mark.parametrize(("what", "remote_advice"), [("version", False), ("version", True), ("key", False)])
def test_revocation_stops_runs_with_a_checkpoint_and_lists_what_is_affected(team, what, remote_advice):
    admin, ref = team.admin, team.approved()
    derived = admin.rules.push(f"{team.name}/derived", CIRCLE_RULES + "# more\n", parent=ref).ref
    admin.rules.move_alias(ref, "live")
    finished = admin.jobs.wait(train(team, rules=ref)).result.policy
    endless = train(team, 10**9, rules=ref, remote_advice=remote_advice)
    eventually(lambda: admin.jobs.get(endless.id).progress.done > 600)

    impact = (
        admin.rules.revoke(ref, "unsafe")
        if what == "version"
        else admin.experts.revoke("ann", "unsafe").impact
    )
    assert (impact.policies, impact.derived_rules, impact.stopped_jobs) == (
        [finished],
        [derived],
        [endless.id],
    )
    assert impact.aliases == [f"{team.rule_set}@live"]
    with pytest.raises(Revoked, match="unsafe"):
        admin.jobs.wait(endless)
    checkpoint = admin.policies.get(admin.jobs.get(endless.id).result.policy)
    assert checkpoint.details.checkpoint and checkpoint.details.steps > 600
    for attempt in (
        lambda: admin.policies.load(finished),
        lambda: admin.jobs.evaluate(finished, CIRCLE),
        lambda: train(team, rules=ref, allow_draft=True),
    ):
        with pytest.raises(Revoked):
            attempt()


def test_a_policy_trained_elsewhere_is_marked_as_self_declared(team, tmp_path):
    (file := tmp_path / "<script>.zip").write_bytes(b"weights")
    declared = team.admin.policies.declare(file, ref := team.approved(), details={"learner": "ppo"})
    graph = team.admin.lineage(ref)
    assert graph.policies == [declared.id]
    picture = ElementTree.fromstring(draw(graph))
    assert "self-declared; <script>.zip" in "".join(picture.itertext())
    with pytest.raises(InvalidInput, match="self-declared"):
        team.admin.policies.load(declared.id)


def test_a_large_trace_comes_back_whole_and_a_damaged_one_is_refused(team, registry):
    states = np.random.default_rng(1).normal(size=(400_000, 4))
    stored = team.admin.traces.upload(Trace.from_arrays(states, states[:, 0] > 0))
    np.testing.assert_array_equal(team.admin.traces.load(stored.id).states, states)
    with (registry.home.path / "files" / stored.digest).open("r+b") as file:
        file.seek(5_000)
        file.write(b"damage")
    with pytest.raises(Tampered):
        team.admin.traces.load(stored.id)


def test_a_bundle_proves_offline_what_a_policy_used(team, other_team, keys, tmp_path):
    other_team.approved()
    ref, trust = team.approved(), Trust(f"ann {public(keys['ann'])}")
    policy = team.admin.jobs.wait(train(team, rules=ref)).result.policy
    head = str(team.admin.audit.verify())
    team.admin.rules.export(team.approved(), tmp_path / "other-rules")
    team.admin.audit.export(policy, bundle := tmp_path / "bundle")

    found = verify_bundle(bundle, trust, head)
    assert (found.rules, found.signers[0]["names"], found.covered_by_saved_head) == (ref, ("ann",), True)
    assert other_team.name not in (bundle / "log.jsonl").read_text()
    with pytest.raises(NotApproved):
        verify_bundle(bundle, Trust(f"bob {public(keys['bob'])}"))
    for name, old, new in (
        ("policy.json", '"seed": 0', '"seed": 1'),
        ("policy.json", json.dumps(found.digest), json.dumps("0" * 64)),
        ("log.jsonl", found.digest, "0" * 64),
        ("rules/rules.rules", "0.5", "0.6"),
    ):
        honest = (bundle / name).read_text()
        (bundle / name).write_text(honest.replace(old, new))
        with pytest.raises(Tampered):
            verify_bundle(bundle, trust)
        (bundle / name).write_text(honest)
    (bundle / "rules").rename(tmp_path / "moved")
    (tmp_path / "other-rules").rename(bundle / "rules")
    with pytest.raises(Tampered, match="not the"):
        verify_bundle(bundle, trust)
