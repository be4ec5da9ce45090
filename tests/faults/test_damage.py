import os
import shutil
import sqlite3
import stat
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.mail.records import COMMUNICATIONS
from tests.faults.filling import RFQ


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def overwrite(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 3 : len(content) // 3 + 16] = b"\xa5" * 16
    path.write_bytes(content)


def corrupt_silently(path, old, new):
    """Changes a file's bytes but not its size or time, as a failing disk does."""
    before, content = path.stat(), path.read_bytes()
    assert old in content
    path.write_bytes(content.replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("damage", [Path.unlink, truncate, overwrite])
@pytest.mark.parametrize("files", ["lake/*/*.parquet", "lake/_receipts/*/*", "lake/FORMAT", "index.sqlite"])
def test_the_next_sync_repairs_derived_data_without_asking_a_model(home, lore, differences, files, damage):
    paths = list(home.root.glob(files))
    assert paths
    for path in paths:
        damage(path)
    lore("sync")
    assert differences(home) == []
    assert lore("sync")["stages"] == []
    assert len(lore("search", "plating")["results"]) == 1


@pytest.mark.parametrize("damage", [Path.unlink, truncate, overwrite])
def test_a_stage_whose_keys_or_extracts_are_damaged_does_the_work_again(home, lore, differences, damage):
    for folder in ("_keys", "_extracts"):
        paths = list(home.root.glob(f"lake/{folder}/*/*"))
        assert paths
        for path in paths:
            damage(path)
    for stage in STAGES:
        for partition, receipt in home.lake.read_receipts(stage.name).items():
            home.lake.write_receipt(stage.name, partition, replace(receipt, fingerprint="of other inputs"))
    assert "mail_archive" in [stage["stage"] for stage in lore("run")["sync"]["stages"]]
    assert differences(home) == []


def test_a_deleted_lake_is_made_again_with_the_stored_answers(home, lore, differences):
    shutil.rmtree(home.root / "lake")
    lore("sync")
    assert differences(home) == []


def test_damage_outside_the_dates_of_a_sync_is_repaired_too(home, lore, differences):
    Path(home.lake.locate(COMMUNICATIONS, "2026-03")).unlink()
    lore("sync", "--since", "2026-04-01")
    assert differences(home) == []


@pytest.mark.parametrize(
    ("file", "question"),
    [
        ("lake/communications/2026-03.parquet", ["sql", "FROM communications"]),
        ("index.sqlite", ["search", "plating"]),
    ],
)
def test_a_question_says_that_a_file_is_lost_instead_of_answering_less(home, lore, file, question):
    (home.root / file).unlink()
    outcome = lore.call("-J", *question)
    assert (outcome.status, Path(file).name in outcome.error["message"]) == (9, True)
    assert "lore sync" in outcome.error["suggestion"]


def test_doctor_finds_silent_corruption_and_the_sync_that_it_advises_repairs_it(home, lore, differences):
    corrupt_silently(Path(home.lake.locate(COMMUNICATIONS, "2026-03")), b"busbar", b"bUsbar")
    outcome = lore.call("-J", "doctor")
    assert outcome.status == 19
    assert "2026-03.parquet" in outcome.error["message"]
    assert "lore sync" in outcome.error["suggestion"]
    lore("sync")
    assert differences(home) == []
    assert lore.call("doctor").status == 0


def test_a_sync_that_reads_silent_corruption_repairs_it_and_goes_on(home, lore, differences):
    path = Path(home.lake.locate(COMMUNICATIONS, "2026-03"))
    corrupt_silently(path, path.read_bytes()[4:200], bytes(196))
    home.index.delete()
    lore("sync")
    assert differences(home) == []


def test_corruption_that_a_search_meets_in_the_index_is_repaired_by_the_next_sync(home, lore, differences):
    corrupt_silently(home.index.path, b"Tin plating", b"\xff\xfen plating")
    assert lore.call("search", "plating").status == 9
    lore("sync")
    assert differences(home) == []


def test_rebuild_replaces_a_damaged_original_from_its_source_and_keeps_the_copy(home, lore, differences):
    overwrite(Path(home.files.locate(hash_bytes(RFQ))))
    outcome = lore.call("-J", "doctor")
    assert hash_bytes(RFQ) in outcome.error["message"]
    assert "lore rebuild" in outcome.error["suggestion"]
    lore("rebuild")
    assert differences(home) == []
    assert home.files.get(hash_bytes(RFQ)) == RFQ
    assert (home.root / "files" / "_damaged" / hash_bytes(RFQ)).exists()


@pytest.mark.parametrize("damage", [Path.unlink, truncate, lambda path: path.write_bytes(b"")])
def test_a_lost_ledger_stops_a_sync_before_it_deletes_anything(home, lore, damage):
    damage(home.root / "ledger.sqlite")
    lake = sorted(home.root.glob("lake/**/*"))
    assert lore.call("sync").status == 9
    assert "lore restore" in lore.call("-J", "doctor").error["suggestion"]
    assert sorted(home.root.glob("lake/**/*")) == lake


def test_doctor_finds_a_ledger_row_whose_parent_is_gone(home, lore):
    with closing(sqlite3.connect(home.root / "ledger.sqlite", isolation_level=None)) as ledger:
        ledger.execute("DELETE FROM projects")
    assert "refers to a missing row of projects" in lore.call("-J", "doctor").error["message"]


def test_doctor_names_a_damaged_file_of_vectors(home, lore):
    path = home.root / "vectors" / "passages-0.sqlite"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"not a database" * 100)
    assert f"{path.name} is damaged" in lore.call("-J", "doctor").error["message"]
    path.unlink()
    assert lore.call("doctor").status == 0


def test_a_source_that_vanishes_is_named_and_loses_nothing(home, lore, sources, differences):
    away = sources.rename(sources.with_name("away"))
    outcome = lore.call("-J", "sync")
    assert (outcome.status, "inbox" in outcome.error["message"]) == (3, True)
    assert differences(home) == []
    shutil.rmtree(home.root / "lake")
    assert lore.call("sync").status == 3
    assert [line.partition(":")[0] for line in differences(home)] == ["lake.folder_months"]
    away.rename(sources)
    lore("sync")
    assert differences(home) == []


def test_files_that_a_killed_run_left_half_written_are_deleted(home, lore):
    old, recent = home.root / "files" / "_drafts" / "old", home.root / "files" / "_drafts" / "recent"
    old.touch(), recent.touch(), os.utime(old, (0, 0))
    lore("sync")
    assert (old.exists(), recent.exists()) == (False, True)


@pytest.mark.skipif(os.name != "posix", reason="Windows has access lists instead")
@pytest.mark.parametrize(("mode", "after"), [(None, 0o700), (0o755, 0o700), (0o1777, 0o1777)])
def test_a_home_is_closed_to_other_users_unless_its_folder_is_a_shared_one(tmp_path, mode, after):
    folder = tmp_path / "other"
    if mode:
        folder.mkdir(), folder.chmod(mode)
    assert Home.open(folder).is_exposed() is (after != 0o700)
    assert stat.S_IMODE(folder.stat().st_mode) == after


def test_a_ledger_that_cannot_be_written_fails_approve_all_with_a_storage_error(home, lore):
    with closing(sqlite3.connect(home.ledger_path, isolation_level=None)) as ledger:
        ledger.execute("CREATE TRIGGER broken BEFORE INSERT ON events BEGIN SELECT * FROM nowhere; END")
    assert lore.call("review", "approve", "--all").status == 9
