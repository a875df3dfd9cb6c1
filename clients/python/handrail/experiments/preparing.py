"""The stages that make an experiment's rules, and pushing and signing those."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from handrail.client import Client
from handrail.errors import NotFound
from handrail.experiments import edits, spec
from handrail.experiments.experiment import Experiment
from handrail.experiments.submitting import Submitter
from handrail.refs import name_from
from handrail.rpc.records import Record
from handrail.rules import adapting
from handrail.rules.ruleset import RuleSet

_RECORDING_SEEDS = 2**31
"""Above every seed of an arm, so that rules are never judged on the episodes that they came from."""


@dataclass(frozen=True)
class Made:
    """What a stage, a file or a ref gives to whatever comes after it."""

    story: str = ""
    policy: str | None = None
    trace: str | None = None
    version: Record | None = None
    facts: dict[str, Any] = field(default_factory=dict)

    @property
    def rules(self) -> Record:
        assert self.version is not None
        return self.version


class Preparer:
    def __init__(
        self, client: Client, experiment: Experiment, jobs: Submitter, key: Path | None, team: str | None
    ) -> None:
        self._client, self._experiment, self._jobs, self._key, self._team = (
            client,
            experiment,
            jobs,
            key,
            team,
        )
        self._pushing = threading.Lock()

    def given(self, rules: str) -> Made:
        """A rule file, or a ref, which is pinned here."""
        if rules in self._experiment.refs:
            return Made(version=self._client.rules.get(rules))
        name = self._name(name_from(Path(rules).stem)[:50])
        return Made(
            version=self._pushed(name, self._experiment.rule_files[rules], None, f"The file {rules}.")
        )

    def stage(self, key: str, copy: int, before: Made) -> Made:
        """Run one copy of a stage. `before` is what the same copy of its source made."""
        stage, jobs = self._experiment.stages[key], self._client.jobs
        if isinstance(stage, spec.Train):
            return self._train(stage, copy)
        if isinstance(stage, spec.Record):
            return self._record(stage, copy, before)
        name = self._name(f"{key}-{copy + 1}" if copy else key)
        if isinstance(stage, spec.Induce):
            job = self._jobs.finished(jobs.induce, before.trace, name, stage.settings)
            result = job.result
            match = (
                "" if result.fidelity is None else f", which match {result.fidelity:.0%} of held-out steps"
            )
            return Made(
                f"Induced rules of size {result.size} from {result.rows:,} steps{match}.",
                version=self._signed(self._client.rules.get(result.output_rules)),
                facts={"job": job.id}
                | {key: result[key] for key in ("rows", "fidelity", "size", "settings")},
            )
        parent = before.rules
        rules, story = self._adapted(stage, RuleSet.parse(parent.source), parent.ref)
        return Made(story, version=self._pushed(name, rules, parent.ref, story[:500]))

    def _train(self, stage: spec.Train, copy: int) -> Made:
        options = vars(stage) | {"seed": stage.seed + copy, "team": self._team}
        job = self._jobs.finished(self._client.jobs.train, **options)
        final = job.result.final_return
        score = "" if final is None else f"; its policy scores {final:,.1f}"
        return Made(
            f"Trained on {stage.env} for {len(job.result.episodes):,} episodes{score}.",
            policy=job.result.policy,
            trace=job.result.get("trace"),
            facts={"job": job.id, "policy": job.result.policy, "final_return": final},
        )

    def _record(self, stage: spec.Record, copy: int, trained: Made) -> Made:
        training = self._experiment.stages[stage.source]
        assert isinstance(training, spec.Train)
        job = self._jobs.finished(
            self._client.jobs.evaluate,
            trained.policy,
            training.env,
            episodes=stage.episodes,
            seed=_RECORDING_SEEDS + copy,
            env_settings=training.env_settings | stage.env_settings,
            max_env_steps=stage.max_env_steps,
            record=True,
            team=self._team,
        )
        return Made(
            f"Recorded {len(job.result.episodes):,} episodes of the trained policy.",
            trace=job.result.trace,
            facts={"job": job.id, "trace": job.result.trace, "return": job.result["return"]},
        )

    def _adapted(
        self, stage: spec.Edit | spec.Translate | spec.Wrap, rules: RuleSet, ref: str
    ) -> tuple[RuleSet, str]:
        if isinstance(stage, spec.Edit):
            return edits.edited(rules, stage), edits.describe(stage)
        allowed = stage.allow_safety_changes
        if isinstance(stage, spec.Translate):
            mapping, story = self._experiment.mappings[stage.mapping], f"Translated by {stage.mapping}"
            adapted = adapting.translate(rules, mapping, source=ref, allow_safety_changes=allowed)
        else:
            outer, story = (
                self._experiment.rule_files[stage.into],
                f"Wrapped as the inner set of {stage.into}",
            )
            adapted = adapting.wrap(rules, outer, stage.inner, source=ref, allow_safety_changes=allowed)
        return adapted.rules, story + (
            f"; lines changed: {len(adapted.changes)}." if adapted.changes else "."
        )

    def _name(self, key: str) -> str:
        """Under the experiment's name, so that no `latest` of the user's own ever moves."""
        return f"{self._team + '/' if self._team else ''}{self._experiment.name}.{key}"

    def _pushed(self, name: str, rules: RuleSet, parent: str | None, message: str) -> Record:
        """The oldest version with these bytes is used again, so that a resumed run names the same one."""
        store = self._client.rules
        with self._pushing:
            try:
                same = [each for each in store.list(name, limit=None) if each.digest == rules.digest]
            except NotFound:
                same = []
            return self._signed(
                store.get(same[-1].ref) if same else store.push(name, rules, parent=parent, message=message)
            )

    def _signed(self, version: Record) -> Record:
        if self._key is None or version.status != "draft":
            return version
        return self._client.rules.sign(version, self._key)
