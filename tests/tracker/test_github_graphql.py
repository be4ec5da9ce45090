"""What GitHub has besides issues and pull requests, and what happens when its GraphQL API fails."""

import json
from datetime import timedelta

import pytest

from lore_pipelines.tracker.backlog import read_backlogs, read_remainders
from lore_pipelines.tracker.remote import download, github_discussions
from tests.tracker.github_graphql import discussion, fail, said
from tests.tracker.payloads import API, APRIL, WEB, on_day

ANSWER = "Prime the pump with the bleed screw open until water comes out."


@pytest.fixture
def forum(github):
    github.has_graphql = github.has_discussions = True
    chosen = said(52, ANSWER, "cy", said(53, "That worked, thanks.", "ana"), isAnswer=True)
    asked = (
        "Why does it run dry?",
        "It hums, but nothing flows.",
        said(51, "Same here, see #1.", None),
        chosen,
    )
    github.discussions = {
        5: discussion(5, *asked, answerChosenAt=APRIL, answerChosenBy={"__typename": "User", "login": "ana"}),
        6: discussion(6, "Solar power", "Could it run on a panel?", category="Ideas"),
    }
    return github


@pytest.mark.parametrize("has_graphql", [False, True])
def test_mentions_elsewhere_types_and_sub_issues_arrive(tracker, github, has_graphql):
    github.has_graphql = has_graphql
    source = {"issue": {"html_url": "https://github.example/acme/valve/pull/8"}}
    github.mentions[3] = [{"event": "cross-referenced", "created_at": APRIL, "source": source}]
    github.items[3] |= {"type": {"name": "Feature"}, "sub_issues_summary": {"total": 1}}
    github.parts["issues/3/sub_issues"] = [{"html_url": "https://github.example/acme/valve/issues/9"}]
    tracker.sync()
    github.items[2]["parent_issue_url"] = f"{API}/issues/3"
    tracker.sync()
    assert tracker.items[3].labels == ("Feature", "bug")
    assert tracker.links == {
        "acme/pump!4 closes acme/pump#1",
        "acme/valve!8 mentions acme/pump#3",
        "acme/pump#2 sub_issue_of acme/pump#3",
        "acme/valve#9 sub_issue_of acme/pump#3",
    }


def test_graphql_gives_the_same_record_without_a_request_for_any_item(tracker, github, add):
    github.parts["issues/1/events"][0]["commit_id"] = "abc"
    tracker.sync()
    by_rest = tracker.items, tracker.bodies, tracker.events
    github.has_graphql = True
    github.requests.clear()
    for item in github.items.values():
        item["updated_at"] = "2026-04-20T09:00:00Z"
    tracker.sync()
    assert [path for _, path, _ in github.requests if path[-1:].isdigit() or path.count("/") > 1] == [
        "pulls/4"
    ]
    assert (tracker.bodies, tracker.events) == by_rest[1:]
    assert (tracker.items[4].commits, tracker.items[4].files) == (by_rest[0][4].commits, ("seal.py",))
    assert tracker.discussions["acme/pump!4"].notes[1].id == "30"


def test_a_part_that_is_longer_than_a_query_allows_comes_whole(tracker, github):
    github.has_graphql, github.page = True, 100
    github.parts["pulls/4/files"] = [{"filename": f"{n}.py"} for n in range(130)]
    tracker.sync()
    assert len(tracker.items[4].files) == 130


@pytest.mark.parametrize(
    "answer",
    [
        *((status, {}, {}) for status in (401, 403, 404, 501, 502)),
        (200, {}, b"<html>Sign in</html>"),
        (200, {}, {"errors": [{"message": "Field 'discussions' doesn't exist on type 'Repository'"}]}),
        (200, {}, {"data": {"repository": None}, "errors": [{"type": "FORBIDDEN", "message": "No"}]}),
        (200, {}, {"data": {"repository": {}}}),
        (200, {}, {"errors": [{"type": "RATE_LIMITED"}]}),
    ],
)
def test_a_refusing_graphql_fails_nothing_and_the_lack_of_discussions_is_said(tracker, forum, home, answer):
    tracker.sync()
    forum.parts["pulls/4/files"], forum.items[4]["updated_at"] = (
        [{"filename": "new.py"}],
        "2026-04-20T09:00:00Z",
    )
    forum.fault = {"graphql": answer}.get
    tracker.sync()
    assert (tracker.items[4].files, 5 in tracker.items, tracker.failures) == (("new.py",), True, [])
    assert (
        "Discussions of “acme/pump” could not be read"
        in read_remainders(home)["acme/pump"].list_notes("acme/pump")[0]
    )

    forum.has_discussions = False
    tracker.sync()
    assert read_remainders(home) == {}


