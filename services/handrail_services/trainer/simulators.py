"""What is checked before a job on an external simulator is queued."""

from collections.abc import Iterator
from typing import Any

from handrail.client import Client
from handrail.errors import InvalidInput, NotApproved, Unavailable
from handrail.refs import DEFAULT_TEAM, parse_ref, team_of
from handrail.rpc.records import from_json
from handrail.simulators.declarations import interface_of, require_alike
from handrail.simulators.names import parse_simulator
from handrail.spaces import Interface
from handrail.v1.simulator_pb2 import ListSimulatorsRequest
from handrail_services.serving.callers import Ability, Caller


def _related_teams(registry: Client, request: Any) -> Iterator[str]:
    if name := getattr(request, "name", ""):
        yield team_of(name)
    for field in ("policy", "from_policy"):
        if id := getattr(request, field, ""):
            yield registry.policies.get(id).team
    if ref := getattr(request, "rules", ""):
        yield team_of(parse_ref(ref).name)


def attached_interface(registry: Client, request: Any) -> Interface | None:
    """None if no such simulator is attached. It also settles the job's team, whose simulators count."""
    wanted, submission = parse_simulator(request.env.id), request.submission
    if from_json(request.env.settings_json):
        raise InvalidInput(f"--env-set cannot change {request.env.id}: give its settings where it is started")
    if not submission.team:
        identity = registry.tokens.whoami()
        caller = Caller(identity.name, identity.person, identity.roles)
        likely = [*_related_teams(registry, request), DEFAULT_TEAM, *caller.teams(Ability.WRITE)]
        submission.team = next(team for team in likely if caller.may(Ability.WRITE, team))
    try:
        attached = registry.connection.call(ListSimulatorsRequest()).items
    except Unavailable:
        return None  # The job waits for the gateway too.
    found = [
        each
        for each in attached
        if each.declaration.team == submission.team
        and wanted.matches(each.declaration.name, each.declaration.version)
    ]
    require_alike(found)
    return interface_of(found[0].declaration) if found else None


def drafts_allowed(kind: str, request: Any) -> bool:
    """A simulator may be a real plant, so only the caller can decide to play unsigned rules on it."""
    asked = bool(getattr(request, "allow_draft", False))
    # Training and evaluation pin a version, which the registry checks. Other jobs play rules that they make.
    if not asked and (kind not in ("train", "evaluate") or getattr(request, "rules_text", None)):
        raise NotApproved(
            f"this would play unsigned rules on {request.env.id}, which may be a real plant: "
            "give --allow-draft if that is safe"
        )
    return asked
