"""What people have said about the decisions of a repository."""

import sqlalchemy as sa

from lore_pipelines.storage.ledger.schema import UtcDateTime, metadata

decision_corrections = sa.Table(
    "decision_corrections",
    metadata,
    sa.Column("repository", sa.Text, primary_key=True),
    sa.Column("decision_id", sa.Text, primary_key=True),
    sa.Column("review", sa.Text, nullable=False),
    sa.Column("edit", sa.JSON, nullable=False),
    # The decision as the person saw it, which stands in for it if its source or its reading goes.
    sa.Column("seen", sa.JSON, nullable=False),
    sa.Column("corrected_at", UtcDateTime, nullable=False),
)
