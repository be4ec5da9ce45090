from contextlib import closing

import pytest

from lore_pipelines.tracker.records import DISCUSSIONS, TRACKER_EVENTS, TRACKER_ITEMS, TRACKER_LINKS
from lore_pipelines.tracker.remote import client
from tests.tracker.payloads import (
    APRIL,
    comment,
    gitlab_item,
    gitlab_note,
    gitlab_thread,
    inline,
    issue,
    pull,
)
from tests.tracker.servers import TOKEN, GitHub, GitLab

STAGES = ("tracker_items", "discussions", "discussion_staleness")


class Tracker:
    """Builds the tracker's stages, and reads their tables."""

    def __init__(self, home, add, build):
        self.home, self.add, self.build = home, add, build

    def read(self, path, **options):
        self.add("tracker", path, **options)
        self.sync()
        return self

    def sync(self):
        return self.build(*STAGES)

    @property
    def items(self):
        return {item.iid: item for item in self.home.lake.read_all(TRACKER_ITEMS)}

    @property
    def discussions(self):
        return {each.id: each for each in self.home.lake.read_all(DISCUSSIONS)}

    @property
    def bodies(self):
        return {id: [note.body for note in each.notes] for id, each in self.discussions.items()}

    @property
    def events(self):
        return [(each.kind, each.actor, each.detail) for each in self.home.lake.read_all(TRACKER_EVENTS)]

    @property
    def links(self):
        return {f"{e.item_id} {e.relation} {e.target_id}" for e in self.home.lake.read_all(TRACKER_LINKS)}

    @property
    def failures(self):
        receipts = self.home.lake.read_receipts("tracker_items").values()
        return [f"{each.item}: {each.reason}" for receipt in receipts for each in receipt.failures]


@pytest.fixture
def tracker(home, add, build):
    return Tracker(home, add, build)


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(client, "sleep", taken.append)
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    monkeypatch.setenv("GITLAB_TOKEN", TOKEN)
    return taken


@pytest.fixture
def github(add, pauses):
    with closing(GitHub()) as server:
        merged = pull(4, "Fixes #1", at=APRIL, state="closed", merged_at=APRIL, merge_commit_sha="abc")
        server.items = {1: issue(1, state="closed"), 2: issue(2, None, user=None), 3: issue(3), 4: merged}
        server.comments = {1: [comment(11, "One."), comment(12, "Two."), comment(13, "Three.")]}
        server.inline = {4: [inline(20, "Rename."), inline(21, "Done.", 20)]}
        server.parts = {
            "issues/1/events": [{"event": "closed", "actor": {"login": "cy"}, "created_at": APRIL}],
            "pulls/4/reviews": [comment(30, "Good.", state="APPROVED")],
            "pulls/4/commits": [{"sha": "c1", "commit": {"message": "Use Viton"}}],
            "pulls/4/files": [{"sha": "blob", "filename": "seal.py"}],
        }
        add("github", f"{server.origin}/acme/pump")
        yield server


@pytest.fixture
def gitlab(add, pauses):
    with closing(GitLab()) as server:
        server.items = {f"issues/{iid}": gitlab_item(iid) for iid in (1, 2, 3)}
        server.items["merge_requests/4"] = gitlab_item(
            4, "merge_requests", state="merged", squash_commit_sha="abc"
        )
        done = {"user": {"username": "cy"}, "created_at": APRIL}
        server.parts = {
            "issues/1/discussions": [gitlab_thread(f"t{n}", gitlab_note(n, "Hm.")) for n in (1, 2, 3)],
            "issues/1/resource_state_events": [{**done, "state": "closed"}],
            "issues/1/resource_label_events": [{**done, "action": "add", "label": {"name": "bug"}}],
            "issues/1/links": [gitlab_item(2, link_type="is_blocked_by")],
            "merge_requests/4/commits": [{"id": "c1", "message": "Use Viton"}],
            "merge_requests/4/changes": {"changes": [{"new_path": "seal.py"}]},
            "merge_requests/4/closes_issues": [gitlab_item(1), {"id": "JIRA-1"}],
        }
        add("gitlab", f"{server.origin}/acme/fluids/pump")
        yield server
