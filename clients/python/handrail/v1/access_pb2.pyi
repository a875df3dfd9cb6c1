from handrail.v1 import registry_pb2 as _registry_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Token(_message.Message):
    __slots__ = ("name", "person", "roles", "created_at", "revoked_at")
    class RolesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    PERSON_FIELD_NUMBER: _ClassVar[int]
    ROLES_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    REVOKED_AT_FIELD_NUMBER: _ClassVar[int]
    name: str
    person: str
    roles: _containers.ScalarMap[str, str]
    created_at: str
    revoked_at: str
    def __init__(self, name: _Optional[str] = ..., person: _Optional[str] = ..., roles: _Optional[_Mapping[str, str]] = ..., created_at: _Optional[str] = ..., revoked_at: _Optional[str] = ...) -> None: ...

class ExpertKey(_message.Message):
    __slots__ = ("team", "person", "fingerprint", "public_key", "status", "created_at")
    TEAM_FIELD_NUMBER: _ClassVar[int]
    PERSON_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    team: str
    person: str
    fingerprint: str
    public_key: str
    status: str
    created_at: str
    def __init__(self, team: _Optional[str] = ..., person: _Optional[str] = ..., fingerprint: _Optional[str] = ..., public_key: _Optional[str] = ..., status: _Optional[str] = ..., created_at: _Optional[str] = ...) -> None: ...

class WhoAmIRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class WhoAmIResponse(_message.Message):
    __slots__ = ("identity",)
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    identity: Token
    def __init__(self, identity: _Optional[_Union[Token, _Mapping]] = ...) -> None: ...

class CreateTokenRequest(_message.Message):
    __slots__ = ("name", "person", "roles")
    class RolesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    PERSON_FIELD_NUMBER: _ClassVar[int]
    ROLES_FIELD_NUMBER: _ClassVar[int]
    name: str
    person: str
    roles: _containers.ScalarMap[str, str]
    def __init__(self, name: _Optional[str] = ..., person: _Optional[str] = ..., roles: _Optional[_Mapping[str, str]] = ...) -> None: ...

class CreateTokenResponse(_message.Message):
    __slots__ = ("identity", "token")
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    identity: Token
    token: str
    def __init__(self, identity: _Optional[_Union[Token, _Mapping]] = ..., token: _Optional[str] = ...) -> None: ...

class RevokeTokenRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class RevokeTokenResponse(_message.Message):
    __slots__ = ("identity",)
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    identity: Token
    def __init__(self, identity: _Optional[_Union[Token, _Mapping]] = ...) -> None: ...

class ListTokensRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListTokensResponse(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[Token]
    def __init__(self, items: _Optional[_Iterable[_Union[Token, _Mapping]]] = ...) -> None: ...

class AddExpertKeyRequest(_message.Message):
    __slots__ = ("team", "person", "public_key")
    TEAM_FIELD_NUMBER: _ClassVar[int]
    PERSON_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    team: str
    person: str
    public_key: str
    def __init__(self, team: _Optional[str] = ..., person: _Optional[str] = ..., public_key: _Optional[str] = ...) -> None: ...

class AddExpertKeyResponse(_message.Message):
    __slots__ = ("key",)
    KEY_FIELD_NUMBER: _ClassVar[int]
    key: ExpertKey
    def __init__(self, key: _Optional[_Union[ExpertKey, _Mapping]] = ...) -> None: ...

class RetireExpertKeyRequest(_message.Message):
    __slots__ = ("key", "team")
    KEY_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    key: str
    team: str
    def __init__(self, key: _Optional[str] = ..., team: _Optional[str] = ...) -> None: ...

class RetireExpertKeyResponse(_message.Message):
    __slots__ = ("keys", "warnings")
    KEYS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    keys: _containers.RepeatedCompositeFieldContainer[ExpertKey]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, keys: _Optional[_Iterable[_Union[ExpertKey, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class RevokeExpertKeyRequest(_message.Message):
    __slots__ = ("key", "reason")
    KEY_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    key: str
    reason: str
    def __init__(self, key: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class RevokeExpertKeyResponse(_message.Message):
    __slots__ = ("keys", "warnings", "impact")
    KEYS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    IMPACT_FIELD_NUMBER: _ClassVar[int]
    keys: _containers.RepeatedCompositeFieldContainer[ExpertKey]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    impact: _registry_pb2.Impact
    def __init__(self, keys: _Optional[_Iterable[_Union[ExpertKey, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ..., impact: _Optional[_Union[_registry_pb2.Impact, _Mapping]] = ...) -> None: ...

class ListExpertKeysRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListExpertKeysResponse(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[ExpertKey]
    def __init__(self, items: _Optional[_Iterable[_Union[ExpertKey, _Mapping]]] = ...) -> None: ...
