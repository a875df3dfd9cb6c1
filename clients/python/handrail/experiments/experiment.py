"""An experiment, checked and with every file that it names already read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from handrail.errors import InvalidInput, LimitExceeded, RuleSyntaxError
from handrail.experiments import spec
from handrail.experiments.measures import MEASURES
from handrail.refs import checked_word, is_id, name_from, parse_ref
from handrail.rules.hints import nearest
from handrail.rules.mapping import TaskMapping
from handrail.rules.ruleset import RuleSet
from handrail.toml_tables import build, read_toml

BUILT_IN = Path(__file__).parent / "builtin"
_EVALUATIONS = 25
_RULE_STAGES = (spec.Induce, spec.Edit, spec.Translate, spec.Wrap)


def built_in() -> dict[str, str]:
    """The titles of the built-in experiments, by name."""
    return {path.stem: read_toml(path)["title"] for path in sorted(BUILT_IN.glob("*.toml"))}


@dataclass(frozen=True)
class Cell:
    """One arm on one task, with nothing left to inherit."""

    task: str
    arm: str
    rules: str | None
    """A stage's name, a file or a ref."""
    alone: bool
    learning: spec.Learning
    against: tuple[str, ...]
    group: str | None


class Experiment:
    """`table` is a parsed experiment file, whose other files are found from `folder`."""

    def __init__(self, name: str, table: Mapping[str, Any], folder: str | Path = ".") -> None:
        self.name, self.folder = name_from(name)[:40], Path(folder)
        self.file = file = build(spec.File, table)
        self.title = file.title or name
        self.seeds = range(file.first_seed, file.first_seed + file.seeds)
        self.preparations = min(file.preparations, file.seeds)
        self.rule_files: dict[str, RuleSet] = {}
        self.mappings: dict[str, TaskMapping] = {}
        self.refs: set[str] = set()
        if not file.tasks or not file.arms:
            raise InvalidInput("an experiment needs at least one [tasks.NAME] and one [arms.NAME]")
        size = len(file.tasks) * len(file.arms) * file.seeds
        if size > spec.MAX_RUNS or len(file.stages) * self.preparations > spec.MAX_STAGES:
            raise LimitExceeded(
                f"the limits are {spec.MAX_RUNS:,} runs, and {spec.MAX_STAGES} stages over all preparations"
            )
        self.stages = {key: _stage(key, values) for key, values in file.stages.items()}
        for key, stage in self.stages.items():
            self._check_stage(key, stage)
        for key, arm in file.arms.items():
            _check_arm(key, arm, file)
        self.cells = [cell for task in file.tasks for cell in self._cells(task)]
        self.stages = self._needed_stages()

    @classmethod
    def load(
        cls, name_or_file: str | Path, *, seeds: int | None = None, first_seed: int | None = None
    ) -> Experiment:
        """A built-in by its name, or a file. `seeds` and `first_seed` replace the file's own."""
        path, names = Path(name_or_file), [each.stem for each in sorted(BUILT_IN.glob("*.toml"))]
        if str(name_or_file) in names:
            path = BUILT_IN / f"{name_or_file}.toml"
        elif not path.suffix and not path.is_file():
            remedy = nearest(str(name_or_file), names, "built-in experiments")
            raise InvalidInput(f"{name_or_file} is neither a file nor a built-in experiment; {remedy}")
        given = {"seeds": seeds, "first_seed": first_seed}
        table = read_toml(path) | {key: value for key, value in given.items() if value is not None}
        try:
            return cls(path.stem, table, path.parent)
        except InvalidInput as error:
            raise InvalidInput(f"{path.name}: {error}") from error

    @property
    def is_built_in(self) -> bool:
        return self.folder == BUILT_IN

    def _check_stage(self, key: str, stage: spec.Stage) -> None:
        where = f"stages.{key}.source"
        match stage:
            case spec.Record(source=source) if not isinstance(self.stages.get(source), spec.Train):
                raise InvalidInput(f"{where} is {source!r}; name a stage that trains")
            case spec.Induce(source=source) if not is_id(source):
                made = self.stages.get(source)
                if not (
                    isinstance(made, spec.Record) or (isinstance(made, spec.Train) and made.record_episodes)
                ):
                    raise InvalidInput(
                        f"{where} is {source!r}; name a stage that records, one that trains with "
                        "record_episodes, or a trace's id from `handrail traces upload`"
                    )
            case spec.Edit(source=source):
                self._take_rules(source, where)
            case spec.Translate(source=source, mapping=mapping):
                self._take_rules(source, where)
                self.mappings[mapping] = TaskMapping.load(self.folder / mapping)
            case spec.Wrap(source=source, into=into):
                self._take_rules(source, where)
                self._read_rules(into)

    def _read_rules(self, file: str) -> None:
        try:
            self.rule_files[file] = self.rule_files.get(file) or RuleSet.load(self.folder / file)
        except RuleSyntaxError as error:
            raise InvalidInput(f"{file}, {error}") from error

    def _take_rules(self, rules: str, where: str) -> None:
        if isinstance(self.stages.get(rules), _RULE_STAGES):
            return
        if rules.lower().endswith(".rules"):
            self._read_rules(rules)
        elif "@" in rules:
            parse_ref(rules)
            self.refs.add(rules)
        else:
            raise InvalidInput(
                f"{where} is {rules!r}; give a stage that makes rules, a .rules file, NAME@VERSION, "
                "or a key of the task's own `rules`"
            )

    def _cells(self, key: str) -> Iterator[Cell]:
        task = self.file.tasks[key]
        _check_task(key, task)
        arms = {name: arm for name, arm in self.file.arms.items() if key in (arm.tasks or [key])}
        if not arms:
            raise InvalidInput(f"no arm runs on tasks.{key}; add it to an arm's `tasks`, or delete it")
        played_alone = {arm.rules for arm in arms.values() if arm.alone}
        for rules in dict.fromkeys(arm.rules for arm in arms.values()):
            if rules and rules not in played_alone:
                arms.setdefault(f"{rules.removesuffix('.rules')} alone", spec.Arm(rules=rules, alone=True))
        for name, figures in task.published.items():
            _require(name, arms, f"tasks.{key}.published", "arms")
            for measure in figures:
                _require(measure, MEASURES, f"tasks.{key}.published.{name}", "measures")
        baseline = [name for name, arm in arms.items() if not arm.rules][:1]
        for name, arm in arms.items():
            rules = arm.rules and task.rules.get(arm.rules, arm.rules)
            if rules:
                self._take_rules(rules, f"for tasks.{key}, arms.{name}.rules")
            learning = spec.Learning(
                learner=arm.learner or task.learner or self.file.learner,
                advice=(arm.advice or task.advice or self.file.advice) if rules else None,
                settings=_evaluating(task, self.file.settings | task.settings | arm.settings),
            )
            against = arm.against if arm.against is not None else [] if arm.alone else baseline
            others = tuple(other for other in against if other in arms and other != name)
            yield Cell(key, name, rules, arm.alone, learning, others, arm.group or arm.rules)

    def _needed_stages(self) -> dict[str, spec.Stage]:
        """Those that an arm's rules come from, each after its source."""
        sources: dict[str, list[str]] = {}
        waiting = [cell.rules for cell in self.cells]
        while waiting:
            if (key := waiting.pop(0)) in self.stages and key not in sources:
                source = getattr(self.stages[key], "source", None)
                sources[key] = [source] if source in self.stages else []
                waiting += sources[key]
        try:
            TopologicalSorter(sources).prepare()
        except CycleError as error:
            raise InvalidInput(f"the stages {' <- '.join(error.args[1])} are each other's source") from error
        ordered: dict[str, spec.Stage] = {}
        for key in filter(sources.__contains__, self.stages):
            chain = [key]
            while sources[chain[0]]:
                chain[:0] = sources[chain[0]]
            ordered |= {each: self.stages[each] for each in chain}
        return ordered


