"""The ledger tables of triage: corrections, verdicts on duplicates, and what a person last saw."""

import sqlalchemy as sa

from lore_pipelines.storage.ledger.schema import UtcDateTime, metadata

triage_corrections = sa.Table(
    "triage_corrections",
    metadata,
    sa.Column("item_id", sa.Text, primary_key=True),
    sa.Column("field", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
    sa.Column("corrected_at", UtcDateTime, nullable=False),
)

# A pair has one row, in either order. If they are duplicates, `other_id` is the one to keep.
duplicate_verdicts = sa.Table(
    "duplicate_verdicts",
    metadata,
    sa.Column("item_id", sa.Text, primary_key=True),
    sa.Column("other_id", sa.Text, primary_key=True),
    sa.Column("is_duplicate", sa.Boolean, nullable=False),
    sa.Column("corrected_at", UtcDateTime, nullable=False),
)

triage_snapshots = sa.Table(
    "triage_snapshots",
    metadata,
    sa.Column("project", sa.Text, primary_key=True),
    sa.Column("taken_at", UtcDateTime, nullable=False),
    sa.Column("items", sa.JSON, nullable=False),
)
