from handrail.v1 import artifacts_pb2 as _artifacts_pb2
from handrail.v1 import jobs_pb2 as _jobs_pb2
from handrail.v1 import registry_pb2 as _registry_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Node(_message.Message):
    __slots__ = ("id", "kind", "side", "parents", "rules", "artifact", "job")
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SIDE_FIELD_NUMBER: _ClassVar[int]
    PARENTS_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    id: str
    kind: str
    side: int
    parents: _containers.RepeatedScalarFieldContainer[str]
    rules: _registry_pb2.RuleVersion
    artifact: _artifacts_pb2.Artifact
    job: _jobs_pb2.Job
    def __init__(self, id: _Optional[str] = ..., kind: _Optional[str] = ..., side: _Optional[int] = ..., parents: _Optional[_Iterable[str]] = ..., rules: _Optional[_Union[_registry_pb2.RuleVersion, _Mapping]] = ..., artifact: _Optional[_Union[_artifacts_pb2.Artifact, _Mapping]] = ..., job: _Optional[_Union[_jobs_pb2.Job, _Mapping]] = ...) -> None: ...

class GetLineageRequest(_message.Message):
    __slots__ = ("subject",)
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    subject: str
    def __init__(self, subject: _Optional[str] = ...) -> None: ...

class GetLineageResponse(_message.Message):
    __slots__ = ("subject", "nodes")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    subject: str
    nodes: _containers.RepeatedCompositeFieldContainer[Node]
    def __init__(self, subject: _Optional[str] = ..., nodes: _Optional[_Iterable[_Union[Node, _Mapping]]] = ...) -> None: ...

class LogEntry(_message.Message):
    __slots__ = ("sequence", "text", "digest", "hash")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    HASH_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    text: str
    digest: str
    hash: str
    def __init__(self, sequence: _Optional[int] = ..., text: _Optional[str] = ..., digest: _Optional[str] = ..., hash: _Optional[str] = ...) -> None: ...

class ReadLogRequest(_message.Message):
    __slots__ = ("subjects", "after")
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    subjects: _containers.RepeatedScalarFieldContainer[str]
    after: int
    def __init__(self, subjects: _Optional[_Iterable[str]] = ..., after: _Optional[int] = ...) -> None: ...

class ReadLogResponse(_message.Message):
    __slots__ = ("entries", "head")
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    HEAD_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[LogEntry]
    head: str
    def __init__(self, entries: _Optional[_Iterable[_Union[LogEntry, _Mapping]]] = ..., head: _Optional[str] = ...) -> None: ...
