import dagster as dg
import pytest
from filelock import FileLock

from assets.graph import define_stage_asset
from lore_pipelines.mail.stages import MAIL_ARCHIVE, MAIL_THREADS
from lore_pipelines.pipeline.launch import prepare_instance
from resources.executor import HOLDS_LOCK
from resources.storage import StorageResource
from tests.mail.compose import compose, deliver

mail_archive, mail_threads = (define_stage_asset(stage, "2020-01") for stage in (MAIL_ARCHIVE, MAIL_THREADS))
RANGE = ("dagster/asset_partition_range_start", "dagster/asset_partition_range_end")


@pytest.fixture
def inbox(tmp_path, add):
    folder = deliver(
        tmp_path / "inbox",
        jan=compose("jan", "05 Jan 2020", subject="![x](http://tracker.example/x.png) | RFQ"),
        mar=compose("mar", "05 Mar 2020"),
        jul=compose("jul", "05 Jul 2020", In_Reply_To="jan"),
    )
    add("mail", folder)
    return folder


def backfill(home, first, last):
    result = dg.materialize(
        [mail_archive, mail_threads],
        resources={"storage": StorageResource(home=str(home.root))},
        tags=dict(zip(RANGE, (first, last), strict=True)),
    )
    return {each.partition: each.metadata for each in result.asset_materializations_for_node("mail_archive")}


def test_a_backfill_builds_its_range_and_gives_each_month_its_own_metadata(inbox, build, home, lore):
    build("mail_inventory")
    months = backfill(home, "2020-01", "2020-03")

    assert sorted(months) == ["2020-01", "2020-02", "2020-03"]
    assert {row["message_id"] for row in lore.sql("FROM communications")} == {
        "jan@example.com",
        "mar@example.com",
    }
    january = months["2020-01"]
    assert (january["dagster/partition_row_count"].value, january["dagster/row_count"].value) == (1, 2)
    assert "| `![x](http://tracker.example/x.png) ¦ RFQ` |" in january["preview"].value
    assert backfill(home, "2020-01", "2020-01")["2020-01"]["recomputed"].value is False


def test_the_newest_month_also_builds_mail_from_the_future(inbox, build, home, lore):
    deliver(inbox, one=compose("one", "05 Jan 2090"), two=compose("two", "05 Feb 2090"))
    build("mail_inventory")
    newest = mail_archive.partitions_def.get_last_partition_key()
    backfill(home, newest, newest)
    assert sorted(row["subject"] for row in lore.sql("FROM communications")) == ["one", "two"]


def test_a_commands_runs_show_in_dagsters_own_instance(inbox, home, lore):
    lore("sync")
    with dg.DagsterInstance.from_config(str(home.dagster_path)) as instance:
        runs = instance.get_runs()
        assert all(run.is_success and instance.all_logs(run.run_id) for run in runs)
        assert instance.get_dynamic_partitions("mail_sources") == ["inbox"]
        months = instance.get_materialized_partitions(dg.AssetKey("mail_archive"))
        assert (min(months), max(months)) == ("2020-01", mail_archive.partitions_def.get_last_partition_key())

        assert lore("sync")["stages"] == []
        assert instance.get_runs_count() == len(runs)


def test_a_killed_commands_run_is_marked_as_failed_but_a_live_one_is_not(home):
    instance = prepare_instance(home)
    killed, live = (
        instance.add_run(dg.DagsterRun("build", status=dg.DagsterRunStatus.STARTED, tags=HOLDS_LOCK))
        for _ in range(2)
    )
    with FileLock(home.root / "locks" / live.run_id):
        prepare_instance(home)
    assert [instance.get_run_by_id(run.run_id).status.value for run in (killed, live)] == [
        "FAILURE",
        "STARTED",
    ]
