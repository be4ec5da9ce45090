import json
from datetime import UTC, datetime

import pytest

from lore_pipelines.errors import InputError
from lore_pipelines.tracker.payloads.fields import is_bot_name
from lore_pipelines.tracker.payloads.formats import read_payload
from tests.tracker.payloads import (
    API,
    APRIL,
    MARCH,
    WEB,
    comment,
    gitlab_item,
    gitlab_note,
    gitlab_thread,
    inline,
    issue,
    pull,
    write_json,
)

TWO = [issue(1, "液压泵的密封圈在低温下漏油", comment_data=[comment(11, "Use Viton.")]), issue(2)]
LINES = "\r\n".join(json.dumps(each, ensure_ascii=False) for each in TWO)
ARRAY = json.dumps(TWO, ensure_ascii=False, indent=2)


@pytest.mark.parametrize(
    "content",
    [
        ARRAY.encode(),
        ARRAY.encode("utf-8-sig"),
        ARRAY.encode("utf-16"),
        ARRAY.encode("gbk"),
        LINES.encode("utf-16"),
        "".join(json.dumps([each]) for each in TWO).encode(),
        json.dumps([[each] for each in TWO]).encode(),
    ],
    ids=["array", "bom", "powershell", "gbk", "lines", "paginated", "slurped"],
)
def test_json_is_read_however_it_was_saved_and_named(tracker, tmp_path, content):
    (tmp_path / "export.txt").write_bytes(content)
    assert tracker.read(tmp_path / "export.txt").bodies == {
        "acme/pump#1": ["液压泵的密封圈在低温下漏油", "Use Viton."],
        "acme/pump#2": ["The seal leaks."],
    }


def test_a_github_backup_has_one_conversation_and_a_thread_for_each_inline_comment(tracker, tmp_path):
    root = tmp_path / "repositories" / "pump"
    merged = {"state": "closed", "merged_at": APRIL, "merge_commit_sha": "abc"}
    write_json(root / "issues" / "7.json", pull(7, state="closed", pull_request={"merged_at": APRIL}))
    write_json(
        root / "pulls" / "7.json",
        pull(
            7,
            **merged,
            comment_regular_data=[comment(5, "Thanks.")],
            comment_data=[inline(20, "Rename this."), inline(21, "Done.", 20), inline(22, "Why?")],
            review_data=[comment(6, "Fine.", state="APPROVED"), comment(8, "Draft", state="PENDING")],
            commit_data=[{"sha": "c1", "commit": {"message": "Use Viton"}}],
        ),
    )
    write_json(root / "labels" / "labels.json", [{"id": 1, "name": "bug"}])
    write_json(root / "milestones" / "1.json", {"number": 1, "title": "v1", "open_issues": 2})

    tracker.read(tmp_path / "repositories")

    assert tracker.bodies == {
        "acme/pump!7": ["Replaces the seal.", "Thanks.", "Fine."],
        "acme/pump!7/20": ["Rename this.", "Done."],
        "acme/pump!7/22": ["Why?"],
    }
    review = tracker.discussions["acme/pump!7/20"]
    assert (review.kind, review.root_note_id, review.path) == ("review", "20", "seal.py")
    (item,) = tracker.items.values()
    assert (item.state, item.merge_commit, item.commits[0].message) == ("merged", "abc", "Use Viton")
    assert not tracker.failures


def test_a_metadata_backup_gives_comments_commits_and_events_from_its_timeline(tracker, tmp_path):
    events = [
        {"event": "committed", "sha": "c1", "message": "Use Viton"},
        {"event": "commented", **comment(5, None, by=None)},
        {"event": "reviewed", **comment(6, "", state="approved")},
        {"event": "subscribed", "actor": {"login": "bo"}},
        {"event": "labeled", "actor": {"login": "cy"}, "label": {"name": "bug"}, "created_at": APRIL},
    ]
    trial_merge = pull(7, merge_commit_sha="trial", comments=1, commits=1)
    write_json(
        tmp_path / "b/pulls/7.json", {"type": "pull", "pull": trial_merge, "events": events, "comments": []}
    )

    item = tracker.read(tmp_path / "b").items[7]

    assert (item.merge_commit, item.head_commit, item.commits[0].sha) == (None, "f00d", "c1")
    assert tracker.events == [("approved", "bo", None), ("labeled", "cy", "bug")]
    assert [note.author for note in tracker.discussions["acme/pump!7"].notes] == ["ana", None]


