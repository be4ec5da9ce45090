import json
import os
import sqlite3
import stat
import threading
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.mail.collector import Collector
from lore_pipelines.mail.message import Original
from lore_pipelines.operations.backup import back_up
from lore_pipelines.operations.restore import restore
from lore_pipelines.planner.marks import ASSETS, Marks, is_all_reported
from lore_pipelines.sources import get_source
from tests.conftest import Lore
from tests.faults.filling import RFQ
from tests.mail.compose import compose


@pytest.fixture
def backup(home, tmp_path):
    path = back_up(home, tmp_path / "lore.zip").path
    home.ledger.close()
    return path


@pytest.fixture
def elsewhere(tmp_path, capsys):
    return Lore(Home(tmp_path / "elsewhere"), capsys)


def rewrite(path, name, change):
    """Rewrites one member of a ZIP file. `change` returns the new content, or None to remove the member."""
    with ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    members[name] = change(members.get(name))
    with ZipFile(path, "w") as archive:
        for each, content in members.items():
            if content is not None:
                archive.writestr(each, content)


def test_a_restored_home_is_the_same_and_answers_at_once(home, lore, elsewhere, tmp_path, differences):
    path = Path(lore("backup", tmp_path)["path"])
    assert os.name != "posix" or stat.S_IMODE(path.stat().st_mode) == 0o600
    assert elsewhere("restore", path)["replaced"] is None
    assert differences(elsewhere.home) == []
    assert elsewhere("search", "plating") == lore("search", "plating")
    assert elsewhere.home.config == home.config
    assert elsewhere.home.seed_path.read_bytes() == home.seed_path.read_bytes()
    assert elsewhere("sync")["stages"] == []


def test_a_backup_taken_while_mail_arrives_has_every_original_that_its_ledger_names(home, tmp_path):
    collector, is_done = Collector(home, get_source(home, "inbox")), threading.Event()

    def collect():
        while not is_done.is_set():
            number = collector.result.new
            collector.add([Original("", str(number), compose(f"m{number}"), None)])
            collector.commit()

    (writer := threading.Thread(target=collect)).start()
    try:
        backups = [back_up(home, tmp_path / f"{number}.zip") for number in range(2)]
    finally:
        is_done.set(), writer.join()
    assert backups[0].files < backups[1].files
    assert restore(Home.open(tmp_path / "restored"), backups[1].path).lost_files == ()


def test_a_restore_is_reported_to_dagster_although_the_receipts_keep_their_sizes(home, lore, backup):
    lore("restore", backup, "--replace")
    marks = Marks(home, home.dagster_path)
    for asset in ASSETS:
        marks.save(asset)
    home.ledger.close()
    lore("restore", backup, "--replace")
    assert not is_all_reported(Home(home.root))


def test_a_missing_folder_does_not_pass_for_a_backup_into_it(lore, tmp_path):
    disk = tmp_path / "disk"
    assert "There is no folder" in lore.call("-J", "backup", f"{disk}/").error["message"]
    assert not disk.exists()
    outcome = lore.call("backup", disk)
    assert (outcome.status, disk.is_file()) == (0, True)
    assert "a ZIP file of that name" in outcome.err
    assert lore("backup", tmp_path / "other")["warnings"]
    assert lore("backup", f"{tmp_path}/")["warnings"] == []


def test_a_backup_never_overwrites_a_file(lore, backup):
    assert "exists already" in lore.call("-J", "backup", backup).error["message"]


def test_a_home_with_data_is_replaced_only_when_asked_and_is_kept(home, lore, backup, differences, capsys):
    lore("project", "add", "LATER", "--title", "Later", "--responsibility", "owned")
    assert "--replace" in lore.call("-J", "restore", backup).error["suggestion"]
    replaced = Home(Path(lore("restore", backup, "--replace")["replaced"]))
    assert differences(home) == []
    assert {"code": "LATER"} in Lore(replaced, capsys).sql("SELECT code FROM projects")


def test_a_home_whose_ledger_and_settings_are_ruined_can_be_restored(home, lore, backup, differences):
    (home.root / "ledger.sqlite").write_bytes(b"ruined" * 1000)
    home.config_path.write_text("{")
    lore("restore", backup, "--replace")
    assert differences(home) == []


def test_a_home_in_use_is_not_replaced(home, lore, backup):
    with closing(sqlite3.connect(home.root / "ledger.sqlite")) as server:
        server.execute("SELECT * FROM projects").fetchall()
        assert "in use" in lore.call("-J", "restore", backup, "--replace").error["message"]


RFQ_NAME = f"files/{hash_bytes(RFQ)[:2]}/{hash_bytes(RFQ)}"
NEWER = json.dumps({"format": 99, "lore_version": "99", "taken_at": "2030-01-01T00:00:00Z"})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-2000]), "is damaged, or not a backup"),
        (lambda path: rewrite(path, "ledger.sqlite", lambda _: None), "has no ledger.sqlite"),
        (lambda path: rewrite(path, "ledger.sqlite", lambda old: old[:20_000]), "is damaged"),
        (lambda path: rewrite(path, RFQ_NAME, lambda old: old.upper()), "is damaged"),
        (lambda path: rewrite(path, "lore-backup.json", lambda _: NEWER), "newer Lore"),
        (lambda path: rewrite(path, "lake/FORMAT", lambda _: "99"), "newer Lore"),
    ],
)
def test_a_bad_backup_is_refused_and_changes_nothing(home, lore, backup, differences, damage, message):
    damage(backup)
    error = lore.call("-J", "restore", backup, "--replace").error
    assert message in error["message"]
    assert "Nothing was changed" in error["suggestion"]
    assert differences(home) == []
    assert not [*home.root.glob("backups/*"), *home.root.glob(".restoring*")]


def test_only_what_a_backup_holds_is_unpacked(backup, elsewhere, tmp_path):
    rewrite(backup, "lake/../../../stray.json", lambda _: "{}")
    elsewhere("restore", backup)
    assert not list(tmp_path.rglob("stray.json"))


def test_a_lost_original_is_reported_by_a_backup_and_taken_from_an_earlier_one(home, lore, backup, tmp_path):
    (home.root / RFQ_NAME).write_bytes(b"rotten")
    lore("project", "add", "LATER", "--title", "Later", "--responsibility", "owned")
    assert lore.call("backup", tmp_path / "later.zip").status == 19
    assert lore.call("restore", tmp_path / "later.zip", "--only-files").status == 19
    assert lore("restore", backup, "--only-files")["files"] == 1
    assert home.files.get(hash_bytes(RFQ)) == RFQ
    assert {"code": "LATER"} in lore.sql("SELECT code FROM projects")
