import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg
import pandas as pd
import pyarrow as pa
import pytest

from assets.first_month import announce_first_month
from lore_pipelines.definitions import build_definitions
from lore_pipelines.downstream import LakeIOManager, LakeResource, get_asset_spec
from lore_pipelines.errors import LoreError
from lore_pipelines.months import to_month
from lore_pipelines.pipeline.launch import prepare_instance
from resources.storage import StorageResource
from tests.automation.processes import LOCATION, ask, start
from tests.cluster.servers import find_free_ports, wait_for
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
    for node in build_definitions().resolve_asset_graph().asset_nodes:
        assert get_asset_spec(node.key.to_user_string()).partitions_def == node.partitions_def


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


FOLLOW = """
import shutil, subprocess, sys
import dagster as dg
from definitions import defs

def follow(cursor):
    result = dg.evaluate_automation_conditions(defs, instance, cursor=cursor)
    for asset in map(dg.AssetKey, ("monthly_senders", "quotation_mail")):
        for key in result.get_requested_partitions(asset):
            job = defs.resolve_implicit_global_asset_job_def()
            job.execute_in_process(instance=instance, asset_selection=[asset], partition_key=key)
    return result.cursor

instance = dg.DagsterInstance.get()
cursor = follow(follow(None))
shutil.rmtree("reports")
subprocess.run(sys.argv[1:], check=True, capture_output=True)
follow(cursor)
"""


def test_the_example_follows_a_sync_from_a_folder_with_its_own_assets(home, inbox, lore, project):
    lore("sync")
    deliver(inbox, c=write_mail("c", LAST_MONTH, subject="Quote 7"))
    command = [sys.executable, "-c", FOLLOW, Path(sys.executable).with_name("lore"), "sync"]
    environment = {**os.environ, "DAGSTER_HOME": str(home.dagster_path)}
    subprocess.run(command, cwd=project, env=environment, check=True)

    reports = {path.stem: pd.read_csv(path) for path in (project / "reports").iterdir()}
    assert reports.keys() == {"quotation-mail", f"senders-{to_month(LAST_MONTH)}"}
    assert reports["quotation-mail"]["subject"].tolist() == ["Quote 7", "Ann's quotation"]
    assert reports[f"senders-{to_month(LAST_MONTH)}"].to_numpy().tolist() == [["ann@customer.example", 2]]


def test_eager_fires_for_an_older_month_that_was_built_before_the_reload(home, inbox, lore):
    def define():
        spec = get_asset_spec("mail_archive")

        @dg.asset(deps=[spec], automation_condition=dg.AutomationCondition.eager())
        def total(): ...

        return dg.Definitions([spec, total])

    lore("sync")
    instance, before = prepare_instance(home), define()
    result = dg.evaluate_automation_conditions(before, instance)
    deliver(inbox, c=write_mail("c", EARLIER))
    lore("sync")
    result = dg.evaluate_automation_conditions(before, instance, cursor=result.cursor)
    assert result.total_requested == 0

    context = dg.build_sensor_context(
        instance,
        to_month(LAST_MONTH),
        definitions=build_definitions(),
        resources={"storage": StorageResource()},
    )
    assert announce_first_month.evaluate_tick(context).cursor == to_month(EARLIER)
    assert dg.evaluate_automation_conditions(define(), instance, cursor=result.cursor).total_requested == 1


SENSOR = {**LOCATION, "repositoryLocationName": "example", "sensorName": "follow_lore"}
TICKS = """query($sensor: SensorSelector!) {
  sensorOrError(sensorSelector: $sensor) { ... on Sensor { sensorState { ticks { endTimestamp } } } }
}"""


@pytest.mark.slow
def test_beside_lore_the_example_follows_the_mail_and_its_new_first_month(home, inbox, lore, project):
    lore("sync")
    with start(home, "ui", "--port", str(*find_free_ports(1)), "--definitions", project) as (_, ui):
        nodes = "{ assetNodes { assetKey { path } partitionKeys } }"
        wait_for(
            lambda: any(
                t["endTimestamp"]
                for t in ask(ui, TICKS, sensor=SENSOR)["sensorOrError"]["sensorState"]["ticks"]
            ),
            "the first evaluation",
        )
        deliver(inbox, c=write_mail("c", EARLIER, subject="Quote 7"))
        reports = [
            project / "reports" / f"{name}.csv" for name in ("quotation-mail", f"senders-{to_month(EARLIER)}")
        ]
        wait_for(lambda: all(path.exists() and path.stat().st_size for path in reports), "the reports")
        months = {node["assetKey"]["path"][0]: node["partitionKeys"] for node in ask(ui, nodes)["assetNodes"]}

    assert (
        months["mail_archive"] == months["monthly_senders"] == list(map(to_month, (EARLIER, LAST_MONTH, NOW)))
    )
    assert pd.read_csv(reports[0])["subject"].tolist() == ["Quote 7", "Ann's quotation"]
    assert pd.read_csv(reports[1]).to_numpy().tolist() == [["ann@customer.example", 1]]
