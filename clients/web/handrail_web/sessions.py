"""Who is signed in. Tokens stay in this process's memory, and a browser holds only a random id."""

import asyncio
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from handrail.client import Client
from handrail.errors import NotAuthenticated, NotPermitted
from handrail.refs import DEFAULT_TEAM
from handrail.rpc.connection import Connection
from handrail.rpc.records import Record

_IDLE_SECONDS = 12 * 3600
_MOST_FOR_A_TOKEN = 100
_ROLES = ("reader", "author", "expert", "admin")


@dataclass
class Visitor:
    _registry: Connection
    _token: str = field(repr=False)
    identity: Record = field(default_factory=Record)
    ends: float = field(default_factory=lambda: time.time() + _IDLE_SECONDS)

    async def ask[T](self, question: Callable[[Client], T]) -> T:
        """Use the SDK as this visitor, on a thread, so that other pages need not wait."""
        if time.time() > self.ends:
            raise NotAuthenticated("you are signed out: sign in again")
        try:
            return await asyncio.to_thread(
                lambda: question(Client(connection=self._registry.acting_as(self._token)))
            )
        except NotAuthenticated:
            self.ends = 0
            raise

    def teams(self, role: str) -> list[str]:
        """Where the visitor has at least this role; "*" is every team."""
        return [team for team, held in self.identity.roles.items() if held in _ROLES[_ROLES.index(role) :]]

    @property
    def own_team(self) -> str:
        """A team in which the visitor may write."""
        return DEFAULT_TEAM if self.acts_as("author", DEFAULT_TEAM) else self.teams("author")[0]

    @property
    def name_prefix(self) -> str:
        """What the name of a new rule set starts with."""
        return "" if self.own_team == DEFAULT_TEAM else f"{self.own_team}/"

    def acts_as(self, role: str, team: str) -> bool:
        """Only decides which buttons to offer. The registry decides what is allowed."""
        return bool({team, "*"} & {*self.teams(role)})


class Sessions:
    def __init__(self, registry: Connection) -> None:
        self._registry = registry
        self._visitors: dict[str, Visitor] = {}

    async def begin(self, token: str) -> str:
        visitor = Visitor(self._registry, token)
        visitor.identity = await visitor.ask(lambda client: client.tokens.whoami())
        if not visitor.teams("reader"):
            raise NotPermitted("this token is for a worker or a simulator: use a person's token")
        same = [id for id, other in self._visitors.items() if other.identity.name == visitor.identity.name]
        lapsed = [id for id, other in self._visitors.items() if other.ends < time.time()]
        for id in lapsed + same[:-_MOST_FOR_A_TOKEN]:
            self.end(id)
        self._visitors[id := secrets.token_urlsafe(32)] = visitor
        return id

    def find(self, id: str) -> Visitor | None:
        visitor = self._visitors.get(id)
        if visitor is None or visitor.ends < time.time():
            return None
        visitor.ends = time.time() + _IDLE_SECONDS
        return visitor

    def end(self, id: str) -> None:
        if visitor := self._visitors.pop(id, None):
            visitor.ends = 0  # Its pages may still be open.
