from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Declaration(_message.Message):
    __slots__ = ("name", "version", "features", "actions", "slots", "step_timeout_seconds", "reset_timeout_seconds", "max_episode_steps", "ignores_seeds", "team", "action_values")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    SLOTS_FIELD_NUMBER: _ClassVar[int]
    STEP_TIMEOUT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    RESET_TIMEOUT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    MAX_EPISODE_STEPS_FIELD_NUMBER: _ClassVar[int]
    IGNORES_SEEDS_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    ACTION_VALUES_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: str
    features: _containers.RepeatedCompositeFieldContainer[Feature]
    actions: _containers.RepeatedScalarFieldContainer[str]
    slots: int
    step_timeout_seconds: float
    reset_timeout_seconds: float
    max_episode_steps: int
    ignores_seeds: bool
    team: str
    action_values: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, name: _Optional[str] = ..., version: _Optional[str] = ..., features: _Optional[_Iterable[_Union[Feature, _Mapping]]] = ..., actions: _Optional[_Iterable[str]] = ..., slots: _Optional[int] = ..., step_timeout_seconds: _Optional[float] = ..., reset_timeout_seconds: _Optional[float] = ..., max_episode_steps: _Optional[int] = ..., ignores_seeds: _Optional[bool] = ..., team: _Optional[str] = ..., action_values: _Optional[_Iterable[int]] = ...) -> None: ...

class Feature(_message.Message):
    __slots__ = ("name", "low", "high")
    NAME_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    name: str
    low: float
    high: float
    def __init__(self, name: _Optional[str] = ..., low: _Optional[float] = ..., high: _Optional[float] = ...) -> None: ...

class Command(_message.Message):
    __slots__ = ("sequence", "slots", "reset", "step")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    SLOTS_FIELD_NUMBER: _ClassVar[int]
    RESET_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    slots: _containers.RepeatedScalarFieldContainer[int]
    reset: Reset
    step: Step
    def __init__(self, sequence: _Optional[int] = ..., slots: _Optional[_Iterable[int]] = ..., reset: _Optional[_Union[Reset, _Mapping]] = ..., step: _Optional[_Union[Step, _Mapping]] = ...) -> None: ...

class Reset(_message.Message):
    __slots__ = ("seeds",)
    SEEDS_FIELD_NUMBER: _ClassVar[int]
    seeds: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, seeds: _Optional[_Iterable[int]] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("actions",)
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    actions: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, actions: _Optional[_Iterable[int]] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ("sequence", "observations", "rewards", "terminated", "truncated", "error")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    OBSERVATIONS_FIELD_NUMBER: _ClassVar[int]
    REWARDS_FIELD_NUMBER: _ClassVar[int]
    TERMINATED_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    observations: bytes
    rewards: _containers.RepeatedScalarFieldContainer[float]
    terminated: _containers.RepeatedScalarFieldContainer[bool]
    truncated: _containers.RepeatedScalarFieldContainer[bool]
    error: str
    def __init__(self, sequence: _Optional[int] = ..., observations: _Optional[bytes] = ..., rewards: _Optional[_Iterable[float]] = ..., terminated: _Optional[_Iterable[bool]] = ..., truncated: _Optional[_Iterable[bool]] = ..., error: _Optional[str] = ...) -> None: ...

class AttachRequest(_message.Message):
    __slots__ = ("declaration", "reply")
    DECLARATION_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    declaration: Declaration
    reply: Reply
    def __init__(self, declaration: _Optional[_Union[Declaration, _Mapping]] = ..., reply: _Optional[_Union[Reply, _Mapping]] = ...) -> None: ...

class AttachResponse(_message.Message):
    __slots__ = ("accepted", "command")
    ACCEPTED_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    accepted: Accepted
    command: Command
    def __init__(self, accepted: _Optional[_Union[Accepted, _Mapping]] = ..., command: _Optional[_Union[Command, _Mapping]] = ...) -> None: ...

