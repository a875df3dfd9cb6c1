"""NPZ, NPY and HDF5, in the layouts that RL libraries write."""

import os
import pickle
import zipfile

import h5py
import numpy as np
import pytest

from handrail.errors import LimitExceeded, TraceError
from handrail.traces import ReadOptions, read_trace

LENGTHS = [3, 5, 2]
RANDOM = np.random.default_rng(0)
# Each episode has one more observation than it has actions.
WALKS = [np.cumsum(RANDOM.normal(size=(steps + 1, 2)), axis=0, dtype=np.float32) for steps in LENGTHS]
MOVES = [np.array(moves) for moves in ([1, 0, 0], [2, 1, 0, 1, 0], [0, 0])]
STATES, NEXT = np.concatenate([walk[:-1] for walk in WALKS]), np.concatenate([walk[1:] for walk in WALKS])
ACTIONS, EPISODES = np.concatenate(MOVES), np.repeat([0, 1, 2], LENGTHS)
LAST = np.isin(np.arange(10), [2, 7, 9])
ENDED = np.arange(10) == 2


def padded(parts, length, filler=0):
    rows = np.full((len(parts), length, *parts[0].shape[1:]), filler, np.result_type(parts[0], filler))
    for row, part in zip(rows, parts, strict=True):
        row[: len(part)] = part
    return rows


def per_episode(pattern, walks, **more):
    named = {"observations": walks, "actions": MOVES} | more
    return {
        pattern.format(name=n, i=i * 9): part for n, parts in named.items() for i, part in enumerate(parts)
    }


SHORT = [walk[:-1] for walk in WALKS]
LAYOUTS = {
    "stable-baselines": {
        "obs": STATES,
        "actions": ACTIONS[:, None],
        "episode_starts": np.roll(LAST, 1),
        "episode_returns": np.ones(3),
    },
    "imitation": {"obs": np.concatenate(WALKS), "acts": ACTIONS, "indices": [3, 8], "terminal": [True] * 3},
    "final observations, told by dones": {"states": np.concatenate(WALKS), "actions": ACTIONS, "dones": LAST},
    "D4RL": {
        "observations": STATES,
        "actions": ACTIONS.astype(np.float32),
        "next_observations": NEXT,
        "terminals": ENDED,
        "timeouts": LAST & ~ENDED,
        "infos/qpos": STATES,
        "infos/action_log_probs": np.ones(10),
        "metadata/policy/fc0/weight": np.ones((10, 4)),
    },
    "d3rlpy 1": {"observations": STATES, "actions": ACTIONS, "terminals": ENDED, "episode_terminals": LAST},
    "d3rlpy 2": per_episode("{name}_{i}", SHORT, terminated=[True, False, False]) | {"num_episodes": 3},
    "robomimic": per_episode("data/demo_{i}/{name}", SHORT, states=[np.ones((n, 7)) for n in LENGTHS]),
    "groups with final observations": per_episode("episode_{i}/{name}", WALKS),
    "groups with and without": per_episode("episode_{i}/{name}", [WALKS[0], SHORT[1], WALKS[2]]),
    "ends in another group": {"data/state": STATES, "data/action": ACTIONS, "meta/episode_ends": [3, 8, 10]},
    "one-hot": {"obs": STATES, "actions": np.eye(3)[ACTIONS], "episode_lengths": LENGTHS},
    "padded, with lengths": {
        "obs_B_T_Do": padded(SHORT, 5),
        "a_B_T_Da": padded(MOVES, 5)[..., None],
        "len_B": LENGTHS,
    },
    "padded, with final observations": {
        "obs": padded(WALKS, 7),
        "actions": padded(MOVES, 6),
        "lengths": LENGTHS,
    },
    "padded, with a mask": {
        "obs": padded(SHORT, 5, 9),
        "actions": padded(MOVES, 5),
        "mask": padded([np.ones(n) for n in LENGTHS], 5),
    },
    "padded, with dones": {
        "obs": padded(SHORT, 5, 9),
        "actions": padded(MOVES, 5),
        "dones": padded([np.zeros(n - 1) for n in LENGTHS], 5, 1),
    },
    "padded with zeros alone": {"obs": padded(SHORT, 5), "actions": padded(MOVES, 5)},
    "padded with NaN": {"obs": padded(SHORT, 5, np.nan), "actions": padded(MOVES, 5, -1)},
    "a buffer that is not full": {
        "obs": padded([STATES], 16)[0],
        "actions": padded([ACTIONS], 16)[0],
        "dones": padded([LAST], 16)[0],
    },
    "time by environment": {
        "observations": STATES[:, None],
        "actions": ACTIONS[:, None, None],
        "dones": LAST[:, None],
    },
}
WITH_NEXT = {"imitation", "D4RL"} | {name for name in LAYOUTS if "final observations" in name}
WITH_ENDINGS = {"D4RL", "d3rlpy 1", "d3rlpy 2"}


