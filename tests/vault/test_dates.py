from datetime import date
from pathlib import PurePosixPath

import pytest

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
