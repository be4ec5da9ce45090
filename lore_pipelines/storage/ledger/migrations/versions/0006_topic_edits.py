"""Lets a correction say which of a mail's dates or topics it is about, and reopen only a mail's dates."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_index("ix_proposed_changes_status", "proposed_changes", ["status", "communication_id"])
    for name in ("dates", "types"):
        op.add_column("interpretation_edits", sa.Column(name, sa.JSON(none_as_null=True)))
    op.add_column(
        "settlements", sa.Column("is_redated", sa.Boolean, nullable=False, server_default=sa.false())
    )
