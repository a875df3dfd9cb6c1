import hashlib
import math
import subprocess
import sys

import numpy as np
import pytest

from handrail.errors import InvalidInput
from handrail.rules.ruleset import EveryActionForbidden, RuleSet

HEAD = "features x, y\nactions a, b, c\n"
DESIGN = """\
language 1
# Steer towards the origin.
features x, y
actions up, down, left, right
combine vote

let radius = abs(x) + abs(y)

if x > 0.6 then left weight 3      # the comment is kept
if x <= -0.6 and radius > 1 then right
if y - 0.5 * x > 0.4 then down
override if y > 3 then down
if x > 5 never right
else abstain
"""


def advice(body, x=1.0, y=1.0):
    rules = RuleSet.parse(HEAD + body.replace("; ", "\n"))
    assert rules.predict([[x, y]]).tolist() == [rules.predict([x, y])]
    return (*rules.actions, None)[rules.decide([x, y]).action]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", None),
        ("else c", "c"),
        ("else c; if x > 0 then b", "b"),
        ("if x > 0 then c; if y > 0 then b", "b"),
        ("if x > 0 then a weight 2; if y > 0 then b; if true then b weight 2", "b"),
        ("combine first; if x > 0 then c; if y > 0 then b weight 9", "c"),
        ("if x > 0 then a weight 9; override if y > 0 then c; override if y > 0 then b", "c"),
        ("combine first; if x > 0 then a; override if y > 0 then c", "c"),
        ("off if x > 0 then a; off override if x > 0 then a; off if x > 0 never b; else b", "b"),
        ("override if x > 0 then a; if x > 0 then b; if x > 0 never a", "b"),
        ("if x > 0 then a; if x > 0 never a; else c", "c"),
        ("if x > 0 never a; else a", None),
        ("if x < 0 and y < 0 or x > 0 then b", "b"),
        ("if x < 0 and (y < 0 or x > 0) then b", None),
        ("if 7 - x - y * 2 / 4 == 5.5 and x -1 == 0 and 2 * -x == - 2 then b", "b"),
    ],
)
def test_rules_combine(body, expected):
    assert advice(body) == expected


@pytest.mark.parametrize("missing", [None, math.nan, math.inf, -math.inf, 10**400])
@pytest.mark.parametrize("test", ["x != 1", "x > 1", "x < 1", "min(x, y) < 5", "0 * x == 0", "1 / x == 0"])
def test_a_missing_value_fires_no_advice_but_applies_never(test, missing):
    assert advice(f"if {test} then a", missing) is None
    assert advice(f"if {test} never a; else a", missing) is None


@pytest.mark.parametrize("value", ["1 / (x - 1)", "sqrt(-x)", "1 / (1e308 * 10 * x)"])
def test_results_that_are_not_finite_are_missing(value):
    assert advice(f"if {value} is missing then b") == "b"


def test_never_is_lifted_where_the_known_values_settle_it():
    assert advice("if x > 0 and y > 5 never a; else a", x=None) == "a"
    assert advice("if x is not missing and x > 0 never a; else a", x=None) == "a"
    assert advice("if x > 0 or y > 5 never a; else a", x=None) is None


def test_a_state_with_every_action_forbidden_names_the_rules():
    rules = RuleSet.parse("features x\nactions a, b\nif x > 1 never a\nif x > 0 then b\nif x > 2 never b")
    named = r"\(line 3: if x > 1 never a; line 5: if x > 2 never b\)"
    with pytest.raises(EveryActionForbidden, match="this state " + named):
        rules.decide([3])
    states = np.zeros((50_000, 1))
    states[40_000] = 3
    for evaluate in (rules.predict, rules.decide_batch):
        with pytest.raises(EveryActionForbidden, match="state 40000 " + named):
            evaluate(states)


def test_a_rule_set_describes_itself():
    rules = RuleSet.parse(DESIGN)
    assert (rules.features, rules.actions) == (("x", "y"), ("up", "down", "left", "right"))
    assert (rules.size, rules.has_never, rules.categorical) == (8, True, frozenset())
    assert [rule.line for rule in rules.rules] == [9, 10, 11, 12, 13]
    assert rules.rules[0].comment == "the comment is kept"
    assert rules.describe(0) == "if x > 0.6 then left weight 3"
    assert rules.decide([6, 4]) == (1, (0, 2, 3, 4), (3,))
    assert RuleSet.from_document(rules.document).text == DESIGN.replace("      #", "  #")


def test_size_expands_names_and_inner_sets_and_skips_what_is_off():
    inner = "ruleset f(p, q)\nactions u\nif p > 0 and p < 1 then u\nend\n"
    body = 'let d = x * y\nif f(d, x) == "u" and d > 0 then a\noff if x > 0 then b'
    assert RuleSet.parse(HEAD + inner + body).size == 6


