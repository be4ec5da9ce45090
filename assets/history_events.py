"""Decides which of Dagster's events the status of an asset depends on, and deletes the others."""

import re
import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

import dagster as dg
import sqlalchemy as sa
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.event_log.schema import (
    AssetCheckExecutionsTable,
    AssetEventTagsTable,
    SqlEventLogStorageTable,
)

from lore_pipelines.catalog.stages import STAGES_BY_NAME

_RUNLESS = ""
"""The run ID of an event that belongs to no run, such as one that reports a person's action."""
_BATCH = 500
_MATERIALIZED = dg.DagsterEventType.ASSET_MATERIALIZATION.value
_OBSERVED = dg.DagsterEventType.ASSET_OBSERVATION.value
_PLANNED = dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED.value
_POINTER = re.compile(r'"dagster/input_event_pointer/([^"]+)": ?"(\d+)"')
_EVENTS, _CHECKS = SqlEventLogStorageTable.c, AssetCheckExecutionsTable.c


def to_stored_time(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC).replace(tzinfo=None)


def count_runless_events(instance: dg.DagsterInstance, after_id: int) -> int:
    query = sa.select(sa.func.count()).where(_EVENTS.run_id == _RUNLESS, _EVENTS.id > after_id)
    storage: Any = instance.event_log_storage
    with storage.index_connection() as connection:
        return int(connection.scalar(query))


class EventHistory:
    """The events and check results that were stored when this was created. Later ones are never deleted."""

    def __init__(self, instance: dg.DagsterInstance) -> None:
        self._storage: Any = instance.event_log_storage
        executing = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING])
        starts = [run.start_time for run in instance.get_run_records(executing) if run.start_time]
        self._busy_since = to_stored_time(min(starts, default=time.time()))
        names = ("id", "run_id", "timestamp", "asset_key", "dagster_event_type", "partition")
        self._events = self._read(sa.select(*(_EVENTS[name] for name in names)).order_by(_EVENTS.id))
        self.last_id: int = self._events[-1].id if self._events else 0
        # A series is the events of one type for one partition of an asset, oldest first.
        self._series: dict[tuple[str, str], dict[str | None, list[Any]]] = defaultdict(dict)
        for event in self._events:
            if event.asset_key:
                by_partition = self._series[event.asset_key, event.dagster_event_type]
                by_partition.setdefault(event.partition, []).append(event)
        columns = (column for column in _CHECKS if column.name != "evaluation_event")
        self._checks = self._read(sa.select(*columns).order_by(_CHECKS.id))

    def find_last_attempts(self) -> set[str]:
        """Returns the runs that last tried to build a partition or run a check, and did not get that far."""
        latest_checks = {(each.asset_key, each.check_name, each.partition): each for each in self._checks}
        runs = {check.run_id for check in latest_checks.values() if check.execution_status == "PLANNED"}
        for (asset, kind), plans in self._series.items():
            if kind == _PLANNED:
                series = self._series.get((asset, _MATERIALIZED), {})
                built = {partition: events[-1].id for partition, events in series.items()}
                # The plan for a range of partitions names none of them.
                built[None] = max(built.values(), default=0)
                runs |= {each[-1].run_id for key, each in plans.items() if each[-1].id > built.get(key, 0)}
        return runs

    def prune(self, runs: Set[str], limit: int, cutoff: float) -> None:
        """Deletes what is not needed, and is neither part of `runs` nor a recent event without a run."""
        checks = self._find_needed_checks()
        self._delete(_CHECKS.id, [c.id for c in self._checks if c.run_id not in runs and c.id not in checks])
        runless = [event for event in self._events if event.run_id == _RUNLESS]
        recent = {event.id for event in runless[-limit:] if event.timestamp >= to_stored_time(cutoff)}
        # SQLite would use the last ID again, and a sensor whose cursor is at that ID would miss an event.
        kept = {self.last_id, *recent, *checks.values(), *self._find_current_events()}
        unused = {event.id for event in self._events if event.run_id not in runs} - kept
        if unused:
            unused -= set(self._find_compared_events())
        self._delete(AssetEventTagsTable.c.event_id, unused)
        self._delete(_EVENTS.id, unused)
        if runless and isinstance(self._storage, SqliteEventLogStorage):
            # SQLite keeps a second copy of these events, which nothing reads.
            with self._storage.run_connection(_RUNLESS) as connection:
                connection.execute(sa.delete(SqlEventLogStorageTable))

    def _find_needed_checks(self) -> dict[int, int | None]:
        """Returns each check's last result and last attempt, with the ID of its event."""
        latest = {
            (check.asset_key, check.check_name, check.partition, check.execution_status == "PLANNED"): check
            for check in self._checks
        }
        return {check.id: check.evaluation_event_storage_id for check in latest.values()}

    def _find_current_events(self) -> Iterator[int]:
        """Yields the last event of each series, and any that a run in progress may have taken as input."""
        for by_partition in self._series.values():
            for events in by_partition.values():
                yield events[-1].id
                yield from (old.id for old, new in pairwise(events) if new.timestamp >= self._busy_since)

    def _find_compared_events(self) -> Iterator[int]:
        """Yields the events against which Dagster compares an input's version to tell if an asset is stale.

        A materialization points at an event of each input. For each partition of that input, Dagster takes
        the last event up to the pointer. If that were gone, an unchanged partition would count as changed.
        """
        for name, partition, pointer in set(self._read_pointers()):
            for kind in (_MATERIALIZED, _OBSERVED):
                by_partition = self._series.get((dg.AssetKey.from_user_string(name).to_string(), kind), {})
                # Dagster needs no event to compare an input that has no partitions.
                for key in by_partition.keys() & {partition} if partition else by_partition.keys() - {None}:
                    events = by_partition[key]
                    if place := bisect_right(events, pointer, key=lambda event: event.id):
                        yield events[place - 1].id

    def _read_pointers(self) -> Iterator[tuple[str, str | None, int]]:
        """Yields the name, partition and event of each current input. None stands for any partition."""
        current = [
            events[-1].id
            for (_, kind), by_partition in self._series.items()
            if kind == _MATERIALIZED
            for events in by_partition.values()
        ]
        grains = {name: stage.grain for name, stage in STAGES_BY_NAME.items()}
        query = sa.select(_EVENTS.asset_key, _EVENTS.partition, _EVENTS.event)
        # Materializations that were stored since the events were listed may point at old events too.
        later = sa.and_(_EVENTS.id > self.last_id, _EVENTS.dagster_event_type == _MATERIALIZED)
        for condition in (*(_EVENTS.id.in_(batch) for batch in _split(current)), later):
            for asset, partition, text in self._read(query.where(condition)):
                grain = grains.get(asset.strip('["]'))
                for name, pointer in _POINTER.findall(text):
                    yield name, partition if grain and grain is grains.get(name) else None, int(pointer)

    def _read(self, query: sa.Select[Any]) -> Sequence[Any]:
        with self._storage.index_connection() as connection:
            return list(connection.execute(query))

    def _delete(self, column: sa.Column[Any], ids: Iterable[int]) -> None:
        for batch in _split(ids):
            with self._storage.index_connection() as connection:
                connection.execute(sa.delete(column.table).where(column.in_(batch)))


def _split(ids: Iterable[int]) -> Iterator[list[int]]:
    """Yields batches, which keep within SQLite's limit on parameters and hold its lock only briefly."""
    listed = sorted(ids)
    return (listed[start : start + _BATCH] for start in range(0, len(listed), _BATCH))
