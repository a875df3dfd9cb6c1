"""Tells a simulator's author what is wrong with it.

The check yields commands and is sent their replies, so the same one runs on an environment in this process
and, in the gateway, on a simulator in any language.
"""

import math
import random
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field

import numpy as np

from handrail.errors import InvalidInput, JobFailed
from handrail.rpc.records import Record, to_record
from handrail.simulators.declarations import DEFAULT_TIMEOUT_SECONDS, lateness, range_of, timeout_of
from handrail.simulators.hosting import Host, MakeEnv
from handrail.simulators.local import cause
from handrail.simulators.replies import read_outcomes, read_states
from handrail.spaces import Row
from handrail.v1 import simulator_pb2 as pb

DEFAULT_STEPS = 1000
_REPEATED_STEPS = 50
_ENOUGH_EPISODES = 3

type Dialogue[Value] = Generator[pb.Command, pb.Reply, Value]


@dataclass
class _Episode:
    seed: int = field(compare=False)
    states: list[list[float]]
    rewards: list[float] = field(default_factory=list)
    terminated: bool = False
    over: bool = False


class Check:
    def __init__(self, declaration: pb.Declaration, max_steps: int = DEFAULT_STEPS) -> None:
        if max_steps < 1:
            raise InvalidInput(f"the check may take {max_steps} steps: give 1 or more")
        self.report = pb.CheckSimulatorResponse()
        self._declared, self._max_steps = declaration, max_steps
        self._low, self._high = np.array([range_of(feature) for feature in declaration.features]).T
        self._draws = random.Random(0)
        self._found: set[tuple[str, str]] = set()

    def commands(self) -> Dialogue[None]:
        """Send it each command's reply, or throw it a JobFailed if none came."""
        try:
            if not self._declared.ignores_seeds:
                yield from self._check_seeding()
            yield from self._check_endings()
        except JobFailed as error:
            self._find("error", "replies", str(error))

    def _find(self, severity: str, topic: str, message: str, about: str = "") -> None:
        if (topic, about or message) not in self._found and len(self._found) < 50:
            self._found.add((topic, about or message))
            self.report.findings.add(severity=severity, topic=topic, message=message)

    def _random_actions(self, count: int) -> list[int]:
        return self._draws.choices(range(len(self._declared.actions)), k=count)

    def _play(self, plans: Mapping[int, tuple[int, Sequence[int]]]) -> Dialogue[list[_Episode]]:
        """One episode in each slot, from a seed, until it is over or its actions run out."""
        seeds = [seed for seed, _ in plans.values()]
        reply = yield pb.Command(slots=plans, reset=pb.Reset(seeds=seeds))
        episodes = {}
        for slot, seed, state in zip(
            plans, seeds, read_states(self._declared, reply, len(plans)), strict=True
        ):
            episodes[slot] = _Episode(seed, [state.tolist()])
            self._check_numbers(episodes[slot], state, 0.0)
        for step in range(min(len(actions) for _, actions in plans.values())):
            if not (slots := [slot for slot in plans if not episodes[slot].over]):
                break
            self.report.env_steps += len(slots)
            reply = yield pb.Command(
                slots=slots, step=pb.Step(actions=[plans[slot][1][step] for slot in slots])
            )
            for slot, outcome in zip(slots, read_outcomes(self._declared, reply, len(slots)), strict=True):
                episode = episodes[slot]
                state, reward, episode.terminated, truncated = outcome
                episode.states.append(state.tolist())
                episode.rewards.append(reward)
                episode.over = episode.terminated or truncated or step + 1 == self._declared.max_episode_steps
                self.report.episodes += episode.over
                self._check_numbers(episode, state, reward)
        return list(episodes.values())

    def _check_numbers(self, episode: _Episode, state: Row, reward: float) -> None:
        where = f"at step {len(episode.rewards)} of the episode with seed {episode.seed}"
        features = self._declared.features
        for at in np.flatnonzero(~np.isfinite(state))[:1]:
            raise JobFailed(f"{features[at].name} is {state[at]} {where}: it must be finite")
        if not math.isfinite(reward):
            raise JobFailed(f"the reward is {reward} {where}: it must be finite")
        # A bound that was rounded to float32 may lie just inside a value that the simulator clipped to it.
        outside = np.flatnonzero(np.abs(state - state.clip(self._low, self._high)) > 1e-6 * np.abs(state))
        for at in outside:
            problem = f"{features[at].name} is {state[at]:g} {where}"
            bounds = f"outside its declared range {self._low[at]:g} to {self._high[at]:g}"
            self._find("error", "ranges", f"{problem}, {bounds}: correct the value or the range", str(at))

    def _check_seeding(self) -> Dialogue[None]:
        count = min(_REPEATED_STEPS, self._max_steps // 12)
        actions, choices = self._random_actions(count), len(self._declared.actions)
        others = [(action + 1) % choices for action in actions]
        [first] = yield from self._play({0: (1, actions)})
        [reseeded] = yield from self._play({0: (2, actions)})
        [again] = yield from self._play({0: (1, actions)})
        if again != first:
            where = "first state" if again.states[0] != first.states[0] else "steps"
            remedy = "draw every random number from the seed, or declare that seeds are ignored"
            self._find("error", "seeding", f"one seed and the same actions gave different {where}: {remedy}")
            return
        if count and reseeded == first:
            message = "two seeds gave the same episode: if the task has chance in it, draw that from the seed"
            self._find("warning", "seeding", message)
        [steered] = yield from self._play({0: (1, others)})
        if count and choices > 1 and steered == first:
            message = (
                f"other actions changed nothing in {len(first.rewards)} steps: check that they are applied"
            )
            self._find("warning", "actions", message)
        if last := self._declared.slots - 1:
            # The last slot goes first, which also finds replies that are not in the command's order.
            together = yield from self._play({last: (1, actions), 0: (2, actions)})
            if together != [first, reseeded]:
                self._find(
                    "error",
                    "seeding",
                    "episodes changed when two slots ran together: give each slot its own state and random "
                    "numbers, and reply in the order of the command's slots",
                )

    def _check_endings(self) -> Dialogue[None]:
        played: list[_Episode] = []
        while (left := self._max_steps - self.report.env_steps) > 0:
            actions = self._random_actions(min(left, self._declared.max_episode_steps or left))
            played += yield from self._play({len(played) % self._declared.slots: (3 + len(played), actions)})
        ended = [episode for episode in played if episode.over]
        lengths = {len(episode.rewards) for episode in ended}
        if played and not ended and not self._declared.max_episode_steps:
            self._find(
                "warning",
                "endings",
                f"no episode ended in {len(played[0].rewards):,} steps, and no limit is declared: "
                "declare the most steps of an episode (in Gymnasium, with TimeLimit)",
            )
        if len(ended) < _ENOUGH_EPISODES or lengths == {1}:
            return
        if len(lengths) == 1 and all(episode.terminated for episode in ended):
            self._find(
                "warning",
                "endings",
                f"every episode was terminated at step {min(lengths)}: if that is a time limit, report it as "
                "truncated, or the learner takes it for the end of the task",
            )
        if all(episode.states[-1] == episode.states[0] != episode.states[-2] for episode in ended):
            self._find(
                "warning",
                "endings",
                "every episode ended in its first state, as if the slot had reset itself: "
                "reply with the last state, and wait for a reset",
            )


def as_record(report: pb.CheckSimulatorResponse) -> Record:
    return Record(to_record(report), passed=all(each.severity != "error" for each in report.findings))


def check_simulator(
    make_env: MakeEnv,
    *,
    slots: int = 2,
    max_env_steps: int = DEFAULT_STEPS,
    step_timeout: float = DEFAULT_TIMEOUT_SECONDS,
    reset_timeout: float = DEFAULT_TIMEOUT_SECONDS,
    seeded: bool = True,
) -> Record:
    """Play random actions on an environment as `serve_simulator` would serve it. It needs no server.

    The result has `passed`, `env_steps`, `episodes`, and `findings` with `severity`, `topic` and `message`.
    """
    try:
        host = Host(
            make_env,
            "checked",
            slots,
            step_timeout=step_timeout,
            reset_timeout=reset_timeout,
            seeded=seeded,
        )
    except Exception as error:
        finding = pb.SimulatorFinding(severity="error", topic="declaration", message=cause(error))
        return as_record(pb.CheckSimulatorResponse(findings=[finding]))
    with closing(host):
        check = Check(host.declaration, max_env_steps)
        commands = check.commands()
        with suppress(StopIteration):
            command = next(commands)
            while True:
                deadline = time.monotonic() + timeout_of(host.declaration, command)
                host.answer(command, reply := pb.Reply())
                if time.monotonic() > deadline:
                    commands.throw(JobFailed(lateness(host.declaration, command)))
                command = commands.send(reply)
    return as_record(check.report)
