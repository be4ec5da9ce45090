from datetime import date
from pathlib import PurePosixPath

import pytest

from lore_pipelines.vault.dates import read_dating, settle_days
from lore_pipelines.vault.notes import find_note_date


@pytest.mark.parametrize(
    ("path", "properties"),
    [
        ("2026-03-04.md", ""),
        ("Log/2026-03-04 周三.md", ""),
        ("20260304.md", ""),
        ("202603041530 call.md", ""),
        ("2026年3月4日.md", ""),
        ("2026.3.4.md", ""),
        ("2026/03/04.md", ""),
        ("2026/03-04.md", ""),
        ("2026-03/04.md", ""),
        ("2026/03-March/04.md", ""),
        ("2025-01-01 archive/2026-03-04.md", ""),
        ("March 4th, 2026.md", ""),
        ("04.03.2026.md", ""),
        ("4. März 2026.md", ""),
        ("visit.md", "date: 4 de marzo de 2026"),
        ("2026-01-01.md", "date: 2026-03-04T23:30:00-08:00"),
        ("visit.md", 'Date: "[[2026-03-04]]"'),
        ("visit.md", "日期: 2026/3/4"),
        ("visit.md", "date modified: 2026-09-09\ndate created: 2026-03-04"),
        ("2026-03-04.md", "date created: 2026-09-09"),
        ("2026-03-04.md", "date: {{date}}"),
        ("2026-03-04.md", "date: 2026-02-30"),
    ],
)
def test_a_note_is_dated_by_its_properties_or_its_name(path, properties):
    assert find_note_date(PurePosixPath(path), properties) == date(2026, 3, 4)


def test_a_weekly_or_monthly_note_counts_from_its_first_day():
    assert find_note_date(PurePosixPath("2026-W10.md"), "") == date(2026, 3, 2)
    assert find_note_date(PurePosixPath("2026/03/visit.md"), "") == date(2026, 3, 1)


@pytest.mark.parametrize("path", ["ideas.md", "PRJ-2026-4358.md", "03-04-2026.md"])
def test_no_date_is_guessed(path):
    assert find_note_date(PurePosixPath(path), "") is None


def settle(vault, *paths):
    days, doubts = settle_days(vault, {path: read_dating(PurePosixPath(path), "") for path in paths})
    return str(days[paths[0]]), list(doubts)


@pytest.mark.parametrize(
    "paths",
    [
        ["02-04-2026.md", "25-03-2026.md"],
        ["04-02-2026 call.md", "03-25-2026.md"],
        ["04.02.2026.md", "03.25.2026.md"],
        ["02042026.md", "25032026.md"],
        ["26-04-02.md", "260403.md"],
        ["02-04-26.md", "30-03-26.md", "31-03-26.md"],
        ["new/02_04_2026.md", "old/25_03_2025.md"],
        ["us/04-02-2026.md", "us/04-20-2026.md", "uk/20-04-2026.md"],
        ["2026/04/02-04-2026.md"],
        ["2026/26-04-02.md"],
    ],
)
def test_neighbours_and_folders_show_the_order_of_day_and_month(tmp_path, paths):
    assert settle(tmp_path, *paths) == ("2026-04-02", [])


@pytest.mark.parametrize(
    "paths",
    [
        ["02-04-2026.md", "04-04-2026.md", "2026-04-25.md"],
        ["02-04-2026.md", "25-03-2026.md", "03-26-2026.md"],
        ["26-04-02.md"],
    ],
)
def test_a_date_that_nothing_settles_is_reported_and_left_empty(tmp_path, paths):
    assert settle(tmp_path, *paths) == ("None", paths[:1])


def test_obsidians_format_for_daily_notes_settles_the_order(tmp_path):
    (tmp_path / ".obsidian").mkdir()
    (tmp_path / ".obsidian/daily-notes.json").write_text('{"format": "YYYY/MM-DD-YYYY [Day]"}', "utf-8")
    assert settle(tmp_path, "04-02-2026 Day.md") == ("2026-04-02", [])


def test_a_date_that_cannot_be_read_is_named_unless_the_note_gives_another(tmp_path):
    unread = {"2025-04-31.md": "", "31 June 2025.md": "", "2025/03/a.md": "date: 9. maaliskuuta 2025"}
    fine = {
        "10 goals 2025.md": "",
        "b.md": "date: {{date:YYYY}}",
        "2025-03-09.md": "date: 99",
        "c.md": "date:",
    }
    datings = {path: read_dating(PurePosixPath(path), text) for path, text in (unread | fine).items()}
    doubts = settle_days(tmp_path, datings)[1]
    assert doubts.keys() == unread.keys()
    assert '"2025-04-31" is not understood. It is read, and counts as undated' in doubts["2025-04-31.md"]
