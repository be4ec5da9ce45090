import random
import time

import dagster as dg
import pytest
import sqlalchemy as sa
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill
from dagster._core.loader import LoadingContextForTest
from dagster._core.scheduler.instigation import InstigatorType, TickData, TickStatus

from assets.history import limit_history, prune_history
from lore_pipelines.definitions import build_definitions
from lore_pipelines.pipeline.launch import prepare_instance
from resources.instance import configure_instance, open_instance
from tests.assets.ticks import configure_automation, tick
from tests.mail.compose import compose, deliver

PARTS = dg.StaticPartitionsDefinition(["a", "b", "c"])


class Version(dg.Config):
    version: str = "0"


@dg.asset(partitions_def=PARTS, code_version="1", check_specs=[dg.AssetCheckSpec("is_fine", asset="parts")])
def parts(config: Version):
    if config.version == "broken":
        raise dg.Failure("It broke.")
    fine = dg.AssetCheckResult(passed=config.version != "1")
    return dg.MaterializeResult(data_version=dg.DataVersion(config.version), check_results=[fine])


@dg.asset(deps=[parts], code_version="1")
def total():
    return dg.MaterializeResult(metadata={"padding": "x" * 100_000})


GRAPH = dg.Definitions([parts, total]).resolve_asset_graph()


@pytest.fixture
def instance(home, database, request):
    if database == "postgres":
        configure_instance(home.dagster_path, request.getfixturevalue("postgres").create_database())
    with open_instance(home.dagster_path) as opened:
        yield opened


def build_part(instance, key, version):
    config = {"ops": {"parts": {"config": {"version": version}}}}
    return dg.materialize([parts], config, instance, partition_key=key, raise_on_error=False)


def build_total(instance):
    return dg.materialize([parts, total], instance=instance, selection=[total])


def read_statuses(instance, graph=GRAPH):
    """Returns what the UI shows for each partition: missing, fresh or stale."""
    resolver = CachingStaleStatusResolver(instance, graph, LoadingContextForTest(instance))
    statuses = {}
    for node in graph.asset_nodes:
        definition = node.partitions_def
        for key in definition.get_partition_keys(dynamic_partitions_store=instance) if definition else [None]:
            statuses[node.key.to_user_string(), key] = resolver.get_status(node.key, key).value
    return statuses


def measure_size(home):
    return sum(path.stat().st_size for path in home.dagster_path.rglob("*") if path.is_file())


@pytest.mark.both_databases
def test_pruning_after_any_builds_changes_no_status_and_no_check(home, instance):
    configure_automation(home, historyRuns=1)
    check, choices, seen = dg.AssetCheckKey(parts.key, "is_fine"), random.Random(3), set()
    for key in "abc":
        build_part(instance, key, "0")
    for _ in range(12):
        if choices.random() < 0.4:
            build_total(instance)
        else:
            build_part(instance, choices.choice("abc"), choices.choice("01"))
        before = read_statuses(instance), instance.get_latest_asset_check_evaluation_record(check)
        assert prune_history(home, instance) > 0
        assert (read_statuses(instance), instance.get_latest_asset_check_evaluation_record(check)) == before
        assert instance.get_runs_count() == 1
        seen.add(before[0]["total", None])
    assert seen >= {"FRESH", "STALE"}


def test_an_input_that_was_rebuilt_to_the_same_version_leaves_its_reader_fresh(home, instance):
    configure_automation(home, historyRuns=1)
    for key in "abc":
        build_part(instance, key, "0")
    build_total(instance)
    for _ in range(3):
        build_part(instance, "a", "0")

    assert prune_history(home, instance) == 6
    assert set(read_statuses(instance).values()) == {"FRESH"}
    rebuilt = dg.AssetRecordsFilter(parts.key, asset_partitions=["a"])
    assert len(instance.fetch_materializations(rebuilt, 10).records) == 2


