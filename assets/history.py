"""Keeps Dagster's history within `automation.historyDays` and `automation.historyRuns`.

`DagsterInstance.delete_run` also deletes a run's materializations, after which its partitions would show as
missing. So only the run itself is deleted with Dagster's API, and what it leaves behind is deleted from
Dagster's tables. Those are private, which is one reason why pyproject.toml pins Dagster's minor version.
"""

import json
import re
import shutil
import sqlite3
import time
import zlib
from collections.abc import Collection, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import dagster as dg
import msgspec
import sqlalchemy as sa
from dagster._core.execution.backfill import BULK_ACTION_TERMINAL_STATUSES
from dagster._core.storage.dagster_run import FINISHED_STATUSES
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.runs.schema import BackfillTagsTable, BulkActionsTable, RunsTable, SnapshotsTable
from dagster._core.storage.schedules.schema import JobTickTable

from assets.alerts import POSTS_PER_TICK, find_webhook, list_unposted_failures
from assets.history_events import EventHistory, count_runless_events, to_stored_time
from lore_pipelines.home import Home
from resources.storage import StorageResource

_DAY = 24 * 3600
_STATE_KEY = "lore/history"
_DATABASES = ("history/runs.db", "history/runs/index.db", "history/runs/.db", "schedules/schedules.db")
_RUN_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PARENT_SNAPSHOT = re.compile(rb'"parent_snapshot_id": ?"(\w+)"')


class _LastPruning(msgspec.Struct):
    """What the last pruning left, with which the next call sees quickly that there is nothing to do."""

    at: float = 0
    event_id: int = 0
    spared: frozenset[str] = frozenset()
    """The runs that were beyond the bound but still needed."""


