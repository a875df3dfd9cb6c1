import hashlib
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from handrail import ExtraAction, RuleSet
from handrail.errors import BindingError, InvalidInput
from harness import CART_RULES, ROOT, public

RULES = RuleSet.parse("""\
features obs_0
actions -1, 0, 1
if obs_0 > 0 never 1
if obs_0 > 0.5 then -1
""")


class Dial(gymnasium.Env):
    """Pays the action that it is given."""

    observation_space = gymnasium.spaces.Box(-1, 1, (1,), np.float64)
    action_space = gymnasium.spaces.Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.np_random.uniform(-1, 1, 1), {}

    def step(self, action):
        return self.np_random.uniform(-1, 1, 1), action, False, False, {}


def steps(action, count=200):
    env = ExtraAction(Dial(), RULES)
    (state,), _ = env.reset(seed=0)
    for _ in range(count):
        masks = env.action_masks().tolist()
        (following,), played, _, _, info = env.step(action)
        assert info["played_action"] == played
        yield state, played, info, masks
        state = following


def test_the_extra_action_plays_the_advice_or_else_a_seeded_allowed_action():
    seen = list(steps(2))
    assert {(played, info["from_rules"]) for state, played, info, _ in seen if state > 0.5} == {(-1, True)}
    assert {played for state, played, *_ in seen if 0 < state <= 0.5} == {-1, 0}
    assert {(played, info["from_rules"]) for state, played, info, _ in seen if state <= 0} == {
        (action, False) for action in (-1, 0, 1)
    }
    assert seen == list(steps(2))


def test_a_forbidden_action_is_never_played():
    for state, played, info, masks in steps(1):
        assert (played == 1) == (state <= 0) == (not info["blocked"])
        assert masks == [True, True, state <= 0, True]


def test_misuse_is_refused():
    env = ExtraAction(Dial(), RULES)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    env.reset()
    with pytest.raises(InvalidInput, match="3 is not in"):
        env.step(3)
    with pytest.raises(BindingError):
        ExtraAction(Dial(), CART_RULES)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_passes_gymnasiums_checker_and_can_be_made_again_from_its_spec():
    env = ExtraAction(gymnasium.make("CartPole-v1"), RuleSet.parse(CART_RULES))
    check_env(env, skip_render_check=True)
    assert gymnasium.make(env.spec).rules == env.rules


def test_ppo_learns_with_the_rules_and_is_in_their_lineage(site, keys):
    client = site.client()
    client.experts.add("ann", public(keys["ann"]))
    client.rules.sign(client.rules.push("cart", CART_RULES), keys["ann"])
    command = [sys.executable, ROOT / "examples/ppo_with_rules.py", "cart@1", "--steps", "1024"]
    subprocess.run(command, cwd=site.folder, env=site.variables | {"OMP_NUM_THREADS": "1"}, check=True)
    (policy,) = [node.artifact for node in client.lineage("cart@1").nodes if node.kind == "policy"]
    assert policy.self_declared
    assert policy.digest == hashlib.sha256((site.folder / "ppo.safetensors").read_bytes()).hexdigest()
    assert policy.details.final_return > 100
