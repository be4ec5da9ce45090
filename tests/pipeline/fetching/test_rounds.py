"""What one fetch does. It runs in this process here, as it does in the fetcher's child."""

import json
import os
from datetime import UTC, datetime, timedelta

import pytest

from lore_pipelines.attempts.faults import Cause, Fault
from lore_pipelines.attempts.store import Attempts
from lore_pipelines.home import Home
from lore_pipelines.llm.runs import read_spend
from lore_pipelines.pipeline.fetching import model_steps, rounds
from lore_pipelines.pipeline.fetching.records import Activity, Change, Job, Order, Outcome, Progress
from lore_pipelines.pipeline.fetching.refusals import is_resting
from lore_pipelines.pipeline.launch import prepare_instance
from tests.llm.hosted import configure
from tests.llm.servers.anthropic import AnthropicServer
from tests.llm.servers.base import Says
from tests.llm.threads import answer_thread, write_export
from tests.mail import bichon_server
from tests.mail.compose import compose, deliver


class Fetches:
    def __init__(self, home):
        self.home, self.last, self.reports = home, Outcome(), []

    def __call__(self, *, is_asked_for=False):
        self.reports.clear()
        order = Order(Job.FETCH, self.home.root, self.home.config_path, os.getpid(), is_asked_for, self.last)
        self.last = rounds.fetch(Home(self.home.root), order, self.reports.append)
        return self.last

    def list_runs(self):
        runs = reversed(prepare_instance(self.home).get_runs())
        return [{key.to_user_string() for key in run.asset_selection} for run in runs]


@pytest.fixture
def fetch(home):
    return Fetches(home)


def set_budget(home, dollars):
    settings = json.loads(home.config_path.read_bytes()) | {"automation": {"dailyBudgetUsd": dollars}}
    home.config_path.write_text(json.dumps(settings), encoding="utf-8")


def test_a_fetch_leaves_nothing_for_lore_run_and_the_next_starts_no_run(fetch, add, lore, tmp_path):
    assert fetch() == Outcome(has_sources=False)
    add("mail", deliver(tmp_path / "inbox", a=compose("a", text="Please send the quotation by 6 March.")))
    assert (fetch().error, Change() in fetch.reports) == (None, True)
    activities = {each.activity for each in fetch.reports if isinstance(each, Progress)}
    assert activities >= {Activity.FETCHING, Activity.READING_MAIL, Activity.FINDING_REQUESTS}
    runs = fetch.list_runs()
    assert "mail_classification" in runs[-1]
    fetch()
    assert (Change() in fetch.reports, fetch.list_runs()) == (False, runs)
    report = lore("run")
    assert (report["sync"]["stages"], report["enrich"]["stale"], report["enrich"]["total"]) == ([], 0, 1)

    deliver(tmp_path / "inbox", b=compose("b"))
    lore("run")
    fetch()
    assert fetch.reports[0] == Change()


def test_the_newest_mail_is_read_first_and_vectors_come_last(
    fetch, add, home, tmp_path, tiny_encoder, monkeypatch
):
    monkeypatch.setattr(model_steps, "FIRST_ROUND_MESSAGES", 1)
    months = {name: compose(name, f"02 {name} 2026") for name in ("Jan", "Feb", "Mar", "Apr")}
    add("mail", deliver(tmp_path / "inbox", **months))
    read = []
    for _ in range(3):
        has_more = fetch().has_more
        read.append((has_more, len(home.lake.read_receipts("mail_classification"))))
        assert "2026-04" in home.lake.read_receipts("mail_classification")
    assert read == [(True, 1), (True, 3), (False, 4)]
    assert (fetch.last.needs_encoding, home.lake.read_receipts("passage_vectors")) == (True, {})
    assert rounds.encode(home, fetch.reports.append) == Outcome()
    assert len(home.lake.read_receipts("passage_vectors")) == 4
    assert not fetch().needs_encoding


def test_a_refused_password_rests_while_other_sources_are_fetched(fetch, add, lore, tmp_path, monkeypatch):
    monkeypatch.setenv("LORE_BICHON_TOKEN", "wrong")
    with bichon_server.serve_bichon("1.4.0") as archive:
        asked, answer = [], archive.answer
        archive.answer = lambda *request: asked.append(request) or answer(*request)
        archive.add(compose("remote"))
        add("bichon", archive.url, name="archive")
        add("mail", deliver(tmp_path / "inbox", a=compose("a")))
        outcome = fetch()
        assert (outcome.error.code, outcome.error.is_flagged) == ("authentication_failed", True)
        asked.clear()
        deliver(tmp_path / "inbox", b=compose("b"))
        outcome = fetch()
        assert (asked, outcome.failing_sources, "only rarely" in outcome.notes[0]) == ([], ("archive",), True)
        assert len(lore.sql("FROM communications")) == 2
        monkeypatch.setenv("LORE_BICHON_TOKEN", bichon_server.TOKEN)
        outcome = fetch(is_asked_for=True)
    assert (outcome.error, outcome.failing_sources, outcome.notes) == (None, (), ())
    assert len(lore.sql("FROM communications")) == 3


def test_polling_tries_a_refused_password_ever_more_rarely():
    start = datetime(2026, 12, 21, tzinfo=UTC)
    attempts, hours = Attempts(), []
    for now in (start + timedelta(minutes=minutes) for minutes in range(0, 60 * 72, 10)):
        if not is_resting(attempts, now):
            attempts = attempts.conclude(Fault(Cause.REFUSED), now)
            hours.append((now - start) / timedelta(hours=1))
    assert hours == [0, 1, 3, 9, 27, 51]
    assert not is_resting(Attempts().conclude(Fault(Cause.UNREACHABLE), start), start)


@pytest.fixture
def hosted(home, add, serve, tmp_path):
    server = serve(AnthropicServer, answer_thread)
    configure(home, tasks={"discourse": {"maxOutputTokens": 50}, "intent": {"provider": "local"}})
    add("tracker", write_export(tmp_path / "api.json", 8), name="shop/api")
    return server


def test_a_hosted_model_stops_at_the_daily_budget_and_goes_on_when_it_is_raised(fetch, home, hosted):
    # Only output tokens have a price, so a call costs at most 50 tokens, which is one cent.
    configure(home, prices={"claude-haiku-5-5": {"input": 0, "output": 200}})
    set_budget(home, 0.035)
    assert "budget of $0.035" in fetch().notes[0]
    runs = fetch.list_runs()
    assert (len(fetch(is_asked_for=True).notes), fetch.last.has_more, fetch.list_runs()) == (1, False, runs)
    assert (len(hosted.asked), read_spend(home).cost_usd) == (3, 0.03)
    set_budget(home, 1)
    assert (fetch().notes, len(hosted.asked)) == ((), 8)


def test_unusable_answers_are_not_paid_for_at_every_fetch(fetch, home, hosted):
    hosted.inject = lambda *_: Says("{", "max_tokens")
    assert fetch().error
    fetch()
    assert len(hosted.asked) == 8
    hosted.inject = lambda *_: None
    configure(home, tasks={"intent": {"provider": None}})
    assert (fetch().error, len(hosted.asked)) == (None, 16)


@pytest.mark.parametrize("cause", ["budget of $0 ", "price of unheard-of is unknown"])
def test_a_hosted_model_is_not_called_without_a_budget_or_a_price(fetch, home, hosted, cause):
    if "price" in cause:
        configure(home, anthropicApi={"modelId": "unheard-of"})
    else:
        set_budget(home, 0)
    outcome = fetch()
    assert (hosted.asked, outcome.error, [cause in note for note in outcome.notes]) == ([], None, [True])
