"""Upgrades to store formats that do not exist yet, simulated by adding a migration or raising a version."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from lore_pipelines.home import Home
from lore_pipelines.operations.backup import back_up
from lore_pipelines.operations.restore import restore
from lore_pipelines.storage import index, lake
from lore_pipelines.storage.ledger import database

MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{last}"

def upgrade():
    with op.batch_alter_table("projects", recreate="always") as table:
        table.add_column(sa.Column("colour", sa.Text))
    {more}
"""


@pytest.fixture
def add_migration(tmp_path, monkeypatch):
    def add(more=""):
        folder = shutil.copytree(database.MIGRATIONS, tmp_path / "migrations")
        last = max(path.name[:4] for path in (folder / "versions").glob("[0-9]*.py"))
        (folder / "versions" / "9000_colour.py").write_text(MIGRATION.format(last=last, more=more))
        monkeypatch.setattr(database, "MIGRATIONS", folder)

    return add


def dump(path):
    with closing(sqlite3.connect(path)) as ledger:
        return list(ledger.iterdump())


def test_an_older_ledger_is_copied_and_then_migrated_with_all_its_rows(
    home, lore, add_migration, differences
):
    before = dump(home.root / "ledger.sqlite")
    add_migration()
    assert lore("sync")["stages"] == []
    assert dump(home.root / "backups" / "ledger-before-9000.sqlite") == before
    assert any("colour" in line for line in dump(home.root / "ledger.sqlite"))
    assert differences(home) == []


@pytest.mark.parametrize("more", ['op.execute("SELECT nonsense")', 'op.execute("DELETE FROM projects")'])
def test_a_migration_that_fails_or_breaks_references_changes_nothing(home, lore, add_migration, more):
    before = dump(home.root / "ledger.sqlite")
    add_migration(more)
    assert lore.call("sync").status == 9
    assert dump(home.root / "ledger.sqlite") == before


def test_an_older_lake_and_index_are_made_again(home, lore, monkeypatch, differences):
    monkeypatch.setattr(lake, "FORMAT", lake.FORMAT + 1)
    monkeypatch.setattr(index, "FORMAT", index.FORMAT + 1)
    assert "older Lore" in lore.call("-J", "search", "plating").error["message"]
    assert "mail_classification" in [stage["stage"] for stage in lore("sync")["stages"]]
    assert differences(home) == []


def test_a_backup_from_an_older_lore_is_migrated_as_it_is_restored(
    home, add_migration, tmp_path, differences
):
    backup = back_up(home, tmp_path / "old.zip")
    add_migration()
    restore(restored := Home.open(tmp_path / "restored"), backup.path)
    assert any("colour" in line for line in dump(restored.root / "ledger.sqlite"))
    assert differences(restored) == []
