"""What the training loop needs of a learner. The loop does the rest: advice, evaluation and checkpoints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from handrail.advice import Advice, Adviser, Steering
from handrail.policies import Policy
from handrail.spaces import Interface, Row
from handrail.traces.table import Trace
from handrail_engine.episodes import Episode


@dataclass(frozen=True)
class Setup:
    """What a learner is made from, beside its settings."""

    interface: Interface
    steering: Steering
    """Gives the learner's shape: the features and `extra_inputs` go in, and `outputs` come out."""
    adviser: Adviser | None
    slots: int
    steps: int
    seed: int
    start_from: Policy | None
    replay_from: Trace | None


@dataclass(slots=True)
class Turn:
    """One state, as the learner meets it."""

    inputs: Row
    advice: Advice
    choice: int = 0
    """Set when it is played."""
    explored: bool = False
    """Whether the choice was random."""
    on_trial: bool = False
    """Played by rules that may yet prove harmful: best not replayed until a turn has `trial_passed`."""
    trial_passed: bool = False


class Learner(Protocol):
    """Learns the worth of each choice: `steering.worth(outputs, turn.advice)[turn.choice]`.

    The greedy choice to bootstrap from is `turn.advice.best(worths)`, which leaves out forbidden actions.
    So no learner tests the mode.
    """

    def outputs(self, inputs: Sequence[Row]) -> list[list[float]]:
        """`steering.outputs` numbers for each row of inputs."""

    def exploration(self, step: int) -> float:
        """The chance of a random choice."""

    def observe(self, episode: Episode, turn: Turn, following: Turn) -> None:
        """Take in the episode's latest step, which led from `turn` to `following`.

        `following` has no choice yet: it is the `turn` of this slot's next call, unless the episode
        is over or its next step is lost. `episode.length` is 1 at the first step of an episode.
        """

    def learn(self, step: int, imitation: float, go_on: Callable[[], bool]) -> None:
        """Called after each round of steps. Long work should end early once `go_on` is False.

        `imitation` is how much `guided` would have advised actions favoured, in rewards. It may be ignored.
        """

    def policy(self) -> Policy:
        """A copy of what it has learned, with the setup's rules, mode and bonus."""

    def state(self) -> dict[str, Any]:
        """All that `restore` needs to go on elsewhere: each value a NumPy array or a JSON value."""

    def restore(self, state: dict[str, Any]) -> None: ...