def test_without_a_token_the_limit_of_graphql_is_not_waited_for(tracker, forum, home, pauses, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    forum.fault = {"graphql": (403, {"x-ratelimit-limit": 0}, {"message": "API rate limit exceeded"})}.get
    tracker.sync()
    (note,) = read_remainders(home)["acme/pump"].list_notes("acme/pump")
    assert (note.endswith("without a token."), pauses, len(tracker.items)) == (True, [], 4)


def test_a_discussion_is_a_thread_with_its_category_and_ends_with_its_answer(tracker, forum, lore, build):
    build()
    assert tracker.bodies["acme/pump#5"][1:] == ["Same here, see #1.", ANSWER, "That worked, thanks."]
    assert (tracker.items[6].labels, tracker.items[6].state) == (("discussion", "Ideas"), "open")
    assert "acme/pump#5 mentions acme/pump#1" in tracker.links
    told = json.loads(lore.call("-J", "explain", "discussions", 5).out)["data"]
    assert (told["entity"]["url"], told["entity"]["resolution"]) == (f"{WEB}/discussions/5", "answered")
    assert (told["ending"]["quote"], told["ending"]["actor"]) == (ANSWER, "cy")
    for command in (
        ["search", "bleed screw"],
        ["ask", "how do I prime the pump"],
        ["read", "issue", "acme/pump#5"],
    ):
        assert "bleed" in lore.call("-J", *command).out


def test_an_older_server_is_asked_without_the_fields_that_it_lacks(tracker, forum):
    forum.lacking_fields = ("closedAt", "stateReason")
    tracker.sync()
    assert (tracker.items[5].resolution, tracker.failures) == ("answered", [])


def test_long_discussions_come_whole(tracker, forum):
    replies = [said(1000 + n, f"Reply {n}.") for n in range(130)]
    comments = [said(100 + n, f"Comment {n}.", "bo", *replies * (n == 75)) for n in range(80)]
    forum.discussions[7] = discussion(7, "Long", "Text.", *comments)
    tracker.sync()
    assert len(tracker.bodies["acme/pump#7"]) == 1 + 80 + 130


def test_a_discussion_that_fails_is_named_and_tried_again_and_the_others_arrive(tracker, forum):
    good = forum.discussions[6]
    forum.discussions[6] = good | {"comments": fail}
    tracker.sync()
    assert (5 in tracker.items, 6 in tracker.items) == (True, False)
    assert tracker.failures == ["acme/pump#6: Something went wrong while executing your query"]

    forum.discussions[6] = good
    tracker.sync()
    assert (6 in tracker.items, tracker.failures) == (True, [])


def test_many_discussions_go_on_after_the_limit_and_are_then_read_since_the_last_sync(
    tracker, forum, home, monkeypatch
):
    monkeypatch.setattr(github_discussions, "PAGE_SIZE", 20)
    forum.discussions |= {n: discussion(n, "Hm", "Text.", at=on_day(n)) for n in range(10, 68)}
    forum.points = 4
    tracker.sync()
    backlog = read_backlogs(home)["acme/pump"]
    assert (backlog.unread_items, backlog.halt, tracker.items[4].files) == (40, "rate_limit", ("seal.py",))

    forum.points = 5000
    tracker.sync()
    assert (len(tracker.items), read_remainders(home)) == (64, {})

    forum.discussions[10] = discussion(10, "Hm", "Text.", said(9, "New."), at=APRIL)
    del forum.discussions[11]
    forum.points = 5000
    tracker.sync()
    assert (tracker.bodies["acme/pump#10"][-1], 11 in tracker.items, forum.points) == ("New.", True, 4999)

    monkeypatch.setattr(download, "SWEEP_EVERY", timedelta(0))
    tracker.sync()
    assert 11 not in tracker.items
