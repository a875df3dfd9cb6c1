"""Keepaway against the benchmark's checks, and the two tasks whose rules are carried into it."""

import math

import gymnasium
import numpy as np
import pytest

from handrail import RuleSet
from handrail.errors import InvalidInput
from handrail.rules.mapping import TaskMapping
from handrail_engine.learning.learners import settings_for
from handrail_engine.learning.sarsa import train
from handrail_engine.rollout import rollout
from handrail_engine.slots import LocalSlots
from handrail_engine.tasks.canvas import CHALK
from handrail_engine.tasks.keepaway import Keepaway
from handrail_engine.tasks.knight_joust import KnightJoust
from handrail_engine.tasks.ringworld import Ringworld
from harness import ROOT

KEEPERS = "features dist_k1_t1\nactions hold, pass_near, pass_far\n"


def played(rules, episodes):
    return rollout(LocalSlots(Keepaway), rules, range(episodes), record=True)


@pytest.fixture(scope="module")
def random_team():
    return played(RuleSet.parse(KEEPERS + "else abstain"), 500)


def test_keepaway_behaves_like_the_benchmark(random_team):
    assert 50 < random_team.mean_return < 90
    holding = played(RuleSet.parse(KEEPERS + "else hold"), 100)
    fixed = played(RuleSet.load(ROOT / "examples/rules/keepaway.rules"), 50)
    assert holding.mean_return < random_team.mean_return < fixed.mean_return / 2

    settings = settings_for("sarsa", {"preset": "keepaway", "hours": 6, "eval_freq": 0})
    learned = train(LocalSlots(Keepaway), steps=10**6, seed=0, settings=settings, evaluation_episodes=0)
    returns = [episode["return"] for episode in learned.episodes]
    assert sum(returns[:-1]) < 6 * 36_000 <= sum(returns)
    assert np.mean(returns[-200:]) > 2 * random_team.mean_return


def test_keepaway_features_are_sorted_distances_and_a_pass_takes_time(random_team):
    trace = random_team.trace
    feature = dict(zip(trace.features, trace.states.T, strict=True))
    assert (feature["dist_k1_k2"] <= feature["dist_k1_k3"]).all()
    assert (feature["dist_k1_t1"] <= feature["dist_k1_t2"]).all()
    for other in ("k2", "k3", "t1", "t2"):
        sides = feature["dist_k1_c"], feature[f"dist_{other}_c"]
        assert (abs(sides[0] - sides[1]) <= feature[f"dist_k1_{other}"] + 1e-9).all()

    hold, near, far = (trace.rewards[(trace.actions == action) & ~trace.terminated] for action in range(3))
    assert np.median(hold) == 1 and 6 <= np.median(near) < np.median(far) <= 10
    lost = trace.terminated[trace.actions == 2]
    angles = feature["angle_k3"][trace.actions == 2]
    assert lost[angles < 10].mean() > 3 * lost[angles > 35].mean()


def test_keepaway_films_every_cycle():
    env, still = (
        gymnasium.make("handrail/Keepaway-v0", render_mode=mode) for mode in ("rgb_array_list", "rgb_array")
    )
    for each in (env, still):
        each.reset(seed=0)
        cycles = each.step(1)[1]
    frames = env.render()
    assert len(frames) == 1 + cycles > 3 and env.render() == []
    assert (frames[-1] == still.render()).all()
    balls = {(frame == CHALK).all(axis=2).tobytes() for frame in frames}
    assert len(balls) == len(frames)


def test_ringworld_runs_at_twice_the_opponents_speed_to_new_targets():
    env = Ringworld(danger_range=0.001)
    for seed in range(20):
        start = env.reset(seed=seed)[0]
        assert start[0] == pytest.approx(19) and start[1] <= start[4] <= 19
        # The angle and the three distances are one triangle.
        facing = start[0] ** 2 + start[1] ** 2 - 2 * start[0] * start[1] * math.cos(math.radians(start[3]))
        assert start[2] == pytest.approx(math.sqrt(facing))
        stayed, reward, *_ = env.step(0)
        assert (stayed[0], stayed[1], reward) == pytest.approx((18, start[1], 1))
        ran, reward, *_ = env.step(2)
        assert reward == math.ceil(start[4] / 2) and ran[1] != start[1]


def test_ringworld_captures_by_chance_and_surely_on_contact():
    lengths = rollout(LocalSlots(Ringworld), lambda states: [0], range(2000)).lengths
    assert max(lengths) == 19
    # An episode of 18 steps ends at 1 m.
    at_one_metre = lengths.count(18) / (lengths.count(18) + lengths.count(19))
    assert at_one_metre == pytest.approx(math.exp(-1 / 0.9), abs=0.04)


def test_knight_joust_pays_for_going_forward_and_needs_dodging():
    straight = rollout(LocalSlots(KnightJoust), lambda states: [0], range(300))
    assert 0.5 < np.mean(np.array(straight.lengths) < 24) < 1
    assert all(
        total == 20 * length
        for total, length in zip(straight.returns, straight.lengths, strict=True)
        if length < 24
    )
    assert max(straight.returns) == 20 * 25
    assert set(rollout(LocalSlots(KnightJoust), lambda states: [1], range(300)).returns) == {0, 20}

    env = KnightJoust()
    for seed in range(20):
        distance, west, east = env.reset(seed=seed)[0]
        # From the south row, with the opponent on the goal line, the two angles span that line.
        assert distance >= 24 and 45 - 1e-6 <= west + east <= 53.2


@pytest.mark.parametrize(("kind", "name"), [(Ringworld, "ringworld"), (KnightJoust, "knight-joust")])
def test_the_example_mappings_cover_their_tasks(kind, name):
    mapping = TaskMapping.load(ROOT / f"examples/mappings/{name}-to-keepaway.toml")
    assert tuple(mapping.features) == kind.feature_names
    assert set(mapping.features.values()) < set(Keepaway.feature_names)
    assert mapping.actions == dict(zip(kind.action_names, Keepaway.action_names, strict=True))


@pytest.mark.parametrize("kind", [Keepaway, Ringworld, KnightJoust])
def test_bad_actions_and_render_modes_are_refused(kind):
    env = kind()
    env.reset(seed=0)
    for action in (-1, 3):
        with pytest.raises(InvalidInput, match=f"{action} is not an action"):
            env.step(action)
    with pytest.raises(InvalidInput, match="use rgb_array"):
        kind(render_mode="human")
