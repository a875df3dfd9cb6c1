import json
import os
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from harness import Site, eventually, public

_numbers = count()


class Lab:
    """A server, and the simulators that one test attaches to it."""

    def __init__(self, site, address, folder, key):
        self.site, self.address, self.folder, self._key = site, address, folder, key
        self.admin = site.client()
        self.name = f"plant{next(_numbers)}"
        self.env = f"sim:{self.name}"
        self.processes = []

    def token(self, role, team="default"):
        return self.admin.tokens.create(f"{role}{next(_numbers)}", {team: role})

    def launch(self, *command, token=None, address=None, variables=None, **options):
        given = {
            "HANDRAIL_HOME": str(self.folder / "no-home"),
            "HANDRAIL_ADDRESS": address or self.address,
            "HANDRAIL_TOKEN": token or self.token("simulator").token,
        }
        options = {"cwd": self.folder, "stderr": subprocess.PIPE, "text": True} | options
        self.processes.append(
            subprocess.Popen(command, env=os.environ | given | (variables or {}), **options)
        )
        return self.processes[-1]

    def attached(self, name=None):
        return [each for each in self.admin.simulators.list() if each.name == (name or self.name)]

    def serve(self, plant, token=None, address=None, **options):
        """The process of a simulator, once it is attached."""
        script = Path(__file__).with_name("plants.py")
        process = self.launch(
            sys.executable, script, plant, self.name, json.dumps(options), token=token, address=address
        )
        assert "is attached" in (line := process.stderr.readline()), line + process.stderr.read()
        return process

    def signed(self, text):
        version = self.admin.rules.push(self.name, text)
        return self.admin.rules.sign(version.ref, self._key).ref

    def train(self, steps, settings=None, **options):
        """With no periodic evaluation, so that a test can count the steps."""
        settings = {"eval_freq": 0} | (settings or {})
        return self.admin.jobs.train(self.env, steps, settings=settings, **options)

    def finish(self, steps, **options):
        return self.admin.jobs.wait(self.train(steps, **options)).result

    def says(self, job, words):
        return eventually(
            lambda: words in (message := self.admin.jobs.get(job.id).progress.message) and message
        )

    def close(self):
        for job in self.admin.jobs.list():
            if job.status in ("queued", "running"):
                self.admin.jobs.cancel(job.id)
        for process in self.processes:
            process.kill()
            process.communicate()


@pytest.fixture(scope="session")
def server(tmp_path_factory, keys):
    with Site(tmp_path_factory.mktemp("simulators"), HANDRAIL_LOCAL_WORKERS="2") as site:
        address = site.up().address
        site.client().experts.add("ann", public(keys["ann"]))
        yield site, address


@pytest.fixture
def new_lab(tmp_path, keys):
    labs = []
    yield lambda site, address: labs.append(Lab(site, address, tmp_path, keys["ann"])) or labs[-1]
    for lab in labs:
        lab.close()


@pytest.fixture
def lab(server, new_lab):
    return new_lab(*server)
