"""Lets a person put one mail in several Projects, and marks the Review Items that cannot wait."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "project_shares",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("communication_id", sa.Text(), nullable=False),
        sa.Column("project_code", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_code"], ["projects.code"], name=op.f("fk_project_shares_project_code_projects")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_project_shares")),
    )
    op.create_index("ix_project_shares_communication_id", "project_shares", ["communication_id"])
    op.add_column(
        "review_items", sa.Column("is_immediate", sa.Boolean, nullable=False, server_default=sa.false())
    )
