"""Opens and migrates the ledger, and provides its transactions."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self, cast

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from lore_pipelines.errors import StorageError, make_format_error
from lore_pipelines.storage import read_only
from lore_pipelines.storage.ledger.postgres import open_engine
from lore_pipelines.storage.sqlite_errors import advise
from lore_pipelines.text.characters import check_storable

MIGRATIONS = Path(__file__).with_name("migrations")
HOW_TO_RESTORE = "`lore restore BACKUP --replace` returns to a backup, and keeps the present data beside it."


class Ledger:
    def __init__(self, url: sa.URL) -> None:
        self._path = Path(url.database or "") if url.drivername == "sqlite" else None
        self.engine = _open_sqlite(self._path) if self._path else open_engine(url)
        self._migrate()

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(sa.URL.create("sqlite", database=str(path)))

    @classmethod
    def on_server(cls, url: str) -> Self:
        return cls(sa.make_url(url))

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """Opens a consistent snapshot, which neither waits for a writer nor blocks one."""
        with self._explain_errors(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """Opens a transaction that commits unless the block raises. Keep it short: it blocks writers."""
        if self._path and read_only.is_read_only(self._path):
            raise read_only.ReadOnlyError(self._path.parent)
        with self._explain_errors(), self.engine.execution_options(writing=True).begin() as connection:
            yield connection

    @contextmanager
    def _explain_errors(self) -> Iterator[None]:
        try:
            yield
        except AssertionError as error:
            # Ctrl-C during a commit trips one of SQLAlchemy's own assertions, which would hide it.
            if isinstance(error.__context__, KeyboardInterrupt):
                raise error.__context__ from None
            raise
        except sa.exc.IntegrityError:
            raise
        except UnicodeEncodeError as error:
            check_storable(error.object)
            raise
        except sa.exc.DatabaseError as error:
            if isinstance(error, sa.exc.DataError):
                check_storable(error.params)
            raise StorageError(
                f"The ledger {self._path or self.engine.url.database} cannot be used: {error.orig}",
                advise(error.orig, f"If it is damaged: {advise_on_damage(self._path)}")
                if self._path
                else "Check the server, cluster.ledger in config.json, and the password in PGPASSWORD.",
            ) from error

    def close(self) -> None:
        """Closes the connections. The ledger reconnects if it is used again."""
        self.engine.dispose()

    def copy_to(self, path: Path) -> None:
        """Copies a consistent snapshot of an SQLite ledger to a new file, without blocking writers."""
        with self.read() as connection, closing(sqlite3.connect(path)) as copy:
            try:
                cast(sqlite3.Connection, connection.connection.dbapi_connection).backup(copy)
                copy.execute("PRAGMA journal_mode = DELETE")
            except sqlite3.Error as error:
                raise StorageError(
                    f"The ledger cannot be copied to {path.parent}: {error}",
                    advise(error, "`lore doctor` checks the stored data."),
                ) from error

    def verify(self) -> None:
        """Reads all of an SQLite ledger, and raises if it is damaged. PostgreSQL is not checked."""
        if not self._path:
            return
        with self.read() as connection:
            verdict = connection.exec_driver_sql("PRAGMA integrity_check").scalar()
            verdict = _find_broken_key(connection) if verdict == "ok" else verdict
        if verdict:
            raise StorageError(f"The ledger {self._path} is damaged: {verdict}", advise_on_damage(self._path))

    def _migrate(self) -> None:
        # Revisions are numbered, so the newest is known without importing Alembic, which is slow.
        known = sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
        found, unwritable = None, self._path if self._path and read_only.is_read_only(self._path) else None
        if not unwritable or unwritable.exists():
            with self.read() as connection:
                found = _read_revision(connection)
        if found == known[-1]:
            return
        if found is not None and found not in known:
            raise make_format_error(str(self.engine.url.database), found, known[-1])
        if unwritable:
            self.engine = _open_sqlite(read_only.upgrade_copy(unwritable, _upgrade_file))
            return

        from alembic import command
        from alembic.config import Config

        is_sqlite = self.engine.dialect.name == "sqlite"
        with self._explain_errors(), self.engine.execution_options(writing=True).connect() as connection:
            if is_sqlite:
                # SQLite alters a table by replacing it, which would cascade to the rows that refer to it.
                connection.connection.execute("PRAGMA foreign_keys = OFF")
                connection.detach()
            with connection.begin():
                # Another process may have migrated the ledger while this one waited for the lock.
                if (found := _read_revision(connection)) not in (None, known[-1]) and is_sqlite:
                    self._keep_copy(f"ledger-before-{known[-1]}.sqlite")
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
                command.upgrade(config, "head")
                if is_sqlite and (broken := _find_broken_key(connection)):
                    raise StorageError(
                        f"The ledger cannot be upgraded from format {found}: {broken}",
                        "Nothing was changed. Go on with the Lore that you had, and report this.",
                    )

    def _keep_copy(self, name: str) -> None:
        folder = Path(self.engine.url.database or "").with_name("backups")
        folder.mkdir(exist_ok=True)
        draft = folder / f"{name}.draft"
        draft.unlink(missing_ok=True)
        self.copy_to(draft)
        draft.replace(folder / name)


def advise_on_damage(path: Path) -> str:
    if read_only.is_read_only(path):
        return "`lore restore BACKUP --home FOLDER` makes a new home from a backup. This one is read-only."
    return HOW_TO_RESTORE


def _upgrade_file(path: Path) -> None:
    Ledger.at(path).close()


def _read_revision(connection: sa.Connection) -> str | None:
    is_stamped = sa.inspect(connection).has_table("alembic_version")
    return connection.scalar(sa.text("SELECT version_num FROM alembic_version")) if is_stamped else None


def _find_broken_key(connection: sa.Connection) -> str | None:
    broken = connection.exec_driver_sql("PRAGMA foreign_key_check").first()
    return f"a row of {broken.table} refers to a missing row of {broken.parent}" if broken else None


def _open_sqlite(path: Path) -> sa.Engine:
    url = sa.URL.create("sqlite", database=str(path))
    if read_only.is_read_only(path):
        # A connection that was kept would not see what the home's owner writes later.
        connect = partial(read_only.connect, path, timeout=60, isolation_level=None)
        engine = sa.create_engine(url, creator=connect, poolclass=sa.NullPool)
    else:
        engine = sa.create_engine(url)
        sa.event.listen(engine, "connect", _configure_sqlite)
    sa.event.listen(engine, "begin", _begin_sqlite)
    return engine


def _configure_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None
    connection.executescript(
        "PRAGMA busy_timeout = 60000; PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;"
    )


def _begin_sqlite(connection: sa.Connection) -> None:
    # A deferred transaction fails on its first write if another wrote meanwhile. An immediate one waits.
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if connection.get_execution_options().get("writing") else "BEGIN"
    )


def _insert(connection: sa.Connection, table: sa.Table) -> Any:
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def insert_new(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Inserts the rows, skipping any that would violate a primary key or a unique constraint."""
    if rows:
        connection.execute(_insert(connection, table).on_conflict_do_nothing(), rows)


def upsert(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Inserts the rows. If a row's primary key already exists, updates the given columns instead."""
    if rows:
        statement, keys = _insert(connection, table), table.primary_key.columns
        changes = {name: statement.excluded[name] for name in rows[0] if name not in keys}
        connection.execute(statement.on_conflict_do_update(index_elements=keys, set_=changes), rows)
