"""Checking a request before it is queued, so that a mistake is refused at once and stores nothing."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import gymnasium

from handrail.advice import DEFAULT_MODE, check_advice_mode
from handrail.client import Client
from handrail.client.jobs import env_modules
from handrail.errors import InvalidInput, LimitExceeded
from handrail.refs import checked_name, parse_ref, team_of
from handrail.rpc.records import Record, from_json, to_json, to_record
from handrail.rules.binding import bind
from handrail.rules.ruleset import RuleSet
from handrail.simulators.names import is_simulator
from handrail.spaces import Interface, describe_env
from handrail.teachers import Network, load_stored_teacher
from handrail.v1 import training_pb2 as pb
from handrail.v1.artifacts_pb2 import StoreTeacherRequest
from handrail.v1.jobs_pb2 import SubmitJobRequest
from handrail_engine.distillation.limits import DEFAULT_SIZE, MAX_SIZE
from handrail_engine.distillation.numbers import require_numbers
from handrail_engine.environments import make_env
from handrail_engine.learning.learners import settings_for
from handrail_engine.matching import limits as matching
from handrail_services.trainer.simulators import attached_interface, drafts_allowed

MAX_STEPS = 10**10
MAX_EPISODES = 10**6
MAX_SHOWN_EPISODES = 100

Request = pb.TrainRequest | pb.EvaluateRequest | pb.DistillRequest | pb.TuneRequest | pb.SuggestMappingRequest


def _interface(registry: Client, request: Request) -> Interface | None:
    """None for a user's own environment: only workers import those, so only they can check it.

    Also None for a simulator that is not attached yet.
    """
    env = request.env
    if env.HasField("max_steps"):
        _check_count("--max-env-steps", env.max_steps, MAX_STEPS)
    if is_simulator(env.id):
        return attached_interface(registry, request)
    settings = from_json(env.settings_json)
    may_be_registered = env_modules() or request.submission.imports.modules
    if ":" in env.id or (may_be_registered and env.id not in gymnasium.registry):
        return None
    with closing(make_env(env.id, settings)) as made:
        return describe_env(made)


def _check_count(name: str, count: int, most: int) -> None:
    if count < 1:
        raise InvalidInput(f"{name} is {count}: give 1 or more")
    if count > most:
        raise LimitExceeded(f"{name} is {count:,}; the limit is {most:,}")


def _check_fit(rules: Record | RuleSet, interface: Interface | None) -> None:
    if interface is not None:
        bind(rules.features, rules.actions, interface.features, interface.actions, interface.action_values)


def _check_policy(registry: Client, id: str, interface: Interface | None) -> Record:
    stored = registry.policies.get(id)
    if interface is not None:
        registry.policies.load_unverified(id).check_fits(interface)
    return stored


def _job(
    kind: str, request: Request, rules: str | None, allow_draft: bool, inputs: Sequence[str]
) -> SubmitJobRequest:
    spec = to_record(request)
    del spec["submission"]
    return SubmitJobRequest(
        submission=request.submission,
        kind=kind,
        spec_json=to_json(spec),
        rules=rules,
        allow_draft=drafts_allowed(kind, request) if is_simulator(request.env.id) else allow_draft,
        inputs=filter(None, inputs),
    )


def _pin(registry: Client, ref: str, interface: Interface | None) -> str:
    """The version that was checked is the one submitted, even if an alias moves in between."""
    version = registry.rules.get(ref)
    _check_fit(version, interface)
    return str(version.ref)


def plan_training(registry: Client, request: pb.TrainRequest) -> SubmitJobRequest:
    _check_count("--steps", request.steps, MAX_STEPS)
    request.learner = request.learner or "dqn"
    request.advice = request.advice or DEFAULT_MODE
    check_advice_mode(request.advice)
    if request.remote_advice and not request.rules:
        raise InvalidInput("--remote-advice needs rules to ask: give --rules REF")
    settings = settings_for(request.learner, from_json(request.settings_json))
    interface = _interface(registry, request)
    if interface is not None:
        settings.check_size(len(interface.features), len(interface.actions), request.steps)
    if request.from_policy:
        _check_policy(registry, request.from_policy, interface)
    if request.replay_from:
        registry.traces.get(request.replay_from)
    rules = _pin(registry, request.rules, interface) if request.rules else None
    return _job("train", request, rules, request.allow_draft, [request.from_policy, request.replay_from])


def plan_evaluation(registry: Client, request: pb.EvaluateRequest) -> SubmitJobRequest:
    _check_count("--episodes", request.episodes, MAX_SHOWN_EPISODES if request.show_episode else MAX_EPISODES)
    interface, rules = _interface(registry, request), None
    if request.policy:
        rules = _check_policy(registry, request.policy, interface).rules
    elif request.rules:
        rules = _pin(registry, request.rules, interface)
    else:
        _check_fit(RuleSet.parse(request.rules_text), interface)
    return _job("evaluate", request, rules, True, [request.policy])


def _checked_search(registry: Client, request: pb.DistillRequest | pb.TuneRequest) -> Interface | None:
    request.name = checked_name(request.name)
    if request.HasField("steps"):
        _check_count("--steps", request.steps, MAX_STEPS)
    return _interface(registry, request)


def _stored_teacher(
    registry: Client, request: pb.DistillRequest, file: Path, interface: Interface | None
) -> Record:
    """The uploaded teacher, once nothing is left that could refuse its job."""
    teacher = load_stored_teacher(file)
    if interface is not None:
        teacher.check_fits(interface)
    if is_simulator(request.env.id):
        drafts_allowed("distill", request)
    first = StoreTeacherRequest(
        team=team_of(request.name),
        name=request.teacher_name,
        details_json=to_json({"origin": teacher.origin} if isinstance(teacher, Network) else {}),
    )
    with file.open("rb") as opened:
        return to_record(registry.connection.upload(first, [opened]).teacher)


def plan_distillation(registry: Client, request: pb.DistillRequest, files: list[Path]) -> SubmitJobRequest:
    if len(files) != (not request.teacher):
        raise InvalidInput("give one teacher: the id of a stored one, or a file")
    if not request.HasField("max_size"):
        request.max_size = DEFAULT_SIZE
    _check_count("--max-size", request.max_size, MAX_SIZE)
    interface = _checked_search(registry, request)
    if files:
        stored = _stored_teacher(registry, request, files[0], interface)
    else:
        stored = registry.teachers.get(request.teacher)
        if interface is not None:
            registry.teachers.load(stored.id).check_fits(interface)
    request.teacher = stored.id
    request.ClearField("chunk")
    job = _job("distill", request, stored.rules, True, [stored.id])
    job.output_name = request.name
    return job


def plan_tuning(registry: Client, request: pb.TuneRequest) -> SubmitJobRequest:
    request.name = request.name or parse_ref(request.rules).name
    ref = _pin(registry, request.rules, _checked_search(registry, request))
    require_numbers(RuleSet.parse(registry.rules.get(ref).source))
    job = _job("tune", request, ref, True, [])
    job.output_name = request.name
    return job


def plan_mapping_search(registry: Client, request: pb.SuggestMappingRequest) -> SubmitJobRequest:
    request.steps = request.steps if request.HasField("steps") else matching.DEFAULT_STEPS
    request.count = request.count if request.HasField("count") else matching.DEFAULT_COUNT
    _check_count("--steps", request.steps, MAX_STEPS)
    _check_count("--count", request.count, matching.MAX_COUNT)
    version = registry.rules.get(request.rules)
    matching.check_searchable(RuleSet.parse(version.source), _interface(registry, request))
    return _job("suggest_mapping", request, version.ref, True, [])
