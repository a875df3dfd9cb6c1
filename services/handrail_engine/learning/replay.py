"""The replay memory: one float32 row for each transition."""

import numpy as np

from handrail.advice import NO_ADVICE, Advice
from handrail.spaces import Row
from handrail_engine.learning.kernels.transitions import DISCOUNT, REWARD, STATE, Batch, gather, write
from handrail_engine.learning.settings import DqnSettings


class Replay:
    """The latest `capacity` steps, sampled uniformly with replacement as transitions of up to `n_steps`."""

    def __init__(self, settings: DqnSettings, capacity: int, features: int, flags: int, seed: int) -> None:
        columns = STATE + 2 * features + flags
        self.rows = np.zeros((capacity, columns), np.float32)
        self.added = 0
        self.hidden = 0
        """So many of the first steps are left out of everything, until the memory is full."""
        self.scaling = np.array([[0] * features, [1] * features], np.float32)
        """A centre and a gain for each feature. Rows are stored as they came, and scaled when sampled."""
        self.drawn = seed
        self._features, self._gamma, self._n_steps = features, settings.gamma, settings.n_steps
        self._batch = np.zeros((settings.batch_size, columns), np.float32)

    def add(
        self,
        state: Row,
        choice: int,
        reward: float,
        terminated: bool,
        following: Row,
        advice: Advice = NO_ADVICE,
        next_advice: Advice = NO_ADVICE,
        after: int = -1,
    ) -> int:
        """Store a step and give its number. `after` is the number of the step before it in its episode."""
        number = self.added
        discount = 0.0 if terminated else self._gamma
        write(
            self.rows,
            number,
            after,
            state,
            choice,
            reward,
            discount,
            following,
            advice.action,
            next_advice.action,
        )
        for action in next_advice.forbidden:
            self.rows[number % len(self.rows), STATE + 2 * self._features + action] = 1.0
        self.added = number + 1
        if self.hidden and number >= len(self.rows):
            self.hidden = 0
        return number

    def sample(self) -> Batch:
        """A batch, which the next call overwrites."""
        rows = self.rows[self.hidden :] if self.hidden else self.rows
        self.drawn = gather(
            rows, self.added - self.hidden, self._n_steps, self.scaling, self._batch, self.drawn
        )
        return self._batch

    def mean_value(self) -> float:
        """The one value that best fits all the stored steps. Its horizon is no longer than they are."""
        rows = self.rows[self.hidden : self.added]
        return float(rows[:, REWARD].mean() / np.maximum(1 - rows[:, DISCOUNT].mean(), 1 / len(rows)))

    @property
    def states(self) -> Batch:
        return self.rows[self.hidden : self.added, STATE : STATE + self._features]
