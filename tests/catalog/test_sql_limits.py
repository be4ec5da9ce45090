"""A careless query is cut short or refused with its cause, and never takes the machine's memory."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from lore_pipelines import query
from lore_pipelines.catalog import sql_results

JOIN = "FROM range(1000000) AS a(x), range(1000000) AS b(y)"
LORE = [sys.executable, "-c", "from lore_pipelines.cli.main import main; main()"]


def test_a_join_without_end_prints_its_first_rows(lore, monkeypatch):
    monkeypatch.setattr(sql_results, "_COUNTING_SECONDS", 0.1)
    lines = lore.call(
        "sql", f"SELECT repeat('长', 5000) || x AS text, y {JOIN} WHERE (x + y) % 2 = 0"
    ).out.splitlines()
    assert len(lines) == 202
    assert lines[-1].startswith("… and more rows")


def test_the_rows_on_screen_keep_their_order_and_the_rest_is_counted(lore):
    lines = lore.call("sql", "SELECT x, [x] AS x FROM range(1000) AS a(x) ORDER BY 1 DESC").out.splitlines()
    assert [line.split() for line in (lines[0], lines[1], lines[200])] == [
        ["x", "x_1"],
        ["999", "[999]"],
        ["800", "[800]"],
    ]
    assert lines[-1].startswith("… and 800 more rows")


@pytest.mark.parametrize(
    "sql",
    [
        "SHOW TABLES",
        "DESCRIBE tasks",
        "SUMMARIZE matter_types",
        "FROM tasks;",
        "SELECT '[1]'::JSON AS a, 'a'::BLOB AS b, {'c': [1]} AS c, MAP {1: 2} AS d, NULL AS e -- end",
    ],
)
def test_every_kind_of_statement_that_reads_is_shown(lore, sql):
    assert lore.call("sql", sql).out.split()[0] == lore("sql", sql)["columns"][0]


def test_json_that_is_printed_in_pieces_is_whole(lore):
    rows = lore.sql("SELECT x, repeat('a', 2000) AS text FROM range(10000) AS a(x)")
    assert [row["x"] for row in rows] == list(range(10000))


@pytest.mark.parametrize(
    ("sql", "cause", "variable"),
    [
        (f"SELECT x, y {JOIN}", "20 MB of temporary disk space", "LORE_SQL_DISK=80MB"),
        (f"SELECT repeat('a', 500) || y {JOIN} ORDER BY hash(x + y)", "20 MB of temporary", "LORE_SQL_DISK"),
        (f"SELECT list(y) {JOIN}", "256 MB of memory", "LORE_SQL_MEMORY=1GB"),
        (
            "SELECT repeat('abcdefghij', 1800000)",
            "One row of the result has more than 16 MB",
            "LORE_SQL_MEMORY",
        ),
    ],
)
def test_a_query_that_needs_too_much_is_refused_before_any_row(lore, monkeypatch, sql, cause, variable):
    monkeypatch.setenv("LORE_SQL_MEMORY", "256MB")
    monkeypatch.setenv("LORE_SQL_DISK", "20 mb")
    outcome = lore.call("-J", "sql", sql)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.error["message"]
    assert variable in outcome.error["suggestion"]


def test_the_commands_limits_do_not_bind_a_python_program(home, monkeypatch):
    monkeypatch.setenv("LORE_SQL_MEMORY", "1MB")
    assert len(query("SELECT x FROM range(1000000) AS a(x) ORDER BY hash(x)", home.root)) == 1_000_000


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT DATE '99999-01-01' AS day",
        "SELECT if(x < 300000, x, error('late')) FROM range(400000) AS a(x)",
        "SELECT 'a\ud83d'",
        "SELECT 1 -- " + "x" * 1_000_000,
    ],
    ids=["year", "late error", "half an emoji", "long"],
)
def test_other_failures_are_no_bug_in_lore(lore, sql):
    assert lore.call("-J", "sql", sql).error["code"] == "usage"


def test_a_limit_that_is_no_size_is_named(lore, monkeypatch):
    monkeypatch.setenv("LORE_SQL_MEMORY", "lots")
    assert "LORE_SQL_MEMORY" in lore.call("-J", "sql", "SELECT 1").error["message"]


def test_a_workbook_is_refused_before_it_is_written(lore, tmp_path, monkeypatch):
    monkeypatch.setattr("lore_pipelines.cli.sql.MAX_CELLS", 10)
    assert "11 cells" in lore.call("sql", "FROM range(11)", "--out", tmp_path / "a.xlsx").err
    assert not (tmp_path / "a.xlsx").exists()


def test_json_escapes_what_would_control_a_terminal(lore):
    out = lore.call("-J", "sql", "SELECT chr(155) || chr(8238) AS text").out
    assert out.isascii()
    assert json.loads(out)["data"]["rows"] == [{"text": "\x9b\u202e"}]


@pytest.mark.skipif(os.name != "posix", reason="It sends a signal")
def test_ctrl_c_stops_a_query_and_leaves_no_file(home, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    with subprocess.Popen(
        [*LORE, "--home", home.root, "sql", f"SELECT sum(hash(x + y)) {JOIN}"],
        env={**os.environ, "TMPDIR": str(temporary)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while process.poll() is None and not any(temporary.glob("lore-sql-*")):
                time.sleep(0.05)
            time.sleep(2)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
    assert not any(temporary.iterdir())
