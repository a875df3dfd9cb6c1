"""JSON, Parquet and Arrow: files of records, with a step or an episode in each."""

import datetime
import json
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from handrail.errors import LimitExceeded, TraceError
from handrail.traces import files, read_trace

STATES = [[0.5, 1.0], [1.5, 2.0], [2.5, 3.0], [3.5, 4.0], [4.5, 5.0]]
ACTIONS, EPISODES = [1, 0, 1, 1, 0], [0, 0, 1, 1, 1]
STEPS = [
    {"episode": episode, "obs": state, "action": action, "reward": 1.0, "info": {"lives": 3}}
    for episode, state, action in zip(EPISODES, STATES, ACTIONS, strict=True)
]
RECORDS = {
    "steps": STEPS,
    "imitation": [
        {"obs": [*STATES[:2], [9.0, 9.0]], "acts": ACTIONS[:2], "rews": [1.0] * 2, "terminal": True},
        {"obs": [*STATES[2:], [9.0, 9.0]], "acts": ACTIONS[2:], "rews": [1.0] * 3, "terminal": True},
    ],
    "RLlib": [
        {"type": "SampleBatch", "obs": STATES, "actions": ACTIONS, "rewards": [1.0] * 5, "eps_id": EPISODES}
    ],
    "LeRobot": [
        {"observation.state": step["obs"], "action": [step["action"]], "episode_index": step["episode"]}
        | {"timestamp": row / 10, "frame_index": row, "next.reward": 1.0, "index": row, "task_index": 0}
        for row, step in enumerate(STEPS)
    ],
}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def assert_is_the_trace(trace):
    assert (trace.features, trace.states.tolist()) == (("obs_0", "obs_1"), STATES)
    assert (trace.actions.tolist(), trace.episodes.tolist()) == (ACTIONS, EPISODES)
    assert (trace.rewards.tolist(), trace.terminated) == ([1] * 5, None)


@pytest.mark.parametrize("layout", RECORDS)
def test_json(read, layout):
    assert_is_the_trace(read(lines(RECORDS[layout]), "t.jsonl"))
    assert_is_the_trace(read(json.dumps(RECORDS[layout], indent=1), "t.json"))


@pytest.mark.parametrize("write", [pq.write_table, pyarrow.feather.write_feather])
@pytest.mark.parametrize("layout", RECORDS)
def test_parquet_and_arrow(tmp_path, layout, write):
    write(pa.Table.from_pylist(RECORDS[layout]), tmp_path / "t")
    assert_is_the_trace(read_trace(tmp_path / "t"))


def test_steps_nested_in_episodes_in_one_long_document(read, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK", 100)
    steps = [{name: value for name, value in step.items() if name != "episode"} for step in STEPS]
    document = {"env": "Toy", "episodes": [{"steps": steps[:2]}, {"steps": steps[2:]}]}
    assert_is_the_trace(read(json.dumps(document, indent=1), "t.json"))


def test_json_as_loggers_leave_it(read):
    text = (
        '\ufeff// run 4\r\n{"state": {"x": 1, "mode": "a1"}, "action": "up"}\r\n\r\n'
        '{"action": "down", "state": {"x": "2.5"}}\n{"state": {"x": NaN, "mode": null}, "action": "up"}'
    )
    trace = read(text, "t.jsonl")
    assert (trace.features, trace.categories) == (("x", "mode"), {"mode": ("a1",)})
    np.testing.assert_equal(trace.states, [[1, 0], [2.5, np.nan], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines(STEPS)[:-9], "line 5 is not valid JSON"),
        (lines([{"x": 1.5, "action": 0}] * 2) + '\n{"x": "off", "action": 0}', r"row 3 \(line 4\).*'off'"),
        (lines([{"obs": "BCJNGGhA", "actions": [0, 1], "rewards": [1, 1]}]), "output_compress_columns"),
        (lines([{"obs": STATES, "actions": [0, 1]}]), "5 rows of 'obs' but 2 actions"),
    ],
)
def test_bad_json_names_its_line(read, text, message):
    with pytest.raises(TraceError, match=message):
        read(text, "t.jsonl")


