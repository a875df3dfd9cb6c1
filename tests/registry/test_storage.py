import random
import threading
import time
from contextlib import contextmanager, suppress

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from handrail import Client, chain
from handrail.errors import InvalidInput, Revoked, Tampered, Unavailable
from handrail_services.registry import schema
from handrail_services.registry.database import open_database
from harness import CIRCLE_RULES, Site, eventually, free_port, public


@contextmanager
def behind_the_registrys_back(url):
    engine = open_database(url)
    with engine.begin() as connection:
        yield connection
    engine.dispose()


def test_the_migrations_build_the_schema_and_a_newer_one_is_refused(new_database):
    with behind_the_registrys_back(url := new_database()) as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InvalidInput, match="newer Handrail"):
        open_database(url)


def test_verify_finds_edits_and_removals_and_a_saved_head_finds_a_rewrite(site, new_database):
    site.up("--database", url := new_database())
    client = site.client()
    for _ in range(5):
        client.rules.push("circle", CIRCLE_RULES)
    saved = client.audit.verify()
    with behind_the_registrys_back(url) as connection:
        honest = [row._asdict() for row in connection.execute(schema.audit.select().order_by("sequence"))]

    def replace_log(entries, head=saved):
        with behind_the_registrys_back(url) as connection:
            connection.execute(schema.audit.delete())
            connection.execute(schema.audit.insert(), entries)
            connection.execute(schema.head.update().values(**head._asdict()))

    edited = [*honest[:2], honest[2] | {"text": honest[2]["text"].replace("circle", "square")}, *honest[3:]]
    for entries, said in (
        (edited, "entry 3 was edited"),
        (honest[:2] + honest[3:], "entry 3 was removed"),
        (honest[:-1], "removed from the end"),
    ):
        replace_log(entries)
        with pytest.raises(Tampered, match=said):
            client.audit.verify()

    head, rewritten = chain.START, []
    for entry in edited:
        head = head.after(chain.digest_of(entry["text"]))
        rewritten.append(entry | {"hash": head.hash})
    replace_log(rewritten, head)
    assert client.audit.verify() == head
    assert "rewritten" in site.refusal("audit", "verify", "--head", saved)

    replace_log(honest)
    client.rules.push("circle", CIRCLE_RULES)
    assert site.json("audit", "verify", "--head", saved)["entries"] == saved.sequence + 1


def test_workers_and_the_sdk_do_not_take_the_databases_word(site, new_database):
    site.up("--database", url := new_database())
    client = site.client()
    client.rules.push("circle", CIRCLE_RULES)
    with behind_the_registrys_back(url) as connection:
        connection.execute(schema.versions.update().values(status="approved"))
    for attempt in (
        lambda: client.rules.load("circle@1"),
        lambda: client.jobs.wait(client.jobs.train("handrail/Circle-v0", 10, rules="circle@1")),
    ):
        with pytest.raises(Exception, match="signed by 0 of the 1"):
            attempt()
    with behind_the_registrys_back(url) as connection:
        connection.execute(schema.rule_texts.update().values(source=CIRCLE_RULES.replace("5", "6").encode()))
    for attempt in (lambda: client.rules.get("circle@1"), lambda: client.decide("circle@1", [0, 0])):
        with pytest.raises(Tampered):
            attempt()


def test_registries_on_one_database_agree_on_versions_and_on_a_revocation(tmp_path, new_database, keys):
    url = new_database()
    with Site(tmp_path / "a") as one, Site(tmp_path / "b") as two:
        for site in (one, two):
            site.up("--database", url)
        clients = [one.client(), two.client()]
        pushers = [
            threading.Thread(target=clients[n % 2].rules.push, args=("c", CIRCLE_RULES)) for n in range(20)
        ]
        for thread in pushers:
            thread.start()
        for thread in pushers:
            thread.join()
        assert [version.version for version in clients[0].rules.list()] == list(range(20, 0, -1))

        clients[0].experts.add("ann", public(keys["ann"]))
        clients[0].rules.sign("c@1", keys["ann"])
        assert clients[1].decide("c@1", [1, 0]).action == "left"
        clients[0].rules.revoke("c@1", "unsafe")
        with pytest.raises(Revoked):
            eventually(lambda: clients[1].decide("c@1", [1, 0]) is None, seconds=10)
        assert clients[1].audit.verify() == clients[0].audit.verify()


@pytest.mark.parametrize(("writes", "kills"), [(200, 3), pytest.param(1_000, 10, marks=pytest.mark.drill)])
def test_every_acknowledged_write_survives_kills_at_random_moments(site, new_database, writes, kills):
    start = ("--database", new_database())
    server = site.up(*start, port=(port := free_port()))
    client, acknowledged = Client(server.address, site.home.token()), {}

    def write(writer):
        for number in range(writes // 4):
            source = f"{CIRCLE_RULES}# {writer} {number}\n".encode()
            while source not in acknowledged:
                with suppress(Unavailable):
                    acknowledged[source] = client.rules.push("circle", source)
                    continue
                time.sleep(0.02)

    writers = [threading.Thread(target=write, args=(writer,), daemon=True) for writer in range(4)]
    for thread in writers:
        thread.start()
    for moment in sorted(random.Random(3).sample(range(writes * 9 // 10), kills)):
        eventually(lambda moment=moment: len(acknowledged) >= moment, seconds=180)
        server.kill()
        server.wait()
        server = site.up(*start, port=port)
    eventually(lambda: len(acknowledged) == writes, seconds=180)

    stored = {version.ref: version.digest for version in client.rules.list(limit=None)}
    assert {version.ref: version.digest for version in acknowledged.values()}.items() <= stored.items()
    assert len({version.ref for version in acknowledged.values()}) == writes
    client.audit.verify()
    pushes = [entry for entry in client.audit.entries() if entry.action == "rules.push"]
    assert {entry.subject: entry.details.digest for entry in pushes} == stored