class Accepted(_message.Message):
    __slots__ = ("team",)
    TEAM_FIELD_NUMBER: _ClassVar[int]
    team: str
    def __init__(self, team: _Optional[str] = ...) -> None: ...

class Simulator(_message.Message):
    __slots__ = ("id", "declaration", "fingerprint", "token", "attached_at", "job", "steps")
    ID_FIELD_NUMBER: _ClassVar[int]
    DECLARATION_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    ATTACHED_AT_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    id: int
    declaration: Declaration
    fingerprint: str
    token: str
    attached_at: str
    job: str
    steps: int
    def __init__(self, id: _Optional[int] = ..., declaration: _Optional[_Union[Declaration, _Mapping]] = ..., fingerprint: _Optional[str] = ..., token: _Optional[str] = ..., attached_at: _Optional[str] = ..., job: _Optional[str] = ..., steps: _Optional[int] = ...) -> None: ...

class ListSimulatorsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListSimulatorsResponse(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[Simulator]
    def __init__(self, items: _Optional[_Iterable[_Union[Simulator, _Mapping]]] = ...) -> None: ...

class CheckSimulatorRequest(_message.Message):
    __slots__ = ("name", "team", "max_steps")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    MAX_STEPS_FIELD_NUMBER: _ClassVar[int]
    name: str
    team: str
    max_steps: int
    def __init__(self, name: _Optional[str] = ..., team: _Optional[str] = ..., max_steps: _Optional[int] = ...) -> None: ...

class CheckSimulatorResponse(_message.Message):
    __slots__ = ("env_steps", "episodes", "findings")
    ENV_STEPS_FIELD_NUMBER: _ClassVar[int]
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    env_steps: int
    episodes: int
    findings: _containers.RepeatedCompositeFieldContainer[SimulatorFinding]
    def __init__(self, env_steps: _Optional[int] = ..., episodes: _Optional[int] = ..., findings: _Optional[_Iterable[_Union[SimulatorFinding, _Mapping]]] = ...) -> None: ...

class SimulatorFinding(_message.Message):
    __slots__ = ("severity", "topic", "message")
    SEVERITY_FIELD_NUMBER: _ClassVar[int]
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    severity: str
    topic: str
    message: str
    def __init__(self, severity: _Optional[str] = ..., topic: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class Terms(_message.Message):
    __slots__ = ("job", "team", "name", "version", "fingerprint", "slots")
    JOB_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    SLOTS_FIELD_NUMBER: _ClassVar[int]
    job: str
    team: str
    name: str
    version: str
    fingerprint: str
    slots: int
    def __init__(self, job: _Optional[str] = ..., team: _Optional[str] = ..., name: _Optional[str] = ..., version: _Optional[str] = ..., fingerprint: _Optional[str] = ..., slots: _Optional[int] = ...) -> None: ...

class LeaseRequest(_message.Message):
    __slots__ = ("terms", "commands")
    class CommandsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: Command
        def __init__(self, key: _Optional[int] = ..., value: _Optional[_Union[Command, _Mapping]] = ...) -> None: ...
    TERMS_FIELD_NUMBER: _ClassVar[int]
    COMMANDS_FIELD_NUMBER: _ClassVar[int]
    terms: Terms
    commands: _containers.MessageMap[int, Command]
    def __init__(self, terms: _Optional[_Union[Terms, _Mapping]] = ..., commands: _Optional[_Mapping[int, Command]] = ...) -> None: ...

class LeaseResponse(_message.Message):
    __slots__ = ("joined", "simulator", "reply", "left", "waiting")
    JOINED_FIELD_NUMBER: _ClassVar[int]
    SIMULATOR_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    joined: _containers.RepeatedCompositeFieldContainer[Simulator]
    simulator: int
    reply: Reply
    left: bool
    waiting: str
    def __init__(self, joined: _Optional[_Iterable[_Union[Simulator, _Mapping]]] = ..., simulator: _Optional[int] = ..., reply: _Optional[_Union[Reply, _Mapping]] = ..., left: _Optional[bool] = ..., waiting: _Optional[str] = ...) -> None: ...
