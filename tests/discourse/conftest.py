import json

import pytest

from tests.tracker.payloads import write_json


@pytest.fixture
def sync(add, build, tmp_path):
    """`sync(item, …)` replaces a tracker's items, and builds the stages that need no model."""

    def sync_items(*items, name="acme/pump"):
        add("tracker", write_json(tmp_path / f"{name}.json", items), name=name)
        build("tracker_items", "discussions", "discussion_staleness", "search_index")

    return sync_items


@pytest.fixture
def configure(home):
    def set_enrichment(**settings):
        home.config_path.write_text(json.dumps({"enrichment": settings}), encoding="utf-8")
        vars(home).pop("config", None)

    return set_enrichment