def test_the_output_of_gh_is_read_without_urls_and_named_after_its_file(tracker, tmp_path):
    written = {"author": {"login": "bo"}, "createdAt": APRIL}
    listed = {
        "number": 7,
        "title": "Seal",
        "state": "OPEN",
        "closedAt": "0001-01-01T00:00:00Z",
        "author": {"login": "app/renovate", "is_bot": True},
        "isDraft": False,
        "files": [{"path": "seal.py"}],
        "commits": [{"oid": "c1", "messageHeadline": "Use Viton", "messageBody": "It lasts."}],
        "comments": [{"id": "IC_a", "body": "Good.", **written}],
    }
    item = tracker.read(write_json(tmp_path / "pump.json", [listed])).items[7]

    assert (item.id, item.by_bot, item.closed_at, item.files) == ("pump!7", True, None, ("seal.py",))
    assert item.commits[0].message == "Use Viton\n\nIt lasts."
    assert tracker.discussions["pump!7"].notes[1].id == "IC_a"


def test_an_ietf_archive_gets_stable_note_ids_and_threads_by_diff_position(tracker, tmp_path):
    def review(author, at, *remarks):
        comments = [{"originalPosition": line, "body": body, "createdAt": at} for line, body in remarks]
        return {"id": author, "author": author, "body": "", "createdAt": at, "comments": comments}

    def save(answer):
        reviews = [review("bo", MARCH, (4, "MUST?"), (9, "Typo.")), review("ana", APRIL, (4, answer))]
        item = {"number": 3, "title": "Text", "url": f"{WEB}/pull/3", "author": "ana", "reviews": reviews}
        return write_json(tmp_path / "archive.json", {"repo": "acme/pump", "issues": [], "pulls": [item]})

    def list_threads():
        return {
            each.id: [(note.id, note.author) for note in each.notes]
            for each in tracker.discussions.values()
            if each.kind == "review"
        }

    tracker.read(save("Yes."))
    before = list_threads()
    save("Yes, changed.")
    tracker.sync()

    assert sorted([author for _, author in notes] for notes in before.values()) == [["bo"], ["bo", "ana"]]
    assert len({id for notes in before.values() for id, _ in notes}) == 3
    assert list_threads() == before
    assert ["MUST?", "Yes, changed."] in tracker.bodies.values()


def test_gitlab_threads_stay_apart_and_lone_comments_join_the_description(tracker, tmp_path):
    on_line = {"type": "DiffNote", "position": {"new_path": "seal.py"}, "resolvable": True, "resolved": False}
    discussions = [
        gitlab_thread("a", gitlab_note(1, "Viton?"), individual=True),
        gitlab_thread("b", gitlab_note(2, "approved this merge request", system=True), individual=True),
        gitlab_thread("c", gitlab_note(3, "Rename.", **on_line), gitlab_note(4, "No.", **on_line)),
    ]
    request = gitlab_item(7, "merge_requests", discussions=discussions, state="merged", sha="tip")
    tracker.read(write_json(tmp_path / "export.json", [gitlab_item(7), request]))

    own, thread = (tracker.discussions[f"acme/fluids/pump!7{end}"] for end in ("", "/c"))
    assert [note.is_speech for note in own.notes] == [True, True, False]
    assert own.notes[1].url.endswith("/merge_requests/7#note_1")
    assert (thread.kind, thread.root_note_id, thread.resolved) == ("review", "3", False)
    assert tracker.events == [("approved", "bo", None)]
    assert "acme/fluids/pump#7" in tracker.discussions