@pytest.mark.parametrize("depth", [40, 100_000])
def test_deep_json_is_refused(read, depth):
    with pytest.raises(LimitExceeded, match="flatten"):
        read('{"a":' * depth + "1" + "}" * depth, "t.json")


def test_parquet_types(tmp_path):
    table = pa.table(
        {
            "at": [datetime.datetime(2024, 3, day) for day in (1, 2, 3)],
            "x": pa.array([0.1, None, 0.3], pa.float32()),
            "count": [7, 2, None],
            "open": [True, False, True],
            "mode": pa.array(["hot", None, "cold"]).dictionary_encode(),
            "pos": pa.array([[1, 2], None, [3, 4]], pa.list_(pa.float32())),
            "photo": [b"a", b"b", b"c"],
            "action": ["up", "up", "down"],
        }
    )
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=2)
    trace = read_trace(tmp_path / "t.parquet")
    assert trace.features == ("x", "count", "open", "mode", "pos_0", "pos_1")
    expected = [[0.1, 7, 1, 1, 1, 2], [np.nan, 2, 0, *[np.nan] * 3], [0.3, np.nan, 1, 0, 3, 4]]
    np.testing.assert_equal(trace.states, np.float32(expected))
    assert trace.origin["left_out"] == {"at": "timestamp", "photo": "of type binary"}


@pytest.mark.parametrize(("count", "dtype"), [(5, np.float32), (2**24 + 1, np.float64)])
def test_float32_stays_float32_unless_a_value_would_change(tmp_path, count, dtype):
    pq.write_table(pa.table({"x": np.float32([0.1]), "parts": [count], "action": [0]}), tmp_path / "t")
    states = read_trace(tmp_path / "t").states
    assert (states.dtype, states[0, 1]) == (dtype, count)


def test_vectors_of_unequal_length_name_their_row(tmp_path):
    pq.write_table(pa.table({"obs": [[1, 2], [1], [1, 2, 3]], "action": [0, 1, 0]}), tmp_path / "t")
    with pytest.raises(TraceError, match="row 2: 'obs' does not have 2 numbers"):
        read_trace(tmp_path / "t")


def test_a_folder_of_parts_is_read_in_numeric_order(tmp_path):
    (chunk := tmp_path / "data" / "chunk-000").mkdir(parents=True)
    pq.write_table(pa.Table.from_pylist(RECORDS["LeRobot"][:2]), chunk / "episode_9.parquet")
    pq.write_table(pa.Table.from_pylist(RECORDS["LeRobot"][2:]), chunk / "episode_10.parquet")
    assert_is_the_trace(read_trace(tmp_path))


def test_each_library_is_imported_only_for_its_format_and_pandas_never(tmp_path):
    np.savez(tmp_path / "t.npz", obs=STATES, actions=ACTIONS)
    (tmp_path / "t.csv").write_text("x,mode,pos,action\n1,a,[1 2],0\n,b,[1 2],1\n,,,\n")
    (tmp_path / "t.jsonl").write_text(lines(STEPS))
    pq.write_table(pa.Table.from_pylist([step | {"mode": "a"} for step in STEPS]), tmp_path / "t.parquet")
    script = """
import sys, handrail_cli.trace_options, handrail.traces
assert "numpy" not in sys.modules
handrail.traces.read_trace("t.npz")
assert "pyarrow" not in sys.modules
for name in ("t.csv", "t.jsonl", "t.parquet"):
    handrail.traces.read_trace(name)
    assert not {"pandas", "h5py"} & sys.modules.keys(), name
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_whole_frames_as_pandas_writes_them(read):
    by_column = {name: {row: step[name] for row, step in enumerate(STEPS)} for name in STEPS[0]}
    split = {
        "columns": list(STEPS[0]),
        "index": [0, 1, 2, 3, 4],
        "data": [[*step.values()] for step in STEPS],
    }
    assert_is_the_trace(read(json.dumps(by_column), "t.json"))
    assert_is_the_trace(read(json.dumps(split), "t.json"))
