import pytest

from handrail import keys as ssh_keys
from handrail.errors import Conflict, InvalidInput, NotApproved, NotPermitted, Revoked, Tampered
from handrail.signed import statement_of
from handrail.v1.access_pb2 import AddExpertKeyRequest
from harness import CIRCLE_RULES, public


def test_a_quorum_counts_people_not_signatures_or_keys(team, keys):
    team.admin.rules.set_quorum(team.rule_set, 2)
    team.admin.experts.add("ANN", public(keys["ann2"]), team=team.name)
    ref = team.push()
    version = team.sign(ref, "ann", "ann", "ann2")
    assert (version.status, version.awaiting) == ("draft", ["bob", "cat"])
    assert team.sign(ref, "bob").status == "approved"


def test_one_key_cannot_be_listed_under_two_names(team, keys):
    with pytest.raises(Conflict, match="already ann's"):
        team.admin.experts.add("dan", public(keys["ann"]), team=team.name)


def test_a_stranger_and_another_teams_expert_cannot_sign(team, other_team, keys):
    other_team.admin.experts.add("dan", public(keys["ann2"]), team=other_team.name)
    with pytest.raises(NotPermitted, match="not an expert's"):
        team.sign(team.push(), "ann2")


def test_a_signature_cannot_be_moved_to_another_version_of_the_same_text(team):
    signature = team.admin.rules.get(team.approved()).signatures[0].signature
    for ref in (team.push(), team.admin.rules.push(f"{team.name}/other", CIRCLE_RULES).ref):
        with pytest.raises(Tampered):
            team.admin.rules.add_signature(ref, signature)
        assert team.status(ref) == "draft"


def test_the_author_can_be_excluded(team):
    team.admin.rules.set_quorum(team.rule_set, 1, exclude_author=True)
    ref = team.member("ann", "author").rules.push(team.rule_set, CIRCLE_RULES).ref
    with pytest.raises(NotPermitted, match="author"):
        team.sign(ref, "ann")
    assert team.sign(ref, "bob").status == "approved"


def test_raising_a_quorum_binds_existing_drafts_and_spares_what_is_approved(team):
    approved, draft = team.approved(), team.push()
    team.member("bob", "expert").rules.set_quorum(team.rule_set, 2)
    assert (team.status(approved), team.sign(draft, "ann").status) == ("approved", "draft")


def test_lowering_a_quorum_is_an_admins_logged_act_and_approves_nothing(team):
    team.admin.rules.set_quorum(team.rule_set, 2, exclude_author=True)
    team.sign(ref := team.push(), "ann")
    expert = team.member("bob", "expert")
    for quorum, exclude_author in ((1, True), (2, False)):
        with pytest.raises(NotPermitted, match="admin"):
            expert.rules.set_quorum(team.rule_set, quorum, exclude_author=exclude_author)
    team.admin.rules.set_quorum(team.rule_set, 1)
    assert team.sign(ref, "ann").status == "draft"
    assert team.status(team.approved()) == "approved"
    lowered = list(team.admin.audit.entries([team.rule_set]))[-1]
    assert (lowered.action, lowered.person, lowered.details.before.quorum) == ("quorum.lower", "boss", 2)


def test_a_quorum_out_of_reach_is_pointed_out(team):
    assert "cannot reach its quorum of 4: 3 can sign" in team.admin.rules.set_quorum(team.rule_set, 4).warning
    assert "cannot reach" in team.admin.rules.get(team.push()).warning
    assert team.admin.rules.set_quorum(team.rule_set, 3).warning == ""
    assert "2 can sign" in team.admin.experts.retire("cat").warnings[0]


def test_a_rejection_blocks_approval_until_its_reviewer_lifts_it(team, keys):
    bob, ref = team.member("bob", "expert"), team.push()
    bob.rules.review(ref, "too wide", "reject")
    assert team.sign(ref, "ann", "bob").status == "rejected"
    with pytest.raises(Conflict, match="no standing rejection"):
        team.admin.rules.review(ref, "", "withdraw")
    with pytest.raises(NotApproved, match="rejected"):
        team.admin.decide(ref, [0, 0])
    assert bob.rules.sign(ref, keys["bob"]).status == "approved"
    with pytest.raises(Conflict, match="revoke"):
        bob.rules.review(ref, "late", "reject")


def test_comments_are_kept_and_cannot_steer_a_terminal(team):
    ref = team.push()
    (review,) = team.admin.rules.review(ref, "<b>why 0.5?</b>").reviews
    assert (review.person, review.text) == ("boss", "<b>why 0.5?</b>")
    with pytest.raises(InvalidInput, match="control character"):
        team.admin.rules.review(ref, "\x1b[2J")


def test_a_retired_key_signs_no_more_and_its_approvals_stand(team):
    ref = team.approved()
    team.admin.experts.retire("ann")
    assert team.admin.rules.load(ref).size == 4
    with pytest.raises(NotPermitted, match="retired"):
        team.approved()


def test_a_revoked_key_voids_only_the_approvals_that_rested_on_it(team):
    alone, backed = team.approved(), team.sign(team.push(), "ann", "bob").ref
    assert team.admin.experts.revoke("ann", "laptop stolen").impact.versions == [alone]
    with pytest.raises(Revoked):
        team.admin.decide(alone, [0, 0], allow_draft=True)
    assert team.admin.decide(backed, [1, 0]).action == "left"
    assert team.sign(alone, "cat").status == "approved"


def test_revoking_a_version_is_final(team):
    team.admin.rules.revoke(ref := team.approved(), "unsafe")
    with pytest.raises(Revoked, match="unsafe"):
        team.sign(ref, "bob")


def test_a_private_key_is_refused_by_the_client_and_by_the_server(team, keys, monkeypatch):
    private = keys["ann2"].read_text()
    with pytest.raises(InvalidInput, match="private key"):
        team.admin.connection.call(AddExpertKeyRequest(team=team.name, person="dan", public_key=private))
    monkeypatch.setattr(team.admin.connection, "call", lambda request: pytest.fail("it was sent"))
    with pytest.raises(InvalidInput, match="private key"):
        team.admin.experts.add("dan", private, team=team.name)


def test_a_change_must_name_its_version(team, keys):
    version = team.admin.rules.get(team.push())
    signature = ssh_keys.sign(statement_of(version), keys["ann"])
    with pytest.raises(InvalidInput, match="say which version"):
        team.admin.rules.add_signature(team.rule_set, signature)
