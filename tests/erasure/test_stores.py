"""The places beside the four stores that hold a mail's words, and homes of other kinds."""

import shutil
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest
import sqlalchemy as sa

from lore_pipelines import credentials
from lore_pipelines.ask.answers import write_answer
from lore_pipelines.ask.findings import Findings, Fit, Reach
from lore_pipelines.ask.records import VECTORS
from lore_pipelines.catalog.ask import ask
from lore_pipelines.errors import NetworkError
from lore_pipelines.home import Home
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.llm.encoder.embeddings import find_encoder
from lore_pipelines.llm.tables import model_answers
from lore_pipelines.mail.records import COMMUNICATIONS
from lore_pipelines.matters.stages import MAIL_CLASSIFICATION
from lore_pipelines.pipeline.launch import prepare_instance
from lore_pipelines.sources import Family, Source, save_source
from lore_pipelines.specs import SOURCES
from lore_pipelines.storage.ledger.postgres import DRIVER
from tests.ask.test_answers import passage, says
from tests.cluster.servers import join_cluster
from tests.conftest import Lore
from tests.erasure.conftest import FROM_ZOE, SECRETS, ZOE
from tests.erasure.traces import find_traces
from tests.llm.scripted import enrich
from tests.llm.servers.anthropic import AnthropicServer
from tests.llm.servers.base import HANG_UP
from tests.llm.servers.openai import OpenAIServer
from tests.mail.compose import compose, deliver
from tests.upgrades.freeze import HOMES


def count_vectors(path):
    with closing(sqlite3.connect(path)) as store:
        return store.execute("SELECT count(*) FROM vectors").fetchone()[0]


def test_its_vectors_go_and_the_others_stay(user, secret, matter, lore, build, tiny_encoder):
    build("search_index", "passage_vectors")
    encoder = find_encoder(user.home)
    encoder.encode(["xylofrob"])
    cache, store = sorted(encoder.cache_folder.glob("*.sqlite"), key=lambda path: len(path.name))
    own = [row for row in user.home.lake.read_all(VECTORS) if row.id == user.ids["clamp"]]
    assert secret in {each.id for each in ask(user.home, "xylofrob").passages}

    lore("forget", "--mail", secret, "--yes")

    rows = list(user.home.lake.read_all(VECTORS))
    assert [row for row in rows if row.kind == "mail"] == own != []
    assert (count_vectors(store), count_vectors(cache)) == (len({row.text for row in rows}), 0)
    assert secret not in {each.id for each in ask(user.home, "xylofrob").passages}
    assert find_traces(user.home.root, *SECRETS) == []
    build("passage_vectors")
    assert ask(user.home, "clamp").coverage.share == 1


def test_a_written_answer_goes_only_if_it_quotes_the_mail(user, secret, lore, serve, home):
    for question, quote in [("What?", "This is xylofrob about rfq"), ("And?", "This is clamp about rfq")]:
        serve(OpenAIServer, says(("So it is.", 1, quote)))
        write_answer(home, Findings(question, (passage("mail", "ab", quote),), Fit.GOOD, (), Reach(False, 0)))
    lore("forget", "--mail", secret, "--yes")
    with home.ledger.read() as connection:
        (answer,) = connection.scalars(sa.select(model_answers.c.answer).filter_by(task="answer"))
    assert "clamp" in answer


def test_a_batch_that_ends_afterwards_stores_only_the_other_mails_answer(
    home, lore, serve, add, build, tmp_path
):
    def answer(prompt):
        summary = "xylofrob" if "xylofrob" in prompt else "lunch"
        reading = {"relevant": False, "confidence": 0.9, "asks_recipient": False, "is_circular": False}
        return reading | {"summary": summary, "topics": [], "actions": [], "milestones": []}

    add("mail", deliver(tmp_path / "inbox", a=compose("a", text="xylofrob", From=FROM_ZOE), b=compose("b")))
    build()
    server = serve(AnthropicServer, answer)
    server.have_batches_ended, server.on_batch = False, lambda action: HANG_UP if action == "polled" else None
    with pytest.raises(NetworkError):
        enrich(home, MAIL_CLASSIFICATION, choose_backend(home, MAIL_CLASSIFICATION.task), batch=True)

    report = lore("forget", "--address", ZOE, "--yes")
    server.have_batches_ended, server.on_batch = True, lambda _: None
    run = enrich(home, MAIL_CLASSIFICATION, choose_backend(home, MAIL_CLASSIFICATION.task))

    assert run.model_id in " ".join(report["not_reached"])
    assert (run.enriched, len(server.asked)) == (1, 2)
    assert find_traces(home.root, *SECRETS) == []


