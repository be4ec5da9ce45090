"""The settings of a cluster, and its stores on real servers."""

import pytest
import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.mail.tables import mail_files
from lore_pipelines.storage.ledger.database import insert_new
from tests.cluster.servers import HOST, join_cluster
from tests.conftest import Lore
from tests.mail.compose import compose, deliver


@pytest.fixture
def refuse(home, lore):
    def get_error(**settings):
        join_cluster(home, **settings)
        error = lore.call("-J", "sync").error
        return f"{error['code']}: {error['message']} {error['suggestion']}"

    return get_error


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"ledger": f"postgresql://lore:hunter2@{HOST}/lore"}, "that goes in PGPASSWORD"),
        ({"ledger": f"postgresql://lore@{HOST}/lore?password=hunter2"}, "that goes in PGPASSWORD"),
        ({"broker": f"redis://:hunter2@{HOST}"}, "that goes in LORE_REDIS_PASSWORD"),
        ({"storage": "/mnt/lore"}, "cluster.storage: must be an address such as s3://"),
        ({"broker": f"redis://{HOST}"}, "a broker needs ledger, storage and dagster"),
        (dict.fromkeys(["ledger", "dagster"], f"postgresql://{HOST}/lore"), "must be two databases"),
    ],
)
def test_a_wrong_setting_is_named_and_a_password_is_not_repeated(refuse, settings, words):
    error = refuse(**settings)
    assert error.startswith("bad_config")
    assert words in error
    assert "hunter2" not in error


def test_a_worker_needs_a_broker(lore):
    assert "cluster.broker" in lore.call("-J", "worker").error["message"]


@pytest.mark.both_databases
def test_a_claim_is_refused_only_while_another_has_it(home):
    with home.locks.claim("run") as first, Home(home.root).locks.claim("run") as second:
        assert (first, second) == (True, False)
    with home.locks.claim("run") as third:
        assert third


@pytest.mark.both_databases
def test_a_reader_sees_one_moment_and_text_with_a_nul_is_stored(home):
    with home.ledger.read() as reader:
        assert reader.scalars(sa.select(mail_files.c.location)).all() == []
        with home.ledger.write() as writer:
            insert_new(writer, mail_files, [{"source": "s", "location": f"{n}\0", "stamp": ""} for n in "aB"])
        assert reader.scalars(sa.select(mail_files.c.location)).all() == []
    with home.ledger.read() as reader:
        stored = reader.scalars(sa.select(mail_files.c.location).order_by("location"))
        assert [each[0] for each in stored] == ["B", "a"]


@pytest.mark.slow
def test_a_database_that_would_give_other_results_or_refuses_is_named(refuse, postgres, secrets, monkeypatch):
    latin = postgres.create_database("TEMPLATE template0 ENCODING LATIN1")
    assert "--encoding UTF8 --locale C" in refuse(ledger=latin)
    monkeypatch.setenv("PGPASSWORD", "wrong")
    assert "PGPASSWORD" in refuse(ledger=postgres.create_database())


@pytest.mark.slow
def test_a_missing_bucket_is_named(refuse, s3_endpoint, secrets):
    assert "bucket exists" in refuse(storage="s3://absent/lore", s3Endpoint=s3_endpoint)


@pytest.mark.slow
def test_commands_work_on_shared_stores_without_workers(tmp_path, postgres, s3_endpoint, secrets, capsys):
    home = Home.open(tmp_path / "home")
    databases = {name: postgres.create_database() for name in ("ledger", "dagster")}
    join_cluster(home, **databases, storage="s3://lore/commands", s3Endpoint=s3_endpoint)
    lore = Lore(home, capsys)
    inbox = deliver(tmp_path / "inbox", a=compose("a", files=[("drawing.txt", b"busbar")]))
    lore("source", "add", "mail", inbox, "--name", "Sales/邮件 [old]")
    lore("run")

    assert lore("sync")["stages"] == []
    assert lore.sql(
        "SELECT subject, filename FROM communications JOIN attachments ON id = communication_id"
    ) == [{"subject": "a", "filename": "drawing.txt"}]
    assert [each["title"] for each in lore("search", "busbar")["results"]] == ["a"]
    assert all(lore.sql(f"SELECT count(*) FROM {view['name']}") for view in lore.sql("SHOW TABLES"))
    assert lore.call("doctor").status == 0
