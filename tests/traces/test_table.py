"""The table: making it from arrays, storing it, and checking what strangers upload."""

import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from handrail.errors import InvalidInput, TraceError
from handrail.traces import ReadOptions, Trace, read_trace

GOOD = Trace.from_arrays(
    [[0.5, "wet"], [None, "dry"], [2.5, None]],
    ["up", "down", "up"],
    ["x", "road"],
    episodes=["b", "b", "a"],
    rewards=[1, 2, 3],
    terminated=[False, True, False],
    next_states=[[1, "dry"], [2, "icy"], [3, "wet"]],
)


def test_from_arrays_types_each_column():
    assert (GOOD.categories, GOOD.action_names) == ({"road": ("dry", "wet", "icy")}, ("down", "up"))
    np.testing.assert_equal(GOOD.states, [[0.5, 1], [np.nan, 0], [2.5, np.nan]])
    assert GOOD.next_states.tolist() == [[1, 0], [2, 2], [3, 1]]
    assert (GOOD.actions.tolist(), GOOD.episodes.tolist()) == ([1, 0, 1], [0, 0, 1])


def test_from_arrays_names_what_is_unnamed_and_shares_float_arrays():
    states = np.zeros((4, 2), np.float32)
    trace = Trace.from_arrays(states, [10.0, -1.0, 2.0, 10.0])
    assert (trace.features, trace.action_names) == (("obs_0", "obs_1"), ("-1", "2", "10"))
    assert trace.actions.tolist() == [2, 0, 1, 2]
    assert np.shares_memory(trace.states, states)


def test_from_arrays_keeps_every_row_and_leaves_its_input_alone():
    states = np.array([[np.inf, 0.5], [0, 0], [0, 0]])
    trace = Trace.from_arrays(states, [1, 0, 0], ["reward", "step"], ["stop", "go", "back"])
    np.testing.assert_equal(trace.states, [[np.nan, 0.5], [0, 0], [0, 0]])
    assert (trace.action_names, states[0, 0]) == (("stop", "go", "back"), np.inf)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], []), "empty"),
        (([[1], [2]], [0]), "2 states but 1 actions"),
        (([[1], [2, 3]], [0, 1]), "differ in length"),
        (([[1], [2]], [0, np.nan]), "row 2 has no action"),
        (([[1], [2]], [0, 0.5]), "continuous"),
        (([[1], [2], ["oops"]], [0, 1, 0]), "row 3 has 'oops'"),
        (([[1], [2]], [0, 1], ["x", "y"]), "1 columns, but there are 2 names"),
        (([[1], [2]], [0, 2], ["x"], ["a", "b"]), "'2' is none of a, b"),
    ],
)
def test_from_arrays_refuses(arguments, message):
    with pytest.raises(TraceError, match=message):
        Trace.from_arrays(*arguments)


def test_the_stored_form_comes_back_whole_and_gives_equal_bytes(tmp_path):
    GOOD.save(tmp_path / "a")
    loaded = Trace.load(tmp_path / "a")
    np.testing.assert_equal(vars(loaded), vars(GOOD))
    content = (tmp_path / "a").read_bytes()
    loaded.save(tmp_path / "a")
    assert (tmp_path / "a").read_bytes() == content
    loaded.states[0, 0] = 99
    assert Trace.load(tmp_path / "a").states[0, 0] == 0.5


def test_options_apply_to_the_stored_form(tmp_path):
    GOOD.save(tmp_path / "a")
    np.testing.assert_equal(read_trace(tmp_path / "a").arrays(), GOOD.arrays())
    trace = read_trace(tmp_path / "a", ReadOptions(ignore=["road"]))
    narrowed = {"states": GOOD.states[:, :1], "next_states": GOOD.next_states[:, :1]}
    np.testing.assert_equal(trace.arrays(), GOOD.arrays() | narrowed)


def test_saving_and_loading_make_no_copy(tmp_path):
    trace = Trace.from_arrays(np.ones((500_000, 8)), np.zeros(500_000))
    tracemalloc.start()
    trace.save(tmp_path / "a")
    assert len(Trace.load(tmp_path / "a")) == 500_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < trace.nbytes / 10


def nested(depth):
    return {"deeper": nested(depth - 1)} if depth else {}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"actions": np.array([0, 2, 0])}, "action 2 is not an index"),
        ({"actions": np.array([0, -1, 0])}, "action -1 is not an index"),
        ({"actions": np.zeros(3)}, "actions are float64"),
        ({"actions": np.zeros((3, 1), int)}, r"must be .* of shape \(3,\)"),
        ({"states": np.zeros((3, 2), np.float16)}, "states are float16"),
        ({"states": np.full((3, 2), np.inf)}, "infinite"),
        ({"states": np.full((3, 2), 0.5)}, "0.5 is not an index into the categories of 'road'"),
        ({"next_states": np.full((3, 2), 3.0)}, "3.0 is not an index"),
        ({"next_states": np.zeros((3, 1))}, "next_states"),
        ({"episodes": np.array([0, 1, 0])}, "never fall"),
        ({"episodes": np.array([0, 1, 2**40])}, "outnumber"),
        ({"rewards": np.array([0, np.nan, 0])}, "finite"),
        ({"terminated": np.uint8([0, 2, 0]).view(bool)}, "0 or 1"),
        ({"features": ("road", "road")}, "2 times"),
        ({"features": ("r\u043ead", "road")}, "2 times"),
        ({"features": ("x\u202e", "road")}, "visible text"),
        ({"features": (7, "road")}, "visible text"),
        ({"features": ("x" * 201, "road")}, "201 characters"),
        ({"action_names": "ab"}, "not a list of names"),
        ({"action_names": tuple(map(str, range(2000)))}, "2,000 actions"),
        ({"categories": {"other": ("a",)}}, "not a feature"),
        ({"origin": []}, "JSON object"),
        ({"origin": {"x": float("nan")}}, "JSON values"),
        ({"origin": nested(20)}, "nesting"),
    ],
)
def test_load_checks_everything(tmp_path, change, message):
    replace(GOOD, **change).save(tmp_path / "a")
    with pytest.raises(InvalidInput, match=message):
        Trace.load(tmp_path / "a")


def test_load_refuses_other_files(tmp_path):
    GOOD.save(tmp_path / "good")
    (tmp_path / "cut").write_bytes((tmp_path / "good").read_bytes()[:-1])
    (tmp_path / "empty").write_bytes(b"")
    save_file({"weights": np.ones(2)}, tmp_path / "weights")
    save_file(GOOD.arrays(), tmp_path / "future", {"handrail": json.dumps({"format": "handrail-trace-9"})})
    for name in ("cut", "empty", "weights", "future"):
        with pytest.raises(TraceError, match="not a stored Handrail trace"):
            Trace.load(tmp_path / name)
