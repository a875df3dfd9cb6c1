"""The fields that say where a job plays."""

from contextlib import suppress
from typing import Any

from handrail.client import Client
from handrail.errors import BindingError, InvalidInput, Unavailable
from handrail.rpc.records import Record
from handrail.rules.binding import bind
from handrail.simulators.names import is_simulator
from handrail_web.forms import Settings, choice, text_field, whole_number
from handrail_web.parts import stack

_ANOTHER = "Another one…"


def known_environments(client: Client) -> list[Record]:
    """The built-in ones and the attached simulators. A service that is down only shortens the list."""
    found: list[Record] = []
    with suppress(Unavailable):
        found += client.jobs.environments()
    with suppress(Unavailable):
        for each in client.simulators.list():
            found.append(Record(each, id=f"sim:{each.name}", features=[own.name for own in each.features]))
    return found


def _fits(version: Record, environment: Record) -> bool:
    try:
        values = environment.action_values or None
        bind(version.features, version.actions, environment.features, environment.actions, values)
    except BindingError:
        return False
    return True


class EnvironmentFields:
    def __init__(self) -> None:
        with stack().classes("grows"):
            self._listed = choice("Environment", [])
            self._own = text_field("Its id", example="Plant-v0, or sim:plant").set_visibility(False)
        self._listed.on_value_change(lambda: self._own.set_visibility(self._listed.value == _ANOTHER))

    def offer(self, known: list[Record], version: Record | None, likely: str | None) -> None:
        """Those that the rules fit. A simulator may be a real plant, so it is never chosen unasked."""
        fitting = [each.id for each in known if version is None or _fits(version, each)]
        misfit = likely not in fitting and any(each.id == likely for each in known)
        offered = list(dict.fromkeys(filter(None, (None if misfit else likely, *fitting))))
        first = next((id for id in offered if not is_simulator(id)), None if offered else _ANOTHER)
        self._listed.set_options([*offered, _ANOTHER], value=first)

    def add_details(self) -> None:
        self._most = text_field("Most steps in all", example="no limit")
        self._settings = Settings("Settings of the environment")

    @property
    def id(self) -> str:
        chosen: str | None = self._own.value if self._listed.value == _ANOTHER else self._listed.value
        if not (chosen := (chosen or "").strip()):
            raise InvalidInput("choose an environment, or give the id of your own")
        return chosen

    @property
    def options(self) -> dict[str, Any]:
        return {"env_settings": self._settings.values, "max_env_steps": whole_number(self._most)}
