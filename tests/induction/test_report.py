"""The report, progress, and refusals."""

import json
import subprocess
import sys

import numpy as np
import pytest

from handrail.errors import InvalidInput
from handrail.traces.table import Trace
from handrail_engine import induce
from handrail_engine.induction.api import induce_trace
from handrail_engine.induction.rows import hold_out
from handrail_engine.induction.settings import InductionSettings


def diagonal(rows, episodes=None):
    states = np.random.default_rng(0).normal(size=(rows, 2))
    return Trace(
        states, (states[:, 0] > states[:, 1]).astype(int), ("x", "y"), ("a", "b", "unused"), {}, episodes
    )


def test_the_report_is_json_and_its_figures_are_those_of_the_rules():
    trace = diagonal(3000, np.arange(3000) // 100)
    rules, report = induce_trace(trace, InductionSettings(refit=False))
    assert json.loads(json.dumps(report, allow_nan=False)) == report
    held = hold_out(trace, 0).rows
    assert report["fidelity"] == np.mean(rules.predict(trace.states[held]) == trace.actions[held])
    assert (report["held_out"]["kind"], report["held_out"]["rows"]) == ("episodes", 600)
    assert report["held_out"]["same_rules"]
    assert report["held_out"]["recall"]["unused"] is None
    assert (report["rows"], report["searched_rows"], report["size"]) == (3000, 2400, rules.size)
    assert report["settings"]["max_length"] == 4 and report["settings"]["min_coverage"] == 4
    fired = rules.decide_batch(trace.states).fired
    assert [rule["support"] for rule in report["rules"]] == fired.sum(axis=0).tolist()
    assert report["tradeoff"][-1] == {"size": rules.size, "fidelity": report["fidelity"]}
    sizes = [point["size"] for point in report["tradeoff"]]
    assert sizes == sorted(set(sizes)) and sizes[0] == 0 and len(sizes) > 4
    assert report["tradeoff"][0]["fidelity"] < 0.6 < 0.9 < report["fidelity"]


def test_fidelity_is_not_flattered_by_rules_that_memorise_episodes():
    random = np.random.default_rng(1)
    episodes = np.arange(5000) // 50
    states = random.random((100, 4))[episodes] + random.normal(0, 1e-4, (5000, 4))
    trace = Trace(states, random.integers(2, size=100)[episodes], tuple("abcd"), ("0", "1"), {}, episodes)
    report = induce_trace(trace, InductionSettings(algorithm="cn2-ordered")).report
    assert report["trace_fidelity"] > 0.9 and report["fidelity"] < 0.75
    assert not report["held_out"]["same_rules"] and "learned without them" in report["fidelity_note"]


@pytest.mark.parametrize("refit", [True, False])
def test_both_calls_give_the_same_rules(refit):
    trace = diagonal(1000, np.arange(1000) // 50)
    names = {"features": trace.features, "action_names": trace.action_names}
    rules = induce(trace.states, trace.actions, episodes=trace.episodes, refit=refit, **names)
    assert rules == induce_trace(trace, InductionSettings(refit=refit)).rules


@pytest.mark.parametrize(
    ("rows", "episodes", "kind"),
    [
        (500, None, "time blocks"),
        (500, np.zeros(500, int), "time blocks"),
        (7, None, "time blocks"),
        (1, None, "nothing"),
    ],
)
def test_without_several_episodes_blocks_of_time_are_held_out(rows, episodes, kind):
    report = induce_trace(diagonal(rows, episodes), InductionSettings()).report
    assert report["held_out"]["kind"] == kind
    assert report["held_out"]["rows"] == rows // 5


def test_a_set_without_rules_comes_with_the_reason():
    report = induce_trace(diagonal(100), InductionSettings(min_coverage=250)).report
    assert report["size"] == 0 and "lower the minimum coverage" in report["warnings"][0]


def test_progress_rises_to_its_total_and_can_cancel():
    calls = []
    induce_trace(diagonal(300), InductionSettings(), lambda *call: calls.append(call))
    assert calls == sorted(calls) and (calls[0], calls[-1]) == ((0, 4), (4, 4))

    def cancel(done, total):
        if done:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        induce_trace(diagonal(300), InductionSettings(), cancel)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"states": [], "actions": []}, "empty"),
        ({"actions": [0, 1]}, "3 states but 2 actions"),
        ({"actions": [0.5, 0.25, 1]}, "continuous"),
        ({"features": ["x", "y"]}, "2 names"),
        ({"weights": [1, 2]}, "one number for each row"),
        ({"weights": [1, -2, 1]}, "-2"),
        ({"weights": [1, np.nan, 1]}, "nan"),
        ({"weights": [0, 0, 0]}, "weight 0"),
        ({"algorithm": "c45"}, "c45.*ripper"),
        ({"max_length": 0}, "max_length=0"),
        ({"coverage": 3}, "did you mean min_coverage"),
        ({"engine": "orange", "linear": True}, "does not offer linear"),
    ],
)
def test_bad_input_gets_one_clear_line(change, message):
    with pytest.raises(InvalidInput, match=message) as refusal:
        induce(**{"states": [[0], [1], [2]], "actions": [0, 1, 1]} | change)
    assert "\n" not in str(refusal.value)


def test_the_settings_load_without_numba():
    code = "import sys, handrail_engine.induction.settings; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
