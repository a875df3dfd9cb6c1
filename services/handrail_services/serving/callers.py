"""Who is calling, and what each role may do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from handrail.errors import NotPermitted
from handrail.refs import EVERY_TEAM


class Ability(StrEnum):
    """The value says which role has it, for error messages."""

    IDENTIFY = "any"
    PREDICT = "reader or worker"
    DOWNLOAD = "reader or, for a running job, worker"
    READ = "reader"
    WRITE = "author"
    REVIEW = "expert"
    ADMINISTER = "admin"
    WORK = "worker"
    SIMULATE = "simulator"


_READER = {Ability.IDENTIFY, Ability.PREDICT, Ability.DOWNLOAD, Ability.READ}
ROLES = {
    "reader": _READER,
    "author": _READER | {Ability.WRITE},
    "expert": _READER | {Ability.WRITE, Ability.REVIEW},
    "admin": set(Ability),
    "worker": {Ability.IDENTIFY, Ability.PREDICT, Ability.DOWNLOAD, Ability.WORK},
    "simulator": {Ability.IDENTIFY, Ability.SIMULATE},
}


@dataclass(frozen=True)
class Caller:
    token: str
    """The token's name."""
    person: str
    roles: Mapping[str, str]
    secret: str = field(default="", repr=False)
    abilities: frozenset[Ability] = field(init=False, repr=False)
    """What the caller may do in at least one team."""

    def __post_init__(self) -> None:
        held = frozenset(ability for role in self.roles.values() for ability in ROLES[role])
        # Workers take any team's jobs, so one team's admin must not pass for one.
        object.__setattr__(
            self, "abilities", held if self.may(Ability.WORK, EVERY_TEAM) else held - {Ability.WORK}
        )

    def teams(self, ability: Ability) -> list[str]:
        return [team for team, role in self.roles.items() if ability in ROLES[role]]

    def may(self, ability: Ability, team: str) -> bool:
        return any(held in (team, EVERY_TEAM) for held in self.teams(ability))

    def require(self, ability: Ability, team: str) -> None:
        if not self.may(ability, team):
            raise self.refusal(ability, "every team" if team == EVERY_TEAM else f"team {team}")

    def refusal(self, ability: Ability, where: str) -> NotPermitted:
        held = ", ".join(f"{role} in {team}" for team, role in self.roles.items())
        return NotPermitted(
            f"this needs the role {ability.value} in {where}; the token {self.token} is {held}"
        )


SYSTEM = Caller("registry", "registry", {EVERY_TEAM: "admin"})
"""The registry acting by itself, as when a lease runs out."""
