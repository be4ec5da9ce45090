"""Dagster's record says what the lake holds and what is stale, whoever built it."""

import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest

from tests.assets.record import Record
from tests.mail.compose import compose, deliver


def ago(days):
    """Returns a date for a mail, and its month. Dagster compares months only if there are under 100."""
    day = datetime.now(UTC) - timedelta(days=days)
    return f"{day:%d %b %Y}", f"{day:%Y-%m}"


(OLD, OLD_MONTH), (_, EMPTY_MONTH), (NEW, NEW_MONTH) = ago(200), ago(130), ago(60)


@pytest.fixture
def record(home):
    return Record(home)


@pytest.fixture
def inbox(tmp_path, add, lore):
    folder = deliver(tmp_path / "inbox", a=compose("a", OLD), b=compose("b", NEW), c=compose("c", NEW))
    add("mail", folder)
    lore("run")
    return folder


def test_after_the_demo_a_decision_and_a_run_nothing_is_missing_or_unsynced(record, lore):
    lore("demo")
    lore("project", "add", "busbar", "--title", "Busbar", "--responsibility", "owned")
    lore("run")

    assert (record.find("MISSING"), record.find("STALE")) == ({}, {})
    [newest] = lore.sql("SELECT max(id) AS id FROM events")
    observed = record.instance.fetch_observations(dg.AssetKey("ledger"), 1).records[0].asset_observation
    assert observed.tags["dagster/data_version"] == str(newest["id"])
    specs = [
        spec for spec in record.load().resolve_all_asset_specs() if "dagster/table_name" in spec.metadata
    ]
    assert "mail_archive" in {spec.key.to_user_string() for spec in specs}
    for spec in specs:
        columns = ", ".join(f'"{each.name}"' for each in spec.metadata["dagster/column_schema"].columns)
        [stored] = lore.sql(
            f"SELECT count(*) AS n FROM (SELECT {columns} FROM {spec.metadata['dagster/table_name']})"
        )
        last = record.instance.get_latest_materialization_event(spec.key)
        assert (last.asset_materialization.metadata["dagster/row_count"].value if last else 0) == stored["n"]


@pytest.mark.parametrize("name", ["index.db", ".db"])
def test_a_history_file_that_a_killed_command_left_empty_is_made_again(home, add, lore, tmp_path, name):
    (folder := home.dagster_path / "history" / "runs").mkdir(parents=True)
    (folder / name).touch()
    add("mail", deliver(tmp_path / "inbox", a=compose("a", NEW)))

    lore("run")

    assert Record(home).find("MISSING") == {}


def test_a_finished_run_leaves_no_write_ahead_log(inbox, home):
    files = [file.suffix for file in (home.dagster_path / "history" / "runs").glob("*-*.db*")]
    assert set(files) == {".db"}


def test_the_months_span_the_homes_history_and_follow_older_mail(record, inbox, lore):
    def get_first_month():
        return record.load().resolve_assets_def("mail_archive").partitions_def.get_first_partition_key()

    assert get_first_month() == OLD_MONTH
    assert record.read_last("mail_archive", EMPTY_MONTH).metadata["dagster/partition_row_count"].value == 0

    deliver(inbox, older=compose("older", ago(400)[0]))
    lore("run")
    assert get_first_month() == ago(400)[1]
    assert (record.find("MISSING"), record.find("STALE")) == ({}, {})


def test_one_mail_is_one_run_that_records_only_its_month(record, inbox, lore):
    before, runs = record.read_versions("mail_archive"), record.instance.get_runs_count()
    deliver(inbox, d=compose("d", NEW))
    lore("run")

    assert record.instance.get_runs_count() == runs + 1
    events = record.instance.all_logs(record.instance.get_runs(limit=1)[0].run_id)
    built = {each.asset_materialization.partition for each in events if each.asset_materialization}
    assert built == {"inbox", NEW_MONTH, None}
    after = record.read_versions("mail_archive")
    assert [month for month in after if after[month] != before[month]] == [NEW_MONTH]
    inputs = record.read_last("mail_threads", NEW_MONTH).tags
    assert inputs["dagster/input_data_version/mail_archive"] == after[NEW_MONTH]
    assert record.find("STALE") == {}


def test_only_what_is_really_stale_shows_so_as_a_change_moves_down(record, inbox, lore):
    deliver(inbox, d=compose("d", NEW))
    record.run_job("__ASSET_JOB", "inbox", "inbox", ["mail_inventory"])
    assert record.find("STALE") == {"mail_archive": [NEW_MONTH]}

    record.run_job("__ASSET_JOB", NEW_MONTH, NEW_MONTH, ["mail_archive"])
    stale = record.find("STALE")
    assert stale.keys() >= {"mail_threads", "mail_classification", "search_index"}
    assert "mail_archive" not in stale
    assert stale["mail_threads"] == [NEW_MONTH]

    lore("sync")
    assert record.find("STALE") == {"mail_classification": [NEW_MONTH]}
    lore("enrich", "all")
    assert record.find("STALE") == {}


def test_a_month_that_was_never_built_is_missing(record, tmp_path, add, lore):
    add("mail", deliver(tmp_path / "inbox", a=compose("a", OLD), b=compose("b", NEW)))
    lore("sync", "--since", f"{NEW_MONTH}-01")
    missing = record.find("MISSING")
    assert missing["mail_archive"] == missing["mail_threads"] == [OLD_MONTH]
    assert missing["mail_classification"] == [OLD_MONTH, NEW_MONTH]


def test_a_backfill_keeps_each_unchanged_months_version(record, inbox):
    before = record.read_versions("mail_archive")
    result = record.run_job("backfill_mail", OLD_MONTH, NEW_MONTH)

    reported = {each.partition for each in result.asset_materializations_for_node("mail_archive")}
    assert reported == {month for month in before if OLD_MONTH <= month <= NEW_MONTH}
    assert record.read_versions("mail_archive") == before
    assert before[OLD_MONTH] != before[NEW_MONTH]
    assert record.find("STALE") == {}


def test_a_source_shows_as_failed_until_it_is_read_again_even_if_unchanged(record, inbox, lore):
    def read_status():
        partitions = record.load().resolve_assets_def("mail_inventory").partitions_def
        return record.instance.get_status_by_partition(dg.AssetKey("mail_inventory"), ["inbox"], partitions)

    away = shutil.move(inbox, inbox.with_name("away"))
    assert lore.call("sync").status == 3
    assert read_status()["inbox"].value == "FAILED"

    shutil.move(away, inbox)
    lore("sync")
    assert read_status()["inbox"].value == "MATERIALIZED"


def test_a_commands_run_can_be_executed_again_from_the_code_location(record, inbox, lore):
    [run] = record.instance.get_runs()
    assert run.remote_job_origin.location_name == "lore"
    job = record.load().resolve_job_def(run.job_name)
    deliver(inbox, d=compose("d", NEW))

    again = job.execute_in_process(run.run_config, record.instance, asset_selection=list(run.asset_selection))

    assert again.success
    assert len(lore.sql("FROM communications")) == 4


def test_a_sync_loads_dagster_only_while_it_has_something_to_tell(home, inbox, lore):
    def loads_dagster():
        code = "import sys; from lore_pipelines.cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
        arguments = [sys.executable, "-c", code, "--home", home.root, "sync"]
        return (
            "dagster" in subprocess.run(arguments, capture_output=True, text=True, check=True).stdout.split()
        )

    lore("project", "add", "busbar", "--title", "Busbar", "--responsibility", "owned")
    assert [loads_dagster(), loads_dagster()] == [True, False]
