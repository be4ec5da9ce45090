import re
import shutil
from contextlib import closing
from datetime import timedelta

import pytest

from lore_pipelines import errors
from lore_pipelines.actions.mailboxes import Target, sign_in_with_password
from lore_pipelines.catalog.sources import check_source
from lore_pipelines.sources import delete_source, list_sources
from lore_pipelines.tracker.payloads import formats
from lore_pipelines.tracker.remote import download
from lore_pipelines.tracker.remote.address import parse_address
from tests.tracker.payloads import (
    comment,
    gitlab_item,
    gitlab_note,
    gitlab_thread,
    issue,
    write_json,
)
from tests.tracker.servers import TOKEN, GitHub

LATER = "2026-04-30T12:00:00Z"
pytestmark = pytest.mark.usefixtures("pauses")


def test_github_gives_items_with_their_threads_commits_files_and_events(tracker, github, home):
    tracker.sync()

    assert tracker.bodies == {
        "acme/pump#1": ["The seal leaks.", "One.", "Two.", "Three."],
        "acme/pump#2": [""],
        "acme/pump#3": ["The seal leaks."],
        "acme/pump!4": ["Fixes #1", "Good."],
        "acme/pump!4/20": ["Rename.", "Done."],
    }
    request = tracker.items[4]
    assert (request.merge_commit, request.commits[0].sha, request.files) == ("abc", "c1", ("seal.py",))
    assert tracker.items[1].closed_by == "cy"
    assert tracker.links == {"acme/pump!4 closes acme/pump#1"}
    assert github.tokens == {f"Bearer {TOKEN}"}
    assert not any(TOKEN.encode() in path.read_bytes() for path in home.root.rglob("*") if path.is_file())


def test_gitlab_gives_items_with_their_threads_commits_files_events_and_links(tracker, gitlab):
    tracker.sync()

    assert len(tracker.discussions) == 4 + 3
    request = tracker.items[4]
    assert (request.merge_commit, request.commits[0].sha, request.files) == ("abc", "c1", ("seal.py",))
    assert tracker.events == [("closed", "cy", None), ("labeled", "cy", "bug")]
    assert {link.replace("acme/fluids/pump", "") for link in tracker.links} == {
        "#2 blocks #1",
        "!4 closes #1",
    }


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_an_unchanged_server_is_asked_about_no_item_and_leaves_later_stages_fresh(tracker, request, kind):
    server = request.getfixturevalue(kind)
    tracker.sync()
    server.requests.clear()

    built = tracker.sync()

    assert built["discussions"] == built["discussion_staleness"] == []
    assert 304 in [status for status, *_ in server.requests]
    assert server.fetched == set()


def test_an_unchanged_server_is_not_parsed_again_unless_its_rows_are_damaged(
    tracker, github, home, monkeypatch
):
    github.items[5] = issue(5, closed_at="never")
    tracker.sync()
    before = tracker.bodies, tracker.failures
    with monkeypatch.context() as patch:
        patch.setattr(formats, "read_payload", None)
        tracker.sync()
    assert (tracker.bodies, tracker.failures) == before
    assert "closed_at" in tracker.failures[0]

    (rows,) = home.root.glob("lake/tracker_items/*.parquet")
    rows.write_bytes(bytes(rows.stat().st_size))
    tracker.sync()
    assert set(tracker.items) == {1, 2, 3, 4}


def test_a_server_with_only_the_repository_wide_lists_still_gives_threads_merges_and_events(tracker, github):
    closing_event = {**github.parts["issues/1/events"][0], "issue": {"number": 1}}
    wide = {"pulls": (200, {}, [github.items[4]]), "issues/events": (200, {}, [closing_event])}
    github.fault = lambda path: (404, {}, {}) if re.search(r"\d", path) else wide.get(path)
    tracker.sync()
    assert tracker.bodies["acme/pump!4/20"] == ["Rename.", "Done."]
    assert (tracker.items[4].merge_commit, tracker.items[1].closed_by, tracker.failures) == ("abc", "cy", [])

    del github.comments[1][1], github.items[3]
    tracker.sync()
    assert tracker.bodies["acme/pump#1"] == ["The seal leaks.", "One.", "Three."]
    assert set(tracker.items) == {1, 2, 4}


def test_a_comment_that_its_items_count_does_not_show_yet_arrives_in_the_same_sync(tracker, github):
    uncounted = {**github.items[1], "comments": 0}
    github.fault = {"issues": (200, {}, [uncounted]), "issues/1": (200, {}, uncounted)}.get
    tracker.sync()
    assert tracker.bodies["acme/pump#1"] == ["The seal leaks.", "One.", "Two.", "Three."]
    github.requests.clear()
    tracker.sync()
    assert 1 not in github.fetched


