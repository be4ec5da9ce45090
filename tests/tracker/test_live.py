"""Reads a real server, if LORE_TEST_GITHUB or LORE_TEST_GITLAB names a small project with a merge request."""

import os

import pytest

from lore_pipelines.tracker.records import TRACKER_ITEMS


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_a_live_server_gives_its_items_and_then_nothing_new(tracker, add, kind):
    switch = f"LORE_TEST_{kind.upper()}"
    if not os.environ.get(switch):
        pytest.skip(f"{switch} names no project")
    add(kind, os.environ[switch])

    tracker.sync()

    assert tracker.failures == []
    assert any(item.commits and item.files for item in tracker.home.lake.read_all(TRACKER_ITEMS))
    assert any(len(notes) > 1 for notes in tracker.bodies.values())
    assert tracker.sync()["discussions"] == []
