"""Adds what lets a sync skip old mail: a version for each month, a bookmark for each mbox, and an index."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "mail_months",
        sa.Column("month", sa.Text(), nullable=False),
        sa.Column(
            "version", sa.Text(), nullable=False, comment="Changes when the month must be archived again."
        ),
        sa.PrimaryKeyConstraint("month", name=op.f("pk_mail_months")),
    )
    op.execute(
        "INSERT INTO mail_months SELECT month, CAST(max(id) AS TEXT) FROM mail_sightings GROUP BY month"
    )
    bookmark = sa.Column("bookmark", sa.JSON(none_as_null=True), comment="For an mbox, how far it was read.")
    op.add_column("mail_files", bookmark)
    op.create_index("ix_mail_sightings_folder", "mail_sightings", ["source", "folder", "month", "sha256"])
