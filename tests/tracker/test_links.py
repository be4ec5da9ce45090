import pytest

from tests.tracker.payloads import APRIL, WEB, comment, issue, pull, write_json

MERGED = {"state": "closed", "merged_at": APRIL, "merge_commit_sha": "abc"}


@pytest.mark.parametrize(
    ("body", "link"),
    [
        ("Fixes #1.", "closes p#1"),
        (f"Resolves: {WEB}/issues/1", "closes p#1"),
        ("修复#1的问题", "closes p#1"),
        ("This does not fix #1", "mentions p#1"),
        ("Builds on #3", "mentions p!3"),
        ("See other/repo#5", "mentions other/repo#5"),
        ("https://std.example/c/c89/draft#1, [a](docs/a/b#3), c89/draft.html#45 and rule #1.2", None),
        ("[Fixes #1](https://std.example/a/b#3)", "closes p#1"),
        ("见https://std.example/a/b，修复#1", "closes p#1"),
        ("Escapes `<!--` and ``<!--``. Fixes #1", "closes p#1"),
        ("Colour #999, `#1`, &#1; and\n> #1\n<!-- Fixes #1 -->", None),
    ],
)
def test_a_description_links_the_items_that_it_names(tracker, tmp_path, body, link):
    tracker.read(write_json(tmp_path / "x.json", [issue(1), pull(2, body), pull(3)]), name="p")
    assert tracker.links == ({f"p!2 {link}"} if link else set())


def test_an_issue_is_closed_by_a_merged_request_that_its_commit_or_a_comment_names(tracker, tmp_path):
    by_commit = [{"event": "closed", "commit_id": "abc", "created_at": APRIL}]
    export = [
        issue(1, state="closed", event_data=by_commit),
        issue(2, state="closed", comment_data=[comment(1, "Fixed by #9.")]),
        issue(3, comment_data=[comment(2, "Fixed by #9, I hope. Duplicate of #1.")]),
        pull(9, **MERGED, comment_data=[comment(3, "Maybe it fixes #3")]),
    ]
    assert tracker.read(write_json(tmp_path / "x.json", export), name="p").links == {
        "p!9 closes p#1",
        "p!9 closes p#2",
        "p!9 mentions p#3",
        "p#3 mentions p!9",
        "p#3 duplicates p#1",
    }
