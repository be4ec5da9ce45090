import pytest
from pyarrow import fs

from lore_pipelines import query
from lore_pipelines.catalog.sql import find_views, query_arrow, read_views
from lore_pipelines.catalog.stages import STAGES, STAGES_BY_NAME
from lore_pipelines.storage.folder import Folder
from lore_pipelines.storage.lake import Lake
from tests.mail.compose import compose, deliver

pytestmark = pytest.mark.both_databases


def test_every_view_can_be_read_in_a_new_home(lore):
    views = [row["name"] for row in lore.sql("SHOW TABLES")]
    assert sorted(views) == sorted(read_views())
    assert (
        lore.sql(" UNION ALL ".join(f"SELECT 1 FROM {view}" for view in views if view != "matter_types"))
        == []
    )


def test_every_asset_with_a_table_names_its_views():
    assert all(set(find_views(stage)) <= read_views().keys() for stage in STAGES)
    assert [stage.name for stage in STAGES if not find_views(stage)] == ["search_index"]
    assert find_views(STAGES_BY_NAME["mail_archive"])[:2] == ["communications", "attachments"]


@pytest.mark.parametrize(
    "sql",
    [
        "DROP VIEW communications",
        "SELECT 1; COPY (SELECT 1) TO '{home}/lake/x.csv'",
        "COPY (SELECT 1) TO '{home}/lake/x.csv'",
        "ATTACH '{home}/lake/x.csv'",
        "SELECT * FROM read_text('{home}/config.json')",
        "SELECT nothing FROM communications",
        "",
    ],
)
def test_a_query_that_writes_reads_other_files_or_is_wrong_is_a_usage_error(lore, home, sql):
    assert lore.call("sql", sql.format(home=home.root)).status == 2
    assert not (home.root / "lake" / "x.csv").exists()


def test_json_rows_are_uncut_with_iso_dates_and_every_column(lore):
    sql = "SELECT repeat('长', 999) AS a, DATE '2026-03-02' AS a, sum(1) AS n, 'nan'::DOUBLE AS x"
    assert lore.sql(sql) == [{"a": "长" * 999, "a_1": "2026-03-02", "n": 1, "x": None}]


def test_pandas_gets_the_same_views_even_in_an_oddly_named_home(tmp_path, home, add, build):
    add("mail", deliver(tmp_path / "inbox", a=compose("a")))
    build()
    moved = home.root.rename(tmp_path / "Ann's [mail] k=v")
    assert query("SELECT subject FROM communications", moved)["subject"].tolist() == ["a"]


def test_the_lake_may_be_on_another_file_system(tmp_path, home, add, build):
    home.lake = Lake(Folder(fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem()), "elsewhere"))
    add("mail", deliver(tmp_path / "inbox", a=compose("a")))
    build()
    assert query_arrow(home, "SELECT subject FROM communications").to_pylist() == [{"subject": "a"}]
