"""Every evaluator, on any file, gives what the reference gives."""

import math
import sys

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from handrail.rules import syntax as s
from handrail.rules.ruleset import EveryActionForbidden, RuleSet
from rules import reference

NUMERIC, FEATURES = ("x", "TIC-101.PV", "weight"), ("x", "TIC-101.PV", "weight", "colour")
ACTIONS, INNER_ACTIONS, COLOURS = ("off", "if", "-1"), ("low", "high"), ("x", 'a "b"\t', "")
EDGES = [0.0, 1.0, -1.0, 0.5, 0.671, float(np.float32(0.671)), 1e-06, 5e-324, 1e300, sys.float_info.max]
EDGES += [-sys.float_info.max, math.nextafter(1, 2), 1e-45, 3.4e38]
SEEDED = settings(
    derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)

numbers = st.sampled_from(EDGES).map(s.Number)
comments = st.sampled_from([None, None, "", "why", '  # "indented" \u00e9'])
comparisons = st.sampled_from(["<", "<=", ">", ">=", "==", "!="])


def some(strategy, least, most):
    return st.lists(strategy, min_size=least, max_size=most).map(tuple)


def expressions(names):
    def grow(inner):
        return st.one_of(
            st.builds(s.Arithmetic, st.sampled_from("+-*/"), inner, inner),
            st.builds(s.Negative, inner),
            st.builds(s.Call, st.sampled_from(["abs", "sqrt", "sin", "cos"]), some(inner, 1, 1)),
            st.builds(s.Call, st.sampled_from(["min", "max"]), some(inner, 2, 3)),
        )

    name = st.sampled_from(names).map(s.Name)
    return st.recursive(name | name | numbers, grow, max_leaves=4)


def thresholds(names):
    name = st.sampled_from(names).map(s.Name)
    return st.builds(s.Comparison, comparisons, name, numbers) | st.builds(
        s.Comparison, comparisons, numbers, name
    )


def grouped(tests):
    def grow(inner):
        return st.builds(s.AllOf, some(inner, 0, 3)) | st.builds(s.AnyOf, some(inner, 1, 3))

    return st.recursive(tests, grow, max_leaves=4)


def conditions_on(names, subjects):
    value = expressions(names)
    categorical = [
        st.builds(s.InCategories, subject, some(st.sampled_from(known), 1, 2), st.booleans())
        | st.builds(s.IsMissing, subject, st.booleans())
        for subject, known in subjects
    ]
    general = st.builds(s.Comparison, comparisons, value, value) | st.builds(
        s.IsMissing, value, st.booleans()
    )
    return st.one_of(thresholds(names), general, *categorical)


def bodies(tests, actions, kinds):
    def rule(condition, action, weight, kind, enabled, comment):
        return s.Rule(condition, action, weight if kind == "advise" else 1, kind, enabled, comment=comment)

    action, weight = st.sampled_from(actions), st.sampled_from([1, 1, 2, 255, 1_000_000])
    enabled = st.sampled_from([True, True, True, False])
    rules = some(
        st.builds(rule, grouped(tests), action, weight, st.sampled_from(kinds), enabled, comments), 1, 6
    )
    mode = st.builds(s.Combine, st.sampled_from(["vote", "first"]))
    otherwise = st.builds(s.Else, st.none() | action)
    return st.builds(
        lambda *parts: (s.Actions(actions), parts[0], *parts[1], parts[2]), mode, rules, otherwise
    )


KINDS = ["advise", "advise", "advise", "override", "never"]
colour = st.just(s.Name("colour"))
inner_set = st.builds(
    s.InnerSet,
    st.just("inner"),
    st.just(("p", "c")),
    bodies(conditions_on(("p",), [(st.just(s.Name("c")), COLOURS)]), INNER_ACTIONS, KINDS[:-1]),
    comments,
)
call = st.builds(s.Call, st.just("inner"), st.tuples(expressions(NUMERIC), colour))
general_files = st.builds(
    lambda remark, inner, let, body: s.Document((remark, s.Features(FEATURES), inner, let, *body)),
    st.builds(s.Remark, comment=comments),
    inner_set,
    st.builds(s.Let, st.just("d"), expressions(NUMERIC)),
    bodies(conditions_on((*NUMERIC, "d"), [(colour, COLOURS), (call, INNER_ACTIONS)]), ACTIONS, KINDS),
)
threshold_files = bodies(thresholds(NUMERIC), ACTIONS, KINDS).map(
    lambda body: s.Document((s.Features(FEATURES), *body))
)


