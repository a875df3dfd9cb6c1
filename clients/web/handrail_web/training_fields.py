"""The fields that a run and an experiment share: which rules, where, and for how long."""

from collections.abc import Mapping
from typing import Self

from nicegui import ui

from handrail.advice import ADVICE_MODES
from handrail.errors import InvalidInput
from handrail.rpc.records import Record
from handrail_web.environments import EnvironmentFields, known_environments
from handrail_web.forms import Settings, choice, refusals_in, text_field, whole_number
from handrail_web.listing import NEWEST
from handrail_web.origins import origins_of
from handrail_web.parts import notice, row
from handrail_web.sessions import Visitor

_OFFERED = 300


class TrainingFields:
    def __init__(self, visitor: Visitor, versions: Mapping[str, Record], first: str, optional: bool) -> None:
        self._visitor, self._versions = visitor, versions
        labels = {ref: f"{ref} ({each.status})" for ref, each in versions.items()}
        self.rules = choice("Rules", ({"": "No rules"} if optional else {}) | labels, first)
        self.rules.on_value_change(self.suit)
        self.allow_draft = ui.checkbox("Allow unsigned rules. Whatever is trained with them is marked so.")
        self._problem, self.environment = notice(tone="problem"), EnvironmentFields()
        with row().classes("fields") as self.numbers:
            self._steps = text_field("Steps", "50000")

    @classmethod
    async def create(cls, visitor: Visitor, ref: str | None, *, optional: bool) -> Self:
        listed = await visitor.ask(lambda client: client.rules.list(limit=NEWEST))
        usable = [each for status in ("approved", "draft") for each in listed if each.status == status]
        given = [await visitor.ask(lambda client: client.rules.get(ref))] if ref else []
        versions = {each.ref: each for each in (*given, *usable[:_OFFERED])}
        first = next((each.ref for each in versions.values() if given or each.status == "approved"), "")
        return cls(visitor, versions, first, optional)

    def add_details(self) -> None:
        with row().classes("fields"):
            self.advice = choice("How the rules are used", ADVICE_MODES)
            self._learner = text_field("Learner", example="dqn")
        self.environment.add_details()
        self.settings = Settings("Settings of the learner")

    async def suit(self) -> None:
        """Offer what goes with the chosen rules."""
        version = self._versions.get(self.rules.value)
        self.allow_draft.visible = version is not None and version.status != "approved"
        self.allow_draft.value, self.advice.visible = False, version is not None
        with refusals_in(self._problem):
            origins = await self._visitor.ask(lambda client: origins_of(client, version)) if version else None
            known = await self._visitor.ask(known_environments)
            self.environment.offer(known, version, origins.environment if origins else None)

    @property
    def steps(self) -> int:
        if (count := whole_number(self._steps)) is None:
            raise InvalidInput("give the number of steps to train for")
        return count

    @property
    def learner(self) -> str | None:
        return (self._learner.value or "").strip().lower() or None
