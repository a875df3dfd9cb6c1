from handrail.v1 import registry_pb2 as _registry_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Artifact(_message.Message):
    __slots__ = ("id", "kind", "team", "name", "digest", "author", "created_at", "rules", "rules_digest", "draft", "self_declared", "details_json")
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    RULES_DIGEST_FIELD_NUMBER: _ClassVar[int]
    DRAFT_FIELD_NUMBER: _ClassVar[int]
    SELF_DECLARED_FIELD_NUMBER: _ClassVar[int]
    DETAILS_JSON_FIELD_NUMBER: _ClassVar[int]
    id: str
    kind: str
    team: str
    name: str
    digest: str
    author: str
    created_at: str
    rules: str
    rules_digest: str
    draft: bool
    self_declared: bool
    details_json: str
    def __init__(self, id: _Optional[str] = ..., kind: _Optional[str] = ..., team: _Optional[str] = ..., name: _Optional[str] = ..., digest: _Optional[str] = ..., author: _Optional[str] = ..., created_at: _Optional[str] = ..., rules: _Optional[str] = ..., rules_digest: _Optional[str] = ..., draft: _Optional[bool] = ..., self_declared: _Optional[bool] = ..., details_json: _Optional[str] = ...) -> None: ...

class Chunk(_message.Message):
    __slots__ = ("file", "data")
    FILE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    file: int
    data: bytes
    def __init__(self, file: _Optional[int] = ..., data: _Optional[bytes] = ...) -> None: ...

class StoreTraceRequest(_message.Message):
    __slots__ = ("team", "name", "details_json", "chunk")
    TEAM_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    DETAILS_JSON_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    team: str
    name: str
    details_json: str
    chunk: Chunk
    def __init__(self, team: _Optional[str] = ..., name: _Optional[str] = ..., details_json: _Optional[str] = ..., chunk: _Optional[_Union[Chunk, _Mapping]] = ...) -> None: ...

class StoreTraceResponse(_message.Message):
    __slots__ = ("trace",)
    TRACE_FIELD_NUMBER: _ClassVar[int]
    trace: Artifact
    def __init__(self, trace: _Optional[_Union[Artifact, _Mapping]] = ...) -> None: ...

class StoreTeacherRequest(_message.Message):
    __slots__ = ("team", "name", "details_json", "chunk")
    TEAM_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    DETAILS_JSON_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    team: str
    name: str
    details_json: str
    chunk: Chunk
    def __init__(self, team: _Optional[str] = ..., name: _Optional[str] = ..., details_json: _Optional[str] = ..., chunk: _Optional[_Union[Chunk, _Mapping]] = ...) -> None: ...

class StoreTeacherResponse(_message.Message):
    __slots__ = ("teacher",)
    TEACHER_FIELD_NUMBER: _ClassVar[int]
    teacher: Artifact
    def __init__(self, teacher: _Optional[_Union[Artifact, _Mapping]] = ...) -> None: ...

class DeclarePolicyRequest(_message.Message):
    __slots__ = ("team", "name", "digest", "rules", "allow_draft", "details_json")
    TEAM_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    ALLOW_DRAFT_FIELD_NUMBER: _ClassVar[int]
    DETAILS_JSON_FIELD_NUMBER: _ClassVar[int]
    team: str
    name: str
    digest: str
    rules: str
    allow_draft: bool
    details_json: str
    def __init__(self, team: _Optional[str] = ..., name: _Optional[str] = ..., digest: _Optional[str] = ..., rules: _Optional[str] = ..., allow_draft: _Optional[bool] = ..., details_json: _Optional[str] = ...) -> None: ...

class DeclarePolicyResponse(_message.Message):
    __slots__ = ("policy",)
    POLICY_FIELD_NUMBER: _ClassVar[int]
    policy: Artifact
    def __init__(self, policy: _Optional[_Union[Artifact, _Mapping]] = ...) -> None: ...

class GetArtifactRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class GetArtifactResponse(_message.Message):
    __slots__ = ("artifact",)
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    artifact: Artifact
    def __init__(self, artifact: _Optional[_Union[Artifact, _Mapping]] = ...) -> None: ...

class ListArtifactsRequest(_message.Message):
    __slots__ = ("kind", "page")
    KIND_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    kind: str
    page: _registry_pb2.Page
    def __init__(self, kind: _Optional[str] = ..., page: _Optional[_Union[_registry_pb2.Page, _Mapping]] = ...) -> None: ...

class ListArtifactsResponse(_message.Message):
    __slots__ = ("items", "next")
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    NEXT_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[Artifact]
    next: int
    def __init__(self, items: _Optional[_Iterable[_Union[Artifact, _Mapping]]] = ..., next: _Optional[int] = ...) -> None: ...

class DownloadRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class DownloadResponse(_message.Message):
    __slots__ = ("digest", "data")
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    digest: str
    data: bytes
    def __init__(self, digest: _Optional[str] = ..., data: _Optional[bytes] = ...) -> None: ...
