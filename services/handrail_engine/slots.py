"""The one interface through which training and rollouts step environments, here or elsewhere."""

from collections.abc import Mapping
from typing import Protocol

from handrail.simulators.local import LocalSlots, Outcome
from handrail.spaces import Interface, Row

__all__ = ["LocalSlots", "Outcome", "Slots"]


class Slots(Protocol):
    """Copies of one environment, numbered from 0. Each call names the slots that it is for.

    A slot that is missing from an answer was lost, as when a simulator disconnects. Its episode is
    abandoned, and it is asked to reset until it answers. A `reset` with no slot to answer for should wait
    a moment before it returns, so that the caller can report and be cancelled, yet does not spin.
    A slot never resets itself, and a row once returned is never changed. A fault raises `JobFailed`.
    """

    interface: Interface
    count: int
    time_limit: int | None
    """The most steps that an episode takes, if the environment says."""

    def reset(self, seeds: Mapping[int, int]) -> Mapping[int, Row]:
        """Begin an episode in each of these slots, and give its first state."""

    def step(self, actions: Mapping[int, int]) -> Mapping[int, Outcome]:
        """Play an action, given as an index into `interface.actions`, in each of these slots."""