def _require(name: str, known: Mapping[str, Any], where: str, plural: str) -> None:
    if name not in known:
        raise InvalidInput(f"{where} names {name!r}; {nearest(name, known, plural)}")


def _stage(key: str, values: Mapping[str, Any]) -> spec.Stage:
    if len(checked_word(key, "name of a stage")) > 50:
        raise InvalidInput(f"the name of stages.{key} is over 50 characters; shorten it")
    if (kind := spec.STAGES.get(str(values.get("do")))) is None:
        raise InvalidInput(f"stages.{key}.do is {values.get('do')!r}; give one of {', '.join(spec.STAGES)}")
    return build(kind, {name: value for name, value in values.items() if name != "do"}, f"stages.{key}")


def _check_task(key: str, task: spec.Task) -> None:
    if min(task.return_scale, task.budget, task.clock.per_unit if task.clock else 1) <= 0:
        raise InvalidInput(f"in tasks.{key}, return_scale and the clock's numbers must be above 0")
    if task.goal_share is not None and not 0 < task.goal_share <= 1:
        raise InvalidInput(f"tasks.{key}.goal_share is {task.goal_share:g}; give a share, such as 0.95")
    if task.threshold is not None and task.best_return is not None and task.threshold > task.best_return:
        raise InvalidInput(f"tasks.{key}.threshold is above its best_return; lower one or raise the other")
    if not task.clock and (task.max_env_steps or task.steps) < task.steps:
        raise InvalidInput(f"tasks.{key}.max_env_steps is below its steps; lower `steps` instead")


def _evaluating(task: spec.Task, settings: dict[str, Any]) -> dict[str, Any]:
    """A short run's own evaluations play one episode each, whose luck would decide when a goal is reached."""
    timed = task.goal_share is not None or (task.threshold is not None and task.threshold_on == "greedy")
    if not timed or task.clock or settings.keys() & {"eval_freq", "eval_share"}:
        return settings
    return settings | {"eval_freq": -(-task.steps // _EVALUATIONS)}


def _check_arm(key: str, arm: spec.Arm, file: spec.File) -> None:
    for task in arm.tasks or ():
        _require(task, file.tasks, f"arms.{key}.tasks", "tasks")
    for other in arm.against or ():
        _require(other, file.arms, f"arms.{key}.against", "arms")
    if (arm.alone or arm.advice) and not arm.rules:
        raise InvalidInput(f"arms.{key} has `{'alone' if arm.alone else 'advice'}` but no rules; add `rules`")
    if arm.alone and replace(arm, learner=None, advice=None, settings={}) != arm:
        raise InvalidInput(f"arms.{key} plays its rules alone, so nothing learns; delete the learner's keys")
