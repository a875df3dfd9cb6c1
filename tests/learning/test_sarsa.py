from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load

from handrail.advice import ADVICE_MODES
from handrail.errors import InvalidInput, JobFailed, LimitExceeded
from handrail.policies import Policy
from handrail_engine.learning import dqn
from handrail_engine.learning.learners import settings_for
from handrail_engine.learning.sarsa import train
from handrail_engine.learning.sarsa_basis import lay_out
from handrail_engine.learning.sarsa_table import Table
from handrail_engine.slots import LocalSlots
from learning.toys import TOWARDS_ORIGIN, Constant, Lossy, adviser_for, task


def sarsa(**values):
    return settings_for("sarsa", {"eval_freq": 0} | values)


def constant(count=1, **settings):
    return LocalSlots(lambda: Constant(**settings), count)


@pytest.mark.parametrize("decay", [0, 0.4, 1])
def test_the_table_is_that_of_the_textbook_algorithm(decay):
    settings = sarsa(
        basis="tabular",
        widths=1,
        episodes=60,
        gamma=0.99,
        learning_rate=0.1,
        initial_value=0.5,
        **{"lambda": decay},
    )
    slots = task("FrozenLake-v1", max_episode_steps=5000)
    training = train(slots, steps=10**6, seed=0, settings=settings, record_episodes=60)
    trace = training.trace
    assert trace.terminated.sum() == len(training.episodes) == 60

    values, traces = np.full((16, 4), 0.5), np.zeros((16, 4))
    visits = list(zip(trace.states[:, 0].astype(int), trace.actions, strict=True))
    for at, visit in enumerate(visits):
        after = 0 if trace.terminated[at] else values[visits[at + 1]]
        traces[visit] += 1
        values += 0.1 * (trace.rewards[at] + 0.99 * after - values[visit]) * traces
        traces *= 0 if trace.terminated[at] else 0.99 * decay
    assert np.ptp(values) > 0.2
    # Traces fainter than 0.01 are dropped.
    learned = training.policy.values(np.arange(16.0)[:, None])
    assert learned == pytest.approx(values, abs=2e-3 if decay == 0.4 else 1e-6)


@pytest.mark.parametrize("basis", ["rbf", "tabular"])
def test_a_stored_policy_gives_the_values_that_the_kernel_does(basis):
    settings, random = sarsa(basis=basis, widths="0.1,2"), np.random.default_rng(0)
    lattice = lay_out(settings, np.zeros((1, 2)), features=2, seed=0)
    table = Table(lattice, np.zeros((4, 0)), np.zeros(4), settings, seed=0)
    states = np.vstack([random.normal(0, [3, 20], (3000, 2)), [[1e30, -1e30]]])
    table.values(states[0], 0)
    for at, state in enumerate(states[1:]):
        table.step(0, at, (at % 4, 0.0), random.normal(), state)
    lattice, weight = table.learned()
    assert len(lattice.keys) > 1024, "the table never grew"
    expected = np.array([table.values(state) for state in states])
    assert expected.std() > 0.01
    assert lattice.values(states, weight.astype(np.float32)) == pytest.approx(expected, abs=1e-5)
    assert not lattice.values(np.array([[500.0, 500.0]]), weight).any()


def test_the_defaults_learn_a_continuous_task_and_one_seed_gives_one_policy():
    first, second = (train(task(), steps=15_000, seed=1, settings=sarsa()) for _ in range(2))
    assert first.final_return > 185
    assert first.policy.metadata["settings"]["basis"] == "rbf"
    assert first.policy.to_bytes() == second.policy.to_bytes()

    states = np.random.default_rng(0).uniform(-2, 2, (50, 2))
    loaded = Policy.from_bytes(first.policy.to_bytes())
    assert loaded.act_batch(states).tolist() == first.policy.act_batch(states).tolist()
    continued = train(task(), steps=400, seed=2, settings=sarsa(), start_from=loaded)
    assert continued.episodes[0]["return"] > 170
    advised = {"adviser": adviser_for(task(), TOWARDS_ORIGIN), "settings": sarsa(), "start_from": loaded}
    assert train(task(), steps=400, seed=2, advice="extra-action", **advised).final_return > 170
    with pytest.raises(InvalidInput, match="use another --advice"):
        train(task(), steps=1, seed=0, advice="extra-variable", **advised)
    with pytest.raises(InvalidInput, match="give --learner sarsa"):
        dqn.train(task(), steps=1, seed=0, start_from=loaded)
    network = dqn.train(task(), steps=0, seed=0, evaluation_episodes=0).policy
    with pytest.raises(InvalidInput, match="give --learner dqn"):
        train(task(), steps=1, seed=0, start_from=network)


