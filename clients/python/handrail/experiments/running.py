"""Running an experiment in the background: start it, watch it, cancel it."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, InvalidStateError, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from handrail import keys
from handrail.client import Client
from handrail.errors import Cancelled, HandrailError, InvalidInput
from handrail.experiments import measures, report
from handrail.experiments.experiment import Cell, Experiment
from handrail.experiments.preparing import Made, Preparer
from handrail.experiments.submitting import Submitter
from handrail.experiments.summary import summarise
from handrail.home import Home
from handrail.rpc import status
from handrail.rpc.connection import Connection
from handrail.signed import require_usable
from handrail.simulators.names import is_simulator

_SIGNER = "throwaway"


@contextmanager
def _own_registry(folder: Path) -> Iterator[tuple[Client, Path]]:
    """A home of its own, whatever the variables say, so that nothing else ever trusts the key."""
    home = Home(folder)
    try:
        with Client(connection=Connection(home=home.path)) as client, TemporaryDirectory() as scratch:
            client.rules.trust = None
            client.experts.add(_SIGNER, keys.generate(key := Path(scratch, "key")))
            yield client, key
    finally:
        home.stop_server()


@contextmanager
def _naming(what: str) -> Iterator[None]:
    try:
        yield
    except HandrailError as error:
        raise status.rebuild(status.kind_of(error), f"{what}: {error}") from error


class ExperimentRun:
    """Writes report.html, summary.json, runs.csv and curves.csv to `out`. Starting again there resumes.

    With a `client`, the jobs go to its registry, where the experiment's own rules stay drafts. With none,
    they go to a registry in `out`/home, where a throwaway key signs them. `allow_draft` accepts unsigned
    refs, and unsigned rules on a simulator. At most `parallel` jobs are queued or running at once.

    `done` of `total` jobs are finished, and `stages` has what each finished stage made. Any thread may
    read those, and call `cancel`.
    """

    def __init__(
        self,
        experiment: Experiment,
        out: str | Path,
        client: Client | None = None,
        *,
        allow_draft: bool = False,
        team: str | None = None,
        parallel: int = 16,
    ) -> None:
        self.experiment, self.out = experiment, Path(out)
        self.home = None if client else self.out / "home"
        self.stages: dict[str, Made] = {}
        self.total = (
            len(experiment.cells) * len(experiment.seeds) + len(experiment.stages) * experiment.preparations
        )
        self._client, self._allow_draft, self._team, self._parallel = client, allow_draft, team, parallel
        self._work: list[Future[Any]] = []
        self._made: dict[str, list[Future[Made]]] = {}
        self._runs: dict[tuple[str, str], list[Future[measures.Measured]]] = {}
        self._cancelled: Future[None] = Future()
        self._outcome: Future[dict[str, Any]] = Future()
        if client is None and experiment.refs:
            raise InvalidInput(f"{min(experiment.refs)} is in your registry, so run the experiment there")

    def start(self) -> Self:
        threading.Thread(target=self._run, name=f"experiment {self.experiment.name}").start()
        return self

    @property
    def done(self) -> int:
        return sum(work.done() and not work.cancelled() and not work.exception() for work in self._work)

    def measured(self) -> dict[tuple[str, str], list[measures.Measured]]:
        """The runs that have finished so far, by task and arm."""
        return {
            cell: [run.result() for run in runs if run.done() and not run.cancelled() and not run.exception()]
            for cell, runs in self._runs.copy().items()
        }

    def ended(self, within: float | None = 0) -> bool:
        return bool(wait([self._outcome], within).done)

    def result(self) -> dict[str, Any]:
        """Waits for the summary, or raises what stopped the experiment."""
        return self._outcome.result()

    def cancel(self) -> None:
        """Returns at once. The run has ended when its jobs have stopped; the finished ones are kept."""
        with suppress(InvalidStateError):
            self._cancelled.set_exception(Cancelled("the experiment was cancelled: start it again to resume"))

    def _run(self) -> None:
        try:
            self.out.mkdir(parents=True, exist_ok=True)
            with ExitStack() as stack:
                own = _own_registry(self.out / "home")
                client, key = (self._client, None) if self._client else stack.enter_context(own)
                summary = self._perform(client, key)
            self._outcome.set_result(summary)
        except BaseException as error:
            self._outcome.set_exception(error)

    def _perform(self, client: Client, key: Path | None) -> dict[str, Any]:
        experiment, jobs = self.experiment, Submitter(client, self.out)
        preparer = Preparer(client, experiment, jobs, key, self._team)
        # Work starts in the order given here, so whatever a piece waits for has started before it.
        with ThreadPoolExecutor(self._parallel) as pool:
            try:
                self._prepare(pool, preparer)
                runs = self._queue_runs(pool, partial(self._measure, client, jobs))
                self._await_work()
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                jobs.stop()
                raise
        made = {name: [copy.result() for copy in copies] for name, copies in self._made.items()}
        summary = summarise(
            experiment, {name: [run.result() for run in own] for name, own in runs.items()}, made
        )
        summary |= {
            "jobs": len(jobs.env_steps),
            "jobs_reused": len(jobs.reused),
            "env_steps": sum(jobs.env_steps.values()),
            "throwaway_key": key is not None,
        }
        report.write(summary, self.out, client.lineage)
        return summary

    def _prepare(self, pool: ThreadPoolExecutor, preparer: Preparer) -> None:
        experiment = self.experiment
        wanted = [getattr(stage, "source", None) for stage in experiment.stages.values()]
        played = [cell.rules for cell in experiment.cells]
        for rules in dict.fromkeys(wanted + played):
            if rules in experiment.refs or rules in experiment.rule_files:
                self._made[rules] = [pool.submit(preparer.given, rules)]
                version = self._made[rules][0].result().rules
                if rules in experiment.refs and rules in played:
                    require_usable(version, self._allow_draft)
        for name in experiment.stages:
            self._made[name] = []
            for copy in range(experiment.preparations):
                self._made[name].append(pool.submit(self._stage, preparer, name, copy))
            self._work += self._made[name]

    def _made_by(self, copy: int, name: str) -> Made:
        copies = self._made[name]
        return copies[copy % len(copies)].result()

    def _stage(self, preparer: Preparer, name: str, copy: int) -> Made:
        # The source's own error is raised out here, so that it names the stage where it arose.
        source = getattr(self.experiment.stages[name], "source", None)
        before = self._made_by(copy, source) if source in self._made else Made(trace=source)
        with _naming(f"stages.{name}"):
            made = preparer.stage(name, copy, before)
        if copy == 0:
            self.stages = self.stages | {name: made}
        return made

    def _queue_runs(
        self, pool: ThreadPoolExecutor, measure: Callable[[Cell, int], measures.Measured]
    ) -> dict[tuple[str, str], list[Future[measures.Measured]]]:
        """Seed by seed, so that a mistake in any arm shows early."""
        runs = self._runs
        for seed in self.experiment.seeds:
            for cell in sorted(self.experiment.cells, key=lambda cell: cell.rules in self.experiment.stages):
                self._work.append(run := pool.submit(measure, cell, seed))
                runs.setdefault((cell.task, cell.arm), []).append(run)
        return runs

    def _await_work(self) -> None:
        pending = set(self._work)
        while pending:
            ended, pending = wait({*pending, self._cancelled}, 0.1, FIRST_EXCEPTION)
            pending.discard(self._cancelled)
            for work in ended:
                work.result()

    def _measure(self, client: Client, jobs: Submitter, cell: Cell, seed: int) -> measures.Measured:
        experiment, task = self.experiment, self.experiment.file.tasks[cell.task]
        ref = cell.rules and self._made_by(seed - experiment.seeds[0], cell.rules).rules.ref
        # Naming a file or a stage asks for rules that nobody has signed. A simulator may be a real plant.
        asked = bool(ref) and self.home is None and cell.rules not in experiment.refs
        options = {
            "seed": seed,
            "env_settings": task.env_settings,
            "max_env_steps": task.max_env_steps,
            "allow_draft": self._allow_draft or (asked and not is_simulator(task.env)),
            "team": self._team,
        }
        with _naming(f"tasks.{cell.task}, arms.{cell.arm}, seed {seed}"):
            if cell.alone:
                job = jobs.finished(
                    client.jobs.evaluate, ref, task.env, episodes=task.alone_episodes, **options
                )
                return measures.of_rules_alone(task, job, seed)
            job = jobs.finished(
                client.jobs.train, task.env, task.steps, rules=ref, **vars(cell.learning), **options
            )
            return measures.of_training(task, job, seed)
