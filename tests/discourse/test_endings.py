from datetime import datetime, timedelta

import pytest

from lore_pipelines.decisions.records import ITEMS, THREAD_FINDINGS
from lore_pipelines.discourse.stages import DISCUSSION_ANALYSIS
from tests.decisions.repositories import Repo
from tests.llm.scripted import enrich
from tests.tracker.payloads import (
    APRIL,
    WEB,
    comment,
    gitlab_item,
    gitlab_note,
    issue,
    pull,
    write_json,
)

SHA = "5ea1" * 10
DAY = 86400


def at(seconds):
    """Returns the time that many seconds after the close."""
    return f"{datetime.fromisoformat(APRIL) + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"


def closed(number, *comments, make=issue, **more):
    fields = {"state": "closed", "closed_at": APRIL, "closed_by": {"login": "bo"}, "at": at(-400 * DAY)}
    return make(number, **fields | {"comment_data": list(comments)} | more)


def merged(number, body, seconds, **more):
    return pull(number, body, state="closed", merged_at=at(seconds), closed_at=at(seconds), **more)


def event(kind, seconds, **more):
    return {"event": kind, "created_at": at(seconds), "actor": {"login": "bo"}, **more}


@pytest.fixture
def explain(lore):
    def read(number, kind="issues"):
        data = lore("explain", kind, number)
        ending = data["ending"] and tuple(data["ending"][name] for name in ("how", "item_id", "quote"))
        return ending, {each["iid"]: each["relation"] for each in data["related"]}

    return read


def test_closed_by_needs_a_merge_at_a_time_that_fits(sync, explain, lore):
    sync(
        *(closed(1), closed(2, closed_at=at(DAY)), issue(3)),
        merged(11, "Fixes #1", -240 * DAY),
        pull(12, "Fixes #1 and fixes #3"),
        closed(13, make=pull, body="Fixes #1"),
        merged(14, "A thicker seal, as #1 asks", -2),
        merged(15, "Fixes #2", -241 * DAY),
    )
    assert explain(1) == (
        ("merged", "acme/pump!14", None),
        {11: "addressed_by", 12: "fix_proposed_in", 13: "fix_proposed_in", 14: "closed_by"},
    )
    assert explain(2) == (("closed", None, None), {15: "addressed_by"})
    assert explain(3) == (None, {12: "fix_proposed_in"})
    assert explain(13, "mrs") == (("closed", None, None), {1: "proposed_fix_for"})
    assert explain(14, "mrs")[0] == ("merged", "acme/pump!14", None)
    assert lore.sql("SELECT item_id, target_id FROM tracker_links WHERE ended") == [
        {"item_id": "acme/pump!14", "target_id": "acme/pump#1"}
    ]
    text = lore.call("explain", "issues", 1).out
    assert text.index("by the merge of !14 (Item 14)") < text.index("Opened by")


def test_a_merge_with_no_link_counts_only_in_the_seconds_before_a_silent_close(sync, explain):
    refusal = comment(1, "We won't fix this.", at=APRIL)
    sync(closed(1), closed(2, closed_at=at(40)), closed(3, refusal), merged(11, "Tidy", -1))
    assert [explain(number)[0][0] for number in (1, 2, 3)] == ["merged", "closed", "comment"]


def test_a_reopened_item_ends_with_its_last_close(sync, explain):
    events = [event("closed", -5 * DAY, commit_id=SHA), event("reopened", -4 * DAY), event("closed", 0)]
    comments = [
        comment(1, "Fixed by #11.", at=at(-5 * DAY)),
        comment(2, "It leaks only with the old housing, which nobody has.", at=APRIL),
    ]
    sync(closed(1, *comments, event_data=events), merged(11, "Fixes #1", -5 * DAY, merge_commit_sha=SHA))
    assert explain(1) == (("comment", None, comments[1]["body"]), {11: "addressed_by"})


LONG = (
    "Thanks for the detailed report and for all of those pictures. I had a look at the housing last week."
    " We decided to keep the cork seal, because rubber swells in oil. Feel free to reopen if that changes."
)


@pytest.mark.parametrize(
    ("comments", "ending"),
    [
        ([(LONG, 0)], ("comment", None, "We decided to keep the cork seal, because rubber swells in oil.")),
        ([("Duplicate of #2", 0)], ("duplicate", "acme/pump#2", "Duplicate of #2")),
        ([("Closing in favour of #2.", 0)], ("duplicate", "acme/pump#2", "Closing in favour of #2.")),
        ([("与 #2 重复", 0)], ("duplicate", "acme/pump#2", "与 #2 重复")),
        ([("Duplicate of #2?", -9 * DAY), ("Out of scope.", 0)], ("comment", None, "Out of scope.")),
        ([("#11 was merged long ago.", 0)], ("merged", "acme/pump!11", "#11 was merged long ago.")),
        ([("#11 has not fixed it. Won't fix.", 0)], ("comment", None, "#11 has not fixed it. Won't fix.")),
        ([("Fixed in 5ea15ea.", 0)], ("commit", "5ea15ea", "Fixed in 5ea15ea.")),
        ([("Turn it to the left.", -DAY), ("Thanks!", 0, "ana")], ("comment", None, "Turn it to the left.")),
        ([("Please stay on topic here.", -60 * DAY)], ("closed", None, None)),
        ([("Mine leaks too.", 30 * DAY)], ("closed", None, None)),
        ([("Closing as stale.", 0, "stale[bot]")], ("comment", None, "Closing as stale.")),
    ],
)
def test_the_closing_comment_says_how_an_issue_ended(sync, explain, comments, ending):
    notes = [comment(id, body, *by, at=at(when)) for id, (body, when, *by) in enumerate(comments, 1)]
    sync(closed(1, *notes), issue(2), merged(11, "Tidy", -300 * DAY))
    assert explain(1)[0] == ending


