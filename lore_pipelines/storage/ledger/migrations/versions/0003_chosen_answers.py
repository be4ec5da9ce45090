"""Records when each model answer was put to use, so that the settings do not decide which one is in use."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("model_answers", sa.Column("chosen_at", sa.DateTime()))
