import numpy as np
import pytest

from handrail.errors import InvalidInput
from handrail.rules.ruleset import RuleSet
from handrail_engine import episodes
from handrail_engine.rollout import rollout
from handrail_engine.slots import LocalSlots
from learning.toys import TOWARDS_ORIGIN, Constant, Counter, Lossy, counter_length, task

HALF_SILENT = RuleSet.parse("features pole_angle\nactions left, right\nif pole_angle > 0 then right")


def first_action(states):
    return np.zeros(len(states), int)


def test_rules_play_alone():
    played = rollout(task(), RuleSet.parse(TOWARDS_ORIGIN), range(5), record=True)
    assert played.mean_return > 195
    assert (played.lengths, played.rule_share, played.env_steps) == ([200] * 5, 1, 1000)
    assert played.trace.action_names == ("up", "down", "left", "right")
    assert (played.trace.actions[played.trace.states[:, 0] > 0.5] == 2).all()


@pytest.mark.parametrize(
    ("count", "loss", "dead"), [(4, 0, ()), (50, 0, ()), (1, 0.02, ()), (4, 0.02, (0, 1))]
)
def test_neither_the_slots_nor_their_losses_change_the_result(count, loss, dead):
    alone = rollout(task("CartPole-v1"), HALF_SILENT, range(12), record=True)
    slots = Lossy(task("CartPole-v1", count), loss, dead)
    played = rollout(slots, HALF_SILENT, range(12), record=True)
    assert (played.returns, played.rule_share) == (alone.returns, alone.rule_share)
    assert np.array_equal(played.trace.states, alone.trace.states)
    assert played.env_steps == slots.asked
    assert (slots.lost > 0) == (loss > 0)
    assert 0 < played.rule_share < 1


def test_one_episode_finds_the_one_slot_that_answers():
    assert rollout(Lossy(LocalSlots(Counter, 4), 0, dead=(0, 1, 3)), first_action, [1]).lengths == [8]


def test_a_budget_is_spent_on_whole_episodes():
    played = rollout(task(count=10), first_action, range(10), max_env_steps=700)
    assert (played.lengths, played.env_steps) == ([200] * 3, 700)
    assert rollout(task(), first_action, range(10), max_env_steps=0).mean_return is None


def test_a_stop_does_not_favour_short_episodes(monkeypatch):
    monkeypatch.setattr(episodes, "REPORT_SECONDS", 0)
    assert [counter_length(seed) for seed in (0, 3, 8)] == [1, 11, 2]
    played = rollout(LocalSlots(Counter, 3), first_action, [0, 3, 8], report=lambda _, done: len(done) < 2)
    assert (played.lengths, played.stopped) == ([1], True)


def test_an_environment_with_no_time_limit_cannot_hang():
    assert rollout(LocalSlots(lambda: Constant(length=None)), first_action, [0]).lengths == [10_000]
    assert rollout(task(max_episode_steps=10_500), first_action, [0]).lengths == [10_500]


@pytest.mark.parametrize("answer", [[-1], [4], [0, 0], [0.5]])
def test_an_actor_must_give_valid_actions(answer):
    with pytest.raises(InvalidInput, match="one index below 4"):
        rollout(task(), lambda _: answer, [0])
