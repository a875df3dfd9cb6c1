"""What the editor computes, without a browser."""

from dataclasses import replace

import numpy as np
import pytest

from handrail import RuleSet, Trace
from handrail.rules.diff import diff
from handrail.rules.support import rule_support
from handrail_services.worker.curve import Curve
from handrail_web.editor import evidence, picture
from handrail_web.editor.merging import merged
from handrail_web.editor.spans import Span, sample_of, spans_of

RULES = """\
features x, y, phase
actions up, down, stay
let far = abs(x) + abs(y)
let near = 1 - far
if x > 0.2 and phase == "a" then up weight 2
if near > 0.3 then stay
if y < 0 then down
if y > 0.7 never up
override if far > 1.7 then down
else up
"""
EDITS = [
    ("0.2", "0.4"),
    ("abs(x) +", "2 * abs(x) +"),
    ("y > 0.7 never", "y > 0.7 then"),
    ("y > 0.7 then up", "y > 0.7 never down"),
    ("if y < 0", "off if y < 0"),
    ("else up", "combine first"),
    ("up, down, stay", "stay, down, up"),
    ("features x, y", "features y, x"),
]


@pytest.fixture
def trace():
    rng = np.random.default_rng(0)
    states = np.column_stack([rng.uniform(-1, 1, (1_003, 2)), rng.integers(2, size=1_003)])
    states[rng.random(states.shape) < 0.05] = np.nan
    return Trace(
        states,
        rng.integers(3, size=1_003),
        ("x", "y", "phase"),
        ("down", "stay", "up"),
        {"phase": ("a", "b")},
    )


def test_each_edit_is_measured_as_if_from_scratch(trace, monkeypatch):
    monkeypatch.setattr(evidence, "_BLOCK_WORDS", 30)
    parent, text = RuleSet.parse(RULES), RULES
    known = evidence.Evidence(trace, parent)
    for old, new in EDITS:
        assert old in text
        rules = RuleSet.parse(text := text.replace(old, new))
        assert known.measure(rules) == (rule_support(rules, trace), diff(parent, rules, trace))


def test_a_trace_past_the_limit_is_sampled(trace, monkeypatch):
    monkeypatch.setattr(evidence, "MOST_ROWS", 100)
    known = evidence.Evidence(trace, rules := RuleSet.parse(RULES))
    assert (known.measure(rules)[0].rows, known.whole_rows) == (100, 1_003)


def test_the_map_has_each_action_where_the_rules_advise_it(trace):
    parent = RuleSet.parse("features x, y\nactions up, down, stay\nif x > 0 and y > 0 then stay\n")
    rules = RuleSet.parse(parent.text.replace("y > 0", "y > 0.5"))
    spans = dict.fromkeys("xy", Span(-1, 1, 0))
    sample = replace(
        trace, states=np.tile([0.5, -0.5, 0], (len(trace), 1)), actions=np.zeros(len(trace), int)
    )
    drawn = picture.draw(
        rules,
        parent,
        sample,
        spans,
        {"x": 0.5, "y": 1},
        *map(picture.Axis, "xy", spans.values(), strict=True),
    )

    def right_half(rows):
        return "".join(f"M90 {row}h90v1h-90z" for row in rows)

    silent, stay = drawn["regions"]
    assert (silent["action"], stay["action"], stay["area"]) == (-1, 2, right_half(range(30)))
    assert stay["label"][0] > 90 and stay["label"][1] < 30
    assert drawn["changed"] == right_half(range(30, 60))
    assert (set(drawn["points"]), drawn["here"]) == ({(0.75, 0.25, 1)}, [0.75, 1])


@pytest.mark.parametrize("scale", [1e-9, 1, 1e12])
def test_the_map_spans_the_data_at_any_scale(trace, scale):
    scaled = replace(trace, states=trace.states * [scale, 0, 1])
    rules = RuleSet.parse("features x, y, phase\nactions up, down, stay\nif x > 1e30 then up\n")
    spans = spans_of(rules, sample_of(scaled))
    assert -1.5 * scale < spans["x"].low < -scale and scale < spans["x"].high < 1.5 * scale
    assert spans["y"].low < 0 < spans["y"].high and spans["phase"].categories == ("a", "b")


@pytest.mark.parametrize(
    ("mine", "theirs", "both"),
    [
        ("Abc", "aBc", "ABc"),
        ("Abc", "Abcd", "Abcd"),
        ("bc", "abxc", "bxc"),
        ("aXc", "aYc", None),
        ("ac", "aYc", None),
        ("abcx", "abcy", None),
    ],
)
def test_edits_are_combined_only_where_they_do_not_clash(mine, theirs, both):
    def lines(letters):
        return letters and "".join(f"{letter}\n" for letter in letters)

    assert merged(lines("abc"), lines(mine), lines(theirs)) == lines(both)


def test_a_live_curve_stays_short_and_even():
    curve = Curve()
    for step in range(10_000):
        curve.add(step, 0)
    steps = [point["done"] for point in curve.points]
    assert 100 <= len(steps) <= 200 and len(set(np.diff(steps))) == 1 and steps[-1] > 9_900