def test_whole_numbers_get_a_table():
    training = train(task("CliffWalking-v1"), steps=15_000, seed=0, settings=sarsa(), evaluation_episodes=1)
    assert training.policy.metadata["settings"]["basis"] == "tabular"
    assert training.final_return >= -17


@pytest.mark.parametrize(("terminates", "worth"), [(False, 10), (True, 1)])
def test_a_time_limit_is_no_ending_and_no_trace_spans_episodes_or_lost_steps(terminates, worth):
    slots = Lossy(constant(3, length=1 if terminates else 5, terminates=terminates), chance=0.1)
    training = train(slots, steps=4000, seed=0, settings=sarsa(gamma=0.9, epsilon=0.5))
    assert slots.lost
    assert training.policy.values(np.ones((1, 1)))[0] == pytest.approx([worth, worth], abs=0.01)


@pytest.mark.parametrize("mode", ADVICE_MODES)
def test_bad_advice_is_unlearned_and_never_rules_bind(mode):
    env = Constant(rewards=(0.0, 1.0, 5.0), length=1, terminates=True)
    slots = LocalSlots(lambda: env)
    adviser = adviser_for(slots, "features obs_0\nactions 0, 1, 2\nif obs_0 > 0 never 2\nelse 0")
    settings = sarsa(basis="tabular", widths=1, forced_episodes=20, epsilon=0.2)
    training = train(slots, steps=1500, seed=0, settings=settings, adviser=adviser, advice=mode)
    assert env.played[:20] == [0] * 20
    assert 2 not in env.played
    assert training.final_return == 1


def test_a_run_ends_after_its_episodes_or_its_simulated_hours():
    def lengths(reward=2.0, **budget):
        slots = constant(rewards=(reward, reward))
        return [each["length"] for each in train(slots, steps=500, seed=0, settings=sarsa(**budget)).episodes]

    assert lengths(episodes=7) == [10] * 7
    assert lengths(hours=0.5, reward_seconds=30) == [10] * 3
    assert lengths(-2.0, hours=0.5, reward_seconds=30) == [10] * 3
    assert lengths(episodes=70) == [10] * 50


def test_a_checkpoint_keeps_the_table_and_the_budget():
    class Keeper(list):
        save = list.append

        def due(self):
            return True

    settings, keeper = sarsa(gamma=0.9, episodes=300, learning_starts=40, epsilon=0.5), Keeper()
    train(constant(), steps=10**6, seed=0, settings=settings, keeper=keeper)
    for checkpoint in (keeper[0], keeper[-1]):
        resumed = train(constant(), steps=10**6, seed=0, settings=settings, resume=checkpoint)
        assert len(resumed.episodes) == 300
        assert resumed.policy.values(np.ones((1, 1)))[0] == pytest.approx([10, 10], abs=0.01)


def test_divergence_fails_the_run():
    settings = sarsa(learning_rate=1, gamma=1, learning_starts=1, **{"lambda": 1})
    with pytest.raises(JobFailed, match="diverged: lower learning_rate"):
        train(constant(rewards=(1e37, 1e37), length=500), steps=2000, seed=0, settings=settings)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"hours": 1}, "set reward_seconds"),
        ({"lamda": 1}, "did you mean lambda"),
        ({"lambda": 2}, "lambda=2 is not valid"),
        ({"widths": "1,0"}, "widths=1,0 is not valid"),
        ({"widths": "1,2,3"}, "one for each of the 13 features"),
        ({"together": 7}, "set a lower `together`"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_a_step(values, message):
    with pytest.raises((InvalidInput, LimitExceeded), match=message):
        train(task("handrail/Keepaway-v0"), steps=1, seed=0, settings=sarsa(**values))


def test_basis_functions_that_do_not_fit_are_refused():
    policy = train(constant(), steps=100, seed=0, settings=sarsa(learning_starts=10)).policy
    assert load(policy.to_bytes())["lattice.keys"].size == 1
    for wrong in ({"widths": np.zeros(1)}, {"groups": np.array([[1]])}, {"keys": np.ones(2, np.uint64)}):
        with pytest.raises(InvalidInput, match="do not fit together"):
            replace(policy.lattice, **wrong)
    with pytest.raises(InvalidInput, match="does not take 2 inputs"):
        replace(policy, lattice=replace(policy.lattice, keys=np.arange(2, dtype=np.uint64)))