def test_comments_in_files_of_their_own_find_their_items(tracker, tmp_path):
    write_json(tmp_path / "x/issues.json", [issue(1)])
    remarks = [comment(n, "Seen.", issue_url=f"{API}/issues/{n}") for n in (1, 2)]
    write_json(tmp_path / "x/comments.json", remarks)
    write_json(tmp_path / "y/issues.json", [gitlab_item(1)])
    write_json(tmp_path / "y/notes.json", [gitlab_note(1, "Seen.", noteable_type="Issue", noteable_id=501)])

    tracker.read(tmp_path / "x").read(tmp_path / "y")

    assert list(tracker.bodies.values()) == [["The seal leaks.", "Seen."]] * 2
    assert tracker.failures == ["acme/pump#2: The export has comments on it, but not the item"]


def test_items_of_several_projects_in_one_export_do_not_overwrite_each_other(tracker, tmp_path):
    other = issue(1, html_url="https://github.example/acme/valve/issues/1")
    tracker.read(write_json(tmp_path / "all.json", [issue(1), issue(2), other]), name="pumps")
    assert set(tracker.discussions) == {"pumps#1", "pumps#2", "acme/valve#1"}


def test_a_bad_line_or_item_is_named_and_the_rest_is_read(tracker, tmp_path):
    lines = [
        json.dumps(issue(1, "Half an emoji \ud83d")),
        '{"number": 2, "ti',
        json.dumps(issue(3, at="soon")),
    ]
    (tmp_path / "x.jsonl").write_text("\n".join([*lines, json.dumps(issue(4))]), encoding="utf-8")

    assert set(tracker.read(tmp_path / "x.jsonl").items) == {1, 4}
    assert tracker.failures[0].startswith("x.jsonl line 2: It is not valid JSON")
    assert tracker.failures[1].startswith("x.jsonl object 2: created_at")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no issue"),
        ("name,price\nseal,3\n", "holds no issue"),
        ('{"name": "package"}', "holds no issue"),
        (ARRAY[:-40], r"line \d+, column \d+ is not valid JSON"),
        ('[{"number": 1}]', "title: Field required"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=["empty", "other table", "other JSON", "cut short", "no title", "deep"],
)
def test_a_file_that_is_no_export_is_refused_with_the_cause(add, tmp_path, content, cause):
    (tmp_path / "x.json").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        add("tracker", tmp_path / "x.json")


JIRA = """Summary,Issue key,Issue id,Status,Resolution,Created,Labels,Labels,Description,Comment,Comment,\
Outward issue link (Duplicate)
液压泵的密封圈在低温下漏油,PUMP-1,1001,Open,Unresolved,30/Sep/25 5:20 PM,seal,oil,"Two
lines",01/Oct/25 9:00 AM;bo;Viton; not nitrile,02/十月/25 9:00 下午;Hudson;Built,
Leak,PUMP-2,1002,Closed,Duplicate,01/Oct/25 08:00,,,Same as PUMP-1 under UTF-8,,,PUMP-1
Total,,,,,,,,,,,
"""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_jira_csv_gives_issues_comments_and_links(tracker, tmp_path, encoding):
    (tmp_path / "Jira.csv").write_bytes(JIRA.encode(encoding))
    first, second = tracker.read(tmp_path / "Jira.csv").items.values()

    assert (first.id, first.title, first.labels, first.state) == (
        "PUMP#1",
        "液压泵的密封圈在低温下漏油",
        ("seal", "oil"),
        "open",
    )
    assert (second.state, second.resolution) == ("closed", "duplicate")
    assert [(n.body, n.created_at.hour, n.is_speech) for n in tracker.discussions["PUMP#1"].notes] == [
        ("Two\nlines", 17, True),
        ("Viton; not nitrile", 9, True),
        ("Built", 21, False),
    ]
    assert tracker.links == {"PUMP#2 duplicates PUMP#1"}
    assert tracker.failures == ['Jira.csv row 4: "" is not the key or the number of an issue']


