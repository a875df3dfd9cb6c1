from handrail.v1 import artifacts_pb2 as _artifacts_pb2
from handrail.v1 import jobs_pb2 as _jobs_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Environment(_message.Message):
    __slots__ = ("id", "settings_json", "max_steps")
    ID_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_JSON_FIELD_NUMBER: _ClassVar[int]
    MAX_STEPS_FIELD_NUMBER: _ClassVar[int]
    id: str
    settings_json: str
    max_steps: int
    def __init__(self, id: _Optional[str] = ..., settings_json: _Optional[str] = ..., max_steps: _Optional[int] = ...) -> None: ...

class TrainRequest(_message.Message):
    __slots__ = ("submission", "env", "steps", "seed", "rules", "allow_draft", "advice", "remote_advice", "learner", "settings_json", "record_episodes", "from_policy", "replay_from")
    SUBMISSION_FIELD_NUMBER: _ClassVar[int]
    ENV_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    ALLOW_DRAFT_FIELD_NUMBER: _ClassVar[int]
    ADVICE_FIELD_NUMBER: _ClassVar[int]
    REMOTE_ADVICE_FIELD_NUMBER: _ClassVar[int]
    LEARNER_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_JSON_FIELD_NUMBER: _ClassVar[int]
    RECORD_EPISODES_FIELD_NUMBER: _ClassVar[int]
    FROM_POLICY_FIELD_NUMBER: _ClassVar[int]
    REPLAY_FROM_FIELD_NUMBER: _ClassVar[int]
    submission: _jobs_pb2.Submission
    env: Environment
    steps: int
    seed: int
    rules: str
    allow_draft: bool
    advice: str
    remote_advice: bool
    learner: str
    settings_json: str
    record_episodes: int
    from_policy: str
    replay_from: str
    def __init__(self, submission: _Optional[_Union[_jobs_pb2.Submission, _Mapping]] = ..., env: _Optional[_Union[Environment, _Mapping]] = ..., steps: _Optional[int] = ..., seed: _Optional[int] = ..., rules: _Optional[str] = ..., allow_draft: _Optional[bool] = ..., advice: _Optional[str] = ..., remote_advice: _Optional[bool] = ..., learner: _Optional[str] = ..., settings_json: _Optional[str] = ..., record_episodes: _Optional[int] = ..., from_policy: _Optional[str] = ..., replay_from: _Optional[str] = ...) -> None: ...

class TrainResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: _jobs_pb2.Job
    def __init__(self, job: _Optional[_Union[_jobs_pb2.Job, _Mapping]] = ...) -> None: ...

class EvaluateRequest(_message.Message):
    __slots__ = ("submission", "env", "policy", "rules", "rules_text", "episodes", "seed", "record", "allow_draft", "show_episode")
    SUBMISSION_FIELD_NUMBER: _ClassVar[int]
    ENV_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    RULES_TEXT_FIELD_NUMBER: _ClassVar[int]
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    ALLOW_DRAFT_FIELD_NUMBER: _ClassVar[int]
    SHOW_EPISODE_FIELD_NUMBER: _ClassVar[int]
    submission: _jobs_pb2.Submission
    env: Environment
    policy: str
    rules: str
    rules_text: str
    episodes: int
    seed: int
    record: bool
    allow_draft: bool
    show_episode: bool
    def __init__(self, submission: _Optional[_Union[_jobs_pb2.Submission, _Mapping]] = ..., env: _Optional[_Union[Environment, _Mapping]] = ..., policy: _Optional[str] = ..., rules: _Optional[str] = ..., rules_text: _Optional[str] = ..., episodes: _Optional[int] = ..., seed: _Optional[int] = ..., record: _Optional[bool] = ..., allow_draft: _Optional[bool] = ..., show_episode: _Optional[bool] = ...) -> None: ...

class EvaluateResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: _jobs_pb2.Job
    def __init__(self, job: _Optional[_Union[_jobs_pb2.Job, _Mapping]] = ...) -> None: ...

