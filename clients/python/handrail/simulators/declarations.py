"""What a simulator says of itself: checking it, and telling one simulator from another."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from handrail.errors import Conflict, InvalidInput, LimitExceeded
from handrail.refs import checked_word
from handrail.simulators.names import checked_version
from handrail.v1 import simulator_pb2 as pb

if TYPE_CHECKING:
    from handrail.spaces import Interface

MAX_SLOTS = 1024
MAX_NUMBERS = 4_000_000
"""Slots times features, so that any reply fits in one message."""
MAX_TIMEOUT_SECONDS = 86_400
DEFAULT_TIMEOUT_SECONDS = 60
"""Longer than keepalive takes to notice a dead machine, which is then a disconnect and not a time-out."""
_MAX_NAME = 200


def check_slots(slots: int) -> None:
    if not 1 <= slots <= MAX_SLOTS:
        raise InvalidInput(f"the simulator has {slots} slots: give 1 to {MAX_SLOTS:,}")


def _check_names(kind: str, names: Sequence[str], most: int) -> None:
    if not 1 <= len(names) <= most:
        raise InvalidInput(f"the simulator has {len(names):,} {kind}s: give 1 to {most:,}")
    for name, count in Counter(names).items():
        if not (0 < len(name) <= _MAX_NAME and name.isprintable()):
            raise InvalidInput(
                f"{name[:60]!r} cannot name the simulator's {kind}: use 1 to {_MAX_NAME} printable characters"
            )
        if count > 1:
            raise InvalidInput(f"the simulator has {count} {kind}s named {name!r}: give each its own name")


def complete(declaration: pb.Declaration) -> pb.Declaration:
    """Check a declaration, and fill in its defaults in place."""
    from handrail.spaces import MAX_ACTIONS, MAX_FEATURES  # Gymnasium is slow to import.

    checked_word(declaration.name, "simulator name")
    checked_version(declaration.version)
    check_slots(declaration.slots)
    features, actions = declaration.features, len(declaration.actions)
    _check_names("feature", [feature.name for feature in features], MAX_FEATURES)
    _check_names("action", declaration.actions, MAX_ACTIONS)
    if declaration.slots * len(features) > MAX_NUMBERS:
        raise LimitExceeded(
            f"{declaration.slots} slots of {len(features):,} features are more than {MAX_NUMBERS:,} numbers: "
            "attach several simulators with fewer slots"
        )
    for feature in features:
        for side, unbounded in (("low", "-inf"), ("high", "inf")):
            if getattr(feature, side) == float(unbounded):
                feature.ClearField(side)
        low, high = range_of(feature)
        if not (low <= high and low < float("inf") and high > float("-inf")):
            raise InvalidInput(f"{feature.name} has the empty range {low} to {high}: correct its bounds")
    if not declaration.action_values:
        declaration.action_values.extend(range(actions))
    if not len(set(declaration.action_values)) == len(declaration.action_values) == actions:
        raise InvalidInput(f"the simulator needs {actions} distinct action values, or none")
    for field in ("step_timeout_seconds", "reset_timeout_seconds"):
        seconds = getattr(declaration, field) or DEFAULT_TIMEOUT_SECONDS
        if not 0 < seconds <= MAX_TIMEOUT_SECONDS:
            raise InvalidInput(f"{field} is {seconds:g}: give more than 0, up to {MAX_TIMEOUT_SECONDS:,}")
        setattr(declaration, field, seconds)
    return declaration


def range_of(feature: pb.Feature) -> tuple[float, float]:
    return (
        feature.low if feature.HasField("low") else float("-inf"),
        feature.high if feature.HasField("high") else float("inf"),
    )


def interface_of(declaration: pb.Declaration) -> Interface:
    from handrail.spaces import Interface

    features = tuple(feature.name for feature in declaration.features)
    return Interface(features, tuple(declaration.actions), tuple(declaration.action_values))


def timeout_of(declaration: pb.Declaration, command: pb.Command) -> float:
    return declaration.step_timeout_seconds if command.HasField("step") else declaration.reset_timeout_seconds


def lateness(declaration: pb.Declaration, command: pb.Command) -> str:
    kind = command.WhichOneof("kind")
    return (
        f"the simulator {declaration.name} did not answer a {kind} within its declared "
        f"{timeout_of(declaration, command):g} s: find what holds it up, or declare a longer {kind} time-out"
    )


def fingerprint(declaration: pb.Declaration) -> str:
    """Equal for simulators that may feed one job."""
    task = pb.Declaration(
        name=declaration.name,
        version=declaration.version,
        features=declaration.features,
        actions=declaration.actions,
        action_values=declaration.action_values,
        max_episode_steps=declaration.max_episode_steps,
        ignores_seeds=declaration.ignores_seeds,
    )
    return hashlib.sha256(task.SerializeToString(deterministic=True)).hexdigest()[:12]


def variants(simulators: Iterable[pb.Simulator]) -> list[str]:
    return sorted({f"version {each.declaration.version} ({each.fingerprint})" for each in simulators})


def require_alike(simulators: Sequence[pb.Simulator]) -> None:
    """Refuse to choose among simulators that share a name and differ otherwise."""
    if len(found := variants(simulators)) > 1:
        name = simulators[0].declaration.name
        told_apart = len({each.declaration.version for each in simulators}) == len(found)
        remedy = f"choose one with sim:{name}@VERSION" if told_apart else "give each kind its own version"
        raise Conflict(f"the simulators named {name} differ, being {' and '.join(found)}: {remedy}")
