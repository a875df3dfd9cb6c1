"""The tables. A change here needs a migration, which a test compares with this file.

Times are RFC 3339 text in UTC, which sorts, and reads the same from SQLite and PostgreSQL.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

REVISION = "0001"
metadata = MetaData()
_Serial = BigInteger().with_variant(Integer, "sqlite")


def _number() -> Column[int]:
    """The order in which rows were made, which lists page through."""
    return Column("number", _Serial, primary_key=True)


def _texts(*names: str, nullable: bool = False) -> list[Column[str]]:
    return [Column(name, Text, nullable=nullable) for name in names]


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _version(*, nullable: bool = False) -> Column[int]:
    return Column("version_number", _Serial, ForeignKey("versions.number"), nullable=nullable, index=True)


# One row. Every write locks it first, which puts writes and their audit entries in one order.
head = Table(
    "head",
    metadata,
    Column("registry_id", Text, primary_key=True),
    _required("sequence", BigInteger),
    *_texts("hash"),
)

audit = Table(
    "audit",
    metadata,
    Column("sequence", BigInteger, primary_key=True, autoincrement=False),
    *_texts("team", "subject", "text", "hash"),
)

tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("hash", Text, nullable=False, unique=True),
    *_texts("person", "roles", "created_at"),
    *_texts("revoked_at", nullable=True),
)

expert_keys = Table(
    "expert_keys",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    Column("team", Text, primary_key=True),
    *_texts("person", "public_key", "status", "created_at"),
    *_texts("retired_at", nullable=True),
)

rule_sets = Table(
    "rule_sets",
    metadata,
    Column("name", Text, primary_key=True),
    *_texts("team"),
    _required("quorum", Integer),
    _required("exclude_author", Boolean),
)

shares = Table(
    "shares",
    metadata,
    Column("name", Text, ForeignKey("rule_sets.name"), primary_key=True),
    Column("team", Text, primary_key=True, index=True),
)

rule_texts = Table(
    "rule_texts",
    metadata,
    Column("digest", Text, primary_key=True),
    _required("source", LargeBinary),
)

versions = Table(
    "versions",
    metadata,
    _number(),
    Column("ref", Text, nullable=False, unique=True),
    Column("name", Text, ForeignKey("rule_sets.name"), nullable=False),
    _required("version", Integer),
    Column("digest", Text, ForeignKey("rule_texts.digest"), nullable=False, index=True),
    *_texts("team", "origin", "status", "author", "message", "created_at", "features", "actions"),
    *_texts("revocation_reason"),
    _required("size", Integer),
    _required("quorum", Integer),
    _required("exclude_author", Boolean),
    UniqueConstraint("name", "version"),
    Index("versions_by_name", "name", "number"),
    Index("versions_by_team", "team", "number"),
)

signatures = Table(
    "signatures",
    metadata,
    _number(),
    _version(),
    Column("fingerprint", Text, nullable=False, index=True),
    *_texts("public_key", "signature", "signed_at"),
    UniqueConstraint("version_number", "fingerprint"),
)

reviews = Table(
    "reviews", metadata, _number(), _version(), *_texts("person", "verdict", "text", "created_at")
)

alias_moves = Table(
    "alias_moves",
    metadata,
    _number(),
    _version(),
    *_texts("name", "alias", "person", "moved_at"),
    # The move whose target a rollback returns to.
    Column("undo_to", _Serial, ForeignKey("alias_moves.number")),
    _required("current", Boolean),
    Index("moves_by_alias", "name", "alias", "number"),
)

artifacts = Table(
    "artifacts",
    metadata,
    _number(),
    Column("id", Text, nullable=False, unique=True),
    _version(nullable=True),
    *_texts("kind", "team", "name", "digest", "author", "created_at", "details_json"),
    _required("draft", Boolean),
    _required("self_declared", Boolean),
    Index("artifacts_by_kind", "kind", "number"),
    Index("artifacts_by_team", "team", "kind", "number"),
    Index("artifacts_by_digest", "digest"),
)

jobs = Table(
    "jobs",
    metadata,
    _number(),
    Column("id", Text, nullable=False, unique=True),
    _version(nullable=True),
    *_texts("kind", "team", "status", "author", "created_at", "spec_json", "output_name"),
    *_texts(
        "finished_at", "error", "error_kind", "request_id", "result_json", "episodes_json", nullable=True
    ),
    _required("draft", Boolean),
    _required("attempt", Integer),
    # The attempts whose process or worker died.
    _required("losses", Integer),
    Column("lease_ends", Double),
    # Progress and Imports messages.
    _required("progress", LargeBinary),
    _required("imports", LargeBinary),
    UniqueConstraint("author", "request_id"),
    Index("jobs_by_status", "status", "number"),
    Index("jobs_by_kind", "kind", "number"),
    Index("jobs_by_team", "team", "number"),
)

# Lineage: `child` was made from `parent`. Each is a ref or an id.
links = Table(
    "links",
    metadata,
    Column("parent", Text, primary_key=True),
    Column("child", Text, primary_key=True, index=True),
)
