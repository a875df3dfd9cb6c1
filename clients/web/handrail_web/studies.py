"""The experiments that were started here. Each has a folder, so it outlasts this process and can resume."""

import json
import secrets
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from handrail.client import Client
from handrail.errors import HandrailError, LimitExceeded, NotFound
from handrail.experiments.experiment import Experiment
from handrail.experiments.running import ExperimentRun
from handrail.home import Home
from handrail.rpc.records import Record, from_json
from handrail_web.sessions import Visitor

_MOST_AT_ONCE = 8
_runs: dict[str, ExperimentRun] = {}


def _folder() -> Path:
    return Home().path / "experiments"


@dataclass(frozen=True)
class Study:
    name: str
    """A built-in's name, unless there is a `table`."""
    title: str
    team: str
    author: str
    seeds: int | None = None
    table: dict[str, Any] | None = None
    allow_draft: bool = False
    id: str = field(default_factory=lambda: f"experiment-{secrets.token_hex(6)}")
    created_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat())

    @property
    def folder(self) -> Path:
        return _folder() / self.id

    @property
    def run(self) -> ExperimentRun | None:
        return _runs.get(self.id)

    def experiment(self) -> Experiment:
        return (
            Experiment(self.name, self.table) if self.table else Experiment.load(self.name, seeds=self.seeds)
        )

    def start(self, client: Client) -> None:
        """Its jobs are submitted with this client's token, for as long as it runs."""
        if self.status == "running":
            return
        if sum(not run.ended() for run in _runs.values()) >= _MOST_AT_ONCE:
            raise LimitExceeded(f"there are already {_MOST_AT_ONCE} experiments running: wait for one to end")
        run = ExperimentRun(
            self.experiment(), self.folder, client, allow_draft=self.allow_draft, team=self.team
        )
        Home().create()
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "study.new").write_text(json.dumps(asdict(self)))
        (self.folder / "study.new").replace(self.folder / "study.json")
        _runs[self.id] = run.start()

    @property
    def error(self) -> HandrailError | None:
        try:
            if self.run and self.run.ended():
                self.run.result()
        except HandrailError as error:
            return error
        return None

    @property
    def status(self) -> str:
        if self.run and not self.run.ended():
            return "running"
        return "succeeded" if (self.folder / "report.html").exists() else "stopped"

    def summary(self) -> Record:
        return from_json((self.folder / "summary.json").read_text("utf-8"))


def studies_for(visitor: Visitor) -> list[Study]:
    """Those of the visitor's teams, newest first."""
    stored = (Study(**json.loads(file.read_text())) for file in _folder().glob("*/study.json"))
    own = (study for study in stored if visitor.acts_as("reader", study.team))
    return sorted(own, key=lambda study: study.created_at, reverse=True)


async def find_study(visitor: Visitor, id: str) -> Study:
    def find(client: Client) -> Study:
        # The files are the workbench's, so the registry is asked whether the token and its rules still hold.
        client.tokens.whoami()
        study = next((each for each in studies_for(visitor) if each.id == id), None)
        if study is None:
            raise NotFound(f"there is no experiment {id[:60]!r} in your teams")
        for ref in study.experiment().refs:
            client.rules.get(ref)
        return study

    return await visitor.ask(find)


def cancel_all() -> None:
    for run in _runs.values():
        run.cancel()
