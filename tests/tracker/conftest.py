import pytest

from lore_pipelines.tracker.records import DISCUSSIONS, TRACKER_EVENTS, TRACKER_ITEMS, TRACKER_LINKS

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
