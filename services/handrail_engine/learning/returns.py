"""Turning one slot's steps into n-step transitions."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from operator import mul

from handrail.spaces import Row
from handrail_engine.learning.replay import Replay


class Window:
    """The latest steps of one episode, each waiting for `n_steps` rewards before it joins the replay."""

    def __init__(self, replay: Replay, n_steps: int, gamma: float) -> None:
        self._replay, self._n_steps = replay, n_steps
        self._powers = [gamma**steps for steps in range(n_steps + 1)]
        self._starts: deque[tuple[Row, int]] = deque()
        self._rewards: deque[float] = deque()

    def add(self, state: Row, choice: int, reward: float) -> None:
        self._starts.append((state, choice))
        self._rewards.append(reward)

    def release(self, reached: Row, forbidden: Sequence[int], terminated: bool, over: bool) -> None:
        """Store the steps that are ready: all, if the episode is over. Only termination ends the value."""
        rewards = self._rewards
        while len(rewards) >= (1 if over else self._n_steps):
            state, choice = self._starts.popleft()
            discount = 0.0 if terminated else self._powers[len(rewards)]
            self._replay.add(
                state, choice, sum(map(mul, rewards, self._powers)), discount, reached, forbidden
            )
            rewards.popleft()
