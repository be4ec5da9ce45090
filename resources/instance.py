"""Opens a home's Dagster instance for the runs that a command executes in its own process.

Dagster's SQLite event log creates an engine and checkpoints a database for every event, and inspects and
migrates a new database for every run. That would take most of a sync's time. `QuickEventLog` avoids this work
but writes the same files, so the UI and the daemon can read them. It extends a private class, which is why
pyproject.toml pins Dagster's minor version.
"""

import logging
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import dagster as dg
import sqlalchemy as sa
import yaml
from dagster._core.events import StepMaterializationData
from dagster._core.storage.event_log import SqlEventLogStorageTable, SqliteEventLogStorage

from lore_pipelines.errors import ConfigError
from lore_pipelines.storage.ledger.postgres import DRIVER

_BUSY_SECONDS = 60
_CLUSTER_MARKER = "\n# Lore rewrites all below this line from cluster.dagster in config.json.\n"
_NO_COMPUTE_LOGS = {
    "module": "dagster._core.storage.noop_compute_log_manager",
    "class": "NoOpComputeLogManager",
}


class QuickEventLog(SqliteEventLogStorage):
    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engines: dict[str, sa.Engine] = {}
        self._tables: set[str] = set()
        self._template = sqlite3.connect(":memory:", check_same_thread=False)
        super().__init__(base_dir, inst_data)
        # Dagster does this only when it creates the file, which an interrupted command may have done.
        self.reindex_events()
        self.reindex_assets()

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    def has_table(self, table_name: str) -> bool:
        if table_name not in self._tables and super().has_table(table_name):
            self._tables.add(table_name)
        return table_name in self._tables

    def store_event(self, event: dg.EventLogEntry) -> None:
        super().store_event(event)
        if event.dagster_event and event.dagster_event.is_job_event:
            # Only closing deletes the write-ahead log, which is ten times the size of the run's database.
            with self._db_lock:
                self._close_runs()

    def _initdb(self, engine: sa.Engine, for_index_shard: bool = False) -> None:
        with closing(sqlite3.connect(engine.url.database or "", timeout=_BUSY_SECONDS)) as database:
            # A kill or a full disk may have left an empty file. The copy itself is one transaction.
            if _is_empty(database):
                if _is_empty(self._template):
                    memory = sa.create_engine(
                        "sqlite://", creator=lambda: self._template, poolclass=sa.StaticPool
                    )
                    super()._initdb(memory)
                self._template.backup(database)
            database.execute("PRAGMA journal_mode = WAL")

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sa.Connection]:
        with self._db_lock:
            if shard not in self._engines:
                # Runs execute one after another, so the previous run's database can be closed.
                self._close_runs()
                self._engines[shard] = self._open(shard)
            with self._engines[shard].begin() as connection:
                yield connection

    def _close_runs(self) -> None:
        for finished in self._engines.keys() - {"index"}:
            self._engines.pop(finished).dispose()

    def _open(self, shard: str) -> sa.Engine:
        engine = sa.create_engine(self.conn_string_for_shard(shard), connect_args={"timeout": _BUSY_SECONDS})
        sa.event.listen(
            engine, "connect", lambda database, _: database.execute("PRAGMA synchronous = NORMAL")
        )
        self._initdb(engine)
        return engine


def _is_empty(database: sqlite3.Connection) -> bool:
    return not database.execute("SELECT count(*) FROM sqlite_schema").fetchone()[0]


def store_materializations(
    instance: dg.DagsterInstance, events: Sequence[dg.AssetMaterialization], run: dg.DagsterRun | None = None
) -> None:
    """Stores the events of one asset together. Dagster's own calls take a transaction for each on SQLite."""
    entries = [_to_entry(event, run) for event in events]
    log = instance.event_log_storage
    if not isinstance(log, SqliteEventLogStorage):
        log.store_event_batch(entries)
        return
    rows, table = [log._event_to_row(entry) for entry in entries], SqlEventLogStorageTable
    if run:
        with log.run_connection(run.run_id) as connection:
            connection.execute(table.insert(), rows)
    with log.index_transaction() as connection:
        insert = table.insert().returning(table.c.id, sort_by_parameter_order=True)
        ids = connection.scalars(insert, rows).all()
        log._store_asset_event_tags(connection, entries, ids)
        log._store_asset_event(connection, entries[-1], ids[-1])


def _to_entry(event: dg.AssetMaterialization, run: dg.DagsterRun | None) -> dg.EventLogEntry:
    job, step = (run.job_name, event.asset_key.to_user_string()) if run else ("", None)
    content = dg.DagsterEvent(
        dg.DagsterEventType.ASSET_MATERIALIZATION.value,
        job,
        event_specific_data=StepMaterializationData(event),
        message=f"Materialized {event.partition or step}." if run else None,
        step_key=step,
    )
    return dg.EventLogEntry(  # type: ignore[no-untyped-call]
        None, logging.INFO, "", run.run_id if run else "", time.time(), step, job, content
    )


def configure_instance(folder: Path, database: str | None) -> None:
    """Copies `cluster.dagster` to the end of dagster.yaml, so that Dagster's tools use that database."""
    path = folder / "dagster.yaml"
    before = path.read_text(encoding="utf-8")
    after = before.partition(_CLUSTER_MARKER)[0]
    if database:
        if not find_spec("dagster_postgres"):
            raise ConfigError(
                "cluster.dagster needs the extra `cluster`", "docs/cluster.md shows how to install it."
            )
        url = sa.make_url(database).set(drivername=DRIVER).render_as_string()
        # A step's output would stay on its worker's disk, where the UI cannot read it.
        shared = {"storage": {"postgres": {"postgres_url": url}}, "compute_logs": _NO_COMPUTE_LOGS}
        after += _CLUSTER_MARKER + yaml.safe_dump(shared)
    if after != before:
        path.write_text(after, encoding="utf-8")


def open_instance(folder: Path) -> dg.DagsterInstance:
    # Capturing a step's output would swallow the progress bars, and starts two processes for each step.
    overrides: dict[str, object] = {"compute_logs": _NO_COMPUTE_LOGS}
    settings = yaml.safe_load((folder / "dagster.yaml").read_bytes()) or {}
    if not any(key.endswith("storage") for key in settings):
        history = {"base_dir": str(folder / "history" / "runs")}
        overrides["event_log_storage"] = {
            "module": __name__,
            "class": QuickEventLog.__name__,
            "config": history,
        }
    return dg.DagsterInstance.local_temp(str(folder), overrides=overrides)
