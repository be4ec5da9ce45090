"""Tests of the sensors and the sweep. The tests evaluate each tick themselves, on a fake clock."""

import json
import os
import shutil
import time
from contextlib import suppress
from datetime import timedelta
from types import SimpleNamespace

import dagster as dg
import pytest

from assets.automation import SENSORS
from lore_pipelines.catalog.stages import PLAIN_STAGES
from lore_pipelines.definitions import defs
from lore_pipelines.errors import LoreError
from lore_pipelines.llm import daily_budget as budget
from lore_pipelines.llm.runs import read_spend
from lore_pipelines.mail import inventory
from lore_pipelines.stages.build import build_stage
from resources.executor import HOLDS_LOCK
from resources.models import AnthropicResource, ModelResource
from resources.storage import StorageResource
from tests.decisions.repositories import Repo
from tests.llm.hosted import configure
from tests.llm.servers.anthropic import AnthropicServer
from tests.llm.servers.base import Says
from tests.llm.threads import answer_thread, write_export
from tests.mail.compose import compose, deliver

BUILDING_SENSORS = [each.name for each in SENSORS if each.name.startswith(("watch_", "follow_"))]
STAGES = {stage.name: stage for stage in PLAIN_STAGES}


class Daemon:
    def __init__(self, home, instance):
        self.home, self.instance, self.cursors = home, instance, {}
        self.now, self.model = time.time(), ModelResource()

    def tick(self, name):
        resources = {"storage": StorageResource(), "model": self.model}
        context = dg.build_sensor_context(
            self.instance, self.cursors.get(name), definitions=defs, resources=resources
        )
        result = defs.resolve_sensor_def(name).evaluate_tick(context)
        self.cursors[name] = result.cursor
        for request in result.dynamic_partitions_requests or ():
            if isinstance(request, dg.AddDynamicPartitionsRequest):
                self.instance.add_dynamic_partitions(request.partitions_def_name, request.partition_keys)
        return result

    def poll(self, *names):
        """Advances the clock two minutes, and returns the stages that are due, with their partitions."""
        self.now += 121
        return [
            (stage, step["config"]["partitions"])
            for name in names or BUILDING_SENSORS
            for request in self.tick(name).run_requests
            for stage, step in request.run_config["ops"].items()
            if "partitions" in step["config"]
        ]

    def build(self, requests):
        for stage, partitions in requests:
            with suppress(LoreError):
                list(build_stage(self.home, STAGES[stage], partitions.__contains__))
        return requests

    def execute(self, request, may_fail=False):
        job = defs.resolve_job_def("build_chain")
        return job.execute_in_process(
            request.run_config,
            self.instance,
            raise_on_error=not may_fail,
            asset_selection=request.asset_selection,
            tags=request.tags,
        )

    def add_running_run(self, stage):
        tags = {"lore/stage": stage}
        return self.instance.add_run(dg.DagsterRun("build", status=dg.DagsterRunStatus.STARTED, tags=tags))


@pytest.fixture
def daemon(home, monkeypatch):
    monkeypatch.setenv("LORE_HOME", str(home.root))
    with dg.DagsterInstance.ephemeral() as instance:
        daemon = Daemon(home, instance)
        clock = SimpleNamespace(time=lambda: daemon.now, thread_time=lambda: 0)
        for module in ("automation", "jobs"):
            monkeypatch.setattr(f"assets.{module}.time", clock)
        yield daemon


@pytest.fixture
def inbox(tmp_path, add):
    folder = deliver(tmp_path / "inbox", a=compose("a", "05 Jan 2020"), b=compose("b", "05 Jul 2021"))
    add("mail", folder)
    return folder


def test_new_mail_is_one_run_from_its_source_to_the_index(daemon, inbox, add, build, lore):
    add("mail", deliver(inbox.with_name("other"), c=compose("c", "05 Jul 2019")))
    build()
    assert daemon.poll() == []

    deliver(inbox, late=compose("late", "09 Jan 2020", text="About the busbar."))
    (request,) = daemon.tick("watch_mail_inventory").run_requests
    assert request.run_config["ops"]["mail_inventory"] == {"config": {"partitions": ["inbox"]}}
    assert daemon.execute(request).success

    assert daemon.poll() == []
    assert [each["title"] for each in lore("search", "busbar")["results"]] == ["late"]


def test_an_empty_home_says_that_it_has_no_sources(daemon):
    for name in [*BUILDING_SENSORS, "enrich_within_budget", "follow_changes", "check_when_quiet"]:
        assert daemon.tick(name).skip_message.startswith("No sources yet")


def test_what_a_persons_action_built_is_reported_without_a_run(daemon, inbox, build, home, lore):
    build()
    lore("project", "add", "busbar", "--title", "Busbar", "--responsibility", "owned")
    daemon.tick("report_changes")

    reported = daemon.instance.get_latest_materialization_event(dg.AssetKey("projects")).asset_materialization
    assert reported.tags["dagster/data_version"] == home.lake.read_versions("projects")["all"]
    assert daemon.instance.get_runs_count() == 0
    assert daemon.tick("report_changes").skip_message.endswith(": 0.")


