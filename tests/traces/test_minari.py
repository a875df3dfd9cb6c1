"""Data sets that Minari itself wrote, checked against what Minari reads back."""

import gymnasium
import minari
import numpy as np
import pytest
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer

from handrail.spaces import encoder
from handrail.traces import read_trace

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SPACES = {
    "box": spaces.Box(-1, 1, (3,)),
    "discrete": spaces.Discrete(9),
    "tuple": spaces.Tuple([spaces.Discrete(30), spaces.Box(-1, 1, (2,))]),
    "dict": spaces.Dict([("z", spaces.Box(-1, 1, (2,))), ("goal", spaces.Discrete(4))]),
}


def stacked(space, samples):
    batch = gymnasium.vector.utils.create_empty_array(space, len(samples))
    return gymnasium.vector.utils.concatenate(space, samples, batch)


@pytest.mark.parametrize("data_format", ["hdf5", "arrow", "parquet"])
@pytest.mark.parametrize("kind", SPACES)
def test_a_data_set_reads_as_it_was_written(tmp_path, monkeypatch, kind, data_format):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    space, random = SPACES[kind], np.random.default_rng(0)
    space.seed(0)
    walks = [[space.sample() for _ in range(steps + 1)] for steps in random.integers(1, 5, 12)]
    buffers = [
        EpisodeBuffer(
            id=number,
            observations=stacked(space, walk),
            actions=random.integers(3, size=len(walk) - 1),
            rewards=random.random(len(walk) - 1),
            terminations=[False] * (len(walk) - 2) + [number % 2 == 0],
            truncations=[False] * (len(walk) - 2) + [number % 2 == 1],
            infos={"lives": np.ones((len(walk), 1))},
        )
        for number, walk in enumerate(walks)
    ]
    written = minari.create_dataset_from_buffers(
        "toy-v0", buffers, observation_space=space, action_space=spaces.Discrete(3), data_format=data_format
    )

    trace, episodes, encode = read_trace(tmp_path / "toy-v0"), list(written), encoder(space)
    assert trace.features == tuple(f"obs_{index}" for index in range(len(encode(walks[0][0]))))
    np.testing.assert_equal(trace.states, [encode(state) for walk in walks for state in walk[:-1]])
    np.testing.assert_equal(trace.next_states, [encode(state) for walk in walks for state in walk[1:]])
    for ours, theirs in [("actions", "actions"), ("rewards", "rewards"), ("terminated", "terminations")]:
        np.testing.assert_equal(getattr(trace, ours), np.concatenate([getattr(e, theirs) for e in episodes]))
    assert np.bincount(trace.episodes).tolist() == [len(episode) for episode in episodes]
