"""Values as a person reads them."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

NO_ADVICE = "no advice"
RETURN = "A return is the total reward of one episode: more is better."
NOTHING = "\N{EN DASH}"

# The services' messages name the command's options. These are the fields that stand for them here.
_FIELDS = {
    "--action": "Action column",
    "--action-bins": "Cut the action into",
    "--action-names": "Names of the actions",
    "--actions": "File of actions",
    "--allow-draft": "Allow unsigned rules",
    "--categorical": "Columns of labels",
    "--decimal": "Decimal mark",
    "--encoding": "Encoding",
    "--env-set": "Settings of the environment",
    "--episode": "Episode column",
    "--episodes": "Episodes",
    "--features": "Feature columns",
    "--header": "First row",
    "--ignore": "Columns to leave out",
    "--max-env-steps": "Most steps in all",
    "--missing": "Words for no value",
    "--no-header": "First row",
    "--separator": "Separator",
    "--steps": "Steps",
}


def sentence(message: object) -> str:
    """A service's message, with the names of fields in place of options."""

    def field(option: re.Match[str]) -> str:
        return f"“{_FIELDS[option[1]]}”" if option[1] in _FIELDS else option[0]

    text = re.sub(r"(?<![\w-])(--[a-z-]+)( [A-Z]+\b)?", field, str(message))
    # One that begins with a name keeps the name's spelling.
    if re.match(r"(it|this|there) |[a-z]+ (?!is |has |was |cannot |cancelled )", text):
        text = text[0].upper() + text[1:]
    return re.sub(r"`([^`]*)`", r"“\1”", text).removesuffix(".") + "."


def percent(share: float | None) -> str:
    if share is None:
        return NOTHING
    # Rounding must not make a few rows look like none, or nearly all look like all.
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def number(value: float | None) -> str:
    if value is None:
        return NOTHING
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: Sequence[object], most: int) -> str:
    return ", ".join(map(str, names[:most])) + (
        f" and {len(names) - most:,} more" if len(names) > most else ""
    )


def when(time: str | None) -> str:
    return f"{datetime.fromisoformat(time):%Y-%m-%d %H:%M} UTC" if time else NOTHING


def state_text(state: Mapping[str, float | str | None]) -> str:
    def value(given: float | str | None) -> str:
        return "missing" if given is None else given if isinstance(given, str) else f"{given:.6g}"

    return ", ".join(f"{name} = {value(given)}" for name, given in state.items())


def settings_text(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in values.items() if value not in (None, "", [], {}))
