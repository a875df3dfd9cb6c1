"""One caller's transaction: queries, and the audit entries and lineage that go with its changes."""

import json
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Executable, Row, Select, Table, insert, true, update

from handrail.chain import Head, digest_of
from handrail.errors import InvalidInput, LimitExceeded
from handrail.refs import EVERY_TEAM
from handrail.v1.registry_pb2 import Page
from handrail_services.registry import schema
from handrail_services.registry.files import Staged
from handrail_services.serving.callers import Ability, Caller

MAX_TEXT = 10_000
_MAX_PAGE = 1_000
_KEYS_PER_QUERY = 5_000

AnyRow = Row[*tuple[Any, ...]]
Query = Select[*tuple[Any, ...]]


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def checked_text(text: str, what: str, *, required: bool = False) -> str:
    """Free text that others will read in a terminal, so it may hold nothing that steers one."""
    text = text.replace("\r\n", "\n").strip()
    if required and not text:
        raise InvalidInput(f"the {what} is empty: say why")
    if len(text) > MAX_TEXT:
        raise LimitExceeded(f"the {what} has {len(text):,} characters; the limit is {MAX_TEXT:,}")
    for character in set(text) - set("\n\t"):
        if unicodedata.category(character) == "Cc":
            raise InvalidInput(f"the {what} holds the control character {character!r}: remove it")
    return text


@dataclass
class Transaction:
    connection: Connection
    caller: Caller
    registry_id: str
    head: Head
    now: str = field(default_factory=lambda: timestamp(datetime.now(UTC)))
    kept_files: list[Staged] = field(default_factory=list)
    """Moved into the store just before the commit."""
    changed_jobs: set[str] = field(default_factory=set)
    recorded: list[dict[str, Any]] = field(default_factory=list)
    ended_jobs: set[str] = field(default_factory=set)
    queued_a_job: bool = False

    def all(self, query: Executable) -> Sequence[AnyRow]:
        return self.connection.execute(query).all()

    def first(self, query: Query) -> AnyRow | None:
        return self.connection.execute(query.limit(1)).first()

    def among(self, query: Query, column: ColumnElement[Any], keys: Sequence[Any]) -> Iterator[AnyRow]:
        """The rows whose `column` is one of `keys`, however many those are."""
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            yield from self.all(query.where(column.in_(keys[start : start + _KEYS_PER_QUERY])))

    def insert(self, table: Table, **values: Any) -> AnyRow:
        return self.connection.execute(insert(table).returning(table), values).one()

    def update(self, table: Table, *where: ColumnElement[bool], **values: Any) -> None:
        self.connection.execute(update(table).where(*where).values(values))

    def page(self, number: ColumnElement[int], page: Page, *queries: Query) -> tuple[Sequence[AnyRow], int]:
        """The rows of any of the queries, newest first, with the cursor of the next page.

        Each query can then walk an index of its own, where one with an OR would sort the whole table.
        """
        size, older = min(page.size or 100, _MAX_PAGE), number < min(page.after or 2**63, 2**63 - 1)
        pages = (self.all(query.where(older).order_by(number.desc()).limit(size + 1)) for query in queries)
        found = {row.number: row for rows in pages for row in rows}
        rows = [found[key] for key in sorted(found, reverse=True)]
        return rows[:size], rows[size - 1].number if len(rows) > size else 0

    def in_teams(
        self, column: ColumnElement[str], ability: Ability = Ability.READ, *, indexed: bool = False
    ) -> ColumnElement[bool]:
        """Only lists want the team's index. SQLite would prefer it even to a list of ids."""
        teams = self.caller.teams(ability)
        return true() if EVERY_TEAM in teams else (column if indexed else column.concat("")).in_(teams)

    def link(self, parent: str, child: str) -> None:
        self.insert(schema.links, parent=parent, child=child)

    def record(self, action: str, team: str, subject: str, /, **details: Any) -> None:
        """Add an entry to the audit log."""
        entry = {
            "sequence": self.head.sequence + 1,
            "at": self.now,
            "person": self.caller.person,
            "token": self.caller.token,
            "action": action,
            "team": team,
            "subject": subject,
            "details": details,
        }
        text = json.dumps(entry, separators=(",", ":"))
        self.recorded.append(entry)
        self.head = self.head.after(digest_of(text))
        self.insert(schema.audit, **self.head._asdict(), team=team, subject=subject, text=text)


Operation = Callable[..., Any]
"""A function of a transaction and a request."""