def make_rows(seed, precision):
    random = np.random.default_rng(seed)
    pool = [*EDGES, *EDGES, *random.normal(size=8), math.nan, math.inf, -math.inf]
    with np.errstate(over="ignore"):
        values = random.choice(pool, (30, 3)).astype(precision)
    codes = random.choice([0, 1, 2, 3, math.nan], (30, 1)).astype(precision)
    return np.hstack([values, codes])


@pytest.mark.parametrize("files", [general_files, threshold_files], ids=["general", "thresholds"])
@SEEDED
@given(data=st.data(), seed=st.integers(0, 1000), precision=st.sampled_from([np.float32, np.float64]))
def test_evaluators_agree_with_the_reference(files, data, seed, precision):
    document = data.draw(files)
    built = RuleSet.from_document(document)
    parsed = RuleSet.parse(built.source)
    assert parsed.document == built.document
    assert RuleSet.from_document(parsed.document).source == built.source
    assert [rule.line for rule in parsed.rules] == [rule.line for rule in built.rules]

    matrix, names = make_rows(seed, precision), (*COLOURS, "unnamed")
    rows = [[*row[:3], None if math.isnan(row[3]) else names[int(row[3])]] for row in matrix]
    batches = [
        built.decide_batch(matrix, {"colour": names}, strict=False),
        parsed.decide_batch(rows, strict=False),
        parsed.decide_batch(dict(zip(FEATURES, zip(*rows, strict=True), strict=True)), strict=False),
    ]
    assert built.predict(matrix, {"colour": names}, strict=False).tolist() == batches[0].actions.tolist()
    for number, row in enumerate(rows):
        state = dict(zip(FEATURES, row, strict=True))
        action, fired, forbidden = reference.decide(document.statements, state)
        expected = (
            -1 if action is None else ACTIONS.index(action),
            tuple(fired),
            tuple(sorted(map(ACTIONS.index, forbidden))),
        )
        for actions, *flags in batches:
            assert (actions[number], *(tuple(np.flatnonzero(each[number])) for each in flags)) == expected
        if len(forbidden) == len(ACTIONS):
            with pytest.raises(EveryActionForbidden):
                built.decide(row)
        else:
            assert built.decide(row) == parsed.decide(state) == expected
            if not built.categorical and built.program.kinds[3] is None:
                assert built.decide(matrix[number]) == built.decide([*row[:3], 0.0]) == expected


@SEEDED
@given(st.text(st.characters(codec="utf-8"), min_size=1), st.floats(allow_nan=False, allow_infinity=False))
def test_any_name_and_number_survive_printing(name, number):
    tests = (
        s.Comparison("==", s.Number(number), s.Arithmetic("-", s.Name(name), s.Number(number))),
        s.Comparison("<", s.Negative(s.Number(number)), s.Name(name)),
        s.InCategories(s.Name(name + "!"), (name,)),
    )
    example = s.Example(((name, number), (name + "!", name)), name)
    statements = (s.Features((name, name + "!")), s.Actions((name,)), s.Rule(s.AnyOf(tests), name), example)
    assert RuleSet.parse(RuleSet.from_document(s.Document(statements)).source).document == s.Document(
        statements
    )


@pytest.mark.parametrize("function", ["sin", "cos", "sqrt"])
def test_functions_agree_to_the_last_bit(function):
    rules = RuleSet.parse(f"features x, y\nactions same\nif {function}(x) == y then same")
    x = np.abs(np.random.default_rng(0).normal(size=3000)) * 10.0 ** np.arange(-10, 20).repeat(100)
    states = np.column_stack([x, getattr(np, function)(x)])
    assert not rules.predict(states).any()
    assert not any(rules.predict(state) for state in states)


def test_many_rules_and_blocks_agree_even_when_remembered_decisions_are_dropped():
    random = np.random.default_rng(0)
    lines = [
        f"if obs_{a} > {t:.2f} and obs_{b} <= {u:.2f} then {random.integers(200)} weight {1 + a}"
        for (a, b), (t, u) in zip(
            random.integers(8, size=(300, 2)), random.normal(size=(300, 2)), strict=True
        )
    ]
    features, actions = ", ".join(f"obs_{i}" for i in range(8)), ", ".join(map(str, range(200)))
    rules = RuleSet.parse("\n".join([f"features {features}", f"actions {actions}", *lines]))
    states = random.normal(size=(70_000, 8)).astype(np.float32)
    assert rules.predict(states)[::4].tolist() == [rules.decide(state).action for state in states[::4]]
