"""Takes mail's words out of Dagster's history and out of the logs. Runs and the assets' status stay.

Dagster has no API for changing an event, so this edits the JSON in its tables. All previews of mail's assets
go, because a preview does not say which mail it shows.
"""

import json
import shutil
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
import yaml

from lore_pipelines.catalog.stages import find_downstream
from lore_pipelines.erasure.compaction import compact_on_server, open_and_compact
from lore_pipelines.erasure.words import replace_addresses
from lore_pipelines.errors import StorageError
from lore_pipelines.home import Home
from lore_pipelines.storage.ledger.postgres import DRIVER

_REMOVED = "Removed by `lore forget`."
_ASSETS = tuple(f'"{name}"' for name in ("mail_inventory", *find_downstream("mail_inventory")))
_TABLES = (
    "event_logs", "asset_keys", "asset_event_tags", "asset_check_executions", "dynamic_partitions", "runs",
    "run_tags", "bulk_actions", "job_ticks", "jobs", "instigators",
)  # fmt: skip
_TEXT_FIELDS = {
    "MarkdownMetadataEntryData": "md_str",
    "SerializableErrorInfo": "message",
    "UserFailureData": "description",
}
"""The field that may hold words of mail, by the name under which Dagster stores a class."""

Rename = Callable[[str], str | None]


def erase_history(home: Home, rename: Rename) -> None:
    """`rename` gives a stand-in for each address that must go, as from the name of a source's partition."""
    for path in sorted(home.dagster_path.rglob("*.db")):
        # Dagster may delete a run's file meanwhile.
        if path.exists():
            with open_and_compact(path) as connection:
                _clean_database(
                    sa.create_engine("sqlite://", creator=lambda: connection, poolclass=sa.StaticPool), rename
                )
    if home.cluster and home.cluster.dagster:
        engine = sa.create_engine(
            sa.make_url(home.cluster.dagster).set(drivername=DRIVER), poolclass=sa.NullPool
        )
        compact_on_server(engine, _clean_database(engine, rename))
    for folder in home.dagster_path.glob("storage/*/compute_logs"):
        shutil.rmtree(folder, ignore_errors=True)
    for log in (*home.root.glob("logs/*.log"), *home.dagster_path.glob("logs/*.log*")):
        log.write_bytes(b"")


def has_storage_elsewhere(home: Home) -> bool:
    """Tells whether dagster.yaml keeps history or logs in a place of the user's own choosing."""
    text = (home.dagster_path / "dagster.yaml").read_text(encoding="utf-8")
    names = [key for key in yaml.safe_load(text) or {} if key.endswith(("storage", "compute_logs"))]
    return bool(names) and not (home.cluster and home.cluster.dagster)


def _clean_database(engine: sa.Engine, rename: Rename) -> list[str]:
    """Returns the names of Dagster's tables."""
    metadata = sa.MetaData()
    try:
        with engine.begin() as connection:
            metadata.reflect(connection, only=lambda name, _: name in _TABLES, resolve_fks=False)
            for table in metadata.tables.values():
                _clean_table(connection, table, rename)
    except sa.exc.DBAPIError as error:
        raise StorageError(
            f"Dagster's history cannot be cleaned: {error.orig}", "Run `lore forget` to finish."
        ) from error
    return list(metadata.tables)


def _clean_table(connection: sa.Connection, table: sa.Table, rename: Rename) -> None:
    columns = [each for each in table.c if isinstance(each.type, sa.String)]
    signs = [each.contains(sign) for each in columns for sign in ("@", *_TEXT_FIELDS)]
    for id, *values in connection.execute(sa.select(table.c.id, *columns).where(sa.or_(*signs))).all():
        cleaned = [value and replace_addresses(_clean_event(value), rename) for value in values]
        if cleaned != values:
            changes = dict(zip(columns, cleaned, strict=True))
            connection.execute(sa.update(table).where(table.c.id == id).values(changes))


def _clean_event(text: str) -> str:
    def clean(record: dict[str, Any]) -> dict[str, Any]:
        name = _TEXT_FIELDS.get(record.get("__class__", ""))
        # The file of a mailbox's partition is named after it, with the at sign escaped.
        if record.get("__class__") == "PathMetadataEntryData" and "%40" in (record.get("path") or ""):
            name = "path"
        return record | {name: _REMOVED} if name else record

    is_suspect = text.startswith("{") and any(name in text for name in _TEXT_FIELDS)
    if is_suspect and any(name in text for name in _ASSETS):
        return json.dumps(json.loads(text, object_hook=clean))
    return text
