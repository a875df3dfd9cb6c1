import json
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

from handrail.errors import InvalidInput, JobFailed, LimitExceeded
from handrail_engine import episodes
from handrail_engine.learning.dqn import train
from handrail_engine.learning.settings import DqnSettings
from handrail_engine.rollout import evaluation_seeds, rollout
from handrail_engine.slots import LocalSlots
from learning.toys import Constant, Counter, Lossy, counter_length, quick, task


@pytest.mark.parametrize(
    ("name", "steps", "wanted"), [("handrail/Circle-v0", 5000, 190), ("CartPole-v1", 15_000, 300)]
)
def test_the_defaults_learn(name, steps, wanted):
    assert np.median([train(task(name), steps=steps, seed=seed).final_return for seed in range(3)]) > wanted


def test_the_thesis_preset_learns_the_circle():
    assert train(task(), steps=20_000, seed=0, settings=DqnSettings(preset="thesis")).final_return > 170


@pytest.mark.parametrize("backend", ["numba", "torch"])
def test_one_seed_gives_one_run(backend):
    first, again, other = (
        train(
            task("CartPole-v1", 2),
            steps=200,
            seed=seed,
            settings=quick(backend=backend),
            evaluation_episodes=1,
        )
        for seed in (1, 1, 2)
    )
    assert first.episodes == again.episodes != other.episodes
    assert first.policy.to_bytes() == again.policy.to_bytes()
    assert list(json.loads(json.dumps(first.episodes))[0]) == ["step", "return", "length", "rule_share"]


@pytest.mark.parametrize("n_steps", [1, 3])
@pytest.mark.parametrize(("terminates", "length", "value"), [(False, 10, 10.0), (True, 1, 1.0)])
def test_a_time_limit_is_not_an_ending(terminates, length, value, n_steps):
    slots = LocalSlots(lambda: Constant(length=length, terminates=terminates))
    policy = train(slots, steps=4000, seed=0, settings=quick(gamma=0.9, n_steps=n_steps)).policy
    assert policy.values(np.ones((1, 1))).max() == pytest.approx(value, rel=0.02)


def test_actions_need_not_start_at_zero():
    env = Constant(rewards=(1.0, 0.0, 0.0), start=-1)
    training = train(LocalSlots(lambda: env), steps=1000, seed=0, settings=quick(gamma=0.5))
    assert set(env.played) == {-1, 0, 1}
    assert training.policy.act([1.0]) == -1
    assert training.final_return == 10


def test_a_discrete_observation_is_learned():
    training = train(
        task("FrozenLake-v1", is_slippery="false"), steps=10_000, seed=0, settings=DqnSettings(gamma=0.9)
    )
    assert training.policy.interface.features == ("cell",)
    assert training.final_return == 1


def test_the_final_return_is_the_policys_on_seeds_that_training_never_had():
    env = Counter()
    training = train(LocalSlots(lambda: env), steps=300, seed=4, settings=quick(), evaluation_episodes=5)
    trained, evaluated = env.seeds[:-5], env.seeds[-5:]
    assert evaluated == evaluation_seeds(4, 5)
    assert len(set(trained)) == len(trained)
    assert max(trained) < min(evaluated)
    assert training.final_return == rollout(LocalSlots(Counter), training.policy, evaluated).mean_return


def test_the_last_episodes_are_recorded_whole_and_lost_ones_are_not_counted():
    slots = Lossy(LocalSlots(Counter, 3), 0.05)
    training = train(slots, steps=500, seed=0, settings=quick(), record_episodes=20)
    trace = training.trace
    assert np.bincount(trace.episodes).tolist() == [episode["length"] for episode in training.episodes[-20:]]
    assert (np.bincount(trace.episodes) == counter_length(trace.states[trace.states[:, 1] == 0, 0])).all()
    assert (trace.next_states - trace.states == [0, 1]).all()
    episode, step = trace.next_states.T
    assert (trace.terminated == (step == counter_length(episode)) & (episode % 2 == 1)).all()
    assert (trace.rewards == 1).all()


@pytest.mark.parametrize("count", [1, 7])
@pytest.mark.parametrize(
    ("budget", "trained", "evaluated"), [(100, 100, False), (350, 300, False), (750, 300, True)]
)
def test_the_budget_bounds_every_step(count, budget, trained, evaluated):
    slots = Lossy(task(count=count), 0)
    training = train(slots, steps=300, seed=0, settings=quick(), max_env_steps=budget)
    assert training.env_steps == slots.asked == budget
    assert training.policy.metadata["steps"] == trained
    assert (training.final_return is not None) == evaluated


@pytest.mark.parametrize(
    ("changes", "count", "updates"),
    [
        ({}, 1, 100),
        ({}, 4, 100),
        ({"gradient_steps": 1}, 4, 25),
        ({"train_freq": 10, "gradient_steps": 3}, 1, 30),
    ],
)
def test_updates_come_as_often_as_in_stable_baselines(monkeypatch, changes, count, updates):
    from handrail_engine.learning.fused_network import FusedNetwork

    calls = []
    monkeypatch.setattr(FusedNetwork, "learn", lambda *_: calls.append(1) or 0.0)
    train(
        task(count=count),
        steps=200,
        seed=0,
        settings=quick(learning_starts=100, **changes),
        evaluation_episodes=0,
    )
    assert len(calls) == updates


