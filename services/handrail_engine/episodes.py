"""Keeping episodes going on `Slots`: seeds, checks, lost steps, the step budget, recording and reporting."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice

import numpy as np

from handrail.advice import FROM_RULES, UNADVISED
from handrail.errors import InvalidInput, JobFailed
from handrail.spaces import Interface, Row
from handrail.traces.table import Trace
from handrail_engine.slots import Slots

DEFAULT_TIME_LIMIT = 10_000
"""Steps after which an episode is cut off, where the environment states no limit of its own."""
REPORT_SECONDS = 0.03

Report = Callable[[int, list[dict[str, float]]], bool]
"""Told the steps taken and the episodes finished so far. It stops the job by returning False."""

_SEED_RANGE = 2**30  # Two such ranges fit the int32 that a simulator in another language may need.
_LARGEST = 1e38  # Networks hold float32.


def training_seeds(seed: int, skipped: int = 0) -> Iterator[int]:
    """A seed for each training episode of a run."""
    if seed < 0:
        raise InvalidInput(f"the seed is {seed}: give 0 or more")
    first = int(np.random.SeedSequence(seed).generate_state(1)[0])
    return (number % _SEED_RANGE for number in count(first + skipped))


def evaluation_seeds(seed: int, episodes: int) -> list[int]:
    """Seeds that no training episode of any run has."""
    return [_SEED_RANGE + number for number in islice(training_seeds(seed), episodes)]


def selection_seeds(seed: int, episodes: int, skipped: int = 0) -> list[int]:
    """Seeds for choosing among a run's checkpoints. They count down from where its others count up."""
    first = next(training_seeds(seed)) - 1 - skipped
    return [_SEED_RANGE + (first - number) % _SEED_RANGE for number in range(episodes)]


@dataclass(slots=True, eq=False)
class Episode:
    """One episode, as of its latest step."""

    slot: int
    number: int
    """Its seed's place among the seeds."""
    seed: int
    state: Row
    previous_state: Row
    standing: int = UNADVISED
    """How the action stands to the advice. Whoever chooses it sets this before the step."""
    reward: float = 0.0
    terminated: bool = False
    over: bool = False
    lost: bool = False
    """Its latest step had no answer, so it is over, unfinished, and the rest is as before that step."""
    total: float = 0.0
    length: int = 0
    standings: list[int] = field(default_factory=lambda: [0] * 4)
    """How many steps had each standing."""
    recorded: list[tuple[Row, int, float]] = field(default_factory=list)

    def summary(self, step: int) -> dict[str, float]:
        return {
            "step": step,
            "return": self.total,
            "length": self.length,
            "rule_share": self.standings[FROM_RULES] / self.length,
        }


