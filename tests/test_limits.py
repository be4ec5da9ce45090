"""The limits are those that docs/limits.md states, and the commands keep to them."""

import re
import sqlite3
from pathlib import Path

import pytest

from lore_pipelines.ask.queries import MAX_PASSAGES, MAX_QUESTION
from lore_pipelines.catalog import sql, sql_limits
from lore_pipelines.cli.sql import MAX_CELLS, SHOWN_ROWS
from lore_pipelines.coverage import transcripts
from lore_pipelines.errors import StorageError
from lore_pipelines.mail.attachments import MAX_READ_MEGABYTES
from lore_pipelines.mail.export import write_unique_file
from lore_pipelines.matters.work.writer import MatterWriter
from lore_pipelines.text import given_days, limits
from lore_pipelines.vault import notes
from lore_pipelines.web import request_limits
from tests.mail.compose import compose, deliver


def test_the_manual_states_the_limits_of_the_code():
    page = (Path(__file__).parents[1] / "docs/limits.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| (.+?) \| (.+) \|$", page.split("## What you can enter")[1].split("\n## ")[0])
    stated = [
        [int(each.replace(",", "")) for each in re.findall(r"\d+(?:,\d{3})*", it)] for _, it in rows[1:]
    ]
    with sql_limits.grant_allowance() as allowance:
        assert stated == [
            [limits.MAX_NAME],
            [limits.MAX_TITLE],
            [limits.MAX_PROSE],
            [given_days.FIRST_DAY.year, given_days.LAST_DAY.year],
            [limits.MAX_ITEMS],
            [limits.MAX_SEARCH_WORDS, limits.MAX_QUERY],
            [MAX_QUESTION, MAX_PASSAGES],
            [limits.MAX_DOCUMENT_MEGABYTES, MAX_READ_MEGABYTES],
            [notes.MAX_MEGABYTES],
            [transcripts.MAX_CHARACTERS],
            [request_limits.MAX_BODY_MEGABYTES, request_limits.MAX_ADDRESS],
            [sql.MAX_SQL],
            [allowance.memory >> 30, allowance.largest_row >> 20],
            [allowance.disk >> 30],
            [SHOWN_ROWS, MAX_CELLS],
        ]


@pytest.fixture
def matter(lore):
    lore("project", "add", "P100", "--title", "Gaskets")
    return lore("matter", "add", "P100", "Samples")["code"]


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        (["task", "add", "--matter", "M-1"], limits.MAX_TITLE),
        (["matter", "edit", "M-1", "--summary"], limits.MAX_PROSE),
        (["matter", "edit", "M-1", "--owner"], limits.MAX_NAME),
        (["company", "add"], limits.MAX_NAME),
        (["search"], limits.MAX_QUERY),
    ],
    ids=str,
)
def test_a_text_may_reach_its_limit_but_not_pass_it_or_be_broken(lore, matter, command, limit):
    lore(*command, "长" * limit)
    assert f"The limit is {limit:,}" in lore.call("-J", *command, "长" * (limit + 1)).error["message"]
    if command != ["search"]:
        assert "U+DCFF" in lore.call("-J", *command, "a\udcff").error["message"]


def test_an_approval_stores_a_title_of_any_length_and_the_task_can_be_closed(home, lore, matter):
    with home.ledger.write() as connection:
        id = MatterWriter(connection, "R-1").add_task("P100", matter, "x" * 5000, None)
    assert lore("task", "edit", id, "--status", "done")["title"] == "x" * 5000


def test_as_many_search_words_as_are_allowed_are_found_in_a_long_mail(lore, add, build, tmp_path):
    words = [f"part{number}" for number in range(limits.MAX_SEARCH_WORDS)]
    add(
        "mail",
        deliver(
            tmp_path / "inbox", a=compose("List", text="".join(f"{each} is here. " * 9 for each in words))
        ),
    )
    build()
    assert len(lore("search", *words)["results"]) == 1
    assert "different words" in lore.call("-J", "search", *words, "more").error["message"]


def test_only_a_full_disk_is_blamed_on_free_space(home):
    with pytest.raises(StorageError) as raised, home.index.connect() as connection:
        connection.execute("SELECT " + " AND ".join(["random()"] * 2000))
    assert "space" not in raised.value.suggestion
    with pytest.raises(StorageError) as raised, home.index.connect() as connection:
        connection.executescript("PRAGMA max_page_count = 1; CREATE TABLE full AS SELECT zeroblob(999999)")
    assert raised.value.__cause__.sqlite_errorcode == sqlite3.SQLITE_FULL
    assert "free space" in raised.value.suggestion


@pytest.mark.parametrize(
    ("given", "saved"),
    [
        ("a\x9b31m\x7f.pdf", "a_31m_.pdf"),
        ("bill\u202efdp.exe", "bill_fdp.exe"),
        ("a\u200b\u2028\u200f\ud83d.txt", "a____.txt"),
        ("CON .txt", "_CON .txt"),
        ("x" * 59 + " y", "x" * 59 + "_"),
        ("𠮷" * 99 + "." + "𠮷" * 20, "𠮷" * 47 + "." + "𠮷" * 11),
        ("报价单 (final).xlsx", "报价单 (final).xlsx"),
    ],
    ids=range(7),
)
def test_a_saved_file_has_a_name_that_shows_as_it_is(tmp_path, given, saved):
    assert write_unique_file(tmp_path, given, [b"a"]).name == saved


@pytest.mark.parametrize(
    "content", ['{"mail": {"addresses": ["a\\ud83d@example.com"]}}', "[" * 100_000], ids=range(2)
)
def test_settings_that_cannot_be_stored_are_named(home, lore, content):
    home.config_path.write_text(content)
    assert "config.json" in lore.call("-J", "status").error["message"]
