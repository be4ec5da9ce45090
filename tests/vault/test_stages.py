import os
import shutil
import sys

import pytest

from lore_pipelines.errors import InputError
from lore_pipelines.vault import survey
from lore_pipelines.vault.records import PROJECT_CANDIDATES

STAGES = ("worklog_links", "project_candidates")


@pytest.fixture
def vault(tmp_path, add):
    notes = {
        "Log/2026-01-05.md": "[[PRJ-23-905209 L形硬排]] [[PRJ-23-905209]] [[BX7]]",
        "Log/a late one.md": "---\ndate: 2026-03-01\n---\n[[prj-23-905209 L形铜排]]",
        "Log/old/2026-02-01.md": "[[PRJ-23-0905209 硬排]]",
        "Log/undated.md": "[[PRJ-23-905209 idea]]",
        "Log/.trash/2026-04-01.md": "[[GONE]]",
        "Log 2/2026-04-01.md": "[[OUTSIDE]]",
    }
    for name, text in notes.items():
        (tmp_path / "vault" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "vault" / name).write_text(text, encoding="utf-8")
    add("vault", tmp_path / "vault", scope="log\\")
    return tmp_path / "vault"


def test_every_link_in_the_scope_is_a_candidate_titled_by_its_most_recent_alias(vault, build, lore):
    build(*STAGES)
    assert lore.sql("SELECT code, title, aliases, variants, occurrences FROM project_candidates") == [
        {
            "code": "PRJ-23-905209",
            "title": "L形铜排",
            "aliases": ["L形铜排", "硬排", "L形硬排", "idea"],
            "variants": ["PRJ-23-0905209"],
            "occurrences": 5,
        },
        {"code": "BX7", "title": "BX7", "aliases": [], "variants": [], "occurrences": 1},
    ]
    assert lore.sql("SELECT note FROM worklog_links WHERE noted_on IS NULL") == [{"note": "Log/undated.md"}]


def test_only_the_month_of_an_edited_note_is_read_again(vault, build):
    assert build(*STAGES)["worklog_links"] == ["1990-01", "2026-01", "2026-02", "2026-03"]
    os.utime(vault / "Log/2026-01-05.md", (0, 0))
    (vault / "Log/old/2026-02-01.md").write_bytes("[[BX7 母排]]\r\n".encode("gbk"))
    assert build(*STAGES)["worklog_links"] == ["2026-02"]


def test_only_a_changed_note_is_opened_to_find_its_month_even_if_it_keeps_its_size_and_time(
    vault, build, lore, monkeypatch
):
    monkeypatch.setattr(survey, "_SETTLING_SECONDS", 0)
    build(*STAGES)
    opened, read = [], survey.read_note
    monkeypatch.setattr(survey, "read_note", lambda source, path: opened.append(path) or read(source, path))
    note = vault / "Log/a late one.md"
    before = note.stat()
    note.write_bytes(note.read_bytes().replace(b"2026-03", b"2026-02"))
    # Windows has no ctime.
    os.utime(note, ns=(0, before.st_mtime_ns) if os.name == "posix" else (0, 0))

    assert sorted(build(*STAGES)["worklog_links"]) == ["2026-02", "2026-03"]
    assert opened == ["Log/a late one.md"]
    assert lore.sql("SELECT count(*) AS n FROM worklog_links WHERE month(noted_on) = 2") == [{"n": 2}]


def test_a_rebuild_reads_every_note_whatever_the_survey_remembers(vault, build, home, lore, monkeypatch):
    monkeypatch.setattr(survey, "_SETTLING_SECONDS", 0)
    build(*STAGES)
    links = lore.sql("FROM worklog_links ORDER BY ALL")
    saved = home.root / "lake" / "_surveys" / "worklog.json"
    saved.write_bytes(saved.read_bytes().replace(b'"2026-03"', b'""'))
    lore("rebuild")
    assert lore.sql("FROM worklog_links ORDER BY ALL") == links


def test_a_deleted_note_takes_its_links_along(vault, build, home):
    build(*STAGES)
    (vault / "Log/2026-01-05.md").unlink()
    build(*STAGES)
    assert [found.occurrences for found in home.lake.read_all(PROJECT_CANDIDATES)] == [3]


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_a_vanished_vault_is_an_error_and_its_candidates_stay(vault, build, home, leaves_mount_point):
    build(*STAGES)
    shutil.rmtree(vault)
    if leaves_mount_point:
        vault.mkdir()
    with pytest.raises(InputError, match="vault"):
        build(*STAGES)
    assert len(list(home.lake.read_all(PROJECT_CANDIDATES))) == 2


def test_an_unreadable_note_is_named_and_the_rest_are_read(vault, build, lore):
    (vault / "Log/2026-01-06.md").symlink_to(vault / "nowhere")
    (vault / "Log/loop").symlink_to(vault / "Log")
    build(*STAGES)
    assert lore.sql("SELECT item FROM failures") == [{"item": "vault/Log/2026-01-06.md"}]
    assert lore.sql("SELECT count(*) AS n FROM worklog_links") == [{"n": 6}]


@pytest.mark.parametrize("scope", ["Logs", "../vault/Log"])
def test_a_mistyped_scope_is_an_error_that_names_the_folders(vault, lore, scope):
    outcome = lore.call("-J", "source", "add", "vault", vault, "--scope", scope)
    assert outcome.status == 3
    assert '"Log", "Log 2"' in outcome.error["message"]


def test_a_new_neighbour_dates_a_note_that_was_in_doubt(vault, build, lore, monkeypatch):
    monkeypatch.setattr(survey, "_SETTLING_SECONDS", 0)
    (vault / "Log/02-04-2026.md").write_text("[[BX9]]", encoding="utf-8")
    build(*STAGES)
    (failure,) = lore.sql("FROM failures")
    assert failure["item"] == "vault/Log/02-04-2026.md"
    assert "2026-02-04 or 2026-04-02" in failure["reason"]

    (vault / "Log/25-03-2026.md").write_text("Nothing", encoding="utf-8")
    build(*STAGES)
    assert lore.sql("SELECT noted_on FROM worklog_links WHERE code = 'BX9'") == [{"noted_on": "2026-04-02"}]
    assert lore.sql("FROM failures") == []


def test_files_that_are_neither_notes_nor_attachments_are_named(vault, build, lore):
    (vault / "Log/attachments").mkdir()
    quiet = ["a.png", "b.PDF", ".DS_Store", "Thumbs.db", "attachments/c.dwg", "price list.xlsx", "d (1).zip"]
    named = ["visit.txt", "minutes.docx", ".2026-01-09.md.icloud", *(f"{n}.org" for n in range(9))]
    for name in (*quiet, *named):
        (vault / "Log" / name).write_bytes(b"x")
    (vault / "Log/photo.md").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01")
    (vault / "Log/2026-01-08.md").write_text("![[price list.xlsx]] [d](d%20(1).zip)", encoding="utf-8")
    build(*STAGES)
    items = {row["item"].removeprefix("vault/Log/") for row in lore.sql("FROM failures")}
    assert items == {*named[:3], "0.org and 8 more", "photo.md"}


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name")
def test_a_note_whose_name_is_not_utf8_does_not_stop_the_others(vault, build, lore):
    (vault / "Log" / os.fsdecode(b"\xff.md")).write_text("[[BX9]]", encoding="utf-8")
    build(*STAGES)
    assert "not UTF-8" in lore.sql("FROM failures")[0]["reason"]
    assert lore.sql("SELECT count(*) AS n FROM worklog_links") == [{"n": 6}]
