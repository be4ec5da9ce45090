"""Keeps how far a tracker has been read."""

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    pass