def test_an_item_that_starts_a_new_page_arrives(tracker, github):
    tracker.sync()
    github.items[5] = issue(5, at=LATER)
    tracker.sync()
    assert 5 in tracker.items


def test_edits_and_deletions_arrive_although_no_item_looks_updated(tracker, github):
    tracker.sync()
    github.requests.clear()
    github.comments[1][0] = comment(11, "Edited.", updated_at=LATER)
    del github.inline[4][1], github.items[3]

    tracker.sync()

    assert github.fetched == {3, 4}
    assert tracker.bodies["acme/pump#1"][1] == "Edited."
    assert tracker.bodies["acme/pump!4/20"] == ["Rename."]
    assert 3 not in tracker.items


def test_a_large_project_is_read_since_its_cursor_and_swept_for_deletions_daily(tracker, github, monkeypatch):
    monkeypatch.setattr(download, "SHORT_LISTS", 0)
    tracker.sync()
    github.requests.clear()
    github.comments[1][0] = comment(11, "Edited.", updated_at=LATER)
    del github.items[3]

    tracker.sync()
    assert all("since=2026-04-06" in query for _, path, query in github.requests if path == "issues")
    assert (tracker.bodies["acme/pump#1"][1], github.fetched, 3 in tracker.items) == ("Edited.", set(), True)

    monkeypatch.setattr(download, "SWEEP_EVERY", timedelta(0))
    tracker.sync()
    assert 3 not in tracker.items


@pytest.mark.parametrize("short_lists", [0, 100])
def test_a_gitlab_comment_that_leaves_updated_at_alone_still_arrives(
    tracker, gitlab, monkeypatch, short_lists
):
    monkeypatch.setattr(download, "SHORT_LISTS", short_lists)
    gitlab.items["issues/2"]["updated_at"] = "2026-04-30T23:59:40Z"
    tracker.sync()
    gitlab.parts["issues/2/discussions"] = [gitlab_thread("late", gitlab_note(9, "Quick."), individual=True)]
    gitlab.now += timedelta(minutes=5)

    tracker.sync()
    assert tracker.bodies["acme/fluids/pump#2"][-1] == "Quick."
    gitlab.requests.clear()
    tracker.sync()
    assert gitlab.fetched == set()


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (429, {"Retry-After": 7}, 7),
        (403, {"Retry-After": 7, "x-ratelimit-remaining": 0, "x-ratelimit-reset": 1777593630}, 7),
        (403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 1777593630}, 30),
        (403, {"x-ratelimit-remaining": 99, "x-ratelimit-reset": 1777599999}, 60),
        (502, {}, 0.5),
    ],
)
def test_a_short_limit_or_a_hiccup_is_waited_out(tracker, github, pauses, status, headers, seconds):
    faults = [(status, headers, {"message": "You have exceeded a secondary rate limit"})]
    github.fault = lambda path: faults.pop() if faults else None
    tracker.sync()
    assert (pauses, len(tracker.items)) == ([seconds], 4)


@pytest.mark.parametrize("kind", ["github", "gitlab"])
@pytest.mark.parametrize(
    ("answer", "error"),
    [
        ((401, {}, {}), errors.AuthenticationError),
        ((403, {}, {}), errors.AuthenticationError),
        ((404, {}, {}), errors.RemoteNotFoundError),
        ((503, {}, {}), errors.NetworkError),
        ((200, {}, b"<html>Sign in</html>"), errors.NetworkError),
    ],
)
def test_a_refusal_is_named_and_nothing_is_lost_even_with_the_lake(
    tracker, request, home, kind, answer, error
):
    server = request.getfixturevalue(kind)
    tracker.sync()
    shutil.rmtree(home.root / "lake")
    server.fault = lambda path: answer
    with pytest.raises(error):
        tracker.sync()
    assert len(tracker.items) == 4


def test_a_gitlab_project_with_its_issues_switched_off_keeps_them_and_gives_its_requests(tracker, gitlab):
    tracker.sync()
    gitlab.items["merge_requests/5"] = gitlab_item(5, "merge_requests")
    gitlab.fault = lambda path: (403, {}, {}) if path.startswith("issues") else None
    tracker.sync()
    assert set(tracker.items) == {1, 2, 3, 4, 5}


@pytest.mark.parametrize("way", ["Link", "Location"])
def test_the_token_never_follows_a_pointer_to_another_server(tracker, github, way):
    with closing(GitHub()) as other:
        target = f"{other.origin}{other.root}/issues"
        answer = (200, {way: f'<{target}>; rel="next"'}, []) if way == "Link" else (302, {way: target}, {})
        github.fault = lambda path: answer
        with pytest.raises(errors.NetworkError, match="another server"):
            tracker.sync()
        assert other.tokens == set()


