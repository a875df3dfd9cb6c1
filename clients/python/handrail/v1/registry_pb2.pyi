from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class RuleVersion(_message.Message):
    __slots__ = ("ref", "name", "version", "digest", "origin", "status", "quorum", "exclude_author", "author", "message", "created_at", "features", "actions", "size", "aliases", "revocation_reason", "source", "signatures", "reviews", "awaiting", "warning")
    REF_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    QUORUM_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_AUTHOR_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    REVOCATION_REASON_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SIGNATURES_FIELD_NUMBER: _ClassVar[int]
    REVIEWS_FIELD_NUMBER: _ClassVar[int]
    AWAITING_FIELD_NUMBER: _ClassVar[int]
    WARNING_FIELD_NUMBER: _ClassVar[int]
    ref: str
    name: str
    version: int
    digest: str
    origin: str
    status: str
    quorum: int
    exclude_author: bool
    author: str
    message: str
    created_at: str
    features: _containers.RepeatedScalarFieldContainer[str]
    actions: _containers.RepeatedScalarFieldContainer[str]
    size: int
    aliases: _containers.RepeatedScalarFieldContainer[str]
    revocation_reason: str
    source: bytes
    signatures: _containers.RepeatedCompositeFieldContainer[Signature]
    reviews: _containers.RepeatedCompositeFieldContainer[Review]
    awaiting: _containers.RepeatedScalarFieldContainer[str]
    warning: str
    def __init__(self, ref: _Optional[str] = ..., name: _Optional[str] = ..., version: _Optional[int] = ..., digest: _Optional[str] = ..., origin: _Optional[str] = ..., status: _Optional[str] = ..., quorum: _Optional[int] = ..., exclude_author: _Optional[bool] = ..., author: _Optional[str] = ..., message: _Optional[str] = ..., created_at: _Optional[str] = ..., features: _Optional[_Iterable[str]] = ..., actions: _Optional[_Iterable[str]] = ..., size: _Optional[int] = ..., aliases: _Optional[_Iterable[str]] = ..., revocation_reason: _Optional[str] = ..., source: _Optional[bytes] = ..., signatures: _Optional[_Iterable[_Union[Signature, _Mapping]]] = ..., reviews: _Optional[_Iterable[_Union[Review, _Mapping]]] = ..., awaiting: _Optional[_Iterable[str]] = ..., warning: _Optional[str] = ...) -> None: ...

class Signature(_message.Message):
    __slots__ = ("person", "fingerprint", "public_key", "signature", "signed_at", "counts", "revoked")
    PERSON_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    SIGNED_AT_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    REVOKED_FIELD_NUMBER: _ClassVar[int]
    person: str
    fingerprint: str
    public_key: str
    signature: str
    signed_at: str
    counts: bool
    revoked: bool
    def __init__(self, person: _Optional[str] = ..., fingerprint: _Optional[str] = ..., public_key: _Optional[str] = ..., signature: _Optional[str] = ..., signed_at: _Optional[str] = ..., counts: _Optional[bool] = ..., revoked: _Optional[bool] = ...) -> None: ...

class Review(_message.Message):
    __slots__ = ("person", "verdict", "text", "created_at")
    PERSON_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    person: str
    verdict: str
    text: str
    created_at: str
    def __init__(self, person: _Optional[str] = ..., verdict: _Optional[str] = ..., text: _Optional[str] = ..., created_at: _Optional[str] = ...) -> None: ...

class Page(_message.Message):
    __slots__ = ("size", "after")
    SIZE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    size: int
    after: int
    def __init__(self, size: _Optional[int] = ..., after: _Optional[int] = ...) -> None: ...

class Impact(_message.Message):
    __slots__ = ("versions", "policies", "derived_rules", "stopped_jobs", "aliases")
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    POLICIES_FIELD_NUMBER: _ClassVar[int]
    DERIVED_RULES_FIELD_NUMBER: _ClassVar[int]
    STOPPED_JOBS_FIELD_NUMBER: _ClassVar[int]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    versions: _containers.RepeatedScalarFieldContainer[str]
    policies: _containers.RepeatedScalarFieldContainer[str]
    derived_rules: _containers.RepeatedScalarFieldContainer[str]
    stopped_jobs: _containers.RepeatedScalarFieldContainer[str]
    aliases: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, versions: _Optional[_Iterable[str]] = ..., policies: _Optional[_Iterable[str]] = ..., derived_rules: _Optional[_Iterable[str]] = ..., stopped_jobs: _Optional[_Iterable[str]] = ..., aliases: _Optional[_Iterable[str]] = ...) -> None: ...

