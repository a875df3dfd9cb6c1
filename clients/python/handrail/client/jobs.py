"""Submitting jobs, and following them."""

import builtins
import os
import time
from collections.abc import Callable, Iterator, Mapping
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from handrail.client.artifacts import Traces
from handrail.client.paging import read_pages
from handrail.client.rules import Rules
from handrail.errors import HandrailError, Unavailable
from handrail.refs import checked_name, is_id, team_of
from handrail.rpc import status
from handrail.rpc.connection import Connection
from handrail.rpc.records import Record, to_json, to_record
from handrail.signed import verified_rules
from handrail.v1 import jobs_pb2 as pb
from handrail.v1.induction_pb2 import InduceRequest
from handrail.v1.training_pb2 import (
    DistillRequest,
    Environment,
    EvaluateRequest,
    ListEnvironmentsRequest,
    SuggestMappingRequest,
    TrainRequest,
    TuneRequest,
)

if TYPE_CHECKING:
    from handrail.policies import Policy
    from handrail.rules.ruleset import RuleSet
    from handrail.teachers import Network
    from handrail.traces.table import Trace

ENDED = ("succeeded", "failed", "cancelled")
_PATIENCE_SECONDS = 120


def env_modules() -> list[str]:
    """The modules that register this process's own environments."""
    return os.environ.get("HANDRAIL_ENV_MODULES", "").replace(",", " ").split()


