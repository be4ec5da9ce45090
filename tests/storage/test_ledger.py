from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from lore_pipelines.mail.tables import mail_files
from lore_pipelines.storage.ledger.schema import load_metadata

pytestmark = pytest.mark.both_databases


def test_the_migrations_make_exactly_the_declared_tables(home):
    with home.ledger.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), load_metadata()) == []


def test_writers_take_turns_and_lose_no_update(home):
    def add_row(_):
        with home.ledger.write() as connection:
            count = connection.scalar(sa.select(sa.func.count()).select_from(mail_files))
            connection.execute(sa.insert(mail_files).values(source="s", location=str(count), stamp=""))
        return count

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(add_row, range(40))) == list(range(40))


def test_a_transaction_that_fails_leaves_nothing(home):
    def add_twice():
        with home.ledger.write() as connection:
            for _ in range(2):
                connection.execute(sa.insert(mail_files).values(source="s", location="same", stamp=""))

    with pytest.raises(sa.exc.IntegrityError):
        add_twice()
    with home.ledger.read() as connection:
        assert connection.execute(sa.select(mail_files)).all() == []


def test_ctrl_c_at_the_start_of_a_commit_is_still_ctrl_c(home, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    ledger = home.ledger
    monkeypatch.setattr("sqlalchemy.engine.RootTransaction._do_commit", interrupt)
    with pytest.raises(KeyboardInterrupt), ledger.write():
        pass