class PushRulesRequest(_message.Message):
    __slots__ = ("name", "source", "message", "parent", "expected_version")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_VERSION_FIELD_NUMBER: _ClassVar[int]
    name: str
    source: bytes
    message: str
    parent: str
    expected_version: int
    def __init__(self, name: _Optional[str] = ..., source: _Optional[bytes] = ..., message: _Optional[str] = ..., parent: _Optional[str] = ..., expected_version: _Optional[int] = ...) -> None: ...

class PushRulesResponse(_message.Message):
    __slots__ = ("rules",)
    RULES_FIELD_NUMBER: _ClassVar[int]
    rules: RuleVersion
    def __init__(self, rules: _Optional[_Union[RuleVersion, _Mapping]] = ...) -> None: ...

class ImportRulesRequest(_message.Message):
    __slots__ = ("rules", "allow_draft")
    RULES_FIELD_NUMBER: _ClassVar[int]
    ALLOW_DRAFT_FIELD_NUMBER: _ClassVar[int]
    rules: RuleVersion
    allow_draft: bool
    def __init__(self, rules: _Optional[_Union[RuleVersion, _Mapping]] = ..., allow_draft: _Optional[bool] = ...) -> None: ...

class ImportRulesResponse(_message.Message):
    __slots__ = ("rules",)
    RULES_FIELD_NUMBER: _ClassVar[int]
    rules: RuleVersion
    def __init__(self, rules: _Optional[_Union[RuleVersion, _Mapping]] = ...) -> None: ...

class GetRulesRequest(_message.Message):
    __slots__ = ("ref",)
    REF_FIELD_NUMBER: _ClassVar[int]
    ref: str
    def __init__(self, ref: _Optional[str] = ...) -> None: ...

class GetRulesResponse(_message.Message):
    __slots__ = ("rules",)
    RULES_FIELD_NUMBER: _ClassVar[int]
    rules: RuleVersion
    def __init__(self, rules: _Optional[_Union[RuleVersion, _Mapping]] = ...) -> None: ...

class ListRulesRequest(_message.Message):
    __slots__ = ("name", "page")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    name: str
    page: Page
    def __init__(self, name: _Optional[str] = ..., page: _Optional[_Union[Page, _Mapping]] = ...) -> None: ...

class ListRulesResponse(_message.Message):
    __slots__ = ("items", "next")
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    NEXT_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[RuleVersion]
    next: int
    def __init__(self, items: _Optional[_Iterable[_Union[RuleVersion, _Mapping]]] = ..., next: _Optional[int] = ...) -> None: ...

class ShareRulesRequest(_message.Message):
    __slots__ = ("name", "team", "stop")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    name: str
    team: str
    stop: bool
    def __init__(self, name: _Optional[str] = ..., team: _Optional[str] = ..., stop: _Optional[bool] = ...) -> None: ...

class ShareRulesResponse(_message.Message):
    __slots__ = ("name", "shared_with")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SHARED_WITH_FIELD_NUMBER: _ClassVar[int]
    name: str
    shared_with: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., shared_with: _Optional[_Iterable[str]] = ...) -> None: ...

class SignRulesRequest(_message.Message):
    __slots__ = ("ref", "signature")
    REF_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    ref: str
    signature: str
    def __init__(self, ref: _Optional[str] = ..., signature: _Optional[str] = ...) -> None: ...

class SignRulesResponse(_message.Message):
    __slots__ = ("rules",)
    RULES_FIELD_NUMBER: _ClassVar[int]
    rules: RuleVersion
    def __init__(self, rules: _Optional[_Union[RuleVersion, _Mapping]] = ...) -> None: ...

class ReviewRulesRequest(_message.Message):
    __slots__ = ("ref", "verdict", "text")
    REF_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    ref: str
    verdict: str
    text: str
    def __init__(self, ref: _Optional[str] = ..., verdict: _Optional[str] = ..., text: _Optional[str] = ...) -> None: ...

