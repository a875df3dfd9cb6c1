import dataclasses
import itertools
import json

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from handrail.rules.check import check
from handrail.rules.ruleset import RuleSet
from handrail.traces.table import Trace

HEAD = "features x, y, c\nactions a, b, d\n"


def findings(body, kind, trace=None):
    review = check(RuleSet.parse(HEAD + body.replace("; ", "\n")), trace)
    json.dumps(dataclasses.asdict(review), allow_nan=False)
    return [finding for finding in review.findings if finding.kind == kind]


@pytest.mark.parametrize(
    ("body", "kind", "severity", "lines", "exact"),
    [
        ("if x > 1 and x < 1 then a", "impossible", "warning", (3,), True),
        ('if c == "u" and c in ("v", "w") then a', "impossible", "warning", (3,), True),
        ("if x > 1 and x < 1.0000000000000002 then a", "impossible", "warning", (3,), True),
        ("if x * y > 2 and x * y < 1 then a", "impossible", "warning", (3,), True),
        ("if abs(x) < 0 then a", "impossible", "warning", (3,), False),
        (
            "if x > 1 and y > 1 then a; if 1 < y and x > 0 and x > 1 then a",
            "duplicate",
            "warning",
            (4, 3),
            True,
        ),
        ("if x + y > 1 then a; if y + x > 1 then a", "duplicate", "warning", (4, 3), False),
        ("combine first; if x > 0 then a; if x > 1 then b", "shadowed", "warning", (5, 4), True),
        ("if x > 1 then a; if x > 0 never a", "shadowed", "warning", (3, 4), True),
        ("if x > 1 then b; if x > 0 then a", "never-wins", "warning", (3, 4), True),
        ("if x > 1 then b; if y > 0 then a", "conflict", "warning", (4, 3), True),
        ("if x > 1 then b; if y > 0 then a weight 2", "conflict", "note", (4, 3), True),
        ("if x > 1 never a; if x < 2 never b; if y > 0 never d", "all-forbidden", "error", (3, 4, 5), True),
        ("if x > 1 never a; if x < 0 never b; if y > 0 never d", "all-forbidden", "warning", (3, 4, 5), True),
        ("if x > 1 then a; example x = 2 then b; example x = 2 then a", "example", "error", (4, 3), True),
        ("if x > 1 never a; example x = 0 never a; example y = 0 never a", "example", "error", (4,), True),
        ("else a; example x = 0 then abstain", "example", "error", (4,), True),
    ],
)
def test_each_kind_of_finding(body, kind, severity, lines, exact):
    (finding,) = findings(body, kind)
    assert (finding.severity, finding.lines, finding.exact) == (severity, lines, exact)
    assert ("not proved" in finding.message) != exact
    assert (finding.example is None) == (kind == "impossible")


def test_a_gap_of_one_value_is_found_and_described():
    (gap,) = findings('if x < 0.671 or x > 0.671 then a; if y <= 3 or c == "u" then b', "uncovered")
    assert 'where x >= 0.671 and x <= 0.671 and y > 3 and c not in ("u"), so the set abstains' in gap.message
    assert gap.example == {"x": 0.671, "y": 5.0, "c": "other"}


@pytest.mark.parametrize(
    "test", ["x == y", "sqrt(x * x + y * y) < 0.01", "x - y > 50000", "1 / x is missing"]
)
def test_sampling_reaches_unlikely_states(test):
    assert not findings(f"if {test} then a", "impossible")


def test_a_trace_gives_the_examples_and_reaches_what_sampling_cannot():
    states = np.array([[0.0, 0, 0], [1234.5678, 7, 0]])
    trace = Trace(states, np.array([0, 1]), ("x", "y", "c"), ("a", "b"), {"c": ("u",)})
    body = 'if x * y == 1234.5678 * 7 and x > 9 and y > 2 then a; if c == "u" then b'
    (conflict,) = findings(body, "conflict", trace)
    assert conflict.example == {"x": 1234.5678, "y": 7.0, "c": "u"}


def pigeonholes(holes):
    """Rules that cover every state, for a reason that takes a search exponentially long to see."""
    pigeons = [f"p{number}" for number in range(holes + 1)]
    lines = [f"if {p} < 0 or {p} >= {holes} then a" for p in pigeons]
    for (p, q), hole in itertools.product(itertools.combinations(pigeons, 2), range(holes)):
        lines.append(f"if {p} >= {hole} and {p} < {hole + 1} and {q} >= {hole} and {q} < {hole + 1} then a")
    return RuleSet.parse("\n".join([f"features {', '.join(pigeons)}", "actions a", *lines]))


