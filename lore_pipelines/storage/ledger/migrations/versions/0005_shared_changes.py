"""Lets the sets of one Review Item share their changes, and adds indexes for routing.

Each stored change stays in its one set, under its number.
"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("last_set_id", "position", "decided_in"):
        op.add_column("proposed_changes", sa.Column(name, sa.Integer))
    op.execute("UPDATE proposed_changes SET last_set_id = change_set_id, position = number")
    op.create_index(op.f("ix_proposed_changes_last_set_id"), "proposed_changes", ["last_set_id"])
    op.create_index(
        "ix_classification_decisions_outcome", "classification_decisions", ["outcome", "is_current"]
    )
    op.create_index(op.f("ix_review_items_matter_code"), "review_items", ["matter_code"])
