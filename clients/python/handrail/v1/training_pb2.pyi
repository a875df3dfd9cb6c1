from handrail.v1 import jobs_pb2 as _jobs_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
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
    __slots__ = ("submission", "env", "policy", "rules", "rules_text", "episodes", "seed", "record", "allow_draft")
    SUBMISSION_FIELD_NUMBER: _ClassVar[int]
    ENV_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    RULES_TEXT_FIELD_NUMBER: _ClassVar[int]
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    ALLOW_DRAFT_FIELD_NUMBER: _ClassVar[int]
    submission: _jobs_pb2.Submission
    env: Environment
    policy: str
    rules: str
    rules_text: str
    episodes: int
    seed: int
    record: bool
    allow_draft: bool
    def __init__(self, submission: _Optional[_Union[_jobs_pb2.Submission, _Mapping]] = ..., env: _Optional[_Union[Environment, _Mapping]] = ..., policy: _Optional[str] = ..., rules: _Optional[str] = ..., rules_text: _Optional[str] = ..., episodes: _Optional[int] = ..., seed: _Optional[int] = ..., record: _Optional[bool] = ..., allow_draft: _Optional[bool] = ...) -> None: ...

class EvaluateResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: _jobs_pb2.Job
    def __init__(self, job: _Optional[_Union[_jobs_pb2.Job, _Mapping]] = ...) -> None: ...