def test_a_changed_note_a_new_commit_and_a_new_export_are_each_noticed(daemon, add, build, tmp_path):
    (vault := tmp_path / "vault").mkdir()
    for day in ("2026-01-05", "2026-02-05"):
        (vault / f"{day}.md").write_text("[[PRJ-1]]", encoding="utf-8")
    (repo := Repo(tmp_path / "repo")).commit("Begin")
    add("vault", vault)
    add("git", repo.path)
    add("tracker", write_export(tmp_path / "api.json", 2), name="shop/api")
    build()

    (vault / "2026-02-05.md").write_text("[[PRJ-2]]", encoding="utf-8")
    repo.commit("Go on")
    write_export(tmp_path / "api.json", 3)

    assert dict(daemon.build(daemon.poll())) == {
        "worklog_links": ["2026-02"],
        "tracker_items": ["shop/api"],
        "decision_sources": ["repo"],
    }
    assert dict(daemon.poll())["discussions"] == ["2026-02"]


def test_a_source_has_a_partition_from_when_it_is_added_until_its_data_is_deleted(daemon, inbox, lore):
    def list_changes():
        requests = daemon.tick("source_partitions").dynamic_partitions_requests
        return [(type(each).__name__[:3], each.partition_keys) for each in requests if each.partition_keys]

    assert list_changes() == [("Add", ["inbox"])]
    daemon.build(daemon.poll("watch_mail_inventory"))
    lore("source", "remove", "inbox")
    assert list_changes() == []
    daemon.build(daemon.poll("watch_mail_inventory"))
    assert list_changes() == [("Del", ["inbox"])]


def test_a_stage_is_not_requested_twice_and_waits_for_those_before_it_but_not_for_ever(daemon, inbox, build):
    build("mail_inventory")
    deliver(inbox, c=compose("c"))
    daemon.add_running_run("mail_inventory")
    assert daemon.poll() == []
    daemon.now += 600
    assert dict(daemon.poll()).keys() & {"mail_inventory", "mail_archive"} == {"mail_archive"}


def test_a_source_that_is_gone_is_tried_a_few_times_and_at_once_when_it_is_back(daemon, inbox):
    away = shutil.move(inbox, inbox.with_name("away"))
    tries = []
    for _ in range(30):
        tries += daemon.build(daemon.poll("watch_mail_inventory"))
        daemon.now += 3600
    assert len(tries) == 6
    assert "inbox" in daemon.tick("watch_mail_inventory").skip_message

    shutil.move(away, inbox)
    assert daemon.poll("watch_mail_inventory") == [("mail_inventory", ["inbox"])]


def test_a_server_is_asked_every_ten_minutes_however_busy_a_folder_is(
    daemon, inbox, add, build, dovecot, monkeypatch
):
    server = add("imap", dovecot.url).name
    build("mail_inventory")
    opened, open_mailbox = [], inventory.open_mailbox
    monkeypatch.setattr(inventory, "open_mailbox", lambda *given: opened.append(1) or open_mailbox(*given))
    assert daemon.poll("watch_mail_inventory") == []

    dovecot.deliver(compose("remote"))
    for number in range(4):
        deliver(inbox, **{f"m{number}": compose(f"m{number}")})
        assert daemon.build(daemon.poll("watch_mail_inventory")) == [("mail_inventory", ["inbox"])]
    assert len(opened) == 1
    assert daemon.poll("watch_mail_inventory") == [("mail_inventory", [server])]


def test_a_server_that_refuses_is_asked_less_often_until_a_run_succeeds(daemon, add, dovecot, monkeypatch):
    def request_after(minutes):
        daemon.now += 60 * minutes
        return daemon.tick("watch_mail_inventory").run_requests

    add("imap", dovecot.url)
    with monkeypatch.context() as wrong:
        wrong.delenv("LORE_IMAP_PASSWORD")
        (request,) = request_after(0)
        assert not daemon.execute(request, may_fail=True).success
        assert request_after(29) == []
        assert not daemon.execute(*request_after(1), may_fail=True).success
        assert request_after(89) == []

    assert daemon.execute(request).success
    dovecot.deliver(compose("a"))
    assert len(request_after(0)) == 1


def test_a_saved_seed_file_is_imported_once_and_a_bad_row_is_named(daemon, home, lore):
    def save(responsibility):
        rows = f"code,title,status,responsibility\nPRJ-1,Busbar,confirmed,{responsibility}\n"
        home.seed_path.write_text(rows, encoding="utf-8")
        daemon.now = time.time() + 30
        assert len(daemon.tick("watch_seed_file").run_requests) == 1
        assert daemon.tick("watch_seed_file").run_requests == []
        return defs.resolve_job_def("import_seed_file").execute_in_process(raise_on_error=False)

    assert daemon.tick("watch_seed_file").run_requests == []
    assert "row 2" in str(save("mine").failure_data_for_node("import_projects").error)
    assert save("owned").success
    assert daemon.build(daemon.poll("follow_changes")) == [("projects", ["all"])]
    assert lore.sql("SELECT code FROM projects") == [{"code": "PRJ-1"}]


