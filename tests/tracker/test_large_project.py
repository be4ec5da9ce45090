"""A project that takes more than one rate limit, or more than one round, to read."""

import json
import math
import time
from datetime import UTC, datetime

import pytest

from lore_pipelines import errors
from lore_pipelines.attempts.alerts import list_alerts
from lore_pipelines.hashes import hash_values
from lore_pipelines.pipeline.fetching import rounds
from lore_pipelines.pipeline.fetching.fetcher import Fetcher
from lore_pipelines.pipeline.fetching.records import Job, Order
from lore_pipelines.pipeline.status import read_status
from lore_pipelines.planner.pacing import SensorState, SensorTick
from lore_pipelines.planner.readings import run_stage
from lore_pipelines.sources import list_sources, save_cursor
from lore_pipelines.tracker.archive import Payload, archive_payloads
from lore_pipelines.tracker.backlog import list_item_gaps, read_backlogs
from lore_pipelines.tracker.remote import download
from lore_pipelines.tracker.stages import TRACKER_ITEMS
from tests.tracker.payloads import comment, inline, issue, on_day, pull

COUNT, OLD_OPEN = 120, 3


@pytest.fixture
def large(github):
    """Every second item is a pull request. Only one old item and the newest are open."""
    github.page, github.items, github.comments, github.inline, github.parts = 10, {}, {}, {}, {}
    for n in range(1, COUNT + 1):
        state = "open" if n in (OLD_OPEN, COUNT) else "closed"
        github.items[n] = (issue if n % 2 else pull)(n, f"About valve{n}.", at=on_day(n), state=state)
        github.comments[n] = [
            comment(1000 + 2 * n + k, f"Note {k}.", at=on_day(n + 3 * k, 60)) for k in (0, 1)
        ]
        if state == "closed":
            closed = {"id": n, "event": "closed", "actor": {"login": "cy"}, "created_at": on_day(n + 4)}
            github.parts[f"issues/{n}/events"] = [closed]
        if not n % 2:
            github.inline[n] = [inline(5000 + n, "Rename.", at=on_day(n, 90))]
            github.parts[f"pulls/{n}/reviews"] = [
                comment(6000 + n, "Good.", at=on_day(n + 4), state="APPROVED")
            ]
            github.parts[f"pulls/{n}/commits"] = [{"sha": f"c{n}", "commit": {"message": "Use Viton"}}]
            github.parts[f"pulls/{n}/files"] = [{"filename": "seal.py"}]
    return github


def check_whole(tracker, home):
    items, bodies = tracker.items, tracker.bodies
    assert (len(items), tracker.failures, read_backlogs(home)) == (COUNT, [], {})
    for n, item in items.items():
        assert bodies[item.id][1:] == ["Note 0.", "Note 1.", *["Good."] * (not n % 2)]
        assert item.closed_by == ("cy" if item.state == "closed" else None)
        assert n % 2 or (item.files, item.commits[0].sha, bodies[f"{item.id}/{5000 + n}"]) == (
            ("seal.py",),
            f"c{n}",
            ["Rename."],
        )


def test_the_open_and_the_newest_items_come_first_with_their_comments(tracker, large, home):
    large.quota = 14
    tracker.sync()
    items, bodies = tracker.items, tracker.bodies
    assert all(len(bodies[items[n].id]) == 3 for n in (OLD_OPEN, *range(COUNT - 9, COUNT + 1)))
    (backlog,) = read_backlogs(home).values()
    assert backlog.unread_items == COUNT - len(items) > COUNT / 2
    assert 2990 < (backlog.resumes_at - datetime.now(UTC)).total_seconds() < 3010


@pytest.mark.parametrize("has_graphql", [False, True])
def test_many_small_quotas_give_what_one_large_one_does_for_little_more(tracker, large, home, has_graphql):
    large.has_graphql, quotas = has_graphql, 0
    while not quotas or read_backlogs(home):
        large.quota, quotas = 37, quotas + 1
        list(run_stage(home, TRACKER_ITEMS))
        assert quotas <= (5 if has_graphql else 12)
    large.quota = math.inf
    tracker.sync()
    check_whole(tracker, home)


def test_what_changes_while_a_first_reading_waits_arrives(tracker, large, home):
    large.quota = 20
    tracker.sync()
    large.items[COUNT + 1] = issue(COUNT + 1, at=on_day(200))
    large.comments[5].append(comment(9, "Late.", at=on_day(200)))
    large.comments[COUNT][0] |= {"body": "Edited.", "updated_at": on_day(200)}
    del large.items[COUNT - 1]
    large.quota = math.inf
    tracker.sync()
    assert set(tracker.items) == set(large.items)
    assert (tracker.bodies["acme/pump#5"][-1], tracker.bodies[f"acme/pump!{COUNT}"][1]) == (
        "Late.",
        "Edited.",
    )


