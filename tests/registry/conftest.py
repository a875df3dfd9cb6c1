"""Every test here that uses `registry` or `team` runs on SQLite and on PostgreSQL."""

import itertools

import pytest

from harness import CIRCLE_RULES, Site, public

_numbers = itertools.count()


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_database(request, tmp_path_factory):
    if request.param == "postgresql":
        return request.getfixturevalue("new_postgres")
    return lambda: f"sqlite:///{tmp_path_factory.mktemp('database')}/registry.db"


@pytest.fixture(scope="session")
def registry(new_database, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("registry")) as site:
        site.address = site.up("--database", new_database()).address
        yield site


class Team:
    """A team of its own for one test, with the experts ann, bob and cat."""

    def __init__(self, registry, keys):
        self.name, self.keys, self._registry = f"team{next(_numbers)}", keys, registry
        self.rule_set = f"{self.name}/circle"
        self.admin = self.member("boss", "admin")
        for person in ("ann", "bob", "cat"):
            self.admin.experts.add(person, public(keys[person]), team=self.name)

    def member(self, person, role):
        name = f"{self.name}-{person}-{role}"
        token = self._registry.client().tokens.create(name, {self.name: role}, person=person).token
        return self._registry.client(token)

    def push(self, text=CIRCLE_RULES, **options):
        return self.admin.rules.push(self.rule_set, text, **options).ref

    def sign(self, ref, *people):
        return [self.admin.rules.sign(ref, self.keys[person]) for person in people][-1]

    def approved(self, text=CIRCLE_RULES, **options):
        return self.sign(self.push(text, **options), "ann").ref

    def status(self, ref):
        return self.admin.rules.get(ref).status


@pytest.fixture
def team(registry, keys):
    return Team(registry, keys)


@pytest.fixture
def other_team(registry, keys):
    return Team(registry, keys)
