"""What a tracker puts in the search index."""

from lore_pipelines.search.section import Entry, Standing
from lore_pipelines.tracker.index import list_index_keys, read_index_entries
from tests.tracker.payloads import comment, inline, issue, pull, write_json

LATER = "2026-03-05T09:00:00Z"


def read_entries(home, add, build, tmp_path, *items):
    source = add("tracker", write_json(tmp_path / "export.json", items))
    build("tracker_items")
    keys = set(list_index_keys(home, source.name)["key"].to_pylist())
    found = (each for _, each in read_index_entries(home, source.name, keys))
    return {each.title: each for each in found if isinstance(each, Entry)}


def test_each_later_note_is_a_post_and_the_closing_one_settles(home, add, build, tmp_path):
    notes = [comment(1, "Why?"), comment(2, "Green", by="ci[bot]"), comment(4, "No.", by="cy", at=LATER)]
    closed = {"state": "closed", "closed_at": LATER, "closed_by": {"login": "cy"}}
    item = pull(1, comments=notes, review_comments=[inline(3, "Too soft")], **closed)
    entry = read_entries(home, add, build, tmp_path, item)["Item 1"]
    assert entry.text == "Replaces the seal."
    assert [(post.text, post.author, post.place, post.settles) for post in entry.posts] == [
        ("Why?", "bo", None, False),
        ("No.", "cy", None, True),
        ("Too soft", "bo", "seal.py", False),
    ]
    assert entry.posts[1].url.endswith("#issuecomment-4")


def test_an_issue_names_only_the_merged_request_that_closed_it(home, add, build, tmp_path):
    closed = {"state": "closed", "closed_at": LATER}
    requests = [pull(2, "Fixes #1", merged_at=LATER, **closed), pull(3, "Fixes #1", **closed), pull(4)]
    found = read_entries(home, add, build, tmp_path, issue(1, **closed), *requests)
    assert found["Item 1"].story == (found["Item 2"].id,)
    standings = [found[f"Item {number}"].standing for number in range(1, 5)]
    assert standings == [None, Standing.IN_FORCE, Standing.NOT_MERGED, Standing.PROPOSED]