def test_an_inner_set_that_abstains_is_missing():
    inner = "ruleset f(p); actions u, v; if p > 0 then u; end; "
    assert advice(inner + 'if f(-x) != "u" then a; if f(-x) is missing then b') == "b"
    assert advice(inner + 'if f(-x) == "v" never a; else a') is None


def test_a_quoted_right_side_is_a_category_even_beside_a_feature_of_that_name():
    rules = RuleSet.parse(
        'features cap, x, "y.1"\nactions a, b\nif cap == "x" then a\nif x == ("y.1") then b'
    )
    assert rules.categorical == {"cap"}
    assert rules.predict([["x", 1, 2], ["o", 2, 2], ["o", 1, 2]]).tolist() == [0, 1, -1]


def test_a_threshold_at_a_tiny_scale_survives_saving(tmp_path):
    RuleSet.from_document(RuleSet.parse(HEAD + "if x > 0.0000015 then b\nelse a").document).save(
        tmp_path / "r"
    )
    rules = RuleSet.load(tmp_path / "r")
    assert rules.describe(0) == "if x > 1.5e-06 then b"
    assert rules.predict([[1e-6, 0], [2e-6, 0]]).tolist() == [0, 1]


@pytest.mark.parametrize("test", ["x > 0.671", "x + 0 > 0.671", "x != 0.671", "x > 0.671 or y > 9"])
def test_float32_next_to_a_threshold_is_widened_by_every_evaluator(test):
    rules = RuleSet.parse(HEAD + f"if {test} then b\nelse a")
    state = np.array([0.671, 0], np.float32)
    by_name = dict(zip("xy", state, strict=True))
    assert {rules.predict(form) for form in (state, list(state), tuple(state), state.tolist(), by_name)} == {
        1
    }
    assert {rules.predict(form)[0] for form in (state[None], [list(state)], [by_name])} == {1}
    assert rules.predict([0.671, 0]) == 0


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_files_from_any_editor_parse_alike_and_keep_their_bytes(tmp_path, mark, line_end):
    source = mark + DESIGN.encode().replace(b"\n", line_end)
    RuleSet.parse(source).save(tmp_path / "r.rules")
    rules = RuleSet.load(tmp_path / "r.rules")
    assert rules.document == RuleSet.parse(DESIGN).document
    assert (rules.source, rules.digest) == (source, hashlib.sha256(source).hexdigest())


def test_batches_of_every_shape():
    rules = RuleSet.parse(DESIGN)
    assert type(rules.predict(np.array([1, 0]))) is type(rules.predict([None, 0])) is int
    assert rules.predict(np.ones((3, 2), np.uint8)).dtype == np.int32
    assert rules.predict([]).shape == rules.predict(np.empty((0, 2))).shape == (0,)
    assert rules.predict(np.ma.masked_equal([[1, 0], [7, 0]], 7)).tolist() == [2, -1]
    decisions = rules.decide_batch({"y": [0, 4], "x": [1, 6], "unused": "anything"})
    assert (decisions.fired.shape, decisions.forbidden.shape) == ((2, 5), (2, 4))


@pytest.mark.parametrize(
    ("states", "categories", "message"),
    [
        ([1.0], None, r"has 2 values \(x, c\), but got 1"),
        (np.ones((2, 3)), None, r"shape \(2, 3\)"),
        (np.ones((2, 2, 2)), None, r"shape \(2, 2, 2\)"),
        ("1,2", None, "has 2 values"),
        ([[1, 2], [1]], None, "differ in length"),
        ({"x": 1}, None, "has x but not c"),
        ({"x": [1, 2], "c": ["u"]}, None, "equally long"),
        (["hot", "u"], None, "x cannot be 'hot'"),
        ([["hot", "u"]], None, "x cannot be 'hot'"),
        ([1, 2], None, "c with categories, but it is the number 2"),
        (np.ones((1, 2)), None, "c with categories, but it is the number 1"),
        (np.ones((1, 2)), {"c": ["u"]}, "1 is not a code"),
        ([[1, -1]], {"c": ["u"]}, "-1 is not a code"),
        ([[0, 0]], {"c": ["u"], "x": ["v"]}, "use x as a number"),
    ],
)
def test_bad_states_are_named(states, categories, message):
    rules = RuleSet.parse('features x, c\nactions a\nif x > 0 and c == "u" then a')
    with pytest.raises(InvalidInput, match=message):
        rules.predict(states, categories)


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(InvalidInput, match=r"absent\.rules"):
        RuleSet.load(tmp_path / "absent.rules")


def test_building_rules_does_not_load_the_parser():
    code = (
        "import sys; from handrail.rules.ruleset import RuleSet; from handrail.rules.syntax import *\n"
        "RuleSet.from_document(Document((Features(('x',)), Actions(('a',))))).decide([1])\n"
        "assert 'lark' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