def test_a_request_that_was_not_merged_names_the_one_that_took_its_place(sync, explain, lore):
    note = comment(1, "Superseded by #9.", at=APRIL)
    sync(closed(7, note, make=pull), closed(8, make=pull), merged(9, "Replaces #8", 3 * DAY))
    assert explain(7, "mrs") == (("comment", "acme/pump!9", "Superseded by #9."), {9: "superseded_by"})
    assert explain(8, "mrs")[0] == ("closed", "acme/pump!9", None)
    assert "Closed without merging by bo" in lore.call("explain", "mrs", 8).out


def test_a_commit_that_the_tracker_records_is_the_ending(sync, lore):
    sync(closed(1, event_data=[event("closed", 0, commit_id=SHA)]))
    ending = lore("explain", "issues", 1, "--sections", "ending")["ending"]
    assert (ending["how"], ending["item_id"], ending["url"]) == ("commit", SHA, f"{WEB}/commit/{SHA}")


def test_gitlabs_system_notes_give_the_ending(sync, explain):
    def close(iid, note):
        return gitlab_item(iid, state="closed", closed_at=APRIL, notes=[gitlab_note(iid, note, system=True)])

    sync(
        close(1, "closed via merge request !1"),
        close(2, f"closed via commit {SHA}"),
        close(3, "marked this issue as a duplicate of #1"),
        gitlab_item(1, "merge_requests", state="merged", merged_at=at(-20)),
    )
    assert [explain(number)[0][:2] for number in (1, 2, 3)] == [
        ("merged", "acme/pump!1"),
        ("commit", SHA),
        ("duplicate", "acme/pump#1"),
    ]


def test_a_jira_table_gives_the_ending(add, build, lore, tmp_path):
    path = tmp_path / "jira.csv"
    path.write_text(
        "Summary,Issue key,Resolution,Resolved,Outward issue link (Duplicate),Comment\n"
        "Leak,PUMP-1,Won't Fix,2026-04-06 09:00,,2026-04-06 09:00;bo;The pump is being retired.\n"
        "Drip,PUMP-2,Duplicate,2026-04-06 09:00,PUMP-1,\n"
        "Hum,PUMP-3,Fixed,,,\n",
        encoding="utf-8",
    )
    add("tracker", path, name="PUMP")
    build("tracker_items", "search_index")
    endings = [lore("explain", "issues", number)["ending"] for number in (1, 2, 3)]
    assert [(each["how"], each["item_id"], each["quote"], each["resolution"]) for each in endings] == [
        ("comment", None, "The pump is being retired.", "won't fix"),
        ("duplicate", "PUMP#1", None, "duplicate"),
        ("closed", None, None, "fixed"),
    ]


def test_the_repository_tells_which_commit_closed_an_issue(add, build, lore, explain, tmp_path):
    repo = Repo(tmp_path / "pump")
    fix = repo.commit("Thicken the seal\n\nFixes #1", {"seal.py": "WIDTH = 2\n"})
    repo.commit("Measure the seal. Fixes #12 and fixes other/pump#2", {"seal.py": "WIDTH = 3\n"})
    times = {"at": "2000-01-01T00:00:00Z", "closed_at": repo.git("log", "-1", "--format=%aI").strip()}
    add(
        "tracker", write_json(tmp_path / "x.json", [closed(1, **times), closed(2, **times)]), name="acme/pump"
    )
    add("git", repo.path)
    build("tracker_items", "decision_sources", "search_index")
    assert (explain(1)[0], explain(2)[0]) == (("commit", fix, None), ("closed", None, None))
    assert lore("explain", "issues", 1)["ending"]["title"] == "Thicken the seal"


def test_the_ending_corrects_what_the_local_model_makes_of_a_conversation(home, sync, build, lore):
    choice = [comment(1, "Nitrile swells."), comment(2, "We decided to use Viton for the seal.", "cy")]
    refusal = "A second seal is out of scope for this pump."
    sync(
        closed(1, *choice),
        issue(2, comment_data=choice),
        closed(3, *choice, comment(3, refusal, at=APRIL)),
    )
    enrich(home, DISCUSSION_ANALYSIS, None)
    build("search_index")
    ended, still_open, refused = (lore("explain", "issues", number)["outcome"] for number in (1, 2, 3))
    assert ended["summary"] == still_open["summary"] == choice[1]["body"]
    assert ended["confidence"] > still_open["confidence"]
    assert refused["summary"] == refusal
    assert lore.call("explain", "issues", 3).out.count(refusal) == 1


