"""Starting from earlier work: a policy's weights, or a trace's transitions."""

import numpy as np

from handrail.advice import NO_ADVICE, Adviser, Steering
from handrail.errors import BindingError, InvalidInput, TraceError
from handrail.policies import Layer, Policy
from handrail.rules.binding import bind
from handrail.spaces import Interface
from handrail.traces.table import Trace
from handrail_engine.learning.replay import Replay


def continued_layers(
    policy: Policy, interface: Interface, steering: Steering, learner: str = "dqn"
) -> list[Layer]:
    """A policy's layers. If it is now given its first rules, they get what the advice mode adds."""
    if (own := "dqn" if policy.lattice is None else "sarsa") != learner:
        raise InvalidInput(f"{learner} cannot continue this policy: give --learner {own}")
    policy.check_fits(interface)
    layers = list(policy.layers)
    if policy.rules is not None:
        if steering.mode is None:
            raise InvalidInput(
                f"the policy acts with the rules {policy.rules.digest[:12]}: give rules to continue it"
            )
        if steering.mode != policy.advice:
            raise InvalidInput(f"the policy was trained with {policy.advice}: give --advice {policy.advice}")
        return layers
    layers[0] = Layer(np.pad(layers[0].weight, [(0, 0), (0, steering.extra_inputs)]), layers[0].bias)
    if steering.outputs > steering.actions:
        # The mean of the real actions' values: on their scale, yet never preferred before it is tried.
        layers = with_mean_output(layers)
    return layers


def with_mean_output(layers: list[Layer]) -> list[Layer]:
    last = Layer(*(np.concatenate([array, array.mean(axis=0, keepdims=True)]) for array in layers[-1]))
    return [*layers[:-1], last]


def preload(
    replay: Replay, trace: Trace, interface: Interface, adviser: Adviser | None, steering: Steering
) -> None:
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
    for state, action, reward, end, after in zip(states, actions, rewards, ended, following, strict=True):
        advice = adviser.advise(state) if adviser else NO_ADVICE
        next_advice = adviser.advise(after) if adviser and not end else NO_ADVICE
        inputs, next_inputs = steering.inputs(state, advice), steering.inputs(after, next_advice)
        replay.add(inputs, action, float(reward), end, next_inputs, advice, next_advice)
