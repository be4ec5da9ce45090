"""The ledger table that records each raw tracker payload and where it was found."""

import sqlalchemy as sa

from lore_pipelines.storage.ledger.schema import UtcDateTime, metadata

# A row is never deleted, so every version of an item that Lore has read can still be found.
tracker_payloads = sa.Table(
    "tracker_payloads",
    metadata,
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("location", sa.Text, primary_key=True, comment="A file of an export, or an item of a server."),
    sa.Column("sha256", sa.Text, primary_key=True),
    sa.Column("stamp", sa.Text, nullable=False, comment="Tells whether the location has changed since."),
    sa.Column("is_current", sa.Boolean, nullable=False),
    sa.Column("seen_at", UtcDateTime, nullable=False),
)