def test_a_sync_stops_at_its_share_of_requests_and_leaves_old_files_for_last(
    tracker, large, home, monkeypatch
):
    monkeypatch.setattr(download, "PART_REQUESTS", 70)
    monkeypatch.setattr(download.parts, "NEWEST", 4)
    tracker.sync()
    assert (tracker.bodies["acme/pump!2"][-1], tracker.items[2].files) == ("Good.", ())
    assert (tracker.items[COUNT - 2].files, read_backlogs(home)["acme/pump"].halt) == (
        ("seal.py",),
        "request_share",
    )
    before = read_backlogs(home)["acme/pump"]
    assert ("lack comments" in before.describe("pump"), "changed files" in before.describe("pump")) == (
        False,
        True,
    )
    assert ["files" in gap for gap in list_item_gaps(home, "acme/pump!2", "acme/pump", 2)] == [True]
    assert list_item_gaps(home, f"acme/pump!{COUNT}", "acme/pump", COUNT) == []
    large.requests.clear()
    tracker.sync()
    assert not [path for _, path, _ in large.requests if path.endswith("reviews")]
    tracker.sync()
    check_whole(tracker, home)


@pytest.mark.parametrize("kind", ["large", "gitlab"])
def test_a_limit_after_progress_is_no_failure_and_one_without_is_exit_7(home, request, kind):
    server = request.getfixturevalue(kind)
    server.quota = 6
    list(run_stage(home, TRACKER_ITEMS))
    with pytest.raises(errors.RateLimitedError):
        list(run_stage(home, TRACKER_ITEMS))
    status = read_status(home)
    (source,) = status.sources
    assert (status.verdict, source.state, list_alerts(home)) == ("behind", "working", [])
    assert f"{source.backlog.resumes_at.astimezone():%H:%M}" in source.notes[0]


def test_a_limit_on_a_project_that_is_whole_is_a_failure(home, github):
    list(run_stage(home, TRACKER_ITEMS))
    github.quota = 1
    with pytest.raises(errors.RateLimitedError):
        list(run_stage(home, TRACKER_ITEMS))
    assert (read_status(home).sources[0].problem.cause, read_backlogs(home)) == ("rate_limited", {})


def test_the_sensor_waits_for_the_reset_and_then_goes_on_whatever_failed_before(tracker, large, home):
    large.quota = 14
    tracker.sync()
    state, now = SensorState(polled_at={"acme/pump": time.time() - 5}), time.time()

    def is_due(later):
        return bool(SensorTick(home, state, now + later, (), lambda *_: 5).plan([TRACKER_ITEMS]))

    assert [is_due(later) for later in (2900, 3010, 3040)] == [False, True, False]


@pytest.mark.slow
def test_lore_open_leaves_a_limited_tracker_alone_and_knows_when_to_go_on(tracker, large, home):
    large.quota = 14
    tracker.sync()
    large.requests.clear()
    outcome = rounds.fetch(home, Order(Job.FETCH, home.root, home.config_path, 0, True), lambda _: None)
    assert (large.requests, outcome.error, outcome.failing_sources) == ([], None, ())
    assert outcome.resumes_at == read_backlogs(home)["acme/pump"].resumes_at.timestamp()
    assert "partly read" in outcome.notes[-1]

    fetcher = Fetcher(home)
    fetcher._poll_seconds = 36000
    fetcher._finish(Job.FETCH, outcome)
    assert fetcher.read_state().next_at.timestamp() == pytest.approx(outcome.resumes_at, abs=1)


@pytest.mark.slow
def test_a_limit_between_two_rounds_is_no_failure(lore, large, home, monkeypatch):
    monkeypatch.setattr(download, "FIRST_ROUND_SECONDS", 0)
    large.fault = lambda path: (429, {"Retry-After": 3000}, {}) if read_backlogs(home) else None
    assert (lore.call("sync").status, read_backlogs(home)["acme/pump"].halt) == (0, "rate_limit")


@pytest.mark.slow
def test_sync_indexes_each_round_and_says_what_the_limit_left(lore, large, home, monkeypatch):
    monkeypatch.setattr(download, "FIRST_ROUND_SECONDS", 0)
    indexed = []
    large.fault = lambda path: indexed.append(bool(home.lake.stamp_receipts("search_index")))
    large.quota = 40
    done = lore.call("sync")
    assert (done.status, indexed[0], indexed[-1]) == (0, False, True)
    assert "Items still to come: about" in done.out
    assert "partly read" in lore.call("status").out
    assert "acme/pump!100" in lore.call("search", "valve100").out


def test_a_home_of_the_first_release_goes_on_without_fetching_any_item(tracker, github, home):
    def mark(listed):
        fields = ("id", "updated_at", "title", "state", "body", "description", "comments", "user_notes_count")
        return hash_values(*map(listed.get, fields))[:10]

    (source,) = list_sources(home)
    github.items[3]["type"] = {"name": "Task"}
    for n in github.items:
        item = github._show(n)
        comments = [*github._list_comments("issues", n), *github._list_comments("pulls", n)]
        content = json.dumps({"issue": item, "events": [], "comments": comments}).encode()
        archive_payloads(
            home, source, [Payload(f"issues/{n}", " ".join(map(mark, [item, *comments])), content)]
        )
    cursor = {"newest": "2026-04-06T09:00:00Z", "swept_at": "2026-04-07T09:00:00Z", "pages": {}}
    with home.ledger.write() as connection:
        save_cursor(connection, source, json.dumps(cursor))
    tracker.sync()
    assert (github.fetched, len(tracker.bodies["acme/pump#1"]), tracker.items[3].labels) == (
        set(),
        4,
        ("Task", "bug"),
    )
