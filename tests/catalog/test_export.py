import os
import shutil

import duckdb
import pytest
import yaml

from lore_pipelines.catalog.sql import read_views
from lore_pipelines.catalog.view_descriptions import describe_column, describe_view
from tests.mail.compose import compose, deliver

SUBJECTS = "SELECT subject FROM communications ORDER BY 1"


@pytest.fixture
def inbox(add, build, tmp_path):
    folder = deliver(tmp_path / "inbox", a=compose("a", subject="温升"))
    add("mail", folder)
    build()
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "Ann's export"


def read_source(folder):
    (source,) = yaml.safe_load((folder / "lore_sources.yml").read_bytes())["sources"]
    return source


@pytest.mark.both_databases
def test_plain_duckdb_reads_every_view_and_its_comments_without_the_home(home, lore, inbox, out):
    lore("project", "add", "busbar")
    export = lore("export", out)
    shutil.rmtree(home.root / "lake")

    with duckdb.connect(out / "lore.duckdb", read_only=True) as plain:
        tables = dict(plain.sql("SELECT table_name, comment FROM duckdb_tables()").fetchall())
        comments = plain.sql(
            "SELECT table_name, column_name, comment FROM duckdb_columns() WHERE NOT internal"
        )
        columns = {(view, name): comment or "" for view, name, comment in comments.fetchall()}
        assert plain.sql(SUBJECTS).fetchall() == [("温升",)]
        assert plain.sql("SELECT lower(code) FROM projects").fetchall() == [("busbar",)]
    assert tables == {view: describe_view(view) for view in read_views()}
    assert columns == {key: describe_column(*key) for key in columns}
    assert columns["failures", "reason"] == "What was wrong with it."
    declared = read_source(out)["tables"]
    assert {(t["name"], c["name"]): c["description"] for t in declared for c in t["columns"]} == columns
    assert (export["rows"]["communications"], export["files"]) == (1, ["lore.duckdb", "lore_sources.yml"])


def test_parquet_files_are_where_the_dbt_source_says(lore, inbox, out):
    lore("export", out, "--format", "parquet", "--view", "communications", "--view", "matters")
    location = read_source(out)["meta"]["external_location"]

    assert duckdb.sql("SELECT subject FROM " + location.format(name="communications")).fetchall() == [
        ("温升",)
    ]
    assert duckdb.sql("FROM " + location.format(name="matters")).fetchall() == []
    assert len(list(out.iterdir())) == 3


@pytest.mark.skipif(os.name != "posix", reason="Windows replaces no open file, and has no modes")
def test_an_export_is_private_and_replaces_one_that_is_being_read(lore, build, inbox, out):
    lore("export", out, "--view", "communications")
    with duckdb.connect(out / "lore.duckdb", read_only=True) as reader:
        deliver(inbox, b=compose("b"))
        build()
        lore("export", out, "--view", "communications")
        assert len(reader.sql(SUBJECTS)) == 1
    with duckdb.connect(out / "lore.duckdb", read_only=True) as reader:
        assert len(reader.sql(SUBJECTS)) == 2
    assert {path.stat().st_mode & 0o077 for path in (out, *out.iterdir())} == {0}


def test_a_damaged_lake_or_an_unknown_view_leaves_the_earlier_export(home, lore, inbox, out):
    lore("export", out, "--view", "communications")
    before = {path: path.read_bytes() for path in out.iterdir()}
    assert lore.call("export", out, "--view", "nothing").status == 17
    (home.root / "lake" / "communications" / "2026-03.parquet").unlink()
    assert lore.call("export", out).status == 9
    assert {path: path.read_bytes() for path in out.iterdir()} == before
