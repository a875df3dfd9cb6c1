"""Starting from earlier work: a policy's weights, or a trace's transitions."""

from __future__ import annotations

import numpy as np

from handrail.advice import Adviser
from handrail.errors import BindingError, InvalidInput, TraceError
from handrail.policies import Layer, Policy
from handrail.rules.binding import bind
from handrail.spaces import Interface
from handrail.traces.table import Trace
from handrail_engine.learning.replay import Replay


def continued_layers(policy: Policy, interface: Interface, adviser: Adviser | None) -> list[Layer]:
    """A policy's layers, with an extra action added if it is now given its first rules."""
    policy.check_fits(interface)
    if policy.rules is not None and adviser is None:
        raise InvalidInput(
            f"the policy acts with the rules {policy.rules.digest[:12]}: give rules to continue it"
        )
    *hidden, last = policy.layers
    if policy.rules is None and adviser is not None:
        # The mean of the real actions' values: on their scale, yet never preferred before it is tried.
        last = Layer(*(np.concatenate([array, array.mean(axis=0, keepdims=True)]) for array in last))
    return [*hidden, last]


def preload(replay: Replay, trace: Trace, interface: Interface, adviser: Adviser | None) -> None:
    """Add a trace's latest transitions, one step each, since another policy chose what followed."""
    if (
        trace.rewards is None
        or trace.terminated is None
        or (trace.next_states is None and trace.episodes is None)
    ):
        needed = ("rewards", "terminated", "next_states")
        missing = ", ".join(name for name in needed if getattr(trace, name) is None)
        raise TraceError(
            f"the trace cannot be replayed without {missing}: give one that records whole transitions"
        )
    binding = bind(
        trace.features, trace.action_names, interface.features, interface.actions, interface.action_values
    )
    if missing := ", ".join(name for at, name in enumerate(interface.features) if at not in binding.columns):
        raise BindingError(f"the trace lacks the environment's features {missing}: replay needs every one")

    usable, reached = np.ones(len(trace), np.bool_), trace.next_states
    if reached is None:
        assert trace.episodes is not None
        # The state after an episode's last row is unknown, which matters unless the task ended there.
        reached = np.roll(trace.states, -1, axis=0)
        usable = np.append(np.diff(trace.episodes) == 0, False) | trace.terminated
    rows = np.flatnonzero(usable)[-len(replay.rows) :]
    ended, rewards = trace.terminated[rows], trace.rewards[rows]
    order = np.argsort(binding.columns)
    states, following = (
        np.ascontiguousarray(table[rows][:, order], np.float64) for table in (trace.states, reached)
    )
    following[ended] = states[ended]
    finite = np.isfinite(states).all(axis=1) & np.isfinite(following).all(axis=1) & np.isfinite(rewards)
    if not finite.all():
        raise TraceError(
            f"row {rows[~finite][0]} of the trace has a missing value: replay needs finite numbers"
        )

    actions = np.array(binding.actions)[trace.actions[rows]].tolist()
    constraints = adviser if adviser is not None and adviser.rules.has_never else None
    for state, action, reward, end, after in zip(states, actions, rewards, ended, following, strict=True):
        forbidden = () if end or constraints is None else constraints.advise(after).forbidden
        replay.add(state, action, float(reward), end, after, forbidden)
