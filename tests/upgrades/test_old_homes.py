import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from lore_pipelines.catalog.stages import MODEL_STAGES, STAGES
from lore_pipelines.home import Home
from lore_pipelines.operations.restore import restore
from lore_pipelines.storage.ledger.schema import load_metadata
from tests.conftest import Lore
from tests.faults.company import use_chat_plugin
from tests.faults.direct import skip_dagster
from tests.upgrades.filling import ERASED, PAID_MODEL, call, pay
from tests.upgrades.freeze import HOMES, ask, freeze
from tests.upgrades.outputs import find_changes, list_fields


def list_members(path):
    with ZipFile(path) as archive:
        return archive.namelist()


EVERY_HOME = sorted(HOMES.glob("*.zip"))
FULL_HOMES = [path for path in EVERY_HOME if "fields.json" in list_members(path)]
"""The homes with every kind of source, paid answers and corrections."""
every_home = pytest.mark.parametrize("frozen", EVERY_HOME, ids=lambda path: path.stem)
full_homes = pytest.mark.parametrize("frozen", FULL_HOMES, ids=lambda path: path.stem)


@pytest.fixture
def lore(frozen, tmp_path, monkeypatch, capsys):
    """Runs commands in the frozen home, which is unpacked in the current folder."""
    with ZipFile(frozen) as archive:
        archive.extractall(tmp_path / "old")
    monkeypatch.chdir(tmp_path / "old")
    use_chat_plugin(tmp_path, monkeypatch)
    return Lore(Home.open("."), capsys)


def check_answers(home):
    for query, rows in json.loads(Path("answers.json").read_bytes()).items():
        assert ask(home, query) == rows != [], query


def check_fields(home):
    for command, fields in json.loads(Path("fields.json").read_bytes()).items():
        assert find_changes(fields, set(list_fields(call(home, command)))) == [], command


@every_home
def test_a_home_of_a_released_lore_syncs_and_keeps_its_ids_decisions_and_answers(lore):
    with lore.home.ledger.read() as connection:
        unmigrated = compare_metadata(MigrationContext.configure(connection), load_metadata())
    assert unmigrated == [], "Write a migration; or before its release, `python -m tests.upgrades.freeze`."
    assert "never_read" not in {each["state"] for each in lore("status")["sources"]}
    lore("sync")
    check_answers(lore.home)
    assert len(lore("search", "plating")["results"]) == 1
    assert lore.call("doctor").status == 0


@full_homes
def test_commands_keep_their_fields_before_and_after_a_sync_and_nothing_is_paid_for_twice(lore, monkeypatch):
    skip_dagster(monkeypatch)
    check_fields(lore.home)
    assert lore.call("report").status == 0
    lore("sync")
    assert {stage.name: asked for stage in MODEL_STAGES if (asked := pay(lore.home, stage))} == {}
    lore("sync")
    check_answers(lore.home)
    check_fields(lore.home)
    assert {row["model_id"] for row in lore.sql("FROM ledger.model_answers")} == {PAID_MODEL}
    if lore.sql("FROM ledger.erasures"):
        assert lore("search", ERASED)["results"] == []


@full_homes
def test_a_person_can_correct_the_record_before_the_first_sync(lore):
    lore("project", "add", "PRJ-26-0003")
    lore("triage", "set", 2, "--type", "feature")
    lore("decisions", "add", "Test on Mondays", "--repo", "rig")
    titles = {each["title"] for each in lore("decisions", "list", "--repo", "rig")["decisions"]}
    assert titles >= {"Test on Mondays", "Ship on Fridays", "Use SQLite", "Sessions live in Redis"}
    assert "Log as JSON" not in titles


@full_homes
def test_an_old_home_that_is_also_damaged_is_repaired(lore, monkeypatch):
    skip_dagster(monkeypatch)
    last = {"thread_membership", "review_queue", "discussion_analysis", "decision_graph", "triage"}
    for table in (table for stage in STAGES if stage.name in last for table in stage.tables):
        for path in Path("lake", table.name).glob("*"):
            path.write_bytes(b"cut")
    lore("sync", "--since", "2026-04-01")
    lore("sync")
    check_answers(lore.home)


@full_homes
def test_a_repository_that_is_gone_is_named_and_keeps_its_decisions(lore, monkeypatch):
    skip_dagster(monkeypatch)
    shutil.move("sources/rig", "away")
    outcome = lore.call("-J", "sync")
    assert (outcome.status, '"rig"' in outcome.error["message"]) == (3, True)
    check_answers(lore.home)


@every_home
def test_a_backup_of_a_released_lore_is_restored(frozen, tmp_path):
    restored = restore(Home.open(tmp_path / "new"), frozen)
    assert restored.files >= 4
    assert restored.lost_files == ()


@pytest.mark.slow
def test_this_version_can_be_frozen(tmp_path):
    freeze(tmp_path / "next.zip", tmp_path)
    assert {"answers.json", "fields.json", "ledger.sqlite"} <= set(list_members(tmp_path / "next.zip"))