@pytest.mark.parametrize(
    ("cells", "day"),
    [
        (["2026-04-03 10:00:00", "2026-04-20"], datetime(2026, 4, 3, 10, tzinfo=UTC)),
        (["03/04/2026 10:00", "20/04/2026"], datetime(2026, 4, 3, 10, tzinfo=UTC)),
        (["03/04/2026 10:00", "04/20/2026"], datetime(2026, 3, 4, 10, tzinfo=UTC)),
        (["2026-04-03 03:00:00 PDT", ""], datetime(2026, 4, 3, 10, tzinfo=UTC)),
        (["03/04/2026 10:00", "05/04/2026"], None),
        (["2026-04-03T15:30:00+05:30", ""], datetime(2026, 4, 3, 10, tzinfo=UTC)),
        (["2026年4月3日 下午12:00", ""], datetime(2026, 4, 3, 12, tzinfo=UTC)),
        (["46115.5", ""], datetime(2026, 4, 3, 12, tzinfo=UTC)),
        (["Monday", ""], None),
    ],
)
def test_a_bugzilla_date_is_read_by_what_the_table_shows_and_never_guessed(tracker, tmp_path, cells, day):
    rows = [f"{number};NEW;---;Leak;{cell}" for number, cell in enumerate(cells, 1)]
    (tmp_path / "bugs.csv").write_text("\n".join(["Bug ID;Status;Resolution;Summary;Opened", *rows]), "utf-8")

    item = tracker.read(tmp_path / "bugs.csv").items[1]

    assert (item.id, item.state, item.created_at) == ("bugs#1", "open", day)
    assert bool(tracker.failures) == (day is None)


def test_bots_are_distinguished_from_people_with_similar_names():
    assert all(
        map(is_bot_name, ["ci[bot]", "github-actions", "release-bot", "TriageBot", "project_9_bot_ab"])
    )
    assert not any(map(is_bot_name, ["talbot", "robot-fan", "botond", "Abbot"]))


@pytest.mark.parametrize(
    ("location", "content"),
    [
        ("x.json", {"type": "pull", "pull": {"number": 1, "title": "Bare"}}),
        ("x.json", {"issues": [], "pulls": [{"number": 1, "title": "Bare"}]}),
        ("x.json", {"merge_requests": [{"iid": 1, "title": "Bare"}]}),
        ("pulls/1.json", {"number": 1, "title": "Bare"}),
    ],
)
def test_a_merge_request_with_few_fields_is_recognised_by_its_folder_or_key(
    tracker, tmp_path, location, content
):
    write_json(tmp_path / "export" / location, content)
    assert tracker.read(tmp_path / "export").items[1].entity_type == "mr"


def test_a_table_in_which_no_row_is_an_issue_is_refused_and_deletes_nothing(tracker, tmp_path):
    table = tmp_path / "jira.csv"
    table.write_text("Summary,Issue key\nIt leaks,PUMP-1\n", encoding="utf-8")
    tracker.read(table)
    table.write_text("Summary,Issue key\nPUMP-1,It leaks\n", encoding="utf-8")
    with pytest.raises(InputError, match="row 2"):
        tracker.sync()
    assert set(tracker.items) == {1}


def test_ids_that_pandas_wrote_as_floats_stay_the_same_ids():
    (draft,) = read_payload(b'[{"number": 7.0, "id": 9007.0, "title": "Leak"}]', "issues.json").drafts
    assert (draft.item.iid, draft.opening_id) == (7, "9007")


def test_json_that_was_pasted_with_its_fence_is_refused_for_that_reason():
    with pytest.raises(InputError, match="line 1 is not JSON: ```json"):
        read_payload(b'```json\n[{"number": 7, "title": "Leak"}]\n```', "issues.json")
