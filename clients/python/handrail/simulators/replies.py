"""Reading a simulator's reply, and refusing one of the wrong shape."""

import numpy as np

from handrail.errors import JobFailed
from handrail.simulators.local import Outcome
from handrail.spaces import Row
from handrail.v1 import simulator_pb2 as pb

_FLOAT = np.dtype("<f8")


def read_states(declaration: pb.Declaration, reply: pb.Reply, slots: int) -> Row:
    """One row for each of the command's slots."""
    if reply.error:
        raise JobFailed(f"the simulator {declaration.name} reported: {' '.join(reply.error[:1000].split())}")
    packed, features = reply.observations, len(declaration.features)
    if len(packed) != (needed := slots * features * _FLOAT.itemsize):
        halved = ", as if they were float32" * (2 * len(packed) == needed)
        raise JobFailed(
            f"the simulator {declaration.name} sent {len(packed)} bytes of observations{halved}: "
            f"it must send {needed}, which is {features} float64 features for each of {slots} slots"
        )
    # A copy, because compiled code treats read-only arrays as another type.
    return np.ndarray((slots, features), _FLOAT, bytearray(packed))


def read_outcomes(declaration: pb.Declaration, reply: pb.Reply, slots: int) -> list[Outcome]:
    states = read_states(declaration, reply, slots)
    rewards, terminated, truncated = reply.rewards[:], reply.terminated[:], reply.truncated[:]
    if not len(rewards) == len(terminated) == len(truncated) == slots:
        raise JobFailed(
            f"the simulator {declaration.name} sent {len(rewards)} rewards, {len(terminated)} terminated and "
            f"{len(truncated)} truncated flags: it must send one of each for each of {slots} slots"
        )
    return [(states[at], rewards[at], terminated[at], truncated[at]) for at in range(slots)]