def write(folder, arrays, kind="npz"):
    path = folder / f"trace.{kind}"
    if kind == "npz":
        np.savez(path, **arrays)
    else:
        with h5py.File(path, "w") as file:
            file.update(arrays)
    return path


@pytest.mark.parametrize("kind", ["npz", "h5"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_only_the_real_pairs(tmp_path, layout, kind):
    trace = read_trace(write(tmp_path, LAYOUTS[layout], kind))
    assert (trace.features, trace.action_names) == (("obs_0", "obs_1"), ("0", "1", "2"))
    np.testing.assert_array_equal(trace.states, STATES, strict=True)
    np.testing.assert_equal((trace.actions, trace.episodes), (ACTIONS, EPISODES))
    np.testing.assert_equal(trace.next_states, NEXT if layout in WITH_NEXT else None)
    np.testing.assert_equal(trace.terminated, ENDED if layout in WITH_ENDINGS else None)


def test_a_buffer_of_several_environments_is_read_one_environment_at_a_time(tmp_path):
    states = np.cumsum(np.random.default_rng(1).normal(size=(40, 2, 3)), axis=0) + np.array([[50], [-50]])
    dones = np.zeros((40, 2), bool)
    dones[9, 0] = True
    trace = read_trace(write(tmp_path, {"observations": states, "actions": np.ones((40, 2)), "dones": dones}))
    np.testing.assert_equal(trace.states, np.concatenate([states[:, 0], states[:, 1]]))
    assert np.bincount(trace.episodes).tolist() == [10, 30, 40]


def test_names_in_the_file_are_used(tmp_path):
    arrays = {"obs": STATES, "actions": ACTIONS, "feature_names": ["x", "y"], "action_names": ["l", "c", "r"]}
    trace = read_trace(write(tmp_path, arrays))
    assert (trace.features, trace.action_names) == (("x", "y"), ("l", "c", "r"))


def test_an_observation_with_members(tmp_path):
    arrays = {
        "obs/pos": STATES,
        "obs/fuel": NEXT[:, 0],
        "obs/image": np.zeros((10, 99, 99)),
        "actions": ACTIONS,
    }
    trace = read_trace(write(tmp_path, arrays | {"value": np.ones(10)}, "h5"))
    assert trace.features == ("fuel", "pos_0", "pos_1")
    assert "9,801 numbers" in trace.origin["left_out"]["obs/image"]


def test_options_reach_inside_vectors(tmp_path):
    path = write(tmp_path, {"obs": STATES, "actions": NEXT})
    with pytest.raises(TraceError, match="pick one of actions_0, actions_1 with --action"):
        read_trace(path)
    trace = read_trace(path, ReadOptions(action="actions_1", action_bins=[0.0], ignore=["obs_0"]))
    np.testing.assert_equal((trace.states, trace.actions), (STATES[:, 1:], NEXT[:, 1] >= 0))


def test_npy_as_a_matrix_a_record_array_a_pair_or_a_folder(tmp_path):
    (folder := tmp_path / "run").mkdir()
    np.save(folder / "obs.npy", STATES)
    np.save(folder / "actions.npy", ACTIONS)
    np.save(tmp_path / "matrix.npy", np.column_stack([STATES, ACTIONS]))
    np.save(tmp_path / "records.npy", np.rec.fromarrays([*STATES.T, ACTIONS], names="obs_0,obs_1,action"))
    np.savez(tmp_path / "unnamed.npz", STATES, ACTIONS)
    pair = read_trace(folder / "obs.npy", ReadOptions(actions_file=folder / "actions.npy"))
    for trace in [
        pair,
        *(read_trace(tmp_path / name) for name in ("matrix.npy", "records.npy", "run", "unnamed.npz")),
    ]:
        assert trace.features == ("obs_0", "obs_1")
        np.testing.assert_equal((trace.states, trace.actions), (STATES, ACTIONS))


def test_a_frame_that_pandas_stored(tmp_path):
    with h5py.File(tmp_path / "frame.h5", "w") as file:
        frame = file.create_group("df")
        frame.attrs.update(pandas_type="frame", nblocks=2)
        frame.update(axis0=[b"x", b"action", b"y"], axis1=np.arange(10))
        frame.update(block0_items=[b"x", b"y"], block0_values=STATES)
        frame.update(block1_items=[b"action"], block1_values=ACTIONS[:, None])
    trace = read_trace(tmp_path / "frame.h5")
    assert trace.features == ("x", "y")
    np.testing.assert_equal((trace.states, trace.actions), (STATES, ACTIONS))

    STATES.tofile(other := tmp_path / "other")
    with h5py.File(tmp_path / "frame.h5", "a") as file:
        del file["df/block0_values"]
        file.create_dataset("df/block0_values", STATES.shape, STATES.dtype, external=str(other))
    with pytest.raises(TraceError, match="in other files"):
        read_trace(tmp_path / "frame.h5")


class LeavesAMark:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_nothing_is_unpickled(tmp_path):
    objects = np.array([LeavesAMark(tmp_path / "mark")] * 10)
    trace = read_trace(write(tmp_path, {"obs": STATES, "acts": ACTIONS, "infos": objects}))
    assert trace.origin["left_out"] == {"infos": "pickled, so not read"}
    (tmp_path / "trace.pkl").write_bytes(pickle.dumps(objects))
    for path in (write(tmp_path, {"obs": objects, "acts": ACTIONS}), tmp_path / "trace.pkl"):
        with pytest.raises(TraceError, match="is pickled"):
            read_trace(path)
    assert not (tmp_path / "mark").exists()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (
            {"timesteps": [1, 2], "results": np.ones((2, 3)), "ep_lengths": np.ones((2, 3))},
            "no states or actions",
        ),
        ({"obs": STATES, "actions": ACTIONS[:7]}, "10 rows of 'obs' but 7 actions"),
        ({"obs": STATES[:0], "actions": ACTIONS[:0]}, "empty"),
        ({"obs": STATES}, "--actions FILE"),
        ({"obs": np.zeros((10, 84, 84), np.uint8), "actions": ACTIONS}, "7,056 numbers a row"),
        (
            {"obs": padded(SHORT, 5), "actions": padded(MOVES, 5), "lengths": [3, 6, 2]},
            "6 steps, but.*hold 5",
        ),
    ],
)
def test_what_is_no_trace_is_refused(tmp_path, arrays, message):
    with pytest.raises(TraceError, match=message):
        read_trace(write(tmp_path, arrays))


@pytest.mark.parametrize("kind", ["npz", "h5"])
def test_a_file_cut_short(tmp_path, kind):
    path = write(tmp_path, LAYOUTS["D4RL"], kind)
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(TraceError, match="damaged or cut short"):
        read_trace(path)


def test_a_small_file_that_claims_a_vast_array_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "vast.npz", "w") as archive:
        for name in ("obs", "actions"):
            with archive.open(f"{name}.npy", "w") as file:
                np.lib.format.write_array_header_1_0(
                    file, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
                )
    with pytest.raises(LimitExceeded, match="1,000,000,000,000 rows"):
        read_trace(tmp_path / "vast.npz")