def prune_history(home: Home, instance: dg.DagsterInstance) -> int:
    """Deletes the runs and events beyond the bound, and returns the number of runs that it deleted.

    Nothing is deleted that an asset's status depends on. A pruning that is killed is completed by the next.
    """
    settings, now = home.config.automation, time.time()
    limit, cutoff = settings.history_runs, now - settings.history_days * _DAY
    stored = instance.run_storage.get_cursor_values({_STATE_KEY}).get(_STATE_KEY, "{}")
    last = msgspec.json.decode(stored, type=_LastPruning)
    finished = _list_finished_runs(instance)
    if not (
        _select_excess(finished, limit, cutoff) - last.spared
        or last.at < max(cutoff, now - _DAY)
        or count_runless_events(instance, after_id=last.event_id) > limit
    ):
        return 0
    with home.locks.claim("history") as is_free:
        if not is_free:
            return 0
        # Going a tenth below the limit saves the next commands from each pruning a single run.
        excess = _select_excess(finished, limit - limit // 10 if len(finished) > limit else limit, cutoff)
        events = EventHistory(instance)
        spared = excess & _find_needed_runs(home, instance, events, cutoff) if excess else set()
        newest_snapshot = _find_newest_used_snapshot(instance)
        for run_id in excess - spared:
            instance.run_storage.delete_run(run_id)
            instance.compute_log_manager.delete_logs(prefix=[run_id])
        # A run is stored before its events and files. So these are listed first, and the runs after them.
        files = _list_run_files(instance)
        runs = {run_id for (run_id,) in _read(instance, sa.select(RunsTable.c.run_id))}
        events.prune(runs, limit, cutoff)
        _delete_files([path for path in files if path.name[:36] not in runs])
        _delete_unused_snapshots(instance, newest_snapshot)
        _delete_ticks_and_backfills(instance, cutoff)
        _shrink_databases(Path(instance.root_directory))
        state = _LastPruning(now, events.last_id, frozenset(spared))
        instance.run_storage.set_cursor_values({_STATE_KEY: msgspec.json.encode(state).decode()})
    return len(excess - spared)


@dg.sensor(minimum_interval_seconds=600, default_status=dg.DefaultSensorStatus.RUNNING)
def limit_history(context: dg.SensorEvaluationContext, storage: StorageResource) -> dg.SkipReason:
    """Deletes the runs and superseded events beyond `automation.historyDays` and `automation.historyRuns`."""
    home = storage.open()
    if Path(context.instance.root_directory).resolve() != home.dagster_path.resolve():
        return dg.SkipReason(
            f"This instance is not the one in {home.root}, so Lore leaves its history alone."
        )
    return dg.SkipReason(f"Runs deleted: {prune_history(home, context.instance)}.")


def _read(instance: dg.DagsterInstance, query: sa.Select[Any]) -> Sequence[Any]:
    storage: Any = instance.run_storage
    with storage.connect() as connection:
        return list(connection.execute(query))


def _delete_rows(instance: dg.DagsterInstance, column: sa.Column[str], values: Collection[str]) -> None:
    storage: Any = instance.run_storage
    with storage.connect() as connection:
        for value in values:
            connection.execute(sa.delete(column.table).where(column == value))


def _list_finished_runs(instance: dg.DagsterInstance) -> Sequence[Any]:
    """Returns the ID and the end of each finished run, newest first, without parsing the runs."""
    runs = RunsTable.c
    is_finished = runs.status.in_([status.value for status in FINISHED_STATUSES])
    return _read(instance, sa.select(runs.run_id, runs.end_time).where(is_finished).order_by(runs.id.desc()))


def _select_excess(finished: Sequence[Any], limit: int, cutoff: float) -> set[str]:
    return {
        run_id for place, (run_id, end) in enumerate(finished) if place >= limit or (end or cutoff) < cutoff
    }


def _find_needed_runs(
    home: Home, instance: dg.DagsterInstance, events: EventHistory, cutoff: float
) -> set[str]:
    """Returns the runs that show an asset as failed, await their alert, or are part of an active backfill."""
    runs = RunsTable.c
    failed = _read(instance, sa.select(runs.run_id).where(runs.status == dg.DagsterRunStatus.FAILURE.value))
    needed = events.find_last_attempts() & {run_id for (run_id,) in failed}
    if find_webhook(home):
        # Without a daemon nothing is ever posted, so only so many runs may wait.
        needed |= {run.run_id for run in list_unposted_failures(instance, since=cutoff)[-POSTS_PER_TICK:]}
    for backfill in instance.get_backfills():
        if backfill.status not in BULK_ACTION_TERMINAL_STATUSES:
            needed.update(instance.get_run_ids(dg.RunsFilter.for_backfill(backfill.backfill_id)))
    return needed


def _list_run_files(instance: dg.DagsterInstance) -> list[Path]:
    """Returns each run's folder of logs and outputs and, on SQLite, its database of events."""
    folders = [Path(instance.storage_directory())]
    if isinstance(instance.event_log_storage, SqliteEventLogStorage):
        folders.append(Path(instance.event_log_storage.path_for_shard("index")).parent)
    paths = (path for folder in folders for path in folder.glob("*"))
    return [path for path in paths if _RUN_ID.fullmatch(path.name.partition(".")[0])]


def _delete_files(paths: Collection[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _list_used_snapshots(instance: dg.DagsterInstance) -> set[str]:
    runs = _read(instance, sa.select(RunsTable.c.snapshot_id, RunsTable.c.run_body))
    return {each for job, body in runs for each in (job, json.loads(body)["execution_plan_snapshot_id"])}


def _find_newest_used_snapshot(instance: dg.DagsterInstance) -> int:
    """Returns a row's ID. A snapshot after it may belong to a run that is just being created."""
    used = _list_used_snapshots(instance)
    rows = _read(instance, sa.select(SnapshotsTable.c.id, SnapshotsTable.c.snapshot_id))
    return max((row_id for row_id, snapshot in rows if snapshot in used), default=0)


def _delete_unused_snapshots(instance: dg.DagsterInstance, newest: int) -> None:
    snapshots = SnapshotsTable.c
    # The snapshot of a job's subset refers to that of the whole job.
    is_job_of_run = snapshots.snapshot_id.in_(sa.select(RunsTable.c.snapshot_id))
    jobs = _read(instance, sa.select(snapshots.snapshot_body).where(is_job_of_run))
    used = {parent.decode() for (body,) in jobs for parent in _PARENT_SNAPSHOT.findall(zlib.decompress(body))}
    stored = _read(instance, sa.select(snapshots.snapshot_id).where(snapshots.id <= newest))
    used |= _list_used_snapshots(instance)
    _delete_rows(instance, snapshots.snapshot_id, {snapshot for (snapshot,) in stored} - used)


def _delete_ticks_and_backfills(instance: dg.DagsterInstance, cutoff: float) -> None:
    ticks: Any = instance.schedule_storage
    if ticks:
        # A schedule's last tick tells Dagster where to go on.
        latest = sa.select(sa.func.max(JobTickTable.c.id)).group_by(JobTickTable.c.selector_id)
        is_old = JobTickTable.c.timestamp < to_stored_time(cutoff)
        with ticks.connect() as connection:
            connection.execute(sa.delete(JobTickTable).where(is_old, JobTickTable.c.id.not_in(latest)))
        ticks.purge_asset_evaluations(cutoff)
    for backfill in instance.get_backfills():
        is_over = backfill.status in BULK_ACTION_TERMINAL_STATUSES and backfill.backfill_timestamp < cutoff
        if is_over and not instance.get_runs_count(dg.RunsFilter.for_backfill(backfill.backfill_id)):
            _delete_rows(instance, BackfillTagsTable.c.backfill_id, [backfill.backfill_id])
            _delete_rows(instance, BulkActionsTable.c.key, [backfill.backfill_id])


def _shrink_databases(folder: Path) -> None:
    """Rewrites each SQLite database that is more than a quarter empty, as SQLite itself never shrinks one."""
    for path in filter(Path.exists, (folder / name for name in _DATABASES)):
        # A database that another process is writing to is left for the next pruning.
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path, timeout=1)) as database:
            sizes = "SELECT 4 * freelist_count > page_count FROM pragma_freelist_count, pragma_page_count"
            if database.execute(sizes).fetchone()[0]:
                database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
