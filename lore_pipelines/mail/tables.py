"""The ledger tables for mail: where originals were found, imported files, Contacts, and thread edits."""

import sqlalchemy as sa

from lore_pipelines.storage.ledger.schema import UtcDateTime, metadata

# One row for each place where an original was found. Only `lore forget` deletes a row, so a message stays
# archived when its source loses it.
mail_sightings = sa.Table(
    "mail_sightings",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("source", sa.Text, nullable=False, doc="The name of the source."),
    sa.Column("folder", sa.Text, nullable=False, doc="The folder, as a mail client would name it."),
    sa.Column("location", sa.Text, nullable=False, doc="A path, `path#NUMBER` in an mbox, or a server's ID."),
    sa.Column("sha256", sa.Text, nullable=False, doc="The hash that identifies the stored original."),
    sa.Column("month", sa.Text, nullable=False),
    sa.Column("fallback_date", UtcDateTime),
    # "kin" holds `HeaderSummary.header_hash`.
    sa.Column(
        "kin", sa.Text, index=True, comment="Only without a Date header: equal for copies of a message."
    ),
    sa.Column("conversation_id", sa.Text),
    sa.UniqueConstraint("sha256", "source", "location"),
    sa.Index("ix_mail_sightings_month", "month", "sha256", "fallback_date", "conversation_id"),
    # A covering index for the counts by folder and month.
    sa.Index("ix_mail_sightings_folder", "source", "folder", "month", "sha256"),
)

# One row for each month that has sightings, so that a sync need not read them all to see what is new.
mail_months = sa.Table(
    "mail_months",
    metadata,
    sa.Column("month", sa.Text, primary_key=True),
    sa.Column("version", sa.Text, nullable=False, comment="Changes when the month must be archived again."),
)

mail_files = sa.Table(
    "mail_files",
    metadata,
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("location", sa.Text, primary_key=True),
    sa.Column("stamp", sa.Text, nullable=False, comment="Size and time when it was read without a failure."),
    sa.Column("bookmark", sa.JSON(none_as_null=True), comment="For an mbox, how far it was read."),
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

# One row for each `lore forget`. Neither table holds an address, a source's name or any words of a mail.
erasures = sa.Table(
    "erasures",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False, doc="`source`, `address` or `mail`."),
    sa.Column("salt", sa.Text, nullable=False, doc="The same in all rows, so that a mail is hashed once."),
    sa.Column("request", sa.Text, nullable=False, doc="A salted hash of what was asked for."),
    sa.Column("erased_at", UtcDateTime, nullable=False),
    sa.Column("messages", sa.Integer, nullable=False),
    sa.Column("quoting", sa.JSON, nullable=False, doc="Why each kept mail was listed, by its ID."),
    sa.Column("remaining", sa.JSON(none_as_null=True), doc="The hashes of what is to go. Null once it has."),
    sqlite_autoincrement=True,
)

erasure_marks = sa.Table(
    "erasure_marks",
    metadata,
    sa.Column("mark", sa.Text, primary_key=True),
    sa.Column("erasure_id", sa.ForeignKey(erasures.c.id, ondelete="CASCADE"), primary_key=True),
)
