"""Items that a server fails on for good, lists that it caps, and pages that are too much for it."""

import re
from pathlib import Path

import pytest

from lore_pipelines import errors
from lore_pipelines.sources import list_sources, read_cursor
from lore_pipelines.tracker.archive import list_archived
from lore_pipelines.tracker.backlog import list_item_gaps
from lore_pipelines.tracker.remote import download
from tests.tracker.payloads import (
    comment,
    gitlab_item,
    gitlab_note,
    gitlab_thread,
    inline,
    issue,
    on_day,
    pull,
)

LATER = "2026-04-30T12:00:00Z"


@pytest.mark.parametrize("has_graphql", [False, True])
@pytest.mark.parametrize("status", [422, 500])
def test_requests_whose_files_always_fail_keep_their_other_parts_and_hold_nothing_up(
    tracker, github, home, monkeypatch, status, has_graphql
):
    monkeypatch.setattr(download, "SHORT_LISTS", 0)
    github.has_graphql = has_graphql
    for number in range(10, 17):
        github.items[number], github.comments[number] = pull(number), [comment(100 + number, "Large.")]
        github.parts[f"pulls/{number}/reviews"] = [comment(200 + number, "Fine.", state="APPROVED")]
        github.parts[f"pulls/{number}/files"] = [{"filename": "huge.bin"}]
    github.fault = lambda path: (status, {}, {}) if re.fullmatch(r"pulls/1\d/files", path) else None
    tracker.sync()
    assert tracker.bodies["acme/pump!16"] == ["Replaces the seal.", "Large.", "Fine."]
    assert (tracker.items[4].files, len(tracker.failures)) == (("seal.py",), 7)
    assert re.match(f"acme/pump!16: Read without its files: .* answered {status}", tracker.failures[0])
    assert read_cursor(home, list_sources(home)[0])

    github.items[20] = issue(20, at=LATER)
    github.requests.clear()
    tracker.sync()
    assert (20 in tracker.items, len(tracker.failures)) == (True, 7)
    assert all("since=2026-04" in query for _, path, query in github.requests if path == "issues")
    assert {path for _, path, _ in github.requests if "/16" in path} == {"pulls/16/files"}

    github.fault = lambda path: None
    tracker.sync()
    assert (tracker.items[16].files, tracker.failures) == (("huge.bin",), [])


@pytest.mark.parametrize("number", [10, 12])
def test_a_part_that_only_one_item_lacks_is_named_with_the_servers_words(tracker, github, home, number):
    for each in (10, 11, 12):
        github.items[each], github.parts[f"pulls/{each}/files"] = pull(each), [{"filename": "a.py"}]
    github.fault = {f"pulls/{number}/files": (404, {}, {"message": "No diff is kept"})}.get
    tracker.sync()
    (gap,) = list_item_gaps(home, f"acme/pump!{number}", "acme/pump", number)
    assert (tracker.failures, "No diff is kept" in gap) == ([f"acme/pump!{number}: {gap}"], True)


@pytest.mark.parametrize(("refused", "failures"), [("issues/2/links", 1), ("links", 0)])
def test_a_forbidden_part_points_at_the_token_unless_no_item_has_it(tracker, gitlab, refused, failures):
    gitlab.fault = lambda path: (403, {}, {}) if path.endswith(refused) else None
    tracker.sync()
    assert ["#2: Read without its links" in each and "token" in each for each in tracker.failures] == [
        True
    ] * failures


def test_items_of_which_every_part_fails_do_not_pass_for_an_outage(tracker, github):
    github.items |= {number: pull(number) for number in range(10, 20)}
    github.fault = lambda path: (500, {}, {}) if re.search(r"/1\d", path) else None
    tracker.sync()
    assert (len(tracker.items), len(tracker.failures), tracker.items[1].closed_by) == (14, 10, "cy")


def test_a_failing_timeline_gives_way_to_the_events_and_reviews(tracker, github):
    github.fault = lambda path: (500, {}, {}) if path.endswith(("timeline", "issues/events")) else None
    tracker.sync()
    assert (tracker.items[1].closed_by, tracker.bodies["acme/pump!4"]) == ("cy", ["Fixes #1", "Good."])
    assert len(tracker.failures) == 4


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_an_outage_in_the_middle_is_an_error_and_blames_no_item(tracker, request, kind):
    server = request.getfixturevalue(kind)
    server.fault = lambda path: (503, {}, {}) if re.search(r"\d|^$", path) else None
    with pytest.raises(errors.NetworkError):
        tracker.sync()
    assert (len(tracker.items), tracker.failures) == (4, [])

    server.fault = lambda path: None
    tracker.sync()
    assert tracker.items[4].files == ("seal.py",)


def test_an_item_that_is_deleted_between_the_list_and_its_parts_goes(tracker, github):
    github.fault = lambda path: (410, {}, {}) if path.startswith("issues/3") else None
    tracker.sync()
    assert (set(tracker.items), tracker.failures) == ({1, 2, 4}, [])