class ReviewRulesResponse(_message.Message):
    __slots__ = ("rules",)
    RULES_FIELD_NUMBER: _ClassVar[int]
    rules: RuleVersion
    def __init__(self, rules: _Optional[_Union[RuleVersion, _Mapping]] = ...) -> None: ...

class SetQuorumRequest(_message.Message):
    __slots__ = ("name", "quorum", "exclude_author")
    NAME_FIELD_NUMBER: _ClassVar[int]
    QUORUM_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_AUTHOR_FIELD_NUMBER: _ClassVar[int]
    name: str
    quorum: int
    exclude_author: bool
    def __init__(self, name: _Optional[str] = ..., quorum: _Optional[int] = ..., exclude_author: _Optional[bool] = ...) -> None: ...

class SetQuorumResponse(_message.Message):
    __slots__ = ("name", "quorum", "exclude_author", "warning")
    NAME_FIELD_NUMBER: _ClassVar[int]
    QUORUM_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_AUTHOR_FIELD_NUMBER: _ClassVar[int]
    WARNING_FIELD_NUMBER: _ClassVar[int]
    name: str
    quorum: int
    exclude_author: bool
    warning: str
    def __init__(self, name: _Optional[str] = ..., quorum: _Optional[int] = ..., exclude_author: _Optional[bool] = ..., warning: _Optional[str] = ...) -> None: ...

class RevokeRulesRequest(_message.Message):
    __slots__ = ("ref", "reason")
    REF_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    ref: str
    reason: str
    def __init__(self, ref: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class RevokeRulesResponse(_message.Message):
    __slots__ = ("impact",)
    IMPACT_FIELD_NUMBER: _ClassVar[int]
    impact: Impact
    def __init__(self, impact: _Optional[_Union[Impact, _Mapping]] = ...) -> None: ...

class AliasMove(_message.Message):
    __slots__ = ("name", "alias", "version", "digest", "person", "moved_at")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    PERSON_FIELD_NUMBER: _ClassVar[int]
    MOVED_AT_FIELD_NUMBER: _ClassVar[int]
    name: str
    alias: str
    version: int
    digest: str
    person: str
    moved_at: str
    def __init__(self, name: _Optional[str] = ..., alias: _Optional[str] = ..., version: _Optional[int] = ..., digest: _Optional[str] = ..., person: _Optional[str] = ..., moved_at: _Optional[str] = ...) -> None: ...

class MoveAliasRequest(_message.Message):
    __slots__ = ("ref", "alias", "expected_version")
    REF_FIELD_NUMBER: _ClassVar[int]
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_VERSION_FIELD_NUMBER: _ClassVar[int]
    ref: str
    alias: str
    expected_version: int
    def __init__(self, ref: _Optional[str] = ..., alias: _Optional[str] = ..., expected_version: _Optional[int] = ...) -> None: ...

class MoveAliasResponse(_message.Message):
    __slots__ = ("move",)
    MOVE_FIELD_NUMBER: _ClassVar[int]
    move: AliasMove
    def __init__(self, move: _Optional[_Union[AliasMove, _Mapping]] = ...) -> None: ...

class RollBackAliasRequest(_message.Message):
    __slots__ = ("ref", "expected_version")
    REF_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_VERSION_FIELD_NUMBER: _ClassVar[int]
    ref: str
    expected_version: int
    def __init__(self, ref: _Optional[str] = ..., expected_version: _Optional[int] = ...) -> None: ...

class RollBackAliasResponse(_message.Message):
    __slots__ = ("move",)
    MOVE_FIELD_NUMBER: _ClassVar[int]
    move: AliasMove
    def __init__(self, move: _Optional[_Union[AliasMove, _Mapping]] = ...) -> None: ...

class GetAliasHistoryRequest(_message.Message):
    __slots__ = ("ref", "at")
    REF_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    ref: str
    at: str
    def __init__(self, ref: _Optional[str] = ..., at: _Optional[str] = ...) -> None: ...

class GetAliasHistoryResponse(_message.Message):
    __slots__ = ("moves",)
    MOVES_FIELD_NUMBER: _ClassVar[int]
    moves: _containers.RepeatedCompositeFieldContainer[AliasMove]
    def __init__(self, moves: _Optional[_Iterable[_Union[AliasMove, _Mapping]]] = ...) -> None: ...

class PredictRequest(_message.Message):
    __slots__ = ("ref", "state", "categories", "allow_draft")
    class CategoriesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: str
        def __init__(self, key: _Optional[int] = ..., value: _Optional[str] = ...) -> None: ...
    REF_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    ALLOW_DRAFT_FIELD_NUMBER: _ClassVar[int]
    ref: str
    state: _containers.RepeatedScalarFieldContainer[float]
    categories: _containers.ScalarMap[int, str]
    allow_draft: bool
    def __init__(self, ref: _Optional[str] = ..., state: _Optional[_Iterable[float]] = ..., categories: _Optional[_Mapping[int, str]] = ..., allow_draft: _Optional[bool] = ...) -> None: ...

class PredictResponse(_message.Message):
    __slots__ = ("action", "fired", "forbidden", "digest", "ref", "draft")
    ACTION_FIELD_NUMBER: _ClassVar[int]
    FIRED_FIELD_NUMBER: _ClassVar[int]
    FORBIDDEN_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    REF_FIELD_NUMBER: _ClassVar[int]
    DRAFT_FIELD_NUMBER: _ClassVar[int]
    action: str
    fired: _containers.RepeatedCompositeFieldContainer[FiredRule]
    forbidden: _containers.RepeatedScalarFieldContainer[str]
    digest: str
    ref: str
    draft: bool
    def __init__(self, action: _Optional[str] = ..., fired: _Optional[_Iterable[_Union[FiredRule, _Mapping]]] = ..., forbidden: _Optional[_Iterable[str]] = ..., digest: _Optional[str] = ..., ref: _Optional[str] = ..., draft: _Optional[bool] = ...) -> None: ...

class FiredRule(_message.Message):
    __slots__ = ("index", "line", "text")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    index: int
    line: int
    text: str
    def __init__(self, index: _Optional[int] = ..., line: _Optional[int] = ..., text: _Optional[str] = ...) -> None: ...

class Names(_message.Message):
    __slots__ = ("names",)
    NAMES_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, names: _Optional[_Iterable[str]] = ...) -> None: ...

