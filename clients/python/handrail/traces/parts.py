"""Names each number in a row, and finds the ones that an option means."""

from collections.abc import Sequence
from dataclasses import dataclass

from handrail.errors import TraceError
from handrail.traces import vocabulary as words
from handrail.traces.columns import Column, Source, Values
from handrail.traces.vocabulary import Role, is_named, key, listed


@dataclass(frozen=True)
class Part:
    """A plain column, or one element of a column of vectors."""

    name: str
    column: Column
    index: int = 0

    @property
    def values(self) -> Values:
        return self.column.element(self.index)


class Chooser:
    """Finds the parts that an option names."""

    def __init__(self, source: Source, roles: dict[Column, Role | None]) -> None:
        self.source = source
        self.parts_of: dict[Column, list[Part]] = {}
        # One whole observation is obs_0, obs_1, ..., the names that bind to an environment by position.
        vectors = [column for column in source.columns if column.width]
        wholes = [
            column
            for column in vectors
            if words.role_of(words.member_name(column.name)) is Role.OBSERVATION or key(column.name) == "s"
        ]
        unexplained = [column for column in source.columns if roles[column] is None]
        whole = min(wholes, key=is_state, default=None) or next(
            (c for c in vectors if c in unexplained[:1] and len(unexplained) <= 2 and len(vectors) == 1), None
        )
        for column in source.columns:
            stem = words.member_name(column.name) if roles[column] is Role.OBSERVATION else column.name
            names = [f"{'obs' if column is whole else stem}_{index}" for index in range(column.width)]
            if column is whole and len(source.feature_names) == column.width:
                names = list(source.feature_names)
            elif column is not whole and column.width <= 1:
                names = [stem]
            self.parts_of[column] = [Part(name, column, index) for index, name in enumerate(names)]
        self.parts = [part for parts in self.parts_of.values() for part in parts]

    def find(self, patterns: Sequence[str], option: str, usable: bool = True) -> list[Part]:
        found: list[Part] = []
        for pattern in patterns:
            parts = (
                [part for part in self.parts if pattern in (part.name, part.column.name)]
                or [p for p in self.parts if any(is_named(n, [pattern]) for n in (p.name, p.column.name))]
                or [part for part in self.parts if key(pattern) == key(part.column.name) != ""]
                or [part for part in self.parts if part.column.name == f"column_{pattern}"]
            )
            unusable = [name for name in self.source.left_out if is_named(name, [pattern])]
            if not parts and not unusable:
                names = listed(column.name for column in self.source.columns)
                raise TraceError(f"{option} names {pattern!r}, but the columns are: {names}")
            if not parts and usable:
                reason = self.source.left_out[unusable[0]]
                raise TraceError(f"{option} names {unusable[0]!r}, which cannot be used ({reason})")
            found += parts
        return list(dict.fromkeys(found))

    def one(self, pattern: str, option: str) -> list[Part]:
        parts = self.find([pattern], option)
        if len({part.column for part in parts}) > 1:
            raise TraceError(f"{option} takes one column, but {pattern!r} is {listed(p.name for p in parts)}")
        return parts


def is_state(column: Column) -> bool:
    """Where a file has both, `states` is the simulator's and the observation is what the agent saw."""
    return key(column.name).startswith("state")
