"""Tests against the real Dagster daemon, which `lore ui` starts."""

import dagster as dg
import pytest

from resources.executor import HOLDS_LOCK
from tests.automation.processes import ask, is_alive, list_family, start_ui
from tests.cluster.servers import wait_for
from tests.mail.compose import compose, deliver

pytestmark = pytest.mark.slow


@pytest.fixture
def instance(home):
    with dg.DagsterInstance.from_config(str(home.dagster_path)) as opened:
        yield opened


def test_a_dropped_mail_becomes_searchable_with_no_command(home, instance, add, lore, tmp_path):
    with start_ui(home):
        # Two killed runs fill the queue, and the source is added after the daemon has started.
        killed = [
            instance.add_run(dg.DagsterRun("build", status=dg.DagsterRunStatus.STARTED, tags=HOLDS_LOCK))
            for _ in range(2)
        ]
        add("mail", deliver(tmp_path / "inbox"))
        deliver(
            tmp_path / "inbox", rfq=compose("rfq", "05 Mar 2024", text="Please quote the busbar. 请报价。")
        )

        (found,) = wait_for(lambda: lore("search", "busbar")["results"], "the mail in the index", 1200)

        assert found["title"] == "rfq"
        assert min(instance.get_materialized_partitions(dg.AssetKey("mail_archive"))) == "2024-03"
        failed = instance.get_run_ids(dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE]))
        assert sorted(failed) == sorted(run.run_id for run in killed)


def test_backfills_from_the_ui_run_in_any_order_and_a_stop_leaves_no_process(
    home, instance, add, build, lore, tmp_path
):
    reply = compose("b", "05 Mar 2021", In_Reply_To="a")
    add("mail", deliver(tmp_path / "inbox", a=compose("a", "05 Jan 2019"), b=reply))
    build("mail_inventory")
    query = """mutation($how: LaunchBackfillParams!) {
        launchPartitionBackfill(backfillParams: $how) { ... on LaunchBackfillSuccess { backfillId } } }"""

    def backfill(*years):
        months = [f"{year}-{month:02}" for year in years for month in range(1, 13)]
        assets = [{"path": [name]} for name in ("mail_archive", "mail_threads")]
        how = {"partitionNames": months, "assetSelection": assets}
        return ask(ui, query, how=how)["launchPartitionBackfill"]["backfillId"]

    def finish(id):
        wait_for(lambda: instance.get_backfill(id).status.value != "REQUESTED", "the backfill", 1200)
        assert instance.get_backfill(id).status.value == "COMPLETED_SUCCESS"
        return sorted(row["subject"] for row in lore.sql("FROM communications"))

    # This fake run claims every stage, so that the sensors leave the stages to the backfills.
    instance.add_run(dg.DagsterRun("other", status=dg.DagsterRunStatus.STARTED, tags={"lore/stage": "all"}))
    with start_ui(home) as (process, ui):
        assert finish(backfill(2020, 2021)) == ["b"]
        assert finish(backfill(2019)) == ["a", "b"]
        build("thread_membership")
        assert lore.sql("SELECT count(*) AS n FROM communications GROUP BY thread_id") == [{"n": 2}]

        with home.locks.hold("mail_archive"):
            stuck = dg.RunsFilter(tags={"dagster/backfill": backfill(2022), **HOLDS_LOCK})
            wait_for(lambda: instance.get_runs_count(stuck), "a run that cannot finish")
            family = list_family(process)
            process.terminate()
            assert process.wait(120) == 0
    assert not any(map(is_alive, family))
