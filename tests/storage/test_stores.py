import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime
from enum import StrEnum

import pytest
from pyarrow import fs

from lore_pipelines.errors import StorageError
from lore_pipelines.storage import file_retry
from lore_pipelines.storage.files import Files
from lore_pipelines.storage.folder import Folder
from lore_pipelines.storage.lake import Lake
from lore_pipelines.storage.lake_table import Table


class Metal(StrEnum):
    COPPER = "copper"


@dataclass(frozen=True)
class Hole:
    size: float
    drilled_on: date | None


@dataclass(frozen=True)
class Bar:
    name: str
    metal: Metal | None
    holes: tuple[Hole, ...]
    made_at: datetime


BARS = Table("bars", Bar)
BAR = Bar(
    "硬排", Metal.COPPER, (Hole(6.5, None), Hole(8, date(2026, 3, 1))), datetime(2026, 3, 2, tzinfo=UTC)
)


@pytest.fixture(params=["local", "another file system"])
def folder(request, tmp_path):
    if request.param == "local":
        return Folder.at(tmp_path / "store")
    return Folder(fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem()), "store")


def test_equal_content_is_stored_once_under_its_hash(folder, tmp_path):
    files = Files(folder)
    sha256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    assert [files.put(b"abc"), *files.put_originals([b"abc", b"abc"])] == [sha256] * 3
    assert [path.name for path in (tmp_path / "store" / "ba").iterdir()] == [sha256]
    assert files.get(sha256) == b"abc"


@pytest.mark.parametrize("partition", ["2026-03", "Group/repo", "邮件 [旧]*%41", "aux"])
def test_records_come_back_from_the_lake_as_they_went_in(folder, partition):
    lake = Lake(folder)
    lake.write(BARS, partition, [BAR])
    assert list(lake.list_partitions(BARS)) == [partition]
    assert list(lake.read_all(BARS)) == [BAR]
    assert lake.read(BARS, "never built") == []


def test_a_partition_is_never_named_like_a_device_of_windows(home):
    names = [home.lake.locate(BARS, each).rpartition("/")[2] for each in ("aux", "com1.old", "auxiliary")]
    assert names == ["%61ux.parquet", "%63om1.old.parquet", "auxiliary.parquet"]


def test_on_windows_a_write_waits_for_a_reader_to_close_the_file(monkeypatch):
    monkeypatch.setattr(file_retry, "MAX_WAIT_SECONDS", 10)
    refusals = [PermissionError(), PermissionError()]

    def replace():
        if refusals:
            raise refusals.pop()

    file_retry.wait_for_readers(replace)
    assert not refusals


def test_a_folder_that_another_run_creates_while_it_is_listed_is_listed(tmp_path):
    class Racing(fs.LocalFileSystem):
        def get_file_info(self, selector):
            if not (tmp_path / "new").exists():
                Folder.at(tmp_path).write("new/first", b"x")
                raise FileNotFoundError
            return super().get_file_info(selector)

    assert list(Folder(Racing(), tmp_path.as_posix()).list_files("new")) == ["first"]


def test_text_that_is_not_unicode_does_not_fail_a_partition(home):
    home.lake.write(BARS, "all", [Bar("half \ud83d", None, (), BAR.made_at)])
    assert home.lake.read(BARS, "all")[0].name == "half ?"


def test_a_damaged_parquet_file_is_named(home):
    home.lake.folder.write("bars/all.parquet", b"PAR1 cut")
    with pytest.raises(StorageError, match=r"all\.parquet is damaged"):
        home.lake.read(BARS, "all")


@pytest.mark.parametrize("store", ["files", "lake", "ledger", "index"])
def test_a_store_from_a_newer_lore_is_refused(home, lore, store):
    lore("init")
    if store in ("files", "lake"):
        (home.root / store / "FORMAT").write_text("99\n")
    else:
        with closing(sqlite3.connect(home.root / f"{store}.sqlite", isolation_level=None)) as connection:
            change = (
                "UPDATE alembic_version SET version_num = '0099'"
                if store == "ledger"
                else "PRAGMA user_version = 99"
            )
            connection.execute(change)

    outcome = lore.call("-J", "sync")

    assert outcome.status == 9
    assert store in outcome.error["message"]
    assert "upgrade" in outcome.error["suggestion"]


@pytest.mark.parametrize("names", [[], ["1"], ["2", "5", "none"]])
def test_chosen_rows_are_read_from_any_row_group(folder, names):
    lake, table = Lake(folder), Table("bars", Bar, rows_per_group=2)
    bars = [Bar(str(number), None, BAR.holes, BAR.made_at) for number in range(7)]
    lake.write(table, "all", bars)

    found = lake.read_arrow(table, "all", match=("name", names))

    assert table.to_records(found) == [bar for bar in bars if bar.name in names]
