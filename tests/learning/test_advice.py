import numpy as np
import pytest

from handrail.advice import ADVICE_MODES, NO_ADVICE, Adviser
from handrail.errors import BindingError, InvalidInput
from handrail.policies import Policy
from handrail.rules.ruleset import RuleSet
from handrail_engine.learning.dqn import train
from handrail_engine.rollout import rollout
from handrail_engine.slots import LocalSlots
from learning.toys import TOWARDS_ORIGIN, Constant, Parity, adviser_for, quick, task

HEAD = "features obs_0\nactions 0, 1, 2\n"


def trained(env, rules, mode="extra-action", steps=3000, **changes):
    slots = LocalSlots(lambda: env)
    settings = quick(**{"gamma": 0.5, "n_steps": 1, "eval_freq": 0} | changes)
    training = train(
        slots,
        steps=steps,
        seed=0,
        settings=settings,
        adviser=adviser_for(slots, HEAD + rules),
        advice=mode,
    )
    return training, training.policy.values(np.ones((1, 1 + training.policy.steering.extra_inputs)))[0]


def test_the_extra_action_plays_the_rules_and_learns_their_value():
    env = Constant(rewards=(0.0, 1.0, 2.0))
    training, values = trained(env, "else 1", exploration_final_eps=1)
    np.testing.assert_allclose(values, [2, 3, 4, 3], atol=0.05)
    assert np.bincount(env.played[:3000]) / 3000 == pytest.approx([0.25, 0.5, 0.25], abs=0.03)
    assert training.rule_share == pytest.approx(0.25, abs=0.03)
    assert np.mean([episode["rule_share"] for episode in training.episodes]) == pytest.approx(
        training.rule_share
    )
    assert training.final_return == 20  # The learner lets go where it can do better.


def test_on_abstention_the_extra_action_plays_the_best_real_one():
    training, values = trained(Constant(rewards=(0.0, 2.0, 1.0)), "if obs_0 > 5 then 0", buffer_size=500)
    assert values[3] == pytest.approx(4, abs=0.1)
    assert (training.rule_share, training.final_return) == (0, 20)


@pytest.mark.parametrize(
    ("mode", "backend"), [("extra-action", "torch"), *((mode, "numba") for mode in ADVICE_MODES)]
)
def test_a_forbidden_action_is_not_advised_explored_bootstrapped_from_or_played(mode, backend):
    env = Constant(rewards=(0.0, 1.0, 100.0))
    slots = LocalSlots(lambda: env)
    adviser = adviser_for(slots, HEAD + "if obs_0 > 0 then 2\nif obs_0 > 0 never 2")
    tempted = train(slots, steps=0, seed=0, settings=quick(net_arch=()), evaluation_episodes=0).policy
    tempted.layers[-1].bias[2] = 9
    settings = quick(
        gamma=0.5, learning_rate=0.02, backend=backend, exploration_final_eps=0.5, batch_size=8, dueling=False
    )
    training = train(
        slots, steps=500, seed=0, settings=settings, adviser=adviser, start_from=tempted, advice=mode
    )
    rollout(slots, adviser, range(5))
    policy = Policy.from_bytes(training.policy.to_bytes())
    values = policy.values(policy.steering.inputs(np.ones(1), NO_ADVICE)[None])[0]
    assert set(env.played) == {0, 1}
    assert values[2] > 7
    assert values[1] == pytest.approx(2, abs=0.3)
    assert (policy.act([1.0]), training.return_without_rules) == (1, 10)


def test_a_value_bonus_leads_at_first_and_is_unlearned():
    env = Constant(rewards=(0.0, 1.0, 2.0))
    untrained, _ = trained(env, "else 1", "value-bonus", steps=0)
    assert (untrained.final_return, untrained.departure_share) == (10, 0)
    training, values = trained(env, "else 1", "value-bonus", exploration_final_eps=1, value_bonus=5)
    np.testing.assert_allclose(values, [2, 3 - 5, 4], atol=0.05)
    assert (training.final_return, training.departure_share) == (20, 1)


def test_an_extra_variable_tells_the_learner_the_advice():
    slots = LocalSlots(Parity)
    rules = "features obs_0\nactions 0, 1\nif sin(1000 * obs_0) > 0 then 0\nelse 1"  # Always wrong.
    training = train(
        slots,
        steps=1500,
        seed=0,
        settings=quick(),
        adviser=adviser_for(slots, rules),
        advice="extra-variable",
    )
    assert training.final_return > 19 and training.departure_share > 0.95
    assert training.return_without_rules < 14


@pytest.mark.parametrize("mode", ADVICE_MODES)
def test_forced_episodes_are_played_by_the_rules(mode):
    training, _ = trained(Constant(rewards=(0.0, 1.0, 2.0)), "else 0", mode, steps=100, forced_episodes=4)
    assert [episode["rule_share"] == 1 for episode in training.episodes[:5]] == [True] * 4 + [False]


def test_a_state_with_every_action_forbidden_fails_naming_the_rules():
    with pytest.raises(InvalidInput, match="obs_0 > 0 never 1"):
        trained(Constant(rewards=(0, 0, 0)), "".join(f"if obs_0 > 0 never {action}\n" for action in range(3)))


@pytest.mark.parametrize("mode", ADVICE_MODES)
def test_remote_advice_is_asked_once_for_each_state_and_gives_the_same_run(mode):
    rules, asked = RuleSet.parse(TOWARDS_ORIGIN + "if x > 1.5 never right\n"), []

    def remote(state):
        asked.append(state)
        return rules.decide(state)

    pinned, called = (
        train(
            slots,
            steps=600,
            seed=3,
            settings=quick(),
            adviser=Adviser(rules, slots.interface, decide),
            advice=mode,
        )
        for slots, decide in ((task(), None), (task(), remote))
    )
    assert pinned.episodes == called.episodes
    assert pinned.policy.to_bytes() == called.policy.to_bytes()
    assert len(asked) == 3 * 201


def test_rules_see_float64_in_their_own_order():
    slots = task()
    adviser = adviser_for(slots, "features y, x\nactions right, up\nif y > 0.1 then up\nelse right")
    assert adviser.advise(np.array([5.0, 0.1])).action == 3  # 0.1 in float32 is above 0.1.
    assert adviser.advise(np.array([-5.0, np.nextafter(0.1, 1)])).action == 0

    env = Constant(rewards=(0, 0, 0), state=0.1)
    slots = LocalSlots(lambda: env)
    rollout(slots, RuleSet.parse(HEAD + "if obs_0 > 0.1 then 1\nelse 2"), [0])
    assert set(env.played) == {2}


def test_rules_that_do_not_fit_and_unknown_modes_are_refused():
    with pytest.raises(BindingError, match="cart_position"):
        adviser_for(task("CartPole-v1"), TOWARDS_ORIGIN)
    with pytest.raises(InvalidInput, match="no advice mode 'shouting': use guided, extra-action"):
        train(task(), steps=1, seed=0, adviser=adviser_for(task(), TOWARDS_ORIGIN), advice="shouting")
