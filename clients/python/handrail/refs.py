"""Names of rule sets, teams and people, and references to versions."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from handrail.errors import InvalidInput

DEFAULT_TEAM = "default"
EVERY_TEAM = "*"
NEWEST = "latest"
_WORD = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}")
_PERSON = re.compile(r"\w[\w.@+-]{0,199}")
_ID = re.compile(r"(policy|teacher|trace|run|job)-[0-9a-f]{12}")
_NUMBER = re.compile(r"[0-9]{1,9}")


class Ref(NamedTuple):
    """A name with a version number, an alias, or neither, which means the newest version."""

    name: str
    version: int | None = None
    alias: str | None = None


def is_id(text: str) -> bool:
    """Whether this is the id of a policy, trace or job, as opposed to a ref."""
    return _ID.fullmatch(text) is not None


def checked_word(word: str, what: str) -> str:
    if not _WORD.fullmatch(word):
        raise InvalidInput(
            f"{word[:120]!r} is not a valid {what}: use 1 to 100 ASCII letters, digits, '_', '.' and '-'"
        )
    return word


def checked_person(person: str) -> str:
    """In lower case, so that Ann and ann cannot make a quorum of two."""
    if not _PERSON.fullmatch(person):
        raise InvalidInput(
            f"{person[:220]!r} is not a valid person: use a login or an e-mail address, without spaces"
        )
    return person.lower()


def checked_alias(alias: str) -> str:
    if alias.isdigit() or alias == NEWEST:
        raise InvalidInput(f"{alias!r} cannot be an alias, as it names a version: use a word like production")
    return checked_word(alias, "alias")


def checked_name(name: str) -> str:
    """The one spelling of a rule set's name, which leaves out the default team."""
    team, slash, rest = name.partition("/")
    if is_id(name.removeprefix(f"{DEFAULT_TEAM}/")):
        raise InvalidInput(f"{name} is the id of a {name.partition('-')[0]}, not the name of a rule set")
    if not slash:
        return checked_word(name, "name")
    checked_word(team, "team")
    checked_word(rest, "name")
    return rest if team == DEFAULT_TEAM else name


def team_of(name: str) -> str:
    team, slash, _ = name.partition("/")
    return team if slash else DEFAULT_TEAM


def name_from(text: str) -> str:
    """A valid name that resembles `text`, such as a file's stem."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", text).strip(".-")[:100] or "rules"


def parse_ref(ref: str) -> Ref:
    name, at, selector = ref.partition("@")
    name = checked_name(name)
    if not at or selector == NEWEST:
        return Ref(name)
    if _NUMBER.fullmatch(selector):
        return Ref(name, version=int(selector))
    return Ref(name, alias=checked_word(selector, "version or alias"))


def roles_in_words(roles: Mapping[str, str]) -> str:
    """Takes a token's roles, by team."""
    return ", ".join(
        f"{role} in {'every team' if team == EVERY_TEAM else team}" for team, role in sorted(roles.items())
    )