def submission(team: str | None, request_id: str | None) -> pb.Submission:
    imports = None
    if modules := env_modules():
        folders = ["", *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
        imports = pb.Imports(
            modules=modules, search_path=[str(Path(folder).absolute()) for folder in folders]
        )
    return pb.Submission(team=team, request_id=request_id, imports=imports)


def _environment(id: str, settings: Mapping[str, Any] | None, max_steps: int | None) -> Environment:
    return Environment(id=id, settings_json=to_json(settings), max_steps=max_steps)


def error_of(job: Record) -> HandrailError:
    return status.rebuild(
        job.error_kind, f"{job.id} {'failed' if job.status == 'failed' else 'was stopped'}: {job.error}"
    )


class Jobs:
    """`induce`, `train` and `evaluate` return a queued job at once; `wait` returns it finished."""

    def __init__(self, connection: Connection, rules: Rules, traces: Traces) -> None:
        self._connection = connection
        self._rules = rules
        self._traces = traces

    def _job(self, request: Any) -> Record:
        return to_record(self._connection.call(request).job)

    def upload_for_induction(self, trace: Trace, name: str, settings: Mapping[str, Any] | None) -> str:
        """Store a trace in the team of `name`, unless the induction would be refused."""
        planned = InduceRequest(name=name, settings_json=to_json(settings))
        team, label = team_of(checked_name(name)), trace.origin.get("file", "")
        return str(self._traces.upload(trace, label, team=team, for_induction=planned).id)

    def induce(
        self,
        trace: Trace | str,
        name: str,
        settings: Mapping[str, Any] | None = None,
        *,
        request_id: str | None = None,
    ) -> Record:
        """Induce a draft version of `name` from a table, or from the id of a stored trace."""
        return self._job(
            InduceRequest(
                submission=submission(None, request_id),
                trace=trace if isinstance(trace, str) else self.upload_for_induction(trace, name, settings),
                name=name,
                settings_json=to_json(settings),
            )
        )

    def train(
        self,
        env: str,
        steps: int,
        *,
        seed: int = 0,
        rules: str | None = None,
        advice: str | None = None,
        allow_draft: bool = False,
        remote_advice: bool = False,
        learner: str | None = None,
        settings: Mapping[str, Any] | None = None,
        env_settings: Mapping[str, Any] | None = None,
        max_env_steps: int | None = None,
        record_episodes: int = 0,
        from_policy: str | None = None,
        replay_from: str | None = None,
        team: str | None = None,
        request_id: str | None = None,
    ) -> Record:
        if rules and self._rules.trust is not None:
            version = self._rules.get(rules)
            verified_rules(version, self._rules.trust, allow_draft)
            rules = version.ref
        return self._job(
            TrainRequest(
                submission=submission(team, request_id),
                env=_environment(env, env_settings, max_env_steps),
                steps=steps,
                seed=seed,
                rules=rules,
                advice=advice,
                allow_draft=allow_draft,
                remote_advice=remote_advice,
                learner=learner,
                settings_json=to_json(settings),
                record_episodes=record_episodes,
                from_policy=from_policy,
                replay_from=replay_from,
            )
        )

    def evaluate(
        self,
        subject: str | RuleSet,
        env: str,
        *,
        episodes: int = 100,
        seed: int = 0,
        env_settings: Mapping[str, Any] | None = None,
        max_env_steps: int | None = None,
        record: bool = False,
        show_episode: bool = False,
        allow_draft: bool = False,
        team: str | None = None,
        request_id: str | None = None,
    ) -> Record:
        """Play a policy's id, a ref, or rules that were not pushed. `allow_draft` is for simulators."""
        request = EvaluateRequest(
            submission=submission(team, request_id),
            env=_environment(env, env_settings, max_env_steps),
            episodes=episodes,
            seed=seed,
            record=record,
            show_episode=show_episode,
            allow_draft=allow_draft,
        )
        if not isinstance(subject, str):
            request.rules_text = subject.source.decode()
        elif is_id(subject):
            request.policy = subject
        else:
            request.rules = subject
        return self._job(request)

    def distill(
        self,
        teacher: str | Policy | Network,
        env: str,
        name: str,
        *,
        max_size: int | None = None,
        seed: int = 0,
        steps: int | None = None,
        env_settings: Mapping[str, Any] | None = None,
        max_env_steps: int | None = None,
        allow_draft: bool = False,
        teacher_name: str = "",
        request_id: str | None = None,
    ) -> Record:
        """Make a draft of `name` from a stored policy's id, or from what `handrail.load_teacher` gave."""
        request = DistillRequest(
            submission=submission(None, request_id),
            env=_environment(env, env_settings, max_env_steps),
            teacher=teacher if isinstance(teacher, str) else None,
            teacher_name=teacher_name,
            name=name,
            max_size=max_size,
            seed=seed,
            steps=steps,
            allow_draft=allow_draft,
        )
        files = [] if isinstance(teacher, str) else [BytesIO(teacher.to_bytes())]
        return to_record(self._connection.upload(request, files).job)

    def tune(
        self,
        rules: str,
        env: str,
        *,
        name: str | None = None,
        seed: int = 0,
        steps: int | None = None,
        env_settings: Mapping[str, Any] | None = None,
        max_env_steps: int | None = None,
        allow_draft: bool = False,
        request_id: str | None = None,
    ) -> Record:
        """Search a ref's numbers. A clear gain is stored as a draft of `name`, by default the ref's own."""
        return self._job(
            TuneRequest(
                submission=submission(None, request_id),
                env=_environment(env, env_settings, max_env_steps),
                rules=rules,
                name=name,
                seed=seed,
                steps=steps,
                allow_draft=allow_draft,
            )
        )

    def suggest_mapping(
        self,
        rules: str,
        env: str,
        *,
        count: int | None = None,
        seed: int = 0,
        steps: int | None = None,
        env_settings: Mapping[str, Any] | None = None,
        max_env_steps: int | None = None,
        allow_draft: bool = False,
        team: str | None = None,
        request_id: str | None = None,
    ) -> Record:
        """Search for mappings of a ref onto another task. Each of the result's `mappings` has its `toml`."""
        return self._job(
            SuggestMappingRequest(
                submission=submission(team, request_id),
                env=_environment(env, env_settings, max_env_steps),
                rules=rules,
                count=count,
                seed=seed,
                steps=steps,
                allow_draft=allow_draft,
            )
        )

    def environments(self) -> builtins.list[Record]:
        """Handrail's and Gymnasium's own tasks, each with its features and actions."""
        return [to_record(each) for each in self._connection.call(ListEnvironmentsRequest()).items]

    def get(self, id: str) -> Record:
        return self._job(pb.GetJobRequest(id=id))

    def list(self, kind: str | None = None, *, limit: int | None = 100) -> builtins.list[Record]:
        return read_pages(self._connection, pb.ListJobsRequest(kind=kind), limit)

    def cancel(self, id: str) -> Record:
        return self._job(pb.CancelJobRequest(id=id))

    def watch(self, id: str) -> Iterator[Record]:
        """The job each time that it changes, until it ends. A restart of the server is waited out."""
        lost_at: float | None = None
        reached = False
        while True:
            try:
                for reply in self._connection.stream(pb.WatchJobRequest(id=id)):
                    reached, lost_at = True, None
                    yield to_record(reply.job)
                    if reply.job.status in ENDED:
                        return
            except Unavailable:
                lost_at = lost_at or time.monotonic()
                if not reached or time.monotonic() - lost_at > _PATIENCE_SECONDS:
                    raise
            time.sleep(0.5)

    def wait(self, job: Record | str, on_change: Callable[[Record], None] | None = None) -> Record:
        """The job once it has succeeded. If it fails or is stopped, this raises the cause."""
        for latest in self.watch(job if isinstance(job, str) else job.id):
            if on_change is not None:
                on_change(latest)
        if latest.status != "succeeded":
            raise error_of(latest)
        return latest
