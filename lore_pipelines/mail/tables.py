"""The ledger tables for mail: where originals were found, imported files, Contacts, and thread edits."""

import sqlalchemy as sa

from lore_pipelines.storage.ledger.schema import UtcDateTime, metadata

# One row for each place where an original was found. A row is never deleted, so a message stays archived when
# its source loses it.
mail_sightings = sa.Table(
    "mail_sightings",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("folder", sa.Text, nullable=False),
    sa.Column("location", sa.Text, nullable=False),
    sa.Column("sha256", sa.Text, nullable=False),
    sa.Column("month", sa.Text, nullable=False),
    sa.Column("fallback_date", UtcDateTime),
    # "kin" holds `HeaderSummary.header_hash`.
    sa.Column(
        "kin", sa.Text, index=True, comment="Only without a Date header: equal for copies of a message."
    ),
    sa.Column("conversation_id", sa.Text),
    sa.UniqueConstraint("sha256", "source", "location"),
    # A covering index for the months' fingerprints, which every sync computes.
    sa.Index("ix_mail_sightings_month", "month", "sha256", "fallback_date", "conversation_id"),
)

mail_files = sa.Table(
    "mail_files",
    metadata,
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("location", sa.Text, primary_key=True),
    sa.Column("stamp", sa.Text, nullable=False, comment="Size and time when it was read without a failure."),
)

contacts = sa.Table(
    "contacts",
    metadata,
    sa.Column("address", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("company", sa.Text),
    sa.Column("is_placeholder", sa.Boolean, nullable=False),
)

thread_edits = sa.Table(
    "thread_edits",
    metadata,
    sa.Column("communication_id", sa.Text, primary_key=True),
    sa.Column("is_split", sa.Boolean, nullable=False, comment="Cut off from the message that it answers."),
    sa.Column("joined_to", sa.Text, comment="A Communication whose thread it was put in."),
)