class PredictBatchRequest(_message.Message):
    __slots__ = ("ref", "states", "width", "categories", "allow_draft", "explain")
    class CategoriesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: Names
        def __init__(self, key: _Optional[int] = ..., value: _Optional[_Union[Names, _Mapping]] = ...) -> None: ...
    REF_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    ALLOW_DRAFT_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    ref: str
    states: bytes
    width: int
    categories: _containers.MessageMap[int, Names]
    allow_draft: bool
    explain: bool
    def __init__(self, ref: _Optional[str] = ..., states: _Optional[bytes] = ..., width: _Optional[int] = ..., categories: _Optional[_Mapping[int, Names]] = ..., allow_draft: _Optional[bool] = ..., explain: _Optional[bool] = ...) -> None: ...

class PredictBatchResponse(_message.Message):
    __slots__ = ("actions", "action_names", "fired", "rules", "forbidden", "digest", "ref", "draft")
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    ACTION_NAMES_FIELD_NUMBER: _ClassVar[int]
    FIRED_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    FORBIDDEN_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    REF_FIELD_NUMBER: _ClassVar[int]
    DRAFT_FIELD_NUMBER: _ClassVar[int]
    actions: bytes
    action_names: _containers.RepeatedScalarFieldContainer[str]
    fired: bytes
    rules: _containers.RepeatedCompositeFieldContainer[FiredRule]
    forbidden: bytes
    digest: str
    ref: str
    draft: bool
    def __init__(self, actions: _Optional[bytes] = ..., action_names: _Optional[_Iterable[str]] = ..., fired: _Optional[bytes] = ..., rules: _Optional[_Iterable[_Union[FiredRule, _Mapping]]] = ..., forbidden: _Optional[bytes] = ..., digest: _Optional[str] = ..., ref: _Optional[str] = ..., draft: _Optional[bool] = ...) -> None: ...

class PredictStreamRequest(_message.Message):
    __slots__ = ("request",)
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    request: PredictRequest
    def __init__(self, request: _Optional[_Union[PredictRequest, _Mapping]] = ...) -> None: ...

class PredictStreamResponse(_message.Message):
    __slots__ = ("response",)
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    response: PredictResponse
    def __init__(self, response: _Optional[_Union[PredictResponse, _Mapping]] = ...) -> None: ...
