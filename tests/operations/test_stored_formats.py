"""What a release stored must open, whole, in every later one.

stored/FORMAT.zip is a backup that the first release with that format made, and is never changed. To add
one, run `python -m operations.test_stored_formats` in tests/.
"""

import json
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from handrail_services.registry.schema import REVISION
from harness import CIRCLE_RULES, Site, make_key, public

STORED = Path(__file__).with_name("stored")
STATES = np.random.default_rng(0).uniform(-3, 3, (40, 2)).astype(np.float32)
ENV = "handrail/Circle-v0"


def observe(client):
    """What a user can get out of the registry."""
    policies = [policy.id for policy in client.policies.list() if not policy.self_declared]
    seen = {
        "versions": {each.ref: client.rules.get(each.ref) for each in client.rules.list()},
        "aliases": client.rules.alias_history("circle@live"),
        "experts": client.experts.list(),
        "jobs": {job.id: client.jobs.get(job.id) for job in client.jobs.list()},
        "policies": client.policies.list(),
        "advice": client.rules.load("circle@live").predict(STATES).tolist(),
        "actions": {id: [int(client.policies.load(id).act(state)) for state in STATES] for id in policies},
        "traces": {each.id: client.traces.load(each.id).states.tolist() for each in client.traces.list()},
        "lineage": {node.id: node.parents for node in client.lineage(policies[0]).nodes},
    }
    return json.loads(json.dumps(seen, default=bytes.decode))


def assert_keeps(now, then, path=""):
    """A later release may add fields."""
    if isinstance(then, dict):
        for key in then:
            assert_keeps(now[key], then[key], f"{path}/{key}")
    elif isinstance(then, list):
        for index, (new, old) in enumerate(zip(now, then, strict=True)):
            assert_keeps(new, old, f"{path}/{index}")
    else:
        assert now == then, path


def test_the_current_format_has_a_saved_state():
    assert (STORED / f"{REVISION}.zip").is_file()


@pytest.mark.parametrize("archive", sorted(STORED.glob("*.zip")), ids=lambda path: path.stem)
@pytest.mark.parametrize("opened", ["as a home", "restored into PostgreSQL"])
def test_a_saved_state_opens_whole(site, request, archive, opened):
    shutil.unpack_archive(archive, folder := site.home.path if opened == "as a home" else site.folder / "old")
    if opened != "as a home":
        site.up("--database", request.getfixturevalue("new_postgres")())
        site.json("restore", folder)
    client = site.client()
    assert_keeps(observe(client), json.loads((folder / "observed.json").read_text()))
    client.audit.verify(json.loads((folder / "backup.json").read_text())["head"])
    assert client.rules.push("circle", CIRCLE_RULES).version == 4


def save_state(site):
    client, key = site.client(), make_key(site.folder / "key")
    jobs, rules = client.jobs, client.rules
    client.experts.add("ann", public(key).rpartition(" ")[0])
    source = jobs.wait(jobs.train(ENV, 200, record_episodes=1, settings={"net_arch": "8"})).result
    for ref in (
        jobs.wait(jobs.induce(source.trace, "circle")).result.output_rules,
        rules.push("circle", CIRCLE_RULES + "if x > 2 never right\n").ref,
    ):
        rules.move_alias(rules.sign(ref, key).ref, "live")
    rules.revoke(rules.review(rules.push("circle", CIRCLE_RULES).ref, "Where is the ban?").ref, "No ban")
    client.policies.declare(key.with_suffix(".pub"), "circle@2", name="elsewhere")
    jobs.wait(jobs.train(ENV, 200, rules="circle@live", learner="sarsa"))
    for advice in ("guided", "extra-action", "value-bonus", "extra-variable"):
        jobs.wait(jobs.train(ENV, 600, rules="circle@live", advice=advice, settings={"net_arch": "8"}))
    client.operations.backup(folder := site.folder / "backup")
    (folder / "observed.json").write_text(json.dumps(observe(client)))
    shutil.make_archive(STORED / REVISION, "zip", folder)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, Site(Path(scratch)) as new_site:
        os.environ["LOGNAME"] = "owner"
        save_state(new_site)