def test_a_mailbox_loses_its_saved_password(home, lore, saved):
    source = Source("imap", "imaps://ann@127.0.0.1:1", "work")
    save_source(home, source)
    credentials.save_credential(source.account, credentials.Credential("hunter2"))
    assert "hunter2" in saved.text
    lore("forget", "--source", "work", "--yes")
    assert (saved.text, lore("source", "list")["sources"]) == ("", [])


def test_a_deleted_or_damaged_lake_is_no_obstacle(user, secret, matter, lore):
    for path in user.home.root.glob("lake/[tmf]*/*.parquet"):
        path.write_bytes(b"")
    lore("forget", "--mail", secret, "--yes")
    assert find_traces(user.home.root / "files", *SECRETS) == []
    shutil.rmtree(user.home.root / "lake")
    assert lore("forget", "--address", "ann@customer.example", "--yes")["messages"] == 1
    assert find_traces(user.home.root, *SECRETS, "clamp order") == []


@pytest.mark.slow
def test_dagster_keeps_its_runs_and_loses_the_previews_and_a_mailboxs_name(lore, add, home, tmp_path):
    mail = compose("a", subject="qwizzlat", text="xylofrob", From=FROM_ZOE)
    add("mail", deliver(tmp_path / "hers", a=mail, vornix=b"\x01 no mail"), name=ZOE)
    add("mail", deliver(tmp_path / "mine", b=compose("b", "02 Feb 2026")))
    lore("run")
    instance = prepare_instance(home)
    runs = instance.get_runs_count()
    assert all(find_traces(home.dagster_path, each) for each in ("qwizzlat", "xylofrob", "vornix", ZOE))

    lore("forget", "--source", ZOE, "--yes")

    assert find_traces(home.root, *SECRETS) == []
    assert instance.get_runs_count() == runs
    assert all(instance.all_logs(run.run_id) for run in instance.get_runs())
    lore("run")
    assert instance.get_dynamic_partitions(SOURCES[Family.MAIL].name) == ["mine"]
    assert lore("status")["verdict"] == "up_to_date"


@pytest.mark.slow
def test_a_clusters_servers_lose_the_words(tmp_path, postgres, s3_endpoint, secrets, capsys):
    databases = {"ledger": postgres.create_database(), "dagster": postgres.create_database()}
    join_cluster(
        Home.open(tmp_path / "home"), storage="s3://lore/erasure", s3Endpoint=s3_endpoint, **databases
    )
    lore = Lore(Home(tmp_path / "home"), capsys)
    mail = compose("a", subject="qwizzlat", text="Please send the xylofrob by 9 March.", From=FROM_ZOE)
    lore("source", "add", "mail", deliver(tmp_path / "inbox", a=mail, b=compose("b")))
    lore("run")

    def search_servers():
        copy = tmp_path / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        copy.mkdir()
        for name, folder in [("files", lore.home.files.folder), ("lake", lore.home.lake.folder)]:
            for number, file in enumerate(folder.list_files(recursive=True)):
                (copy / f"{name}-{number}").write_bytes(folder.read(file))
        for name, url in databases.items():
            engine, tables = sa.create_engine(sa.make_url(url).set(drivername=DRIVER)), sa.MetaData()
            tables.reflect(engine)
            with engine.connect() as connection:
                rows = [[*map(tuple, connection.execute(each.select()))] for each in tables.tables.values()]
            engine.dispose()
            (copy / name).write_text(repr(rows), encoding="utf-8")
        return {name.partition("-")[0] for name in find_traces(copy, *SECRETS)}

    assert search_servers() == {"files", "lake", "ledger", "dagster"}
    report = lore("forget", "--address", ZOE, "--yes")
    assert search_servers() == set()
    assert "write-ahead log" in " ".join(report["not_reached"])
    assert lore.call("doctor").status == 0


@pytest.mark.parametrize("frozen", sorted(HOMES.glob("*.zip")), ids=lambda path: path.stem)
def test_a_home_of_a_released_lore_is_erased_from_before_its_first_sync(frozen, tmp_path, capsys):
    with ZipFile(frozen) as archive:
        archive.extractall(
            tmp_path / "old",
            [name for name in archive.namelist() if not name.startswith(("sources", "answers"))],
        )
    lore = Lore(Home.open(tmp_path / "old"), capsys)
    mail = list(lore.home.lake.read_columns(COMMUNICATIONS, ["subject", "sender"]))
    (source,) = {row["source"] for row in lore.sql("FROM mail_locations")}
    report = lore("forget", "--source", source, "--yes")
    assert report["messages"] == len(mail) > 0
    # A subject of one word may be in the description of a Matter Type too.
    assert find_traces(lore.home.root, *(text for row in mail for text in row if not text.isalpha())) == []
    assert lore("matter", "list")["items"]
