"""A change to a tracker costs what it touches, and gives what a clean build gives."""

import random
from pathlib import Path

import pytest

from lore_pipelines.catalog.sources import add_source
from lore_pipelines.home import Home
from lore_pipelines.sources import Source
from lore_pipelines.stages.build import build_stage
from lore_pipelines.tracker import discussions, records, revision
from lore_pipelines.tracker.index import list_index_keys, read_index_entries
from lore_pipelines.tracker.lookup import read_threads
from lore_pipelines.tracker.payloads import formats
from lore_pipelines.tracker.stages import STAGES, TRACKER_ITEMS
from tests.tracker.payloads import API, APRIL, MARCH, comment, inline, issue, pull, write_json

NAME = "acme/pump"


def make_file(rng):
    """Returns items and separate comments, with numbers that collide with those of other files."""

    def write_text():
        cue = rng.choice(["See", "Fixes", "Fixed by", "Duplicate of", "Blocks"])
        return f"{cue} {rng.choice(['', '', 'acme/valve'])}#{rng.randint(1, 14)}"

    def make_object():
        number, at = rng.randint(1, 12), rng.choice([MARCH, APRIL])
        notes = [rng.choice([comment, inline])(rng.randint(1, 99), write_text(), at=at) for _ in range(2)]
        common = {"at": at, "comment_data": notes, "title": rng.choice(["Seal", "Valve"])}
        closing = {"event": "closed", "commit_id": f"c{rng.randint(1, 12)}", "created_at": APRIL}
        return rng.choice(
            [
                issue(number, write_text(), **common),
                issue(number, write_text(), state="closed", closed_at=APRIL, events=[closing], **common),
                issue(number, html_url=f"https://github.example/acme/valve/issues/{number}", **common),
                pull(number, write_text(), merged_at=APRIL, merge_commit_sha=f"c{number}", **common),
                comment(rng.randint(100, 199), write_text(), issue_url=f"{API}/issues/{number}"),
            ]
        )

    return [make_object() for _ in range(rng.randint(1, 2))] + [issue(13, closed_at="never")] * rng.randint(
        0, 1
    )


def sync(home):
    for stage in STAGES:
        list(build_stage(home, stage))


def read_versions(home, *left_out):
    return {
        table.name: home.lake.read_versions(stage.name, table)
        for stage in STAGES
        for table in stage.tables
        if table not in left_out
    }


def read_entries(home, source):
    """Returns the digest and the entries of each key of the index."""
    keys = {row["key"]: [row["digest"]] for row in list_index_keys(home, source).to_pylist()}
    for key, entry in read_index_entries(home, source, keys.keys()):
        keys[key].append(entry)
    return keys


@pytest.mark.parametrize(
    ("seed", "name", "max_revised"), [(1, NAME, 0.1), (2, "ours", 0.5), (3, "ours", 0.9)]
)
def test_any_changes_give_the_tables_of_a_clean_build(home, tmp_path, monkeypatch, seed, name, max_revised):
    monkeypatch.setattr(revision, "MAX_REVISED", max_revised)
    rng, export = random.Random(seed), tmp_path / "export"
    for number in range(8):
        write_json(export / f"{number}.json", make_file(rng))
    clean = Home.open(tmp_path / "clean")
    for each in (home, clean):
        add_source(each, Source("tracker", str(export), name))
    sync(home)
    entries, layouts = read_entries(home, name), (records.TRACKER_THREADS, records.REVISED_THREADS)

    for _ in range(6):
        path = export / f"{rng.randint(1, 9)}.json"
        path.unlink() if path.exists() and rng.random() < 0.3 else write_json(path, make_file(rng))
        sync(home)
        for stage in STAGES:
            clean.lake.outdate_receipts(stage.name)
        sync(clean)

        assert read_versions(home, *layouts) == read_versions(clean, *layouts)
        assert read_threads(home, name) == clean.lake.read(records.TRACKER_THREADS, name)
        ours, theirs = (each.lake.read_receipts("tracker_items")[name] for each in (home, clean))
        assert (ours.failures, ours.counts["notes"]) == (theirs.failures, theirs.counts["notes"])
        before, entries = entries, read_entries(home, name)
        assert all(now == before[key] for key, now in entries.items() if now[:1] == before.get(key, [])[:1])

    list(build_stage(home, TRACKER_ITEMS, force=True))
    assert read_versions(home) == read_versions(clean)


@pytest.fixture
def export(tracker, tmp_path):
    for number in range(1, 31):
        write_json(tmp_path / f"export/{number}.json", issue(number, comment_data=[comment(1, "See #2.")]))
    tracker.read(tmp_path / "export")
    return tmp_path / "export"


def spy(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(given) or function(*given))
    return calls


@pytest.mark.parametrize("is_another_file_broken", [False, True])
def test_an_edited_comment_is_all_that_is_parsed_hashed_and_written(
    tracker, export, home, monkeypatch, is_another_file_broken
):
    if is_another_file_broken:
        (export / "7.json").write_text('{"number": 7, "ti', encoding="utf-8")
        tracker.sync()
    large = (records.TRACKER_ITEMS, records.TRACKER_THREADS, records.TRACKER_EVENTS, records.TRACKER_LINKS)
    written = [Path(home.lake.locate(table, NAME)).stat().st_mtime_ns for table in large]
    entries = read_entries(home, NAME)
    parsed, hashed = spy(monkeypatch, formats, "read_payload"), spy(monkeypatch, discussions, "hash_notes")

    write_json(export / "5.json", issue(5, comment_data=[comment(1, "See #2, again.")]))
    tracker.sync()

    assert [name for _, name, *_ in parsed] == ["5.json", "7.json"][: 1 + is_another_file_broken]
    assert len(hashed) == 1
    assert [Path(home.lake.locate(table, NAME)).stat().st_mtime_ns for table in large] == written
    assert [key for key, now in read_entries(home, NAME).items() if now[0] != entries[key][0]] == [
        f"{NAME}#5"
    ]
    assert tracker.bodies[f"{NAME}#5"][1] == "See #2, again."


def test_a_link_appears_once_the_item_that_it_points_to_does(tracker, export):
    write_json(export / "5.json", issue(5, "Blocks #40."))
    tracker.sync()
    assert f"{NAME}#5 blocks {NAME}#40" not in tracker.links

    write_json(export / "40.json", issue(40))
    tracker.sync()
    assert f"{NAME}#5 blocks {NAME}#40" in tracker.links
