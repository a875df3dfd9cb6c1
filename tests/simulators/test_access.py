"""Who may attach, see, check and lease simulators."""

import sys
from pathlib import Path

import pytest

from handrail.errors import NotFound, NotPermitted
from handrail.v1 import simulator_pb2 as pb
from harness import eventually


def lease(client, **terms):
    return next(client.connection.converse(pb.LeaseRequest, iter([pb.LeaseRequest(terms=terms)])))


def test_a_job_leases_only_its_own_teams_simulators(lab):
    lab.serve("Tally", token=lab.token("simulator", "ops").token)
    insider, outsider = (lab.site.client(lab.token("author", team).token) for team in ("ops", "sales"))
    assert [each.team for each in insider.simulators.list()] == ["ops"]
    assert outsider.simulators.list() == []
    with pytest.raises(NotFound):
        outsider.simulators.check(lab.name)
    with pytest.raises(NotPermitted):
        outsider.jobs.train(lab.env, 10, team="ops")
    with pytest.raises(NotPermitted):
        lease(outsider, team="ops", name=lab.name)
    lab.says(outsider.jobs.train(lab.env, 10), f"{lab.name} of team sales to attach")
    assert lab.attached()[0].steps == 0
    assert insider.jobs.wait(insider.jobs.train(lab.env, 10)).team == "ops"


def test_only_an_author_may_drive_a_check_and_only_a_worker_may_lease(lab):
    lab.serve("Tally")
    with pytest.raises(NotPermitted):
        lab.site.client(lab.token("reader").token).simulators.check(lab.name)
    for role in ("author", "admin", "simulator"):
        with pytest.raises(NotPermitted, match="worker"):
            lease(lab.site.client(lab.token(role).token), team="default", name=lab.name)
    assert lab.attached()[0].steps == 0


def test_a_simulators_token_reads_nothing(lab):
    client = lab.site.client(lab.token("simulator").token)
    for read in (client.simulators, client.rules, client.jobs, client.policies, client.traces):
        with pytest.raises(NotPermitted):
            read.list()


@pytest.mark.parametrize(("role", "options"), [("author", "{}"), ("simulator", '{"team": "ops"}')])
def test_the_kit_stops_when_its_token_may_not_attach(lab, role, options):
    script = Path(__file__).with_name("plants.py")
    process = lab.launch(sys.executable, script, "Tally", lab.name, options, token=lab.token(role).token)
    assert "needs the role simulator" in process.communicate(timeout=60)[1]
    assert process.returncode == 1


def test_revoking_a_token_ends_its_stream_and_the_run_waits(lab):
    token = lab.token("simulator")
    simulator, run = lab.serve("Paced", token=token.token), lab.train(10**6)
    eventually(lambda: lab.attached()[0].steps)
    lab.admin.tokens.revoke(token.name)
    assert "was revoked" in simulator.communicate(timeout=30)[1]
    lab.says(run, "to attach")
    assert not lab.attached()