@pytest.fixture
def threads(home, add, build, serve, tmp_path):
    server = serve(AnthropicServer, answer_thread)
    add("tracker", write_export(tmp_path / "api.json", 8), name="shop/api")
    build("tracker_items", "discussions", "discussion_staleness")
    return server


def set_budget(home, dollars):
    settings = json.loads(home.config_path.read_text(encoding="utf-8"))
    settings["automation"] = {"dailyBudgetUsd": dollars}
    home.config_path.write_text(json.dumps(settings), encoding="utf-8")


def test_the_model_sensor_spends_no_more_than_a_days_budget(daemon, home, threads, monkeypatch):
    def request():
        daemon.now += 121
        requests = daemon.tick("enrich_within_budget").run_requests
        return [each for each in requests if "discussion_analysis" in each.run_config["ops"]]

    # Only output tokens have a price, so a call costs at most 50 tokens, which is one cent.
    configure(home, prices={"claude-haiku-5-5": {"input": 0, "output": 200}})
    configure(home, tasks={"discourse": {"maxOutputTokens": 50}})
    set_budget(home, 0.035)
    (queued,) = request()
    assert daemon.execute(queued).success
    assert daemon.execute(queued).success
    assert (read_spend(home).calls, read_spend(home).cost_usd) == (3, 0.03)

    set_budget(home, 0.03)
    assert request() == []
    tomorrow = budget.get_midnight() + timedelta(days=2)
    monkeypatch.setattr(budget, "get_midnight", lambda: tomorrow)
    assert len(request()) == 1


def test_the_model_sensor_does_not_pay_for_unusable_answers_again(daemon, home, threads):
    def tick():
        daemon.now += 3600
        return daemon.tick("enrich_within_budget")

    configure(home, tasks={"intent": {"provider": None}}, encoder=False)
    threads.inject = lambda *_: Says("{", "max_tokens")
    (request,) = tick().run_requests
    assert not daemon.execute(request, may_fail=True).success
    assert "no usable answer" in tick().skip_message
    assert len(threads.asked) == 8
    configure(home, tasks={"intent": {"provider": None}, "discourse": {"maxOutputTokens": 900}})
    assert len(tick().run_requests) == 1


def test_the_model_sensor_asks_the_model_resource(daemon, home, threads):
    configure(home, provider=None)
    assert daemon.poll("enrich_within_budget") == []
    daemon.model = AnthropicResource()
    assert "discussion_analysis" in dict(daemon.poll("enrich_within_budget"))


def test_a_model_without_a_price_is_not_called_unattended(daemon, home, threads):
    configure(home, anthropicApi={"modelId": "unheard-of"})
    result = daemon.tick("enrich_within_budget")
    assert result.run_requests == []
    assert "the price of unheard-of is unknown" in result.skip_message


def test_the_checks_run_when_the_data_has_changed_and_all_is_quiet(daemon, inbox, build):
    def count_requests():
        daemon.now += 901
        return len(daemon.tick("check_when_quiet").run_requests)

    assert [count_requests(), count_requests()] == [1, 0]
    build("mail_inventory")
    run = daemon.add_running_run("mail_archive")
    assert count_requests() == 0
    daemon.instance.report_run_failed(run)
    assert count_requests() == 1


def test_a_killed_run_is_marked_as_failed(daemon):
    run = daemon.add_running_run("mail_archive")
    daemon.instance.add_run_tags(run.run_id, HOLDS_LOCK)
    daemon.tick("killed_runs")
    assert daemon.instance.get_run_by_id(run.run_id).is_failure


def test_the_sweep_finds_a_file_replaced_under_its_stamp_though_a_source_is_gone(
    daemon, inbox, add, build, lore
):
    add("mail", deliver(inbox.with_name("gone")))
    build()
    before = (inbox / "a.eml").stat()
    deliver(inbox, a=compose("z", "05 Jan 2020", text="Hinge."))
    os.utime(inbox / "a.eml", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert daemon.poll() == []
    inbox.with_name("gone").rmdir()

    result = defs.resolve_job_def("sweep").execute_in_process(instance=daemon.instance, raise_on_error=False)

    assert "gone does not exist" in str(result.failure_data_for_node("sweep_stages").error)
    assert daemon.instance.get_materialized_partitions(dg.AssetKey("mail_archive")) > {"2020-01", "2021-07"}
    assert [each["title"] for each in lore("search", "hinge")["results"]] == ["z"]


def test_the_model_sensor_builds_passage_vectors_and_the_others_do_not(
    daemon, home, add, tmp_path, tiny_encoder
):
    add("tracker", write_export(tmp_path / "api.json", 2), name="shop/api")
    for request in daemon.tick("watch_tracker_items").run_requests:
        daemon.execute(request)
    assert home.lake.read_receipts("search_index")
    assert not home.lake.read_receipts("passage_vectors")
    (request,) = daemon.tick("enrich_within_budget").run_requests
    daemon.execute(request)
    assert sum(each.counts["passages"] for each in home.lake.read_receipts("passage_vectors").values()) > 2
    assert daemon.instance.get_materialized_partitions(dg.AssetKey("passage_vectors"))
