"""The table of sources, which are the places that Lore reads."""

import sqlalchemy as sa

from lore_pipelines.storage.ledger.schema import metadata

sources = sa.Table(
    "sources",
    metadata,
    sa.Column("family", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("location", sa.Text, nullable=False),
    sa.Column("scope", sa.Text),
    sa.Column("project", sa.Text),
    sa.Column("secret_env", sa.Text),
    sa.Column("cursor", sa.Text),
)
