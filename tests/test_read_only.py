"""A home that cannot be written can still be read and backed up, and a write says why it is refused."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.mail.compose import compose, deliver

pytestmark = pytest.mark.skipif(os.name != "posix", reason="It relies on POSIX permissions")

# Each step is a command's arguments, or a request such as "GET /today".
CHILD = """
import contextlib, io, json, os, sys
from lore_pipelines.cli.main import run
root, steps = sys.argv[1], json.loads(sys.argv[2])
assert not os.access(root + "/ledger.sqlite", os.W_OK)
client, results = None, []
for step in steps:
    if isinstance(step, str):
        from fastapi.testclient import TestClient
        from lore_pipelines.home import Home
        from lore_pipelines.web.app import create_app
        client = client or TestClient(create_app(Home.open(root)), "http://127.0.0.1")
        response = client.request(*step.split(), json={"name": "Acme"} if "POST" in step else None)
        results.append([response.status_code, response.text])
    else:
        with contextlib.redirect_stdout(text := io.StringIO()), contextlib.redirect_stderr(text):
            results.append([run(["--home", root, *step]), text.getvalue()])
print(json.dumps(results))
"""


@pytest.fixture
def run_read_only():
    """Takes away every permission to write to a home, and returns each step's status and output."""
    changed = []
    # Permissions do not bind root. Another user might not reach Python, so root gives up its privileges.
    prefix = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
    if prefix and not shutil.which("setpriv"):
        pytest.skip("setpriv is missing: install util-linux")

    def run(root, *steps):
        changed.extend([root, *root.rglob("*")])
        for path in changed:
            path.chmod(0o500 if path.is_dir() else 0o400)
        command = [*prefix, sys.executable, "-c", CHILD, root, json.dumps(steps)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    yield run
    for path in changed:
        path.chmod(0o700)


@pytest.fixture
def filled(home, add, build, lore, tmp_path):
    add("mail", deliver(tmp_path / "inbox", a=compose("Gasket samples")))
    build()
    lore("project", "add", "P100", "--title", "Gaskets")
    lore("matter", "add", "P100", "Send the gaskets")
    home.ledger.close()
    return home.root


def test_a_read_only_home_is_read_served_and_backed_up_and_refuses_writes(filled, run_read_only, tmp_path):
    reads = [
        (["search", "gasket"], "Gasket samples"),
        (["search", "gaskets", "--matter", "M-1", "--kind", "all"], "Send the gaskets"),
        (["ask", "gasket samples"], "Gasket samples"),
        (["read", "matter", "M-1"], "Send the gaskets"),
        (["sql", "SELECT subject, title FROM communications, matters"], "Gasket samples"),
        (["status"], "inbox"),
        (["today"], ""),
        (["backup", str(tmp_path / "copy.zip")], "Wrote"),
        ("GET /matters/M-1", "Send the gaskets"),
        ("GET /search?q=gasket", "Gasket"),
        ("GET /status", "inbox"),
    ]
    writes = [
        ["sync"],
        ["company", "add", "Acme"],
        ["source", "add", "mail", str(tmp_path / "inbox"), "--name", "again"],
        ["seeds", "extract"],
        ["restore", str(tmp_path / "copy.zip"), "--replace"],
        "POST /api/companies",
        "POST /api/documents/upload?filename=a",
    ]
    results = run_read_only(filled, *(step for step, _ in reads), *writes)
    for (step, expected), (status, text) in zip(reads, results, strict=False):
        assert (status in (0, 200), expected in text) == (True, True), (step, text)
    for step, (status, text) in zip(writes, results[len(reads) :], strict=True):
        assert (status in (9, 503), "is read-only" in text, "--replace" in text) == (True, True, False), (
            step,
            text,
        )
    assert "ledger.sqlite" in ZipFile(tmp_path / "copy.zip").namelist()


@pytest.mark.parametrize("left_over", ["*-seal", "*-shm"], ids=["wal and shm", "wal"])
def test_what_a_killed_run_left_in_the_log_is_read(filled, run_read_only, tmp_path, left_over):
    with (
        closing(sqlite3.connect(filled / "ledger.sqlite", isolation_level=None)) as ledger,
        closing(sqlite3.connect(filled / "index.sqlite", isolation_level=None)) as index,
    ):
        ledger.execute("UPDATE matters SET title = 'Only in the log'")
        index.execute("UPDATE entries SET title = 'Only in the log'")
        copy = shutil.copytree(filled, tmp_path / "copy", ignore=shutil.ignore_patterns(left_over))
    steps = ["matter", "list"], ["search", "gasket"], ["backup", str(tmp_path / "copy.zip")]
    matters, found, backup = run_read_only(copy, *steps)
    assert ("Only in the log" in matters[1], "Only in the log" in found[1], backup[0]) == (True, True, 0)
    with closing(sqlite3.connect(ZipFile(tmp_path / "copy.zip").extract("ledger.sqlite", tmp_path))) as saved:
        assert saved.execute("SELECT title FROM matters").fetchall() == [("Only in the log",)]


def test_status_works_for_a_reader_who_may_not_see_the_sources(home, add, build, run_read_only, tmp_path):
    (private := tmp_path / "private").mkdir()
    add("mail", deliver(private / "inbox", a=compose("a")))
    build()
    home.ledger.close()
    private.chmod(0)
    try:
        ((status, text),) = run_read_only(home.root, ["status"])
    finally:
        private.chmod(0o700)
    assert (status, "inbox  mail  unknown" in text) == (0, True), text


def test_a_read_only_home_of_the_first_release_is_read_and_backed_up(run_read_only, tmp_path, lore):
    ZipFile(Path(__file__).parent / "upgrades/homes/0.1.0.zip").extractall(tmp_path / "old")
    root = next((tmp_path / "old").rglob("ledger.sqlite")).parent
    steps = (
        ["matter", "list"],
        ["search", "the"],
        ["backup", str(tmp_path / "old.zip")],
        ["company", "add", "A"],
    )
    results = run_read_only(root, *steps)
    assert [status for status, _ in results] == [0, 0, 0, 9], results
    assert "M-1" in results[0][1]
    assert f"{root} is read-only" in results[3][1]
    lore("restore", tmp_path / "old.zip", "--replace")
    assert lore("matter", "list")["total"]
