"""A system that drives its own loop: it asks Handrail what to do, and uploads what happened.

    python examples/own_loop.py pole@production      # asks Predict at every step, and follows the alias
    python examples/own_loop.py policy-0123456789ab  # downloads the policy once, and acts here

It needs only handrail-client, and a token with the role author. CartPole stands in for the real system.
Ctrl-C ends it early, and the trace is still uploaded.
"""

import argparse
import sys
import time
from contextlib import suppress

import gymnasium

import handrail
from handrail.refs import is_id
from handrail.spaces import describe_env, flatten
from handrail.traces.recorder import TraceRecorder


class AliasFollower:
    """Acts by the version that a ref names, and looks twice a second at whether it has moved."""

    def __init__(self, client, ref, interface):
        self._client, self._ref, self._interface = client, ref, interface
        self._values = dict(zip(interface.actions, interface.action_values, strict=True))
        self._version, self._look_at = None, 0

    def act(self, observation):
        if time.monotonic() >= self._look_at:
            version, self._look_at = self._client.rules.get(self._ref), time.monotonic() + 0.5
            if self._version is None or version.ref != self._version.ref:
                print("following", version.ref, flush=True)
            self._version = version
        # Predict takes a state in the order of the version's features, so ask the version and not the alias.
        state = dict(zip(self._interface.features, flatten(observation).tolist(), strict=True))
        answer = self._client.decide(self._version.ref, [state[name] for name in self._version.features])
        # Where the rules abstain, the system's own default acts, within what the rules permit.
        default = next(name for name in self._values if name not in answer.forbidden)
        return self._values[answer.action or default]


def play_episode(env, act, seed):
    observation, _ = env.reset(seed=seed)
    total, over = 0.0, False
    while not over:
        observation, reward, terminated, truncated, _ = env.step(act(observation))
        total, over = total + reward, terminated or truncated
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("subject", help="NAME@ALIAS, NAME@VERSION, or a policy's id")
    parser.add_argument("--episodes", type=int, default=10)
    options = parser.parse_args()

    with handrail.Client() as client, TraceRecorder(gymnasium.make("CartPole-v1")) as env:
        subject = options.subject
        agent = (
            client.policies.load(subject)
            if is_id(subject)
            else AliasFollower(client, subject, describe_env(env))
        )
        with suppress(KeyboardInterrupt):
            for episode in range(options.episodes):
                print(f"episode {episode}: return {play_episode(env, agent.act, episode):g}", flush=True)
        print("uploaded", client.traces.upload(env.trace(), "own loop").id)


if __name__ == "__main__":
    try:
        main()
    except handrail.HandrailError as error:
        sys.exit(f"error: {error}")
