"""A serving host and two workers, each with its own home, must give the same result as one machine."""

import shutil
from contextlib import ExitStack, suppress

import dagster as dg
import psutil
import pytest

from lore_pipelines.catalog.sample import SAMPLE
from lore_pipelines.catalog.sources import add_source
from lore_pipelines.catalog.sql import query_arrow
from lore_pipelines.home import Home
from lore_pipelines.pipeline.status import read_status
from lore_pipelines.projects.edits import add_project
from lore_pipelines.projects.records import Project, Responsibility
from lore_pipelines.search.queries import Filters, search_index
from lore_pipelines.sources import Source
from tests.automation.processes import list_family, start, start_sensor, start_ui
from tests.cluster.servers import PASSWORD, join_cluster, wait_for
from tests.conftest import Lore
from tests.decisions.repositories import Repo, write_adr
from tests.llm.threads import write_export
from tests.mail.compose import compose, deliver

pytestmark = pytest.mark.slow

VIEWS = (
    "SELECT * FROM communications",
    "SELECT * FROM attachments",
    "SELECT * FROM discussions",
    "SELECT * EXCLUDE (analyzed_at) FROM discussion_analysis",
    "SELECT project, iid, item_type, severity, tone FROM triage_items",
    "SELECT code, title, responsibility FROM projects",
    "SELECT communication_id, outcome, matter_type, deadline, confidence FROM classification_decisions",
    "SELECT * FROM worklog_links",
    "SELECT * FROM decisions",
    "SELECT * FROM interview_answers",
    "SELECT stage, item, reason FROM failures",
)


@pytest.fixture
def open_host(tmp_path, postgres, redis_url, s3_endpoint, secrets):
    settings = {
        "ledger": postgres.create_database(),
        "dagster": postgres.create_database(),
        "broker": redis_url,
        "storage": f"s3://lore/{tmp_path.name}",
        "s3Endpoint": s3_endpoint,
    }

    def open_home(name):
        host = Home.open(tmp_path / name)
        join_cluster(host, **settings)
        return host

    return open_home


@pytest.fixture
def fill(tmp_path):
    mail = {
        f"m{year}{month}": compose(
            f"m{year}{month}",
            f"05 {month} {year}",
            subject=f"RFQ PRJ-26-101 铜排 {month}",
            text=f"Please send us your quotation for 500 busbars by 20 {month} {year}.",
            files=[("drawing.txt", f"revision {month}".encode())],
            In_Reply_To=f"m{year - 1}{month}",
        )
        for year in (2023, 2024)
        for month in ("Feb", "Jun", "Oct")
    }
    inbox = deliver(tmp_path / "inbox", **mail, broken=b"no mail at all")
    export = write_export(tmp_path / "api.json", 6)
    (repo := Repo(tmp_path / "repo")).commit(
        "Record it", {"docs/adr/0001-redis.md": write_adr(1, "Use Redis")}
    )

    def add_sources(home):
        add_project(home, Project("PRJ-26-101", "Busbar", Responsibility.OWNED))
        add_source(home, Source("mail", str(inbox)))
        add_source(home, Source("tracker", str(export), "shop/api"))
        add_source(home, Source("git", str(repo.path)))
        add_source(home, Source("vault", str(SAMPLE / "vault")))
        add_source(home, Source("interview", str(SAMPLE / "interview.jsonl")))

    return add_sources


def describe(home):
    views = {view: query_arrow(home, f"FROM ({view}) ORDER BY ALL").to_pylist() for view in VIEWS}
    found = {word: search_index(home, word, Filters(), 50) for word in ("铜排", "port")}
    return views | {word: sorted(each.id for each in results) for word, results in found.items()}


def find_worker_in_step(instance, stage, partition):
    """Returns the step's run, and the process ID of its worker, which is part of the worker's name."""
    for run in instance.get_runs(dg.RunsFilter(tags={"lore/stage": stage})):
        if partition in run.run_config["ops"][stage]["config"]["partitions"]:
            return run, list_workers(instance, run)[0]
    return None


def list_workers(instance, run):
    events = (each.dagster_event for each in instance.all_logs(run.run_id, dg.DagsterEventType.ENGINE_EVENT))
    names = filter(None, (event.engine_event_data.metadata.get("Celery worker") for event in events))
    return [int(name.value.partition("@")[0].rpartition("-")[2]) for name in names]


def is_idle(instance):
    runs = instance.get_runs()
    assert not [instance.all_logs(run.run_id)[-3:] for run in runs if run.is_failure]
    return all(run.is_finished for run in runs)


def is_fresh(home):
    return not any(stage.stale for stage in read_status(home).stages)


def test_workers_give_one_machines_result_though_one_is_killed_in_mid_run(
    home, lore, open_host, fill, capsys
):
    fill(home)
    lore("run")
    expected = describe(home)
    assert all(expected.values())

    serving = open_host("serving")
    fill(serving)
    with ExitStack() as running:
        workers = [running.enter_context(start(open_host(name), "worker"))[0] for name in ("one", "two")]
        # The step for 2024 builds February, and then waits for June.
        with serving.locks.hold("mail_archive/2024-06"):
            _, ui = running.enter_context(start_ui(serving))
            instance = running.enter_context(dg.DagsterInstance.from_config(str(serving.dagster_path)))
            start_sensor(ui, "enrich_within_budget")
            wait_for(lambda: "2024-02" in serving.lake.read_receipts("mail_archive"), "February", 1200)
            run, victim = find_worker_in_step(instance, "mail_archive", "2024-06")
            (family,) = (each for each in map(list_family, workers) if victim in [p.pid for p in each])
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()

        wait_for(lambda: is_idle(instance) and is_fresh(serving), "every stage to be fresh", 2400)
        assert describe(serving) == expected
        assert instance.get_run_by_id(run.run_id).is_success
        assert len(set(list_workers(instance, run))) == 2
        assert PASSWORD not in str([(each, instance.all_logs(each.run_id)) for each in instance.get_runs()])

    for name in ("one", "two", "serving"):
        assert not {"files", "lake", "ledger.sqlite"} & {path.name for path in open_host(name).root.iterdir()}
    assert not any(search_index(open_host(name), "port", Filters(), 1) for name in ("one", "two"))

    # Another serving host needs only the settings.
    shutil.rmtree(serving.root.with_name("inbox"))
    second = open_host("second")
    assert [each["stage"] for each in Lore(second, capsys)("sync", "--index-only")["stages"]] == [
        "search_index"
    ]
    assert describe(second) == expected
