import hashlib
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from handrail.errors import Conflict, InvalidInput, NotApproved, NotFound, Revoked
from harness import CIRCLE_RULES


def test_twenty_pushes_at_once_get_versions_one_to_twenty(team):
    with ThreadPoolExecutor(20) as threads:
        refs = list(threads.map(team.push, [f"{CIRCLE_RULES}# {number}\n" for number in range(20)]))
    assert sorted(refs) == sorted(f"{team.rule_set}@{version}" for version in range(1, 21))
    for number, ref in enumerate(refs):
        assert team.admin.rules.get(ref).source.endswith(f"# {number}\n".encode())


def test_crlf_and_a_byte_order_mark_are_stored_and_signed_as_they_are(team):
    source = b"\xef\xbb\xbf" + CIRCLE_RULES.replace("\n", "\r\n").encode()
    rules = team.admin.rules.load(team.approved(source))
    assert (rules.source, rules.digest) == (source, hashlib.sha256(source).hexdigest())


def test_a_malformed_file_names_its_place_and_stores_nothing(team):
    with pytest.raises(InvalidInput, match="line 3, column"):
        team.push("features x\nactions a, b\nif x > then a\n")
    assert team.admin.rules.list() == []


@pytest.mark.parametrize("name", ["", "a b", "a/b/c", "../up", "a\0", "x" * 101, "policy-0123456789ab"])
def test_bad_names_are_refused(registry, name):
    with pytest.raises(InvalidInput):
        registry.client().rules.push(name, CIRCLE_RULES)


def test_the_default_team_has_one_spelling(registry):
    rules = registry.client().rules
    assert rules.push("default/spelling", CIRCLE_RULES).ref == "spelling@1"
    assert rules.get("default/spelling@latest").ref == rules.get("spelling").ref == "spelling@1"


def test_a_push_can_insist_on_the_version_that_was_edited(team):
    team.push(expected_version=0)
    team.push(expected_version=1)
    with pytest.raises(Conflict, match="@2, by boss"):
        team.push(expected_version=1)


def test_lists_page_through_everything_newest_first(team, monkeypatch):
    refs = [team.push() for _ in range(5)]
    monkeypatch.setattr("handrail.client.paging._PAGE", 2)
    assert [version.ref for version in team.admin.rules.list(limit=None)] == refs[::-1]
    assert [version.ref for version in team.admin.rules.list(team.rule_set, limit=3)] == refs[:1:-1]


def test_what_is_missing_is_named(team):
    team.push()
    for ref, said in (("@7", "no version 7"), ("@live", "no alias live"), ("x@1", "no rule set")):
        with pytest.raises(NotFound, match=said):
            team.admin.rules.get(team.rule_set + ref)


def test_an_alias_moved_three_times_can_say_where_it_pointed_at_any_time(team):
    rules, alias = team.admin.rules, f"{team.rule_set}@production"
    moves = [rules.move_alias(team.approved(), "production") for _ in range(3)]
    assert rules.get(alias).version == 3
    for move in moves:
        assert rules.alias_history(alias, move.moved_at) == [move]
    just_before = datetime.fromisoformat(moves[2].moved_at) - timedelta(microseconds=1)
    assert rules.alias_history(alias, just_before.astimezone().isoformat()) == [moves[1]]
    assert rules.alias_history(alias, moves[2].moved_at[:10])[-1] == moves[2]
    assert rules.alias_history(alias, f"{datetime.now(UTC).year + 1}-03-03") == [moves[2]]
    with pytest.raises(NotFound, match="did not exist"):
        rules.alias_history(alias, "2001-03-03")
    with pytest.raises(InvalidInput, match="not a time"):
        rules.alias_history(alias, "03/04/2027")


def test_an_alias_points_only_at_approved_versions(team):
    with pytest.raises(NotApproved):
        team.admin.rules.move_alias(team.push(), "production")
    team.admin.rules.revoke(revoked := team.approved(), "wrong")
    with pytest.raises(Revoked):
        team.admin.rules.move_alias(revoked, "production")


def test_of_two_who_move_an_alias_from_one_version_only_one_succeeds(team):
    first, *later = (team.approved() for _ in range(3))
    team.admin.rules.move_alias(first, "live", expected_version=0)
    with ThreadPoolExecutor(2) as threads:
        tries = [
            threads.submit(team.admin.rules.move_alias, ref, "live", expected_version=1) for ref in later
        ]
    assert {type(each.exception()) for each in tries} == {type(None), Conflict}


def test_rolling_back_again_goes_further_back(team):
    rules, alias = team.admin.rules, f"{team.rule_set}@live"
    for _ in range(3):
        rules.move_alias(team.approved(), "live")
    assert [rules.roll_back(alias).version for _ in range(2)] == [2, 1]
    with pytest.raises(Conflict, match="no earlier version"):
        rules.roll_back(alias)
    assert [move.version for move in rules.alias_history(alias)] == [1, 2, 3, 2, 1]
    assert [version.aliases for version in rules.list()] == [[], [], ["live"]]
