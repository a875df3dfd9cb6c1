import json

import numpy as np
import pytest
import safetensors.numpy

from handrail.errors import InvalidInput, Tampered
from handrail.policies import Layer, Policy
from handrail.rules.ruleset import RuleSet
from handrail.spaces import Interface

SOURCE = "\ufefffeatures a, b\r\nactions -1, 0, 1\r\nif a > 0 then 1 # für\r\nif b > 5 never 0\r\n".encode()
INTERFACE = Interface(("a", "b"), ("-1", "0", "1"), (-1, 0, 1))


@pytest.fixture
def policy():
    """Values the real actions at 1, 2 and 0, and the extra action at b."""
    layer = Layer(np.float32([[0, 0], [0, 0], [0, 0], [0, 1]]), np.float32([1, 2, 0, 0]))
    return Policy((layer,), INTERFACE, RuleSet.parse(SOURCE), "extra-action", {"seed": 1})


def test_a_policy_acts_together_with_its_rules(policy):
    cases = {(1, 0): 0, (1, 3): 1, (-1, 3): 0, (-1, 6): -1}  # Its own, advised, abstained, and forbidden.
    assert [policy.act(state) for state in cases] == list(cases.values())
    assert policy.act_batch(list(cases)).tolist() == list(cases.values())
    assert policy.act({"b": np.array([3.0]), "a": 1}) == 1
    assert policy.act_batch(np.zeros((0, 2))).tolist() == []


def test_saving_keeps_everything_and_equal_policies_give_equal_bytes(policy, tmp_path):
    policy.with_metadata(env="Plant-v0", env_settings={"g": 9.8}).save(tmp_path / "p.safetensors")
    loaded = Policy.load(tmp_path / "p.safetensors")
    assert (loaded.rules.source, loaded.interface, loaded.advice) == (SOURCE, INTERFACE, "extra-action")
    assert loaded.metadata == {"seed": 1, "env": "Plant-v0", "env_settings": {"g": 9.8}}
    assert loaded.act([1, 3]) == 1
    assert loaded.to_bytes() == policy.with_metadata(env_settings={"g": 9.8}, env="Plant-v0").to_bytes()


def test_changed_rules_are_refused(policy):
    with pytest.raises(Tampered, match="do not match their digest"):
        Policy.from_bytes(policy.to_bytes().replace(b"b > 5", b"b > 9"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda _: b"", "not a Handrail policy"),
        (lambda stored: stored[:-3], "not a Handrail policy"),
        (lambda _: safetensors.numpy.save({"w": np.zeros(2)}), "not a Handrail policy"),
        (lambda _: safetensors.numpy.save({}, {"handrail": json.dumps([1])}), "not a Handrail policy"),
        (lambda stored: stored.replace(b"policy-1", b"policy-7"), "its format is 'handrail-policy-7'"),
        (lambda stored: stored.replace(b"[4,2]", b"[2,4]"), "does not take 2 inputs"),
        (lambda stored: stored[:-4] + np.float32("nan").tobytes(), "not finite"),
    ],
)
def test_other_files_are_refused_in_one_line(policy, damage, message):
    with pytest.raises(InvalidInput, match=message):
        Policy.from_bytes(damage(policy.to_bytes()))


def test_bad_states_paths_and_metadata_are_refused(policy, tmp_path):
    with pytest.raises(InvalidInput, match="not rows of the features a, b"):
        policy.act([1, 2, 3])
    with pytest.raises(InvalidInput, match="b is nan"):
        policy.act_batch([[1, 2], [1, np.nan]])
    with pytest.raises(InvalidInput, match="must be numbers"):
        policy.act(["fast", 2])
    with pytest.raises(InvalidInput, match="cannot be read"):
        Policy.load(tmp_path / "absent")
    with pytest.raises(InvalidInput, match="JSON values"):
        policy.with_metadata(path=tmp_path)