class EnvironmentInterface(_message.Message):
    __slots__ = ("id", "features", "actions", "action_values")
    ID_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    ACTION_VALUES_FIELD_NUMBER: _ClassVar[int]
    id: str
    features: _containers.RepeatedScalarFieldContainer[str]
    actions: _containers.RepeatedScalarFieldContainer[str]
    action_values: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, id: _Optional[str] = ..., features: _Optional[_Iterable[str]] = ..., actions: _Optional[_Iterable[str]] = ..., action_values: _Optional[_Iterable[int]] = ...) -> None: ...

class ListEnvironmentsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListEnvironmentsResponse(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[EnvironmentInterface]
    def __init__(self, items: _Optional[_Iterable[_Union[EnvironmentInterface, _Mapping]]] = ...) -> None: ...

class DistillRequest(_message.Message):
    __slots__ = ("submission", "env", "teacher", "teacher_name", "name", "max_size", "seed", "steps", "allow_draft", "chunk")
    SUBMISSION_FIELD_NUMBER: _ClassVar[int]
    ENV_FIELD_NUMBER: _ClassVar[int]
    TEACHER_FIELD_NUMBER: _ClassVar[int]
    TEACHER_NAME_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    MAX_SIZE_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    ALLOW_DRAFT_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    submission: _jobs_pb2.Submission
    env: Environment
    teacher: str
    teacher_name: str
    name: str
    max_size: int
    seed: int
    steps: int
    allow_draft: bool
    chunk: _artifacts_pb2.Chunk
    def __init__(self, submission: _Optional[_Union[_jobs_pb2.Submission, _Mapping]] = ..., env: _Optional[_Union[Environment, _Mapping]] = ..., teacher: _Optional[str] = ..., teacher_name: _Optional[str] = ..., name: _Optional[str] = ..., max_size: _Optional[int] = ..., seed: _Optional[int] = ..., steps: _Optional[int] = ..., allow_draft: _Optional[bool] = ..., chunk: _Optional[_Union[_artifacts_pb2.Chunk, _Mapping]] = ...) -> None: ...

class DistillResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: _jobs_pb2.Job
    def __init__(self, job: _Optional[_Union[_jobs_pb2.Job, _Mapping]] = ...) -> None: ...

class TuneRequest(_message.Message):
    __slots__ = ("submission", "env", "rules", "name", "seed", "steps", "allow_draft")
    SUBMISSION_FIELD_NUMBER: _ClassVar[int]
    ENV_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    ALLOW_DRAFT_FIELD_NUMBER: _ClassVar[int]
    submission: _jobs_pb2.Submission
    env: Environment
    rules: str
    name: str
    seed: int
    steps: int
    allow_draft: bool
    def __init__(self, submission: _Optional[_Union[_jobs_pb2.Submission, _Mapping]] = ..., env: _Optional[_Union[Environment, _Mapping]] = ..., rules: _Optional[str] = ..., name: _Optional[str] = ..., seed: _Optional[int] = ..., steps: _Optional[int] = ..., allow_draft: _Optional[bool] = ...) -> None: ...

class TuneResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: _jobs_pb2.Job
    def __init__(self, job: _Optional[_Union[_jobs_pb2.Job, _Mapping]] = ...) -> None: ...

class SuggestMappingRequest(_message.Message):
    __slots__ = ("submission", "env", "rules", "seed", "steps", "count", "allow_draft")
    SUBMISSION_FIELD_NUMBER: _ClassVar[int]
    ENV_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    ALLOW_DRAFT_FIELD_NUMBER: _ClassVar[int]
    submission: _jobs_pb2.Submission
    env: Environment
    rules: str
    seed: int
    steps: int
    count: int
    allow_draft: bool
    def __init__(self, submission: _Optional[_Union[_jobs_pb2.Submission, _Mapping]] = ..., env: _Optional[_Union[Environment, _Mapping]] = ..., rules: _Optional[str] = ..., seed: _Optional[int] = ..., steps: _Optional[int] = ..., count: _Optional[int] = ..., allow_draft: _Optional[bool] = ...) -> None: ...

class SuggestMappingResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: _jobs_pb2.Job
    def __init__(self, job: _Optional[_Union[_jobs_pb2.Job, _Mapping]] = ...) -> None: ...