def test_hard_rules_end_within_the_work_bound_and_say_so():
    easy, hard, starved = check(pigeonholes(3)), check(pigeonholes(8)), check(pigeonholes(8), work=1000)
    assert (easy.exact, easy.finished, easy.findings) == (True, True, ())
    assert (hard.exact, hard.finished, hard.findings) == (False, True, ())
    assert (starved.exact, starved.finished) == (False, False)


GRID = list(itertools.product(*[[None, -0.5, 0, 0.5, 1, 1.5, 2, 2.5]] * 2, [None, "u", "v", "w"]))
atoms = st.one_of(
    st.builds("{} {} {}".format, *map(st.sampled_from, ["xy", ["<", "<=", ">", ">=", "==", "!="], "012"])),
    st.sampled_from(['c == "u"', 'c != "v"', 'c in ("u", "v")', "c is missing", "x is not missing", "true"]),
)
parts = atoms | atoms | st.builds("({} or {})".format, atoms, atoms)
conditions = st.lists(parts, min_size=1, max_size=3).map(" and ".join)
forms = ["if {} then {}"] * 3 + ["if {} then {} weight 2", "override if {} then {}", "if {} never {}"]
lines = st.builds(str.format, st.sampled_from(forms), conditions, st.sampled_from("abd"))


def brute_force(rules):
    """The (kind, line) of every finding, from one state in each cell."""
    actions, fired, forbidden = rules.decide_batch(GRID, strict=False)
    complete = np.array([None not in state for state in GRID])
    clauses, vote = rules.program.clauses, rules.program.vote
    kinds = np.array([clause.kind for clause in clauses])
    counted = fired & ((kinds == "never") | ~forbidden[:, [clause.action for clause in clauses]])
    found = {("all-forbidden", 0)} if forbidden.all(1).any() else set()
    if (complete & ~fired[:, kinds != "never"].any(1)).any():
        found.add(("uncovered", 0))
    live = []
    for index, clause in enumerate(clauses):
        earlier = np.arange(len(clauses)) < index
        same = (kinds == clause.kind) & [other.action == clause.action for other in clauses]
        ahead = {
            "never": earlier & same,
            "override": earlier & (kinds == "override"),
            "advise": (kinds == "override") | (earlier & (kinds == "advise") & (not vote)),
        }[clause.kind]
        free = counted[:, index] & ~counted[:, ahead].any(1)
        if not fired[:, index].any():
            found.add(("impossible", clause.line))
        elif (fired[:, earlier & same] == fired[:, [index]]).all(0).any():
            found.add(("duplicate", clause.line))
        elif not free.any():
            found.add(("shadowed", clause.line))
        elif clause.kind == "override" or (vote and clause.kind == "advise"):
            if not (free & (actions == clause.action)).any():
                found.add(("never-wins", clause.line))
            rivals = [other for other in live if kinds[other] == clause.kind and not same[other]]
            if (fired[:, rivals] & fired[:, [index]]).any():
                found.add(("conflict", clause.line))
            live.append(index)
    return found


@pytest.mark.parametrize("sample_values", [1, 1 << 24], ids=["by search", "by samples"])
@settings(
    derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
@given(mode=st.sampled_from(["vote", "vote", "first"]), body=st.lists(lines, min_size=2, max_size=9))
def test_findings_equal_brute_force(monkeypatch, sample_values, mode, body):
    monkeypatch.setattr("handrail.rules.explorer._SAMPLE_VALUES", sample_values)
    rules = RuleSet.parse("\n".join([HEAD + f"combine {mode}", *body]))
    review = check(rules)
    assert review.exact
    whole_set = ("uncovered", "all-forbidden")
    assert {(f.kind, 0 if f.kind in whole_set else f.lines[0]) for f in review.findings} == brute_force(rules)
    advising = [rule.kind != "never" for rule in rules.rules]
    for finding in review.findings:
        if finding.example is not None:
            fired = rules.decide_batch(finding.example, strict=False).fired[0]
            assert set(finding.lines) <= {rules.rules[index].line for index in np.flatnonzero(fired)}
        if finding.kind == "uncovered" and "anywhere" not in finding.message:
            condition = finding.message.removeprefix("No rule fires where ").rpartition(", so ")[0]
            region = RuleSet.parse(f"{HEAD}if {condition} then a")
            inside = [state for state in GRID if None not in state and region.predict(state) == 0]
            assert region.predict(finding.example) == 0
            assert not rules.decide_batch(inside, strict=False).fired[:, advising].any()
