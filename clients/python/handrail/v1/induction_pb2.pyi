from handrail.v1 import artifacts_pb2 as _artifacts_pb2
from handrail.v1 import jobs_pb2 as _jobs_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class UploadTraceRequest(_message.Message):
    __slots__ = ("team", "name", "chunk", "for_induction")
    TEAM_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    FOR_INDUCTION_FIELD_NUMBER: _ClassVar[int]
    team: str
    name: str
    chunk: _artifacts_pb2.Chunk
    for_induction: InduceRequest
    def __init__(self, team: _Optional[str] = ..., name: _Optional[str] = ..., chunk: _Optional[_Union[_artifacts_pb2.Chunk, _Mapping]] = ..., for_induction: _Optional[_Union[InduceRequest, _Mapping]] = ...) -> None: ...

class UploadTraceResponse(_message.Message):
    __slots__ = ("trace",)
    TRACE_FIELD_NUMBER: _ClassVar[int]
    trace: _artifacts_pb2.Artifact
    def __init__(self, trace: _Optional[_Union[_artifacts_pb2.Artifact, _Mapping]] = ...) -> None: ...

class InduceRequest(_message.Message):
    __slots__ = ("submission", "trace", "name", "settings_json")
    SUBMISSION_FIELD_NUMBER: _ClassVar[int]
    TRACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_JSON_FIELD_NUMBER: _ClassVar[int]
    submission: _jobs_pb2.Submission
    trace: str
    name: str
    settings_json: str
    def __init__(self, submission: _Optional[_Union[_jobs_pb2.Submission, _Mapping]] = ..., trace: _Optional[str] = ..., name: _Optional[str] = ..., settings_json: _Optional[str] = ...) -> None: ...

class InduceResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: _jobs_pb2.Job
    def __init__(self, job: _Optional[_Union[_jobs_pb2.Job, _Mapping]] = ...) -> None: ...
