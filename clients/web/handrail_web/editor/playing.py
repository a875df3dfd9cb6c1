"""Playing the draft in an environment, through an evaluation job."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from nicegui import ui

from handrail.client.jobs import ENDED, error_of
from handrail.errors import HandrailError
from handrail.refs import team_of
from handrail.rpc.records import Record
from handrail.rules.ruleset import RuleSet
from handrail.simulators.names import is_simulator
from handrail_web.environments import EnvironmentFields, known_environments
from handrail_web.episode import episode_charts, mean_return
from handrail_web.forms import button, form, more, text_field, whole_number
from handrail_web.parts import figure, quiet, row, stack
from handrail_web.sessions import Visitor

_POLL_SECONDS = 0.25


class Playing:
    def __init__(
        self, visitor: Visitor, version: Record, parent: RuleSet, draft: Callable[[], Awaitable[RuleSet]]
    ) -> None:
        self._visitor, self._version, self._parent, self._draft = visitor, version, parent, draft
        self._job: Record | None = None
        self._played: RuleSet | None = None
        self._offered = False
        with form("Play", self._play) as buttons:
            with row().classes("fields"):
                self._environment = EnvironmentFields()
                self._episodes = text_field("Episodes", "10").classes("narrow")
            with more("More options"):
                self._allow = ui.checkbox("Allow unsigned rules on a simulator, which may be a real plant")
                self._environment.add_details()
        with buttons:
            self._stop = button("Stop", self._cancel).set_visibility(False)
            self._status = quiet().props("role=status")
        self._result = stack()
        ui.context.client.on_delete(self._cancel)

    async def offer(self, likely: str | None) -> None:
        """Only once it is looked at, since the trainer has to load its engine to answer."""
        if not self._offered:
            self._offered = True
            self._environment.offer(await self._visitor.ask(known_environments), self._version, likely)

    def note_edit(self, rules: RuleSet) -> None:
        if self._played is not None and self._job is None:
            self._status.text = (
                "" if rules == self._played else "The rules have changed since they were played."
            )

    async def _cancel(self) -> None:
        if job := self._job:
            with suppress(HandrailError):
                await self._visitor.ask(lambda client: client.jobs.cancel(job.id))

    async def _play(self) -> None:
        rules, environment = await self._draft(), self._environment.id
        self._result.clear()
        self._played = None
        own = await self._evaluate(rules, environment)
        # A simulator's steps may be dear, so they are not spent on a comparison.
        compared = rules.document != self._parent.document and not is_simulator(environment)
        before = None
        if compared and (rules.features, rules.actions) == (self._parent.features, self._parent.actions):
            before = await self._evaluate(self._parent, environment)
        self._played = rules
        with self._result:
            with row().classes("figures"):
                figure("Return of these rules", mean_return(own))
                if before:
                    figure(f"Of {self._version.ref}, from the same starts", mean_return(before))
            episode_charts(own, rules.actions)
        ui.run_javascript(f"getHtmlElement({self._result.id}).scrollIntoView({{block: 'nearest'}})")

    async def _evaluate(self, rules: RuleSet, environment: str) -> Record:
        team = team_of(self._version.name)
        options: dict[str, Any] = self._environment.options | {
            "episodes": whole_number(self._episodes) or 10,
            "allow_draft": self._allow.value,
            "team": team if self._visitor.acts_as("author", team) else None,
        }
        job = self._job = await self._visitor.ask(
            lambda client: client.jobs.evaluate(rules, environment, show_episode=True, **options)
        )
        self._stop.visible, id = True, job.id
        try:
            while job.status not in ENDED:
                self._status.text = job.progress.message or (
                    "Playing…" if job.attempt else "Waiting for a worker…"
                )
                await asyncio.sleep(_POLL_SECONDS)
                job = await self._visitor.ask(lambda client: client.jobs.get(id))
        finally:
            self._job, self._stop.visible, self._status.text = None, False, ""
        if job.status != "succeeded":
            raise error_of(job)
        return job.result  # type: ignore[no-any-return]