def test_an_issue_that_was_transferred_to_another_project_goes(tracker, github):
    tracker.sync()
    moved = github.items.pop(3) | {"html_url": "https://github.example/acme/valve/issues/3"}
    there = "/api/v3/repos/acme/valve/issues/3"
    github.fault = {"issues/3": (301, {"Location": there}, {}), there[1:]: (200, {}, moved)}.get
    tracker.sync()
    assert (set(tracker.items), tracker.failures) == ({1, 2, 4}, [])


def test_checking_a_server_takes_one_request_and_names_a_bad_token(github, home):
    (source,) = list_sources(home)
    check_source(source)
    assert len(github.requests) == 1
    github.fault = lambda path: (401, {}, {})
    with pytest.raises(errors.AuthenticationError):
        check_source(source)


def test_a_missing_token_is_named(tracker, github, add, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    github.fault = lambda path: (401, {}, {})
    with pytest.raises(errors.MissingCredentialError):
        tracker.sync()
    add("github", f"{github.origin}/acme/pump", secret_env="WORK_TOKEN")
    with pytest.raises(errors.MissingCredentialError, match="WORK_TOKEN is not set"):
        tracker.sync()


def test_a_token_in_the_keyring_is_used_for_its_own_project_only(github, home, add, saved, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    (source,) = list_sources(home)
    github.fault = lambda path: (401, {}, {})
    with pytest.raises(errors.AuthenticationError):
        sign_in_with_password(home, Target(source), "expired")
    github.fault = lambda path: (200, {}, {})
    sign_in_with_password(home, Target(source), "ghp_saved")
    for checked, sent in ((source, "Bearer ghp_saved"), (add("github", f"{github.origin}/acme/valve"), None)):
        github.tokens.clear()
        check_source(checked)
        assert github.tokens == {sent}
    github.fault = lambda path: (404, {}, {})
    saved.is_locked = True
    with pytest.raises(errors.MissingCredentialError, match="locked"):
        check_source(source)


def test_a_server_takes_over_from_an_export_of_the_same_name(tracker, github, add, home, tmp_path):
    delete_source(home, list_sources(home)[0])
    tracker.read(write_json(tmp_path / "old.json", [issue(99)]))
    delete_source(home, list_sources(home)[0])
    add("github", f"{github.origin}/acme/pump")
    tracker.sync()
    assert set(tracker.items) == {1, 2, 3, 4}


@pytest.mark.parametrize(
    ("kind", "location", "api"),
    [
        ("github", "acme/pump", "https://api.github.com/repos/acme/pump"),
        ("github", "github.com/acme/pump/issues/4", "https://api.github.com/repos/acme/pump"),
        ("github", "git@git.example:acme/pump.git", "https://git.example/api/v3/repos/acme/pump"),
        ("github", "https://api.example/repos/acme/pump/", "https://api.example/repos/acme/pump"),
        ("gitlab", "acme/pump", "https://gitlab.com/api/v4/projects/acme%2Fpump"),
        (
            "gitlab",
            "https://www.example/acme/pump/-/issues",
            "https://www.example/api/v4/projects/acme%2Fpump",
        ),
        (
            "gitlab",
            "http://x:81/git/api/v4/projects/acme%2Fpump",
            "http://x:81/git/api/v4/projects/acme%2Fpump",
        ),
    ],
)
def test_a_project_is_named_in_any_usual_way(kind, location, api):
    address = parse_address(kind, location)
    assert (address.api, address.project) == (api, "acme/pump")


@pytest.mark.parametrize(
    "location", ["pump", "a/..", "https://u:secret@x/a/b", "ftp://x/a/b", "http://x:y/a/b"]
)
def test_what_names_no_project_or_holds_a_secret_is_refused(location):
    with pytest.raises(errors.UsageError) as raised:
        parse_address("github", location)
    assert "secret" not in raised.value.message


@pytest.mark.parametrize(
    ("response", "requests", "seconds"),
    [
        ((503, {}, {}), 4, [0.5, 1, 1.5]),
        ((429, {"Retry-After": 30}, {}), 3, [30, 30]),
        ((302, {"Location": "/api/v3/repos/acme/pump"}, {}), 4, []),
        ((404, {}, {}), 1, []),
    ],
)
def test_a_request_is_tried_at_most_four_times_and_waits_about_a_minute_in_all(
    github, home, pauses, response, requests, seconds
):
    github.fault = lambda path: response
    with pytest.raises(errors.LoreError, match=f"answered {response[0]}"):
        check_source(list_sources(home)[0])
    assert (len(github.requests), list(filter(None, pauses))) == (requests, seconds)
