"""The metadata object and the column types that all ledger tables share."""

import importlib
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)


class UtcDateTime(sa.TypeDecorator[datetime]):
    """A timezone-aware datetime, stored in UTC. Plain SQLite would drop the offset without converting."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def load_metadata() -> sa.MetaData:
    """Returns `metadata` with every table in it: the shared ones, and those of each package's `tables.py`."""
    package = Path(__file__).parents[2]
    for file in sorted([*package.glob("*/tables.py"), *package.glob("storage/ledger/tables/[!_]*.py")]):
        importlib.import_module(".".join(file.relative_to(package.parent).with_suffix("").parts))
    return metadata
