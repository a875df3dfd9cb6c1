"""Which columns become features, the action and episodes, and what is kept beside them."""

import json

import numpy as np
import pytest

from handrail.errors import InvalidInput, TraceError
from handrail.traces import read_trace


def table(**columns):
    rows = zip(*columns.values(), strict=True)
    return "".join(",".join(map(str, row)) + "\n" for row in [columns, *rows])


X = [0.5, 0.1, 0.7, 0.3, 0.9, 0.2]
ACTION = [0, 1, 1, 0, 1, 0]
NEVER_FEATURES = {
    "reward": X,
    "Total Reward": X,
    "next_x": X,
    "x_next": X,
    "x'": X,
    "step": [0, 1, 2, 0, 1, 2],
    "Time Step": [0, 1, 2, 0, 1, 2],
    "t": [0, 1, 2, 0, 1, 2],
    "index": range(6),
    "Unnamed: 0": range(6),
    "Time (s)": [0.0, 0.5, 1.0, 1.5, 2.0, 2.5],
    "elapsed_ms": [3, 9, 14, 22, 31, 40],
    "when": range(1_700_000_000, 1_700_000_006),
    "done": [0, 0, 1, 0, 0, 1],
    "log_prob": X,
    "action_prob": X,
}


@pytest.mark.parametrize("name", NEVER_FEATURES)
def test_bookkeeping_is_never_a_feature_unless_asked_for(read, name):
    text = table(**{"x": X, name: NEVER_FEATURES[name], "action": ACTION})
    trace = read(text)
    assert trace.features == ("x",)
    assert name in trace.origin["left_out"] or name == trace.origin["episode"]
    assert read(text, features=[name, "x"]).features == (name, "x")


@pytest.mark.parametrize(
    "name", ["T", "r", "SP1", "next_pipe", "time_to_impact", "step_size", "gear_index", "v"]
)
def test_a_feature_that_only_sounds_like_bookkeeping_is_kept(read, name):
    trace = read(table(**{"state_of_charge": X, name: [3, 1, 4, 1, 5, 2], "action": ACTION}))
    assert trace.features == ("state_of_charge", name)


@pytest.mark.parametrize(
    "form", ["2024-03-0{} 10:00", "0{}/03/2024", "10:00:0{}", "{} Mar 2024", "2024-03-0{}T10:00Z"]
)
def test_timestamps_are_known_by_their_values(read, form):
    trace = read(table(logged=[form.format(day) for day in range(1, 7)], x=X, action=ACTION))
    assert (trace.features, trace.episodes) == (("x",), None)
    assert trace.origin["left_out"] == {"logged": "timestamp"}


def test_the_origin_is_json_and_names_no_folder(read, tmp_path):
    origin = read(table(episode=[7] * 6, x=X, y=X, reward=X, action=ACTION), ignore=["y"]).origin
    assert str(tmp_path) not in json.dumps(origin)
    assert (origin["file"], origin["features"], origin["action"]) == ("trace.csv", ["x"], "action")
    assert (origin["episode"], origin["left_out"]) == ("episode", {"reward": "reward", "y": "ignored"})


@pytest.mark.parametrize(
    "marks",
    [
        {"episode": [9, 9, 9, 4, 4, 4]},
        {"Episode ID": ["a1", "a1", "a1", "77", "77", "77"]},
        {"episode": [1, "", "", 2, "", ""]},
        {"run": [1, 1, 1, 2, 2, 2]},
        {"done": ["False", "False", "True", "False", "False", "False"]},
        {"terminated": [0] * 6, "truncated": [0, 0, 1, 0, 0, 1]},
        {"episode_start": [1, 0, 0, 1, 0, 0]},
        {"step": [1, 2, 3, 1, 2, 3]},
    ],
)
def test_episodes(read, marks):
    trace = read(table(x=X, action=ACTION, **marks))
    assert (trace.features, trace.episodes.tolist()) == (("x",), [0, 0, 0, 1, 1, 1])


def test_any_column_can_be_the_episode(read):
    trace = read(table(day=["2024-03-01"] * 2 + ["2024-03-02"] * 4, x=X, action=ACTION), episode="day")
    assert trace.episodes.tolist() == [0, 0, 1, 1, 1, 1]


def test_interleaved_episodes_are_grouped(read):
    trace = read(table(episode=[5, 2] * 3, x=X, action=ACTION))
    assert (trace.states[:, 0].tolist(), trace.episodes.tolist()) == (X[::2] + X[1::2], [0, 0, 0, 1, 1, 1])


@pytest.mark.parametrize(
    ("marks", "terminated"),
    [
        ({"terminated": [0, 0, 1, 0, 0, 0], "truncated": [0, 0, 0, 0, 0, 1]}, [0, 0, 1, 0, 0, 0]),
        ({"done": [0, 0, 1, 0, 0, 1], "TimeLimit.truncated": [0, 0, 0, 0, 0, 1]}, [0, 0, 1, 0, 0, 0]),
        ({"terminals": [0, 0, 1, 0, 0, 0], "timeouts": [0, 0, 0, 0, 0, 1]}, [0, 0, 1, 0, 0, 0]),
        ({"done": [0, 0, 1, 0, 0, 1]}, None),
        ({"terminals": [0, 0, 1, 0, 0, 1]}, None),
    ],
)
def test_an_ending_is_kept_only_where_the_file_tells_it_from_a_time_limit(read, marks, terminated):
    np.testing.assert_equal(read(table(x=X, action=ACTION, **marks)).terminated, terminated)


