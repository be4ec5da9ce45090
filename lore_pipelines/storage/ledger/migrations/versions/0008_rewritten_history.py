"""Keeps what recognises a commit after it is rewritten, and a repository after it is moved or cloned."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "commit_sketches",
        sa.Column("repository", sa.Text(), nullable=False),
        sa.Column("sha", sa.Text(), nullable=False),
        sa.Column("sketch", sa.JSON(), nullable=False),
        sa.Column("successor", sa.Text(), nullable=True),
        sa.Column("share", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("repository", "sha", name=op.f("pk_commit_sketches")),
    )
    op.create_table(
        "repository_identities",
        sa.Column("repository", sa.Text(), nullable=False),
        sa.Column("original", sa.Text(), nullable=False),
        sa.Column("landmarks", sa.JSON(), nullable=False),
        sa.Column("site", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("repository", name=op.f("pk_repository_identities")),
    )