def test_a_failing_list_of_comments_is_named_and_the_comments_come_item_by_item(tracker, github):
    github.fault = lambda path: (500, {}, {}) if path.endswith("s/comments") else None
    tracker.sync()
    assert (len(tracker.bodies["acme/pump#1"]), tracker.bodies["acme/pump!4/20"]) == (4, ["Rename.", "Done."])
    assert [each.partition(":")[0] for each in tracker.failures] == ["issues/comments", "pulls/comments"]


@pytest.mark.parametrize("cap_status", [200, 422])
@pytest.mark.parametrize("in_one_second", [1, 7, 15])
def test_comments_beyond_the_cap_of_a_list_come_from_the_list_and_only_once(
    tracker, github, cap_status, in_one_second
):
    github.page, github.cap, github.cap_status = 5, 20, cap_status
    times = [on_day(2300, n // in_one_second * 2) for n in range(70)]
    github.comments[3] = [comment(100 + n, f"Note {n}.", at=at) for n, at in enumerate(times)]
    github.inline[4] = [inline(300 + n, f"Point {n}.", at=at) for n, at in enumerate(times)]
    tracker.sync()
    assert tracker.bodies["acme/pump#3"][1:] == [f"Note {n}." for n in range(70)]
    assert sum(id.startswith("acme/pump!4/") for id in tracker.bodies) == 70
    assert "issues/3/comments" not in [path for _, path, _ in github.requests]

    github.requests.clear()
    tracker.sync()
    assert (github.fetched, tracker.failures) == (set(), [])
    del github.inline[4][-2]
    tracker.sync()
    assert sum(id.startswith("acme/pump!4/") for id in tracker.bodies) == 69


@pytest.mark.parametrize("cap_status", [200, 422])
def test_more_comments_in_one_second_than_the_cap_still_arrive(tracker, github, cap_status):
    github.page, github.cap, github.cap_status = 5, 10, cap_status
    times = [on_day(2300)] * 23 + [on_day(2301)]
    github.comments[3] = [comment(100 + n, f"Note {n}.", at=at) for n, at in enumerate(times)]
    github.inline[4] = [inline(300 + n, f"Point {n}.", at=at) for n, at in enumerate(times)]
    tracker.sync()
    assert len(tracker.bodies["acme/pump#3"]) == 25
    assert sum(id.startswith("acme/pump!4/") for id in tracker.bodies) == 24


def test_an_edit_of_an_old_comment_leaves_the_later_pages_their_etags(tracker, github):
    github.page = 5
    github.comments[3] = [comment(100 + n, "Hm.", at=on_day(2300, 10 * n)) for n in range(100)]
    tracker.sync()
    github.comments[3][2] |= {"body": "Edited.", "updated_at": LATER}
    github.requests.clear()
    tracker.sync()
    assert tracker.bodies["acme/pump#3"][3] == "Edited."
    assert sum(each[:2] == (200, "issues/comments") for each in github.requests) <= 4


def test_gitlab_is_asked_for_thirty_diffs_a_page(tracker, gitlab):
    gitlab.page = 100
    gitlab.parts["merge_requests/4/diffs"] = [{"new_path": f"{n}.py"} for n in range(70)]
    tracker.sync()
    assert (len(tracker.items[4].files), tracker.failures) == (70, [])
    assert 500 not in [status for status, *_ in gitlab.requests]


def test_a_page_that_fails_is_read_in_smaller_pages_from_the_same_place(tracker, gitlab):
    gitlab.page, gitlab.fails_above = 100, {"diffs": 10}
    gitlab.parts["merge_requests/4/diffs"] = [{"new_path": f"{n}.py"} for n in range(70)]
    gitlab.parts["issues/1/discussions"] = [
        gitlab_thread(f"t{n}", gitlab_note(n, "Hm.")) for n in range(1, 251)
    ]

    def fail_after_one_page(path):
        if any(each[1] == "issues/1/discussions" for each in gitlab.requests):
            gitlab.fails_above["discussions"] = 20

    gitlab.fault = fail_after_one_page
    tracker.sync()
    assert tracker.items[4].files == tuple(f"{n}.py" for n in range(70))
    assert (len(tracker.discussions), tracker.failures) == (4 + 250, [])


def test_gitlab_requests_whose_diffs_always_fail_keep_their_threads(tracker, gitlab):
    for iid in range(10, 16):
        gitlab.items[f"merge_requests/{iid}"] = gitlab_item(iid, "merge_requests")
        gitlab.parts[f"merge_requests/{iid}/discussions"] = [gitlab_thread("t", gitlab_note(iid, "Hm."))]
    gitlab.fault = lambda path: (500, {}, {}) if path.endswith("diffs") else None
    tracker.sync()
    assert (tracker.bodies["acme/fluids/pump!15/t"], len(tracker.failures)) == (["Hm."], 6)
    assert tracker.items[4].files == ("seal.py",)


def test_an_item_whose_archived_file_is_lost_is_fetched_again_when_it_changes(tracker, github, home):
    tracker.sync()
    hashes, _ = list_archived(home, list_sources(home)[0])
    Path(home.files.locate(hashes["issues/1"])).unlink()
    github.comments[1].append(comment(14, "Four.", at=LATER))
    tracker.sync()
    assert tracker.bodies["acme/pump#1"][1:] == ["One.", "Two.", "Three.", "Four."]