def test_the_history_shrinks_on_disk(home):
    instance = dg.DagsterInstance.from_config(str(home.dagster_path))
    for _ in range(10):
        last = build_total(instance).run_id
    before = measure_size(home)
    configure_automation(home, historyRuns=1)

    assert tick(limit_history, home, instance).skip_message == "Runs deleted: 9."
    assert measure_size(home) < before / 3
    assert {path.name[:36] for path in home.dagster_path.rglob("*-*-*-*-*")} == {last}
    assert (home.dagster_path / "history" / "runs" / "index.db").stat().st_size < 600_000
    assert instance.get_job_snapshot(instance.get_run_by_id(last).job_snapshot_id)


def test_old_runs_and_events_without_a_run_are_deleted(home, instance, monkeypatch):
    build_part(instance, "a", "0")
    for number in range(5):
        instance.report_runless_asset_event(dg.AssetObservation("ledger", metadata={"number": number}))
    assert prune_history(home, instance) == 0
    later = time.time() + 31 * 24 * 3600
    monkeypatch.setattr("assets.history.time.time", lambda: later)

    assert prune_history(home, instance) == 1
    (kept,) = instance.fetch_observations(dg.AssetKey("ledger"), 10).records
    assert kept.asset_observation.metadata["number"].value == 4
    assert instance.get_materialized_partitions(parts.key) == {"a"}


@pytest.mark.both_databases
def test_old_ticks_and_backfills_are_deleted_but_not_the_last_tick_or_an_active_backfill(home, instance):
    old = time.time() - 40 * 24 * 3600
    for name, status in [
        ("over", BulkActionStatus.COMPLETED_SUCCESS),
        ("active", BulkActionStatus.REQUESTED),
    ]:
        instance.add_backfill(
            PartitionBackfill(name, status, False, {"a": "b"}, old, asset_selection=[parts.key])
        )
    for day in range(3):
        data = TickData(
            "origin", "nightly", InstigatorType.SCHEDULE, TickStatus.SKIPPED, old + day, selector_id="s"
        )
        last = instance.create_tick(data)

    prune_history(home, instance)

    assert [backfill.backfill_id for backfill in instance.get_backfills()] == ["active"]
    assert instance.get_ticks("origin", "s") == [last]


def test_a_failed_run_is_kept_until_its_partition_is_built(home):
    instance = dg.DagsterInstance.from_config(str(home.dagster_path))
    configure_automation(home, historyRuns=1)
    failed = build_part(instance, "a", "broken").run_id
    build_part(instance, "b", "0")
    prune_history(home, instance)
    assert instance.has_run(failed)

    build_part(instance, "a", "0")
    prune_history(home, instance)
    assert not instance.has_run(failed)


def test_with_nothing_to_prune_it_asks_three_questions(home, instance):
    build_total(instance)
    prune_history(home, instance)
    statements = []

    def record(_connection, _cursor, statement, *_):
        statements.append(statement)

    sa.event.listen(sa.Engine, "before_cursor_execute", record)
    try:
        assert prune_history(home, instance) == 0
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", record)
    assert [statement.split()[0] for statement in statements] == ["SELECT"] * 3


def test_the_sensor_leaves_an_instance_outside_the_home_alone(home, tmp_path):
    configure_automation(home, historyRuns=1)
    (tmp_path / "theirs").mkdir()
    with dg.DagsterInstance.from_config(str(tmp_path / "theirs")) as theirs:
        build_total(theirs)
        build_total(theirs)
        assert "leaves its history alone" in tick(limit_history, home, theirs).skip_message
        assert theirs.get_runs_count() == 2


def test_pruning_changes_no_status_of_lores_own_assets(home, lore, add, tmp_path, monkeypatch):
    monkeypatch.setenv("LORE_HOME", str(home.root))
    add("mail", deliver(tmp_path / "inbox", a=compose("a"), b=compose("b", "02 Apr 2026")))
    lore("sync")
    for name, day in [("c", "03 Apr 2026"), ("d", "02 May 2026")]:
        deliver(tmp_path / "inbox", **{name: compose(name, day)})
        lore("sync")
    instance, graph = prepare_instance(home), build_definitions().resolve_asset_graph()
    before = read_statuses(instance, graph)
    configure_automation(home, historyRuns=1)

    assert prune_history(home, instance) >= 2
    assert read_statuses(instance, graph) == before
    assert before["mail_archive", "2026-03"] != "MISSING"
