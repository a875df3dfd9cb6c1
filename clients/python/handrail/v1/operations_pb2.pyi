from handrail.v1 import artifacts_pb2 as _artifacts_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class BackupSummary(_message.Message):
    __slots__ = ("stored_format", "registry", "head", "created_at", "database", "files", "lost")
    STORED_FORMAT_FIELD_NUMBER: _ClassVar[int]
    REGISTRY_FIELD_NUMBER: _ClassVar[int]
    HEAD_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    DATABASE_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    LOST_FIELD_NUMBER: _ClassVar[int]
    stored_format: str
    registry: str
    head: str
    created_at: str
    database: str
    files: int
    lost: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, stored_format: _Optional[str] = ..., registry: _Optional[str] = ..., head: _Optional[str] = ..., created_at: _Optional[str] = ..., database: _Optional[str] = ..., files: _Optional[int] = ..., lost: _Optional[_Iterable[str]] = ...) -> None: ...

class BackupRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class BackupResponse(_message.Message):
    __slots__ = ("digest", "data", "summary")
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    digest: str
    data: bytes
    summary: BackupSummary
    def __init__(self, digest: _Optional[str] = ..., data: _Optional[bytes] = ..., summary: _Optional[_Union[BackupSummary, _Mapping]] = ...) -> None: ...

class RestoreRequest(_message.Message):
    __slots__ = ("summary", "chunk")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    summary: BackupSummary
    chunk: _artifacts_pb2.Chunk
    def __init__(self, summary: _Optional[_Union[BackupSummary, _Mapping]] = ..., chunk: _Optional[_Union[_artifacts_pb2.Chunk, _Mapping]] = ...) -> None: ...

class RestoreResponse(_message.Message):
    __slots__ = ("head",)
    HEAD_FIELD_NUMBER: _ClassVar[int]
    head: str
    def __init__(self, head: _Optional[str] = ...) -> None: ...

class DiagnoseRequest(_message.Message):
    __slots__ = ("read_files",)
    READ_FILES_FIELD_NUMBER: _ClassVar[int]
    read_files: bool
    def __init__(self, read_files: _Optional[bool] = ...) -> None: ...

class Finding(_message.Message):
    __slots__ = ("part", "status", "message")
    PART_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    part: str
    status: str
    message: str
    def __init__(self, part: _Optional[str] = ..., status: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class DiagnoseResponse(_message.Message):
    __slots__ = ("findings",)
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    findings: _containers.RepeatedCompositeFieldContainer[Finding]
    def __init__(self, findings: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ...) -> None: ...
