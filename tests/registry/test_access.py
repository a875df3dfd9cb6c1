import pkgutil
from importlib import import_module

import grpc
import numpy as np
import pytest

import handrail.v1
from handrail import Trace
from handrail.errors import Conflict, InvalidInput, NotFound, NotPermitted
from handrail.rpc.contract import describe
from harness import CIRCLE_RULES, public

METHODS = {
    method.name: describe(method)
    for module in pkgutil.iter_modules(handrail.v1.__path__)
    for service in import_module(f"handrail.v1.{module.name}").DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
PREDICTING = {"Predict", "PredictBatch", "PredictStream"}
READER = PREDICTING | {
    "WhoAmI",
    "GetRules",
    "ListRules",
    "GetAliasHistory",
    "ListExpertKeys",
    "GetArtifact",
    "ListArtifacts",
    "Download",
    "GetJob",
    "ListJobs",
    "WatchJob",
    "GetLineage",
    "ReadLog",
    "ListSimulators",
    "ListEnvironments",
}
AUTHOR = READER | {
    "PushRules",
    "ImportRules",
    "ReviewRules",
    "MoveAlias",
    "RollBackAlias",
    "StoreTrace",
    "DeclarePolicy",
    "SubmitJob",
    "CancelJob",
    "UploadTrace",
    "Induce",
    "Train",
    "Evaluate",
    "StoreTeacher",
    "Distill",
    "Tune",
    "SuggestMapping",
    "CheckSimulator",
}
WORKING = {
    "ClaimJob",
    "ReportProgress",
    "SaveCheckpoint",
    "LoadCheckpoint",
    "ReleaseJob",
    "FinishJob",
    "Lease",
}
ALLOWED = {
    "reader": READER,
    "author": AUTHOR,
    "expert": AUTHOR | {"SignRules", "SetQuorum", "RevokeRules"},
    "worker": PREDICTING | WORKING | {"WhoAmI", "Download"},
    "simulator": {"WhoAmI", "Attach"},
}


def codes(address, token=None):
    """How every method in the protos answers an empty request."""
    metadata = [] if token is None else [("authorization", f"Bearer {token}")]
    answers = {}
    with grpc.insecure_channel(address) as channel:
        for name, method in METHODS.items():
            call = channel.stream_stream(method.path)(iter([b""]), metadata=metadata, timeout=60)
            answers[name] = grpc.StatusCode.OK
            try:
                next(call, None)
            except grpc.RpcError as failure:
                answers[name] = failure.code()
    return answers


@pytest.mark.parametrize("token", [None, "", "hr_guess"])
def test_no_method_answers_without_a_valid_token(registry, token):
    assert codes(registry.address, token) == dict.fromkeys(METHODS, grpc.StatusCode.UNAUTHENTICATED)


@pytest.mark.parametrize("role", ALLOWED)
def test_each_role_reaches_exactly_its_methods(registry, role):
    answers = codes(registry.address, registry.client().tokens.create(f"walk-{role}", {"*": role}).token)
    assert {name for name, code in answers.items() if code != grpc.StatusCode.PERMISSION_DENIED} == ALLOWED[
        role
    ]
    assert not {grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN} & set(answers.values())


def test_roles_hold_only_in_their_team(team, other_team, registry, keys):
    ref = team.approved()
    roles = {other_team.name: "admin", team.name: "reader"}
    visitor = registry.client(registry.client().tokens.create(f"visitor-{team.name}", roles).token)
    for attempt in (
        lambda: visitor.rules.push(team.rule_set, CIRCLE_RULES),
        lambda: visitor.rules.sign(ref, keys["bob"]),
        lambda: visitor.rules.review(ref, "hello"),
        lambda: visitor.rules.revoke(ref, "spite"),
        lambda: visitor.rules.move_alias(ref, "live"),
        lambda: visitor.rules.set_quorum(team.rule_set, 2),
        lambda: visitor.rules.share(team.rule_set, other_team.name),
        lambda: visitor.experts.add("dan", public(keys["ann2"]), team=team.name),
        lambda: visitor.tokens.create("mine", {team.name: "admin"}),
        lambda: visitor.tokens.create("mine", {"*": "worker"}),
        lambda: visitor.jobs.train("CartPole-v1", 10, team=team.name),
    ):
        with pytest.raises(NotPermitted):
            attempt()
    visitor.experts.revoke("ann", "only in my own team")
    assert team.status(ref) == "approved"


def test_a_teams_admin_cannot_take_jobs(registry, team):
    token = team.admin.tokens.create(f"second-{team.name}", {team.name: "admin"}).token
    assert codes(registry.address, token)["ClaimJob"] == grpc.StatusCode.PERMISSION_DENIED


def test_sharing_rules_does_not_share_their_trace(team, other_team):
    states = np.random.default_rng(0).normal(size=(300, 1))
    trace = team.admin.traces.upload(Trace.from_arrays(states, states[:, 0] > 0), "secret-plant")
    job = team.admin.jobs.wait(team.admin.jobs.induce(trace.id, team.rule_set))
    ref, guest = team.sign(job.result.output_rules, "ann").ref, other_team.admin
    with pytest.raises(NotFound):
        guest.decide(ref, [1.0])
    assert guest.rules.list() == []

    team.admin.rules.share(team.rule_set, other_team.name)
    assert guest.decide(ref, [1.0]).action == team.admin.decide(ref, [1.0]).action
    for attempt in (
        lambda: guest.traces.load(trace.id),
        lambda: guest.jobs.get(job.id),
        lambda: guest.lineage(trace.id),
        lambda: guest.jobs.induce(trace.id, other_team.rule_set),
    ):
        with pytest.raises(NotFound):
            attempt()
    seen = str([guest.lineage(ref), guest.traces.list(), guest.jobs.list(), list(guest.audit.entries())])
    assert "hidden" in seen
    assert not any(secret in seen for secret in (trace.id, trace.digest, "secret-plant", job.id))

    team.admin.rules.share(team.rule_set, other_team.name, stop=True)
    with pytest.raises(NotFound):
        guest.decide(ref, [1.0])


def test_a_worker_cannot_download_what_no_running_job_needs(team, registry):
    trace = team.admin.traces.upload(Trace.from_arrays([[0.0], [1.0]], [0, 1]))
    worker = registry.client(registry.client().tokens.create(f"worker-{team.name}", {"*": "worker"}).token)
    with pytest.raises(NotPermitted):
        worker.traces.load(trace.id)


def test_tokens_are_checked_when_made(team):
    team.admin.tokens.create(name := f"ci-{team.name}", {team.name: "reader"})
    with pytest.raises(Conflict):
        team.admin.tokens.create(name, {team.name: "reader"})
    with pytest.raises(InvalidInput, match="no role 'owner'"):
        team.admin.tokens.create("other", {team.name: "owner"})
    assert {token.person for token in team.admin.tokens.list()} == {"boss", name}


def test_no_secret_is_stored_or_logged(site):
    secret = site.client().tokens.create("ci", {"default": "reader"}).token
    site.home.stop_server()
    stored = [path for path in site.home.path.rglob("*") if path.is_file()]
    assert not any(secret.encode() in path.read_bytes() for path in stored)
    assert [path for path in stored if site.home.token().encode() in path.read_bytes()] == [
        site.home.token_file
    ]
    assert site.home.token_file.stat().st_mode & 0o077 == site.home.path.stat().st_mode & 0o077 == 0
