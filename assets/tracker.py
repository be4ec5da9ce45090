"""Assets that read an issue tracker and analyse the outcome of each discussion."""

from assets.model_asset import define_model_asset
from assets.stage_asset import define_asset
from lore_pipelines.discourse.stages import DISCUSSION_ANALYSIS
from lore_pipelines.tracker.stages import DISCUSSION_STALENESS, DISCUSSIONS, TRACKER_ITEMS

tracker_items = define_asset(
    TRACKER_ITEMS,
    group="tracker",
    description="One row per issue or merge request of a tracker. Other tables hold their threads, events"
    " and links. The raw payloads are archived first.",
)
discussions = define_asset(
    DISCUSSIONS,
    group="tracker",
    description="One row per discussion thread that began in the month, with its notes (comments).",
)
discussion_staleness = define_asset(
    DISCUSSION_STALENESS,
    group="tracker",
    description="One row per discussion, with the hash of its notes. An analysis with another `notes_hash`"
    " is stale.",
)
discussion_analysis = define_model_asset(
    DISCUSSION_ANALYSIS,
    group="tracker",
    description="One row per analysed discussion, with its outcome (a decision, an answered question, a"
    " consensus, an open debate or information) and the notes that are evidence for it.",
)