class Arena:
    """Plays one episode for each seed, as many at once as there are slots. A lost episode starts again."""

    def __init__(self, slots: Slots, seeds: Iterable[int], max_env_steps: int | None, record: bool) -> None:
        if max_env_steps is not None and max_env_steps < 0:
            raise InvalidInput(f"max_env_steps is {max_env_steps}: give 0 or more")
        self.time_limit = slots.time_limit or DEFAULT_TIME_LIMIT
        self.running: list[Episode] = []
        self.spent = 0
        """Steps asked for, answered or not."""
        self.budget = math.inf if max_env_steps is None else max_env_steps
        self._slots, self._record = slots, record
        self._features = slots.interface.features
        self._idle = list(range(slots.count))
        self._seeds = enumerate(map(int, seeds))
        self._owed: list[tuple[int, int]] = []

    def begin(self, at_once: int) -> list[Episode]:
        """Start episodes in idle slots until `at_once` are running, and give the new ones."""
        wanted = min(at_once - len(self.running), len(self._idle))
        if wanted <= 0:
            return []
        self._owed += islice(self._seeds, max(0, wanted - len(self._owed)))
        asked = dict(zip(self._idle[:wanted], self._owed, strict=False))
        if not asked:
            return []
        states = self._slots.reset({slot: seed for slot, (_, seed) in asked.items()})
        begun = [Episode(slot, *asked[slot], states[slot], states[slot]) for slot in asked if slot in states]
        for episode in begun:
            self._check(episode, episode.state, 0.0)
        # Slots that did not answer go last, so that they cannot keep working ones waiting.
        silent = [slot for slot in asked if slot not in states]
        self._idle = self._idle[len(asked) :] + silent
        self._owed = [asked[slot] for slot in silent] + self._owed[len(asked) :]
        self.running = self.running + begun
        return begun

    def step(self, actions: dict[int, int]) -> None:
        """Play an action in each of these running slots, and bring their episodes up to date."""
        outcomes = self._slots.step(actions)
        self.spent += len(actions)
        for episode in self.running:
            outcome = outcomes.get(episode.slot)
            if outcome is not None:
                state, reward, terminated, truncated = outcome
                self._check(episode, state, reward)
                if self._record:
                    episode.recorded.append((episode.state, actions[episode.slot], reward))
                episode.previous_state, episode.state = episode.state, state
                episode.reward, episode.terminated = reward, terminated
                episode.standings[episode.standing] += 1
                episode.total += reward
                episode.length += 1
                episode.over = terminated or truncated or episode.length >= self.time_limit
            elif episode.slot in actions:
                episode.over = episode.lost = True
                self._owed.append((episode.number, episode.seed))
            if episode.over:
                self._idle.append(episode.slot)
                self.running = self.running.copy()  # The caller, and this loop, still hold the old list.
                self.running.remove(episode)

    def _check(self, episode: Episode, state: Row, reward: float) -> None:
        features, numbers = self._features, state.tolist()
        # One cheap test for every step, which a NaN fails too.
        if len(numbers) == len(features) and math.hypot(reward, *numbers) < _LARGEST:
            return
        where = f"after {episode.length} good steps of the episode with seed {episode.seed}"
        if len(numbers) != len(features):
            raise JobFailed(
                f"the environment gave {len(numbers)} features {where}, but declares {len(features)}"
            )
        for name, value in [*zip(features, numbers, strict=True), ("the reward", reward)]:
            if not abs(value) < _LARGEST:
                shown = "NaN" if math.isnan(value) else value
                raise JobFailed(
                    f"the environment gave {shown} for {name} {where}: it must give finite numbers"
                )


class Reporter:
    """Calls a `Report` no more often than is useful."""

    def __init__(self, report: Report | None) -> None:
        self.stopped = False
        self._report = report
        self._due = math.inf if report is None else -math.inf

    def go_on(self, step: int, episodes: list[dict[str, float]]) -> bool:
        if time.monotonic() >= self._due and self._report is not None:
            self.stopped = self._report(step, episodes) is False
            # Timed from the end of the call, so that a slow report cannot crowd out the work.
            self._due = math.inf if self.stopped else time.monotonic() + REPORT_SECONDS
        return not self.stopped


def as_trace(episodes: Sequence[Episode], interface: Interface) -> Trace | None:
    """The recorded steps of finished episodes, or None if there are none."""
    steps = [step for episode in episodes for step in episode.recorded]
    if not steps:
        return None
    states, actions, rewards = map(np.array, zip(*steps, strict=True))
    lengths = [episode.length for episode in episodes]
    last = np.cumsum(lengths) - 1
    next_states = np.roll(states, -1, axis=0)
    next_states[last] = [episode.state for episode in episodes]
    terminated = np.zeros(len(steps), np.bool_)
    terminated[last] = [episode.terminated for episode in episodes]
    return Trace(
        states,
        actions,
        interface.features,
        interface.actions,
        episodes=np.repeat(np.arange(len(episodes)), lengths),
        rewards=rewards,
        terminated=terminated,
        next_states=next_states,
    )