def test_only_a_closing_comment_that_stands_alone_becomes_a_decision_of_the_graph(
    home, sync, add, build, tmp_path
):
    refusal = "Closing, as a second seal is not worth the weight that it adds."
    sync(
        closed(1, comment(1, "I like it."), comment(2, refusal, at=APRIL)),
        closed(2, comment(3, "Let's close this.", at=APRIL)),
        closed(3, comment(4, refusal, at=APRIL), make=pull),
        closed(4, comment(5, f"Superseded by #3. {refusal}", at=APRIL), make=pull),
        closed(5, comment(6, "Merged by hand, as we decided that it is worth it.", at=APRIL), make=pull),
    )
    repo = Repo(tmp_path / "pump")
    repo.commit("Add the seal", {"seal.py": "WIDTH = 2\n"})
    add("git", repo.path, project="acme/pump")
    build("decision_sources", "decision_threads")
    assert sorted((each.title, each.choice) for each in home.lake.read_all(THREAD_FINDINGS)) == [
        ("Declined: Item 1", refusal),
        ("Not merged: Item 3", refusal),
    ]
    assert {each.ref: each.notes for each in home.lake.read_all(ITEMS)} == {"issue:1": 3, "issue:2": 2}


def test_a_passing_link_does_not_beat_an_agreement_to_leave_things(sync, explain):
    link = comment(1, f"Compare {WEB}/pull/11 here.", at=at(-20 * DAY))
    agreement = comment(2, "I think the seal is fine as it is.", "cy", at=at(-300))
    sync(
        closed(1, link, agreement, comment(3, "Agreed.", at=at(-5))),
        closed(2, link | {"id": 4}),
        merged(11, "Tidy", -22 * 3600),
    )
    assert explain(1) == (("comment", None, agreement["body"]), {11: "mentions"})
    assert explain(2)[0] == ("merged", "acme/pump!11", None)


def test_an_endings_quote_has_the_text_of_a_link_and_not_its_address(sync, explain):
    sync(closed(1, comment(1, "Out of scope, as [the charter](https://example.org/a_(b)) says.", at=APRIL)))
    assert explain(1)[0] == ("comment", None, "Out of scope, as the charter says.")


@pytest.mark.parametrize("start", ["Namely,", "So", "That is,"])
def test_a_quote_that_leans_on_the_sentence_before_it_includes_that(sync, explain, start):
    reason = f"Rubber swells in the oil that we pump. {start} we decided to keep the cork seal for good."
    body = f"I had a long look at the housing and at all of the pictures last week. {reason}"
    sync(closed(1, comment(1, body, at=APRIL)))
    assert explain(1)[0] == ("comment", None, reason)


def test_the_output_of_gh_gives_endings(sync, explain):
    def listed(number, kind, state, **more):
        url = f"{WEB}/{kind}/{number}"
        return {"number": number, "title": "Seal", "url": url, "state": state, "closedAt": APRIL, **more}

    refusal = {"id": "IC_a", "author": {"login": "bo"}, "createdAt": APRIL, "body": "Out of scope."}
    sync(
        listed(1, "issues", "CLOSED", createdAt=at(-DAY)),
        listed(2, "issues", "CLOSED", createdAt=at(-DAY), stateReason="NOT_PLANNED", comments=[refusal]),
        listed(3, "pull", "MERGED", createdAt=at(-DAY), mergedAt=APRIL, body="Fixes #1"),
    )
    assert explain(1)[0] == ("merged", "acme/pump!3", None)
    assert explain(2)[0] == ("comment", None, "Out of scope.")


def test_a_bugzilla_table_gives_endings(add, build, lore, tmp_path):
    rows = ["1,NEW,---,Leak,", "2,RESOLVED,DUPLICATE,Drip,1", "3,RESOLVED,WONTFIX,Hum,"]
    (tmp_path / "bugs.csv").write_text(
        "\n".join(["Bug ID,Status,Resolution,Summary,dupe_of", *rows]), "utf-8"
    )
    add("tracker", tmp_path / "bugs.csv", name="bugs")
    build("tracker_items", "discussions", "discussion_staleness", "search_index")

    still_open, duplicate, refused = (lore("explain", "issues", number)["ending"] for number in (1, 2, 3))

    assert still_open is None
    assert (duplicate["how"], duplicate["item_id"]) == ("duplicate", "bugs#1")
    assert (refused["how"], refused["resolution"]) == ("closed", "wontfix")


def test_a_local_decision_is_shown_without_a_percentage(sync, configure, lore):
    configure(provider="local", encoder=False)
    choice = comment(1, "Discussed at the workshop; we will use a cork seal.", at=at(-9 * DAY))
    sync(closed(1, choice, comment(2, "Fixed by #11.", at=APRIL)), merged(11, "Cork", -60))
    lore("enrich", "discussions")

    text = lore.call("explain", "issues", 1).out

    assert "Decided" in text
    assert "%" not in text
    assert lore("explain", "issues", 1)["outcome"]["confidence"] >= 0.6
