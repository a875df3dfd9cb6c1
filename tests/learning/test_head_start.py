from dataclasses import replace

import numpy as np
import pytest

from handrail.advice import Steering
from handrail.errors import BindingError, InvalidInput, TraceError
from handrail.rules.ruleset import RuleSet
from handrail_engine.learning.dqn import train
from handrail_engine.learning.head_start import preload
from handrail_engine.learning.kernels.transitions import DISCOUNT, STATE
from handrail_engine.learning.replay import Replay
from handrail_engine.rollout import rollout
from handrail_engine.slots import LocalSlots
from learning.toys import TOWARDS_ORIGIN, Counter, adviser_for, quick, task


@pytest.fixture(scope="module")
def policy():
    return train(task(), steps=8000, seed=0).policy


@pytest.fixture(scope="module")
def logged():
    return rollout(LocalSlots(Counter), lambda states: states[:, 1] % 2, [1, 2, 3], record=True).trace


def replayed(trace, adviser=None):
    replay = Replay(quick(gamma=0.5), 100, 2, 2, 0)
    preload(replay, trace, LocalSlots(Counter).interface, adviser, Steering(None, 2))
    return replay.rows[: replay.added]


@pytest.mark.parametrize("rules", [None, TOWARDS_ORIGIN])
def test_a_continued_policy_plays_well_from_its_first_step(policy, rules):
    adviser = rules and adviser_for(task(), rules)
    training = train(task(), steps=400, seed=1, settings=quick(), start_from=policy, adviser=adviser)
    assert training.episodes[0]["return"] > 180
    assert training.policy.metadata["settings"]["net_arch"] == [64, 64]
    assert not np.array_equal(training.policy.layers[0].weight, policy.layers[0].weight)


def test_a_policy_is_not_continued_on_another_task_or_without_its_rules(policy):
    with pytest.raises(BindingError, match="features x, y, but the environment has cart_position"):
        train(task("CartPole-v1"), steps=1, seed=0, start_from=policy)
    advised = train(task(), steps=0, seed=0, adviser=adviser_for(task(), TOWARDS_ORIGIN)).policy
    with pytest.raises(InvalidInput, match="give rules to continue"):
        train(task(), steps=1, seed=0, start_from=advised)


def test_logged_transitions_teach_with_few_new_steps():
    wandering = RuleSet.parse("features x, y\nactions up, down, left, right\nelse abstain")
    trace = rollout(task(max_episode_steps=20), wandering, range(200), record=True).trace
    settings = quick(
        net_arch=(64, 64), learning_starts=0, gradient_steps=100, target_update_interval=1, gamma=0.9
    )
    warm, cold = (
        train(task(), steps=20, seed=0, settings=settings, replay_from=given) for given in (trace, None)
    )
    assert warm.final_return > 185 > cold.final_return


def test_a_trace_binds_by_name(logged):
    turned = replace(
        logged,
        features=logged.features[::-1],
        states=logged.states[:, ::-1],
        next_states=logged.next_states[:, ::-1],
        action_names=logged.action_names[::-1],
        actions=1 - logged.actions,
    )
    assert np.array_equal(replayed(turned), replayed(logged))


def test_without_next_states_only_a_cut_off_episodes_last_row_is_dropped(logged):
    rows, whole = replayed(replace(logged, next_states=None)), replayed(logged)
    assert len(rows) == len(whole) - 1
    going_on = rows[rows[:, DISCOUNT] > 0]
    assert (going_on[:, STATE + 2 : STATE + 4] - going_on[:, STATE : STATE + 2] == [0, 1]).all()


def test_never_rules_bind_logged_transitions_too(logged):
    rows = replayed(
        logged, adviser_for(LocalSlots(Counter), "features step\nactions 0, 1\nif step > 2 never 1")
    )
    assert (rows[:, -1] == (rows[:, STATE + 3] > 2) & (rows[:, DISCOUNT] > 0)).all()
    assert rows[:, -1].any()


def test_a_trace_that_cannot_be_replayed_says_why(logged):
    with pytest.raises(TraceError, match="without rewards"):
        replayed(replace(logged, rewards=None))
    with pytest.raises(TraceError, match="row 0 of the trace has a missing value"):
        replayed(replace(logged, states=logged.states * np.nan))
    with pytest.raises(BindingError, match="lacks the environment's features step"):
        replayed(replace(logged, features=("episode",), states=logged.states[:, :1], next_states=None))