def test_transitions_are_kept_where_the_file_has_all_of_them(read):
    trace = read(table(s0=X, s1=ACTION, a=ACTION, r=X, ns0=X[::-1], ns1=X))
    assert (trace.features, trace.rewards.tolist()) == (("s0", "s1"), X)
    assert trace.next_states.T.tolist() == [X[::-1], X]
    assert read(table(x=X, y=X, next_x=X, action=ACTION)).next_states is None


@pytest.mark.parametrize("filler", ["", "nan", "None", -1])
def test_a_last_row_without_an_action_is_a_final_observation(read, filler):
    trace = read(table(episode=[0, 0, 1, 1, 2, 2], x=X, action=[0, filler, 1, filler, 1, filler]))
    assert (trace.states[:, 0].tolist(), trace.next_states[:, 0].tolist()) == (X[::2], X[1::2])
    assert trace.action_names == ("0", "1")


def test_episodes_with_and_without_a_final_observation_in_one_file(read):
    trace = read(table(episode=[0, 0, 0, 1, 1, 1], x=X, action=[0, 1, "", 1, 0, 1]))
    assert (trace.states[:, 0].tolist(), trace.next_states) == (X[:2] + X[3:], None)


def test_minus_one_is_an_action_elsewhere(read):
    trace = read(table(episode=[0, 0, 1, 1, 2, 2], x=X, action=[-1, -1, 10, -1, "2.0", -1]))
    assert (len(trace), trace.action_names) == (6, ("-1", "2", "10"))


def test_a_gap_in_the_actions_is_reported(read):
    trace = read(table(x=X, action=[0, "", 1, 1, 0, 1]))
    assert len(trace) == 5
    assert trace.origin["notes"] == ["rows with no action were left out: 1, starting at row 2 (line 3)"]


@pytest.mark.parametrize(
    ("columns", "action"),
    [
        ({"a": ACTION, "b": X, "class": ACTION}, "class"),
        ({"length": X, "width": X, "species": ["pine", "oak"] * 3}, "species"),
        ({"party": ["red", "blue"] * 3, "v1": list("ynyny?"), "v2": list("nnyyny")}, "party"),
        ({"Win/Loss": list("wlwlwl"), "ground": list("hahaha"), "sky": list("scscsr")}, "Win/Loss"),
    ],
)
def test_labelled_tables_need_no_option_where_the_class_is_plain(read, columns, action):
    assert read(table(**columns)).origin["action"] == action


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"a": ACTION, "b": X, "c": ACTION}, {}, r"--action COLUMN \(one of: a, c, b\)"),
        ({"time": range(6), "valve": X, "mode": ["on", "off"] * 3}, {}, "one of: mode, valve"),
        ({"x": X, "action": ACTION, "expert_action": ACTION}, {}, "one of: action, expert_action"),
        ({"prev_state": X, "action": ACTION, "state": X}, {}, "which state.*--features"),
        ({"x": X, "action": ACTION}, {"action": "move"}, "'move', but the columns are: x, action"),
        ({"x": X, "action": ACTION}, {"ignore": ["z*"]}, "--ignore names 'z\\*'"),
        ({"reward": X, "action": ACTION}, {}, "actions but no states"),
        ({"r": X, "l": ACTION, "t": X}, {}, "no states or actions"),
        ({"x": X, "action": X}, {}, r"continuous \(0.5\): cut them with --action-bins"),
    ],
)
def test_where_it_cannot_tell_it_names_the_choices(read, columns, options, message):
    with pytest.raises(TraceError, match=message):
        read(table(**columns), **options)


def test_a_missing_file(tmp_path):
    with pytest.raises(TraceError, match=r"absent\.csv does not exist"):
        read_trace(tmp_path / "absent.csv")


VALVE = table(level=X, valve=[0, 100, 30, 50, 70, 69.5])


def test_a_count_of_bins_has_equal_widths_and_short_edges(read):
    trace = read(VALVE, action="valve", action_bins=3)
    assert trace.origin["action_bins"] == {"edges": [33.3, 66.7], "names": ["low", "medium", "high"]}
    assert trace.actions.tolist() == [0, 2, 0, 1, 2, 2]


def test_an_edge_belongs_to_the_bin_above(read):
    trace = read(VALVE, action="valve", action_bins=[30, 70], action_names=["shut", "half", "open"])
    assert (trace.action_names, trace.actions.tolist()) == (("shut", "half", "open"), [0, 2, 1, 1, 2, 1])


@pytest.mark.parametrize(
    "options", [{"action_bins": 1}, {"action_bins": [2, 1]}, {"action_bins": 3, "action_names": ["one"]}]
)
def test_bad_bins_are_refused(read, options):
    with pytest.raises(InvalidInput, match="bins"):
        read(VALVE, action="valve", **options)


def test_integer_actions_can_be_named(read):
    trace = read(table(x=X, action=[0, 2] * 3), action_names=["left", "coast", "right"])
    assert (trace.action_names, trace.actions.tolist()) == (("left", "coast", "right"), [0, 2] * 3)


@pytest.mark.parametrize("name", ["next_pos", "position2", "position_after", "Q_left"])
def test_what_is_logged_after_the_action_can_be_its_outcome(read, name):
    assert read(table(position=X, action=ACTION, reward=X, **{name: X})).features == ("position",)


def test_an_unknown_column_after_the_action_is_kept_and_pointed_out(read):
    trace = read(table(position=X, action=ACTION, reward=X, fuel=X))
    assert trace.features == ("position", "fuel")
    assert trace.origin["notes"] == ["fuel: logged after the action; --ignore any that came of it"]
