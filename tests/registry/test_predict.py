from contextlib import ExitStack

import numpy as np
import pytest

from handrail import RuleSet
from handrail.errors import InvalidInput, LimitExceeded, NotApproved, NotAuthenticated, Revoked
from handrail.v1.registry_pb2 import PredictBatchRequest
from harness import CIRCLE_RULES

MIXED = """\
features speed, gear
actions brake, coast, push
if speed > 0.671 then brake
if gear == "low" then push
if speed > 2 never push
"""


def test_an_answer_has_the_action_the_rules_that_fired_and_the_digest(team):
    answer = team.admin.decide(ref := team.approved(MIXED), [3, "low"])
    assert (answer.action, list(answer.forbidden)) == ("brake", ["push"])
    assert [rule.line for rule in answer.fired] == [3, 4, 5]
    assert (answer.ref, answer.digest, answer.draft) == (ref, RuleSet.parse(MIXED).digest, False)
    assert team.admin.decide(ref, [0, None]).action is None


def test_single_batch_stream_and_local_agree(team):
    ref, rules = team.approved(MIXED), RuleSet.parse(MIXED)
    edge = np.float32(0.671)
    speeds = [0.671, edge, np.nextafter(edge, np.float32(0)), 2, 2.5, None, float("inf"), -1]
    states = [[speed, gear] for speed in speeds for gear in ("low", "high", None)]
    local, remote = rules.decide_batch(states), team.admin.decide_batch(ref, states)
    for field in local._fields:
        np.testing.assert_array_equal(getattr(remote, field), getattr(local, field))
    expected = [rules.actions[action] if action >= 0 else None for action in local.actions]
    assert expected[1:5:3] == [None, "brake"]
    assert [team.admin.decide(ref, state).action for state in states] == expected
    with team.admin.decide_stream(ref) as ask:
        assert [ask(state).action for state in states] == expected
    assert team.admin.predict(ref, states[3]) == local.actions[3]


def test_an_eleven_megabyte_request_works_and_one_past_the_limit_is_refused(team):
    ref, states = team.approved(), np.random.default_rng(0).normal(size=(750_000, 2))
    expected = RuleSet.parse(CIRCLE_RULES).predict(states)
    reply = team.admin.connection.call(PredictBatchRequest(ref=ref, states=states.tobytes(), width=2))
    np.testing.assert_array_equal(np.frombuffer(reply.actions, "<i4"), expected)
    np.testing.assert_array_equal(team.admin.predict(ref, states), expected)
    with pytest.raises(LimitExceeded):
        team.admin.connection.call(PredictBatchRequest(ref=ref, states=bytes(65 << 20), width=2))


@pytest.mark.parametrize("state", [[1.0], [1.0, 2.0, 3.0], ["fast", 1.0], [[1.0], 2.0]])
def test_a_state_that_does_not_fit_is_refused(team, state):
    ref = team.approved()
    with pytest.raises(InvalidInput):
        team.admin.decide(ref, state)
    with pytest.raises(InvalidInput):
        team.admin.predict(ref, [state])


def test_a_draft_answers_only_when_asked_for_and_that_is_recorded(team):
    ref = team.push()
    for _ in range(2):
        assert team.admin.decide(ref, [1, 0], allow_draft=True).draft
        with pytest.raises(NotApproved):
            team.admin.decide(ref, [1, 0])
        with pytest.raises(NotApproved):
            team.admin.predict(ref, [[1, 0]])
    uses = [entry.person for entry in team.admin.audit.entries([ref]) if entry.action == "predict.draft"]
    assert uses == ["boss"]


def test_an_open_stream_follows_its_alias_and_ends_on_revocation(team):
    first, second = team.approved(), team.approved(CIRCLE_RULES.replace("then left", "then up"))
    team.admin.rules.move_alias(first, "live")
    with team.admin.decide_stream(f"{team.rule_set}@live") as ask:
        assert ask([1, 0]).action == "left"
        team.admin.rules.move_alias(second, "live")
        assert ask([1, 0]).action == "up"
        team.admin.rules.revoke(second, "typo")
        with pytest.raises(Revoked, match="typo"):
            ask([1, 0])


def test_revoking_a_token_ends_its_open_stream(team):
    ref, reader = team.approved(), team.member("rex", "reader")
    with reader.decide_stream(ref) as ask:
        ask([1, 0])
        team.admin.tokens.revoke(reader.tokens.whoami().name)
        with pytest.raises(NotAuthenticated, match="revoked"):
            ask([1, 0])


def test_predict_answers_with_more_open_streams_than_the_server_has_threads(team):
    ref = team.approved()
    with ExitStack() as streams:
        for _ in range(80):
            streams.enter_context(team.admin.decide_stream(ref))([0, 0])
        assert team.admin.decide(ref, [1, 0]).action == "left"
