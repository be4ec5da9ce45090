"""Keeps the marks of erased mail, and erasures that are under way."""

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    pass