def test_a_report_can_stop_training_and_gets_the_policy_so_far(monkeypatch):
    monkeypatch.setattr(episodes, "REPORT_SECONDS", 0)  # As if every step were slow.
    seen, steady = [], quick(exploration_fraction=0, learning_rate_decay=0)

    def report(step, so_far):
        seen.append((step, len(so_far)))
        return step < 450

    stopped = train(task(), steps=10**9, seed=0, settings=steady, report=report)
    assert seen == [(step, step // 200) for step in range(451)]
    assert (stopped.stopped, stopped.env_steps, stopped.final_return) == (True, 450, None)
    whole = train(task(), steps=450, seed=0, settings=steady)
    assert stopped.policy.to_bytes() == whole.policy.to_bytes()


def test_a_run_with_no_simulator_can_still_be_stopped(monkeypatch):
    monkeypatch.setattr(episodes, "REPORT_SECONDS", 0)
    answers = iter([True, True, False])
    training = train(Lossy(task(), 1), steps=100, seed=0, report=lambda *_: next(answers))
    assert (training.stopped, training.env_steps) == (True, 0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Constant(state=np.nan), "gave NaN for obs_0 after 0 good steps"),
        (lambda: Constant(state=1e300), r"gave 1e\+300 for obs_0"),
        (lambda: Constant(rewards=(np.nan, np.nan)), "gave NaN for the reward"),
        (lambda: Constant(rewards=(None, None)), "failed in step: TypeError"),
        (lambda: Constant(state=[1.0, 2.0]), "gave 2 features .* but declares 1"),
        (
            lambda: gymnasium.wrappers.TransformReward(Constant(), lambda _: 1 / 0),
            "step: ZeroDivisionError: division",
        ),
        (lambda: Constant(rewards=(1e37, -1e37)), "diverged at step 51: lower learning_rate, or scale"),
    ],
)
def test_a_faulty_environment_fails_the_run_with_the_cause(make, message):
    with pytest.raises(JobFailed, match=message):
        train(LocalSlots(make), steps=100, seed=0, settings=quick())


@pytest.mark.parametrize("name", ["steps", "seed", "record_episodes", "max_env_steps", "evaluation_episodes"])
def test_negative_counts_are_refused(name):
    with pytest.raises(InvalidInput, match=f"{name} is -1"):
        train(task(), **{"steps": 10, "seed": 0, name: -1})


@pytest.mark.parametrize(
    ("changes", "features", "message"),
    [
        ({"net_arch": (8192, 8192)}, 4, "limit is 50,000,000: set a smaller net_arch"),
        ({"net_arch": (8192,), "batch_size": 65_536}, 4, "batch_size=65536 is too large"),
        ({"buffer_size": 10**7}, 1000, "past the limit of 8 GiB: set buffer_size to 1069463 or less"),
        ({"eval_freq": 10}, 4, "more than 2,000 evaluations: set it to 5000 or more"),
    ],
)
def test_a_run_that_is_too_large_is_refused_before_any_step(changes, features, message):
    env = Constant()
    env.observation_space = gymnasium.spaces.Box(0, 1, (features,))
    with pytest.raises(LimitExceeded, match=message):
        train(LocalSlots(lambda: env), steps=10**7, seed=0, settings=DqnSettings(**changes))
    assert not env.played


def test_the_units_of_the_features_do_not_matter():
    def circle():
        env = gymnasium.make("handrail/Circle-v0")
        return gymnasium.wrappers.TransformObservation(env, lambda at: at * [1e-4, 1e4] + [1e-3, 1e5], None)

    scaled, unscaled = (
        train(LocalSlots(circle), steps=3000, seed=0, settings=DqnSettings(scale_observations=scale))
        for scale in (True, False)
    )
    assert scaled.final_return > 180 > unscaled.final_return


def test_held_exploration_finds_a_goal_that_dithering_does_not():
    def successes(repeat):
        settings = quick(exploration_repeat=repeat, learning_starts=10**6)
        training = train(
            task("MountainCar-v0"), steps=30_000, seed=0, settings=settings, evaluation_episodes=0
        )
        return sum(episode["return"] > -200 for episode in training.episodes)

    assert successes(60) > successes(1) == 0


def test_some_episodes_in_the_dark_still_dither():
    settings = quick(exploration_repeat=60, learning_starts=10**6)
    trace = train(
        task("MountainCar-v0"),
        steps=6000,
        seed=0,
        settings=settings,
        record_episodes=30,
        evaluation_episodes=0,
    ).trace
    changes = [np.mean(np.diff(trace.actions[trace.episodes == at]) != 0) for at in np.unique(trace.episodes)]
    assert 5 < sum(share > 0.5 for share in changes) < 18


@pytest.mark.parametrize(("repeat", "explores"), [(2, True), (1, False)])
def test_exploration_does_not_die_out_while_nothing_has_been_found(repeat, explores):
    settings = quick(
        exploration_repeat=repeat, exploration_final_eps=0, exploration_fraction=0.01, train_freq=10**6
    )
    trace = train(
        task("MountainCar-v0"),
        steps=2000,
        seed=0,
        settings=settings,
        record_episodes=1,
        evaluation_episodes=0,
    ).trace
    assert (np.mean(np.diff(trace.actions) != 0) > 0.2) == explores


def test_heavy_libraries_load_only_when_used():
    program = """
import sys
import handrail.policies, handrail_engine.rollout, handrail_engine.learning.settings
from handrail_engine.environments import make_env
from handrail_engine.slots import LocalSlots
slots = LocalSlots(lambda: make_env("handrail/Circle-v0", {}))
assert not {"numba", "torch"} & set(sys.modules)
from handrail_engine.learning.dqn import train
train(slots, steps=1, seed=0, evaluation_episodes=0)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
