"""The first tables, and the registry's id."""

import uuid

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "audit",
        sa.Column("sequence", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("team", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("sequence"),
    )
    op.create_table(
        "expert_keys",
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("team", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("public_key", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.Column("retired_at", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("fingerprint", "team"),
    )
    op.create_table(
        "head",
        sa.Column("registry_id", sa.Text(), nullable=False),
        sa.Column("sequence", sa.BigInteger(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("registry_id"),
    )
    op.create_table(
        "links",
        sa.Column("parent", sa.Text(), nullable=False),
        sa.Column("child", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("parent", "child"),
    )
    op.create_index(op.f("ix_links_child"), "links", ["child"], unique=False)
    op.create_table(
        "rule_sets",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("team", sa.Text(), nullable=False),
        sa.Column("quorum", sa.Integer(), nullable=False),
        sa.Column("exclude_author", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "rule_texts",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("source", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "tokens",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("roles", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.Column("revoked_at", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("name"),
        sa.UniqueConstraint("hash"),
    )
    op.create_table(
        "shares",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("team", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["name"],
            ["rule_sets.name"],
        ),
        sa.PrimaryKeyConstraint("name", "team"),
    )
    op.create_index(op.f("ix_shares_team"), "shares", ["team"], unique=False)
    op.create_table(
        "versions",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("ref", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("team", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.Column("features", sa.Text(), nullable=False),
        sa.Column("actions", sa.Text(), nullable=False),
        sa.Column("revocation_reason", sa.Text(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("quorum", sa.Integer(), nullable=False),
        sa.Column("exclude_author", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["digest"],
            ["rule_texts.digest"],
        ),
        sa.ForeignKeyConstraint(
            ["name"],
            ["rule_sets.name"],
        ),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("name", "version"),
        sa.UniqueConstraint("ref"),
    )
    op.create_index(op.f("ix_versions_digest"), "versions", ["digest"], unique=False)
    op.create_index("versions_by_name", "versions", ["name", "number"], unique=False)
    op.create_index("versions_by_team", "versions", ["team", "number"], unique=False)
    op.create_table(
        "alias_moves",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("version_number", SERIAL, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("alias", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("moved_at", sa.Text(), nullable=False),
        sa.Column("undo_to", SERIAL, nullable=True),
        sa.Column("current", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["undo_to"],
            ["alias_moves.number"],
        ),
        sa.ForeignKeyConstraint(
            ["version_number"],
            ["versions.number"],
        ),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index(op.f("ix_alias_moves_version_number"), "alias_moves", ["version_number"], unique=False)
    op.create_index("moves_by_alias", "alias_moves", ["name", "alias", "number"], unique=False)
    op.create_table(
        "artifacts",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("version_number", SERIAL, nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("team", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.Column("details_json", sa.Text(), nullable=False),
        sa.Column("draft", sa.Boolean(), nullable=False),
        sa.Column("self_declared", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_number"],
            ["versions.number"],
        ),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("id"),
    )
    op.create_index("artifacts_by_digest", "artifacts", ["digest"], unique=False)
    op.create_index("artifacts_by_kind", "artifacts", ["kind", "number"], unique=False)
    op.create_index("artifacts_by_team", "artifacts", ["team", "kind", "number"], unique=False)
    op.create_index(op.f("ix_artifacts_version_number"), "artifacts", ["version_number"], unique=False)
    op.create_table(
        "jobs",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("version_number", SERIAL, nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("team", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.Column("spec_json", sa.Text(), nullable=False),
        sa.Column("output_name", sa.Text(), nullable=False),
        sa.Column("finished_at", sa.Text(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("error_kind", sa.Text(), nullable=True),
        sa.Column("request_id", sa.Text(), nullable=True),
        sa.Column("result_json", sa.Text(), nullable=True),
        sa.Column("episodes_json", sa.Text(), nullable=True),
        sa.Column("draft", sa.Boolean(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("losses", sa.Integer(), nullable=False),
        sa.Column("lease_ends", sa.Double(), nullable=True),
        sa.Column("progress", sa.LargeBinary(), nullable=False),
        sa.Column("imports", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_number"],
            ["versions.number"],
        ),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("author", "request_id"),
        sa.UniqueConstraint("id"),
    )
    op.create_index(op.f("ix_jobs_version_number"), "jobs", ["version_number"], unique=False)
    op.create_index("jobs_by_kind", "jobs", ["kind", "number"], unique=False)
    op.create_index("jobs_by_status", "jobs", ["status", "number"], unique=False)
    op.create_index("jobs_by_team", "jobs", ["team", "number"], unique=False)
    op.create_table(
        "reviews",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("version_number", SERIAL, nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_number"],
            ["versions.number"],
        ),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index(op.f("ix_reviews_version_number"), "reviews", ["version_number"], unique=False)
    op.create_table(
        "signatures",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("version_number", SERIAL, nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("public_key", sa.Text(), nullable=False),
        sa.Column("signature", sa.Text(), nullable=False),
        sa.Column("signed_at", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_number"],
            ["versions.number"],
        ),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("version_number", "fingerprint"),
    )
    op.create_index(op.f("ix_signatures_fingerprint"), "signatures", ["fingerprint"], unique=False)
    op.create_index(op.f("ix_signatures_version_number"), "signatures", ["version_number"], unique=False)
    first_head = sa.text("INSERT INTO head (registry_id, sequence, hash) VALUES (:id, 0, :hash)")
    op.execute(first_head.bindparams(id=uuid.uuid4().hex, hash="0" * 64))
