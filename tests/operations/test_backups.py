import itertools
import json
import resource
import shutil
import threading

import numpy as np
import pytest

from handrail import Trace
from handrail.errors import Conflict, LimitExceeded, NotAuthenticated, NotPermitted, Tampered, Unavailable
from harness import CIRCLE_RULES, Site, public


def a_trace(rows=50, seed=0):
    states = np.random.default_rng(seed).normal(size=(rows, 2))
    return Trace.from_arrays(states, states[:, 0] > 0)


def contents(client):
    versions = [client.rules.get(version.ref) for version in client.rules.list(limit=None)]
    return versions, client.traces.list(), client.experts.list(), client.lineage("circle@live")


def stock(client, key):
    client.experts.add("ann", public(key))
    for _ in range(2):
        client.rules.move_alias(client.rules.sign(client.rules.push("circle", CIRCLE_RULES), key).ref, "live")
    return client.traces.upload(a_trace())


@pytest.fixture(scope="module")
def backup(tmp_path_factory, keys):
    with Site(tmp_path_factory.mktemp("source")) as site:
        trace = stock(site.client(), keys["ann"])
        site.json("backup", "backup")
    return site.folder / "backup", trace


def test_a_backup_taken_during_writes_moves_whole_to_postgresql_and_back(tmp_path, new_postgres, keys):
    with Site(tmp_path / "a") as first, Site(tmp_path / "b") as second, Site(tmp_path / "c") as third:
        client, done = first.client(), threading.Event()
        trace = stock(client, keys["ann"])
        reader, gone = (client.tokens.create(name, {"default": "reader"}).token for name in ("kept", "gone"))
        client.tokens.revoke("gone")

        def write():
            for seed in itertools.takewhile(lambda _: not done.is_set(), itertools.count(1)):
                client.traces.upload(a_trace(seed=seed))

        (writer := threading.Thread(target=write)).start()
        summary = first.json("backup", tmp_path / "during")
        done.set()
        writer.join()

        second.up("--database", new_postgres())
        restored = second.client()
        second.json("restore", tmp_path / "during")
        assert restored.audit.verify(summary["head"])
        assert len(restored.traces.list(limit=None)) == summary["files"]
        assert restored.rules.get("circle@live") == client.rules.get("circle@live")
        assert second.client(reader).rules.load("circle@live").size == 4
        with pytest.raises(NotAuthenticated):
            second.client(gone).rules.list()
        assert restored.rules.push("circle", CIRCLE_RULES).version == 3

        second.json("backup", tmp_path / "again")
        third.json("restore", tmp_path / "again")
        assert contents(third.client()) == contents(restored)
        assert np.array_equal(third.client().traces.load(trace.id).states, a_trace().states)
        assert third.json("doctor", "--read-files")["ok"]


def test_a_restore_never_replaces_work_nor_a_backup_a_folder(site, backup):
    client = site.client()
    client.rules.push("mine", CIRCLE_RULES)
    with pytest.raises(Conflict, match="would lose"):
        client.operations.restore(backup[0])
    with pytest.raises(Conflict, match="not empty"):
        client.operations.backup(backup[0])
    with pytest.raises(NotPermitted):
        site.client(client.tokens.create("boss", {"default": "admin"}).token).operations.backup(
            site.folder / "b"
        )
    assert [version.ref for version in client.rules.list()] == ["mine@1"]
    assert not (site.folder / "b").exists()


def test_a_damaged_backup_is_refused_and_stores_nothing(site, backup):
    (folder, trace), client = backup, site.client()
    head = client.audit.verify()
    for name, said in (
        ("registry.db", "registry.db"),
        (f"files/{trace.digest}", trace.id),
        ("backup.json", "json"),
    ):
        damaged = shutil.copytree(folder, site.folder / name.replace("/", "-"))
        (damaged / name).write_bytes((damaged / name).read_bytes()[:-9])
        with pytest.raises(Tampered, match=said):
            client.operations.restore(damaged)
    assert "handrail backup" in site.refusal("restore", ".")
    assert client.audit.verify() == head and client.rules.list() == []


def test_a_damaged_file_is_never_served_and_doctor_and_backup_name_it(site, tmp_path):
    client = site.client()
    good, bad = (client.traces.upload(a_trace(200_000, seed)) for seed in (0, 1))
    with (site.home.path / "files" / bad.digest).open("r+b") as file:
        file.seek(2_000_000)
        file.write(b"rot")
    with pytest.raises(Tampered, match="does not match its digest"):
        client.traces.load(bad.id)
    assert bad.id in site.run("doctor", "--read-files").stdout
    done = site.run("backup", "backup", "--json")
    assert (done.returncode, json.loads(done.stdout)["lost"]) == (1, [bad.digest])
    with Site(tmp_path / "other") as other:
        other.json("restore", site.folder / "backup")
        assert len(other.client().traces.load(good.id)) == 200_000


def test_a_full_disk_is_an_error_that_loses_nothing_acknowledged(site):
    server, acknowledged = site.up(variables={"HANDRAIL_LOG_LEVEL": "error"}), []
    client = site.client()
    # Writes past this size fail, as they do when no block is left.
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
    with pytest.raises(Unavailable, match="disk"):
        client.traces.upload(a_trace(200_000))
    with pytest.raises(Unavailable, match="disk"):
        for number in range(1_000):
            acknowledged.insert(0, client.rules.push("circle", f"{CIRCLE_RULES}# {number}").digest)
    assert acknowledged and [version.digest for version in client.rules.list(limit=None)] == acknowledged
    assert client.traces.list() == []

    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    acknowledged.insert(0, client.rules.push("circle", CIRCLE_RULES).digest)
    server.kill()
    server.wait()
    assert [version.digest for version in client.rules.list(limit=None)] == acknowledged
    client.audit.verify()


def test_a_token_past_its_rate_is_refused_and_others_are_not(site):
    site.up(variables={"HANDRAIL_CALLS_PER_SECOND": "1"})
    eager = site.client(site.client().tokens.create("eager", {"default": "reader"}).token)
    with pytest.raises(LimitExceeded, match="eager is past its limit of 1 calls a second"):
        for _ in range(200):
            eager.rules.list()
    assert site.client().rules.list() == []
