"""Makes the ledger behave on PostgreSQL as it does on SQLite."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import sqlalchemy as sa

from lore_pipelines.errors import ConfigError, StorageError
from lore_pipelines.hashes import hash_bytes

DRIVER = "postgresql+psycopg2"
# With these settings the server notices within a minute that a host is gone, and frees its locks.
_KEEP_ALIVE = "-c tcp_keepalives_idle=30 -c tcp_keepalives_interval=10 -c tcp_keepalives_count=3"
_CONNECT = {"connect_timeout": 30, "options": _KEEP_ALIVE}


@cache
def open_engine(url: sa.URL) -> sa.Engine:
    """Returns one engine per process, as a worker opens a home for each step and connections are scarce."""
    try:
        engine = sa.create_engine(url.set(drivername=DRIVER), pool_pre_ping=True, connect_args=_CONNECT)
    except ImportError as error:
        raise ConfigError(
            "A ledger on PostgreSQL needs the extra `cluster`", "docs/cluster.md shows how to install it."
        ) from error
    sa.event.listen(engine, "first_connect", _check_database)
    sa.event.listen(engine, "begin", _begin)
    sa.event.listen(engine, "before_cursor_execute", _replace_nul, retval=True)
    return engine


def _check_database(connection: Any, _: object) -> None:
    cursor = connection.cursor()
    cursor.execute("SELECT current_database(), 'B' < 'a' AND getdatabaseencoding() = 'UTF8'")
    name, is_fit = cursor.fetchone()
    connection.rollback()
    if not is_fit:
        raise ConfigError(
            f"The database {name} must hold UTF-8 and sort it by code point, or results would depend on it",
            "Create it with `createdb --template template0 --encoding UTF8 --locale C`.",
        )


def _begin(connection: sa.Connection) -> None:
    # Callers read, decide and write in one transaction, and rely on no other writer running in between.
    connection.exec_driver_sql(
        f"SET LOCAL lock_timeout = '60s'; SELECT pg_advisory_xact_lock({_to_key('ledger writer')})"
        if connection.get_execution_options().get("writing")
        else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
    )


def _replace_nul(
    connection: object, cursor: object, statement: str, parameters: Any, context: object, many: bool
) -> tuple[str, Any]:
    """Replaces U+0000 in parameters, because mail can contain it and PostgreSQL's text type cannot."""

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: clean(inner) for name, inner in value.items()}
        return value.replace("\0", "\ufffd") if isinstance(value, str) else value

    return statement, clean(parameters) if isinstance(parameters, dict) else tuple(map(clean, parameters))


def _to_key(name: str) -> int:
    return int(hash_bytes(name.encode())[:15], 16)


@contextmanager
def hold_advisory_lock(url: sa.URL, name: str, *, wait: bool, shared: bool) -> Iterator[bool]:
    """Takes a lock and yields whether it got it. The lock has its own connection, and ends with it."""
    function = f"pg_{'' if wait else 'try_'}advisory_lock{'_shared' if shared else ''}"
    engine = sa.create_engine(
        url.set(drivername=DRIVER), poolclass=sa.NullPool, isolation_level="AUTOCOMMIT", connect_args=_CONNECT
    )
    try:
        connection = engine.connect()
    except sa.exc.OperationalError as error:
        raise StorageError(f"{url} cannot be reached: {error.orig}", "Check the server.") from error
    with connection:
        is_acquired = connection.scalar(sa.select(getattr(sa.func, function)(_to_key(name)))) is not False
        yield is_acquired
        # Closing the connection frees the lock only a moment later, and the caller may want it sooner.
        connection.execute(sa.select(sa.func.pg_advisory_unlock_all()))
