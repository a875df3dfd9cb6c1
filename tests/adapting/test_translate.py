import codecs

import numpy as np
import pytest

from handrail import RuleSet
from handrail.errors import InvalidInput
from handrail.rules.adapting import SafetyChange, translate, wrap
from handrail.rules.mapping import TaskMapping
from harness import ROOT

HEAD = "features x, y, z\nactions a, b, c\n"
ACTIONS = {"a": "p", "b": "q", "c": "r"}
WITHOUT_Z = TaskMapping({"x": "u", "y": "v"}, ACTIONS)
STATES = np.random.default_rng(0).normal(size=(500, 3))


def translated(body, mapping=WITHOUT_Z, **options):
    return translate(RuleSet.parse(HEAD + body), mapping, **options)


def test_translated_rules_decide_as_the_source_does_on_the_mapped_state():
    source = RuleSet.parse(
        HEAD
        + "ruleset side(x)\nactions low, high\nif x < 0 then low\nelse high\nend\n"
        + "let u = x - y\n"
        + 'if 2 * u > z or side(-y) == "low" then a weight 2  # kept\n'
        + "if y - x > 0.1 then b weight 2\nif z > 1 never a\noverride if x > 1.5 then c\n"
    )
    # x and y change places, and the target has a feature with the name of the `let`.
    mapping = TaskMapping({"x": "y + u", "y": '-x / "a b"', "z": 0.5}, {"a": "r", "b": 0, "c": "p"})
    adapted = translate(source, mapping, source="old@3")
    y, u, x = STATES.T
    ours = adapted.rules.decide_batch({"y": y, "u": u, "x": x, "a b": np.full(len(x), 2)})
    theirs = source.decide_batch({"x": y + u, "y": -x / 2, "z": np.full(len(x), 0.5)})
    assert adapted.rules.actions == ("r", "0", "p") and not adapted.changes
    assert (ours.actions == theirs.actions).all() and (ours.fired == theirs.fired).all()
    assert f"old@3 (SHA-256 {source.digest})" in adapted.rules.text and "# kept" in adapted.rules.text


@pytest.mark.parametrize(
    ("line", "left", "effect"),
    [
        ("if x > 0 and z > 0 then a", ["if u > 0 then p"], "without `z > 0` it fires in more states"),
        ("if x > 0 or z > 0 then a", ["if u > 0 then p"], "without `z > 0` it fires in fewer states"),
        ("if x > 0 and (z > 0 or z < -1) then a", ["if u > 0 then p"], "it fires in more states"),
        ("if x + z > 0 then a", [], "dropped, as z has no counterpart"),
        ("let w = abs(z)\nif w > 0 then a", [], "dropped, as w has no counterpart"),
        ("off if z > 0 never a", [], "dropped"),
        ("example x = 1 then a", [], "dropped"),
    ],
)
def test_what_has_no_counterpart_is_dropped_and_reported(line, left, effect):
    adapted = translated(f"{line}\nif y > 5 then b\n")
    assert [adapted.rules.describe(at) for at in range(len(adapted.rules.rules) - 1)] == left
    assert effect in adapted.changes[-1].effect and effect in adapted.rules.text


def test_an_action_with_no_counterpart_loses_its_rules():
    adapted = translated(
        "if x > 0 then a\nif y > 0 then c\nelse c\n", TaskMapping({"x": "u", "y": "v"}, {"a": "p"})
    )
    assert adapted.rules.predict([[1, 1], [-1, 1]]).tolist() == [0, -1]
    assert [change.line for change in adapted.changes] == [4, 5]


@pytest.mark.parametrize(
    ("line", "actions"),
    [
        ("if z > 0 never a", ACTIONS),
        ("if x > 0 or z > 0 never a", ACTIONS),
        ("if x > 0 and z > 0 never a", ACTIONS),
        ("override if x > 0 and z > 0 then a", ACTIONS),
        ("if x > 0 never a", {"b": "q"}),
        ("if x > 0 never a", {"a": "q", "b": "q", "c": "r"}),
    ],
)
def test_a_safety_rule_changes_only_when_asked_and_is_then_marked(line, actions):
    body, mapping = f"{line}\nif y > 5 then b\n", TaskMapping({"x": "u", "y": "v"}, actions)
    with pytest.raises(SafetyChange, match=line):
        translated(body, mapping)
    assert f"SAFETY: line 3, `{line}`" in translated(body, mapping, allow_safety_changes=True).rules.text


def test_a_plain_renaming_keeps_the_examples():
    adapted = translated(
        "if x > 0 then a\nexample x = 1 then a\n", TaskMapping({"x": "u", "y": "v", "z": "w"}, ACTIONS)
    )
    assert "example u = 1 then p" in adapted.rules.text


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('[features]\nX = "u"\n[actions]\na = "p"', "feature X, which the rules lack"),
        ('[features]\nx = "u +"\n[actions]\na = "p"', r"features.x is 'u \+'"),
        ('[features]\nx = "u\\nelse p"\n[actions]\na = "p"', "hidden character"),
        ('[features]\nx = "log(u)"\n[actions]\na = "p"', "log is not a function"),
        ('[features]\nx = true\n[actions]\na = "p"', "features.x is True; give text"),
        ('[feature]\nx = "u"', "did you mean features"),
        ('[features]\nx = "u"', "actions is missing"),
        ('[features]\ny = "u"\n[actions]\na = "p"', "no rule is left: map more of x, b, c$"),
        ("[features]\nx = u", "not valid TOML"),
    ],
)
def test_a_bad_mapping_is_refused(tmp_path, text, problem):
    (file := tmp_path / "m.toml").write_text(text)
    with pytest.raises(InvalidInput, match=problem):
        translated("if x > 0 then a\n", TaskMapping.load(file))


def test_a_mapping_survives_being_written_and_saved_on_windows(tmp_path):
    mapping = TaskMapping({"a.b": '2 * "é\\"" ', "c": "x-1"}, {"0": "p q"}, ['é"', "x-1"])
    (file := tmp_path / "m.toml").write_bytes(
        codecs.BOM_UTF8 + mapping.to_toml().replace("\n", "\r\n").encode()
    )
    assert TaskMapping.load(file) == mapping


OUTER = RuleSet.load(ROOT / "examples/rules/mountain-car-3d-energy.rules")
CAR = "features velocity\nactions forward, back\nif velocity > 0 then back\nelse forward\n"


def test_wrapping_replaces_the_inner_set():
    states = np.random.default_rng(0).normal(0, 0.05, (500, 4))
    reversed_ = np.array([0, 2, 1, 4, 3])[OUTER.predict(states)]
    assert (wrap(RuleSet.parse(CAR), OUTER).rules.predict(states) == reversed_).all()


@pytest.mark.parametrize(
    ("source", "error", "problem"),
    [
        (CAR + "if velocity > 1 never back", SafetyChange, "cannot forbid"),
        (CAR + "override if velocity > 1 then back", SafetyChange, "overrule"),
        (CAR.replace("back", "left"), InvalidInput, "without left"),
        (CAR.replace("velocity", "speed"), InvalidInput, "without speed"),
    ],
)
def test_wrapping_refuses_what_would_not_carry_over(source, error, problem):
    with pytest.raises(error, match=problem):
        wrap(RuleSet.parse(source), OUTER)
