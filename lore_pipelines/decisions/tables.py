"""The ledger tables of people's corrections, and of what keeps those attached to their decisions."""

import sqlalchemy as sa

from lore_pipelines.storage.ledger.schema import UtcDateTime, metadata

decision_corrections = sa.Table(
    "decision_corrections",
    metadata,
    sa.Column("repository", sa.Text, primary_key=True),
    sa.Column("decision_id", sa.Text, primary_key=True),
    sa.Column("review", sa.Text, nullable=False),
    sa.Column("edit", sa.JSON, nullable=False),
    # The decision as the person saw it, which is used if its source or the model's answer disappears.
    sa.Column("seen", sa.JSON, nullable=False),
    sa.Column("corrected_at", UtcDateTime, nullable=False),
)

commit_sketches = sa.Table(
    "commit_sketches",
    metadata,
    sa.Column("repository", sa.Text, primary_key=True),
    sa.Column("sha", sa.Text, primary_key=True),
    sa.Column("sketch", sa.JSON, nullable=False),
    # The commit that it was rewritten as. Null while it is in the history, and if nothing replaced it.
    sa.Column("successor", sa.Text),
    sa.Column("share", sa.Float, nullable=False),
)

repository_identities = sa.Table(
    "repository_identities",
    metadata,
    sa.Column("repository", sa.Text, primary_key=True),
    # The source that this one is a clone or worktree of, or its own name. They share their corrections.
    sa.Column("original", sa.Text, nullable=False),
    # The hashes of its head and of its first commits, when it was last read.
    sa.Column("landmarks", sa.JSON, nullable=False),
    sa.Column("site", sa.Text),
)
