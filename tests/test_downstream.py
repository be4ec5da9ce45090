import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg
import pandas as pd
import pyarrow as pa
import pytest

from lore_pipelines.downstream import LakeIOManager, LakeResource, get_asset_spec
from lore_pipelines.errors import LoreError
from lore_pipelines.months import to_month
from lore_pipelines.pipeline.launch import prepare_instance
from tests.mail.compose import compose, deliver

ROOT = Path(__file__).parents[1]
NOW = datetime.now(UTC)
LAST_MONTH = NOW.replace(day=1) - timedelta(days=1)
EARLIER = LAST_MONTH.replace(day=1) - timedelta(days=1)


def write_mail(name, day, **options):
    return compose(name, day and f"{day:%d %b %Y}", **options)


@pytest.fixture
def inbox(home, add, tmp_path, monkeypatch):
    monkeypatch.setenv("LORE_HOME", str(home.root))
    first = write_mail("a", LAST_MONTH, files=[("drawing.txt", b"M8")])
    folder = deliver(tmp_path / "inbox", a=first, b=write_mail("b", NOW, subject="Ann's quotation"))
    add("mail", folder)
    return folder


@pytest.fixture
def project(tmp_path):
    skipped = shutil.ignore_patterns("reports", "__pycache__")
    return shutil.copytree(ROOT / "examples" / "downstream", tmp_path / "example", ignore=skipped)


def load(name, key=None, hint=pd.DataFrame, instance=None, **metadata):
    """Returns what an asset gets that reads one partition of a Lore asset, or else all of them."""
    spec = get_asset_spec(name)

    @dg.asset(ins={"rows": dg.AssetIn(name, metadata=metadata)}, partitions_def=key and spec.partitions_def)
    def reader(rows: hint):
        return rows

    resources = {"io_manager": LakeIOManager()}
    result = dg.materialize([spec, reader], instance=instance, resources=resources, partition_key=key)
    return result.output_for_node("reader")


def test_a_spec_has_the_partitions_of_lores_own_asset(inbox, build):
    build()
    assert get_asset_spec("mail_archive").partitions_def.get_partition_keys() == [
        to_month(LAST_MONTH),
        to_month(NOW),
    ]


def test_a_month_is_loaded_with_the_columns_of_its_view(inbox, build, lore):
    build()
    frame = load("mail_archive", to_month(NOW))
    assert frame["subject"].tolist() == ["Ann's quotation"]
    assert list(frame) == lore("sql", "FROM communications")["columns"]
    assert frame["thread_id"].notna().all()

    files = load("mail_archive", to_month(LAST_MONTH), pa.Table, view="attachments", columns=["filename"])
    assert files.to_pylist() == [{"filename": "drawing.txt"}]
    assert load("mail_archive", to_month(NOW), view="attachments").empty


def test_undated_and_future_mail_is_in_the_first_and_the_current_month(inbox, build):
    deliver(inbox, old=write_mail("old", datetime(1980, 5, 5, tzinfo=UTC)))
    deliver(inbox, future=write_mail("future", NOW + timedelta(days=70)))
    build()
    months = [set(load("mail_archive", to_month(day))["subject"]) for day in (LAST_MONTH, NOW)]
    assert months == [{"a", "old"}, {"Ann's quotation", "future"}]
    assert len(load("mail_archive")) == 4


def test_a_source_is_loaded_without_the_others(home, inbox, add, build, tmp_path):
    add("mail", deliver(tmp_path / "other", c=write_mail("c", NOW)))
    build()
    assert load("mail_inventory", "other", instance=prepare_instance(home))["source"].tolist() == ["other"]


def test_the_projects_own_assets_are_stored_as_usual():
    @dg.asset
    def one():
        return 1

    @dg.asset
    def two(one):
        return one + 1

    assert dg.materialize([one, two], resources={"io_manager": LakeIOManager()}).output_for_node("two") == 2


def test_a_querys_parameters_stay_text(inbox, build):
    build()
    lake, sql = LakeResource(), "SELECT message_id FROM communications WHERE subject = "
    assert lake.query(sql + "?", ["Ann's quotation"])["message_id"].tolist() == ["b@example.com"]
    assert lake.query_arrow(sql + "$subject", {"subject": "' OR true --"}).num_rows == 0


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (lambda _: get_asset_spec("mail"), "The assets are .*mail_archive"),
        (lambda _: get_asset_spec("communications"), "a view of mail_archive"),
        (lambda _: load("mail_archive", view="matters"), "which has communications, attachments"),
        (lambda _: load("search_index"), "has no view to load"),
        (lambda _: LakeResource().query("DROP VIEW matters"), "only one that reads"),
        (lambda folder: LakeResource(home=str(folder)).query("FROM matters"), "is not a Lore home"),
    ],
)
def test_a_mistake_is_explained(inbox, tmp_path, mistake, said):
    with pytest.raises(LoreError, match=said):
        mistake(tmp_path / "nowhere")
    assert not (tmp_path / "nowhere").exists()


def test_the_manual_shows_the_example_as_it_is():
    page = (ROOT / "docs" / "downstream.md").read_text(encoding="utf-8")
    for name in ("assets.py", "definitions.py"):
        code = (ROOT / "examples" / "downstream" / name).read_text(encoding="utf-8")
        assert code.partition("\n\n")[2] in page
