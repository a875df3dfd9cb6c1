import runpy
from itertools import pairwise

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from handrail import Policy, RuleSet
from handrail.advice import ADVICE_MODES, ALWAYS, Steering
from handrail.errors import Conflict, Tampered
from handrail.exporting.folders import Inputs, export
from handrail.policies import Layer
from handrail.spaces import Interface
from harness import CIRCLE_RULES

INTERFACE = Interface(("x", "y", "z"), ("down", "stay", "up"), (-1, 0, 1))
# Another order than the environment's, with abstentions, and a threshold that float32 would cross.
RULES = RuleSet.parse("""\
features y, x
actions up, down
if x > 0.671 then up
if x < -0.5 then down
if y > 0.3 never up
if y < -1 never down
""")
STATES = np.random.default_rng(0).normal(size=(600, 3))
STATES[:100, 0] = 0.671


def random_policy(mode, bonus=0.0, margin=0.0):
    steering, random = Steering(mode, 3), np.random.default_rng(1)
    layers = tuple(
        Layer(random.normal(size=(after, before)).astype("f"), random.normal(0, 0.1, after).astype("f"))
        for before, after in pairwise([3 + steering.extra_inputs, 16, 16, steering.outputs])
    )
    return Policy(layers, INTERFACE, mode and RULES, mode, bonus=bonus, margin=margin)


def torch_actions(folder, states):
    network = runpy.run_path(str(folder / "network.py"))["load"]()
    return network(**{name: torch.from_numpy(each) for name, each in Inputs(folder)(states).items()}).numpy()


def onnx_actions(folder, states):
    onnx.checker.check_model(folder / "network.onnx", full_check=True)
    return onnxruntime.InferenceSession(folder / "network.onnx").run(["action"], Inputs(folder)(states))[0]


FORMS = {"torch": torch_actions, "onnx": onnx_actions}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("mode", "bonus", "margin"),
    [
        *((mode, 0, 0) for mode in (None, *ADVICE_MODES)),
        *(("value-bonus", 5, 0), ("guided", 0, 4), ("guided", 0, ALWAYS), ("guided", 0, -4)),
    ],
)
def test_an_export_acts_as_the_policy_does(tmp_path, form, mode, bonus, margin):
    policy = random_policy(mode, bonus, margin)
    export(policy, tmp_path, form)
    expected = policy.act_batch(STATES)
    assert len(set(expected)) > 1
    assert FORMS[form](tmp_path, STATES).tolist() == expected.tolist()
    assert FORMS[form](tmp_path, STATES[:1]).tolist() == expected[:1].tolist()


def test_the_rules_cannot_be_left_out_or_swapped(tmp_path):
    export(random_policy("guided"), tmp_path, "torch")
    with pytest.raises(ValueError, match="acts with its rules"):
        runpy.run_path(str(tmp_path / "network.py"))["load"]()(torch.zeros(1, 3))
    (tmp_path / "policy.rules").write_text(RULES.text.replace("0.3", "3"))
    with pytest.raises(Tampered):
        Inputs(tmp_path)
    with pytest.raises(Conflict):
        export(random_policy(None), tmp_path, "torch")


def test_the_command_exports_a_trained_policy(site):
    client = site.client()
    ref = client.rules.push("circle", CIRCLE_RULES).ref
    run = client.jobs.wait(client.jobs.train("handrail/Circle-v0", 1500, rules=ref, allow_draft=True))
    policy, states = run.result.policy, STATES[:, :2]
    written = site.json("policies", "export", policy, "out", "--format", "onnx")
    assert written["files"] == ["network.onnx", "policy.json", "policy.rules"]
    assert "policy.rules" in written["must_run_beside"]
    assert (
        onnx_actions(site.folder / "out", states).tolist()
        == client.policies.load(policy).act_batch(states).tolist()
    )
    assert "--format onnx" in site.refusal("policies", "export", policy, "policy.onnx")
