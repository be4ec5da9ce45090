"""The ledger table of people's corrections to decisions."""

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
