"""From a tracker's items to what deserves attention first. Each tracker source is a partition."""

from assets.model_asset import define_model_asset
from assets.stage_asset import define_asset
from lore_pipelines.triage.stages import DUPLICATE_CANDIDATES, ITEM_INTENT, TRIAGE

duplicate_candidates = define_asset(
    DUPLICATE_CANDIDATES,
    group="tracker",
    description="One row per item and each of the ten of its kind that are nearest in words and errors.",
)
item_intent = define_model_asset(
    ITEM_INTENT,
    group="tracker",
    description="One row per issue or merge request that a model has read: its type, need, severity, tone and"
    " actionability, with the words that show them. The project's own labels train its types.",
)
triage = define_asset(
    TRIAGE,
    group="tracker",
    description="One row per issue or merge request, after labels and corrections, with its rank, the reasons"
    " for it and its next step; and the relationships, patterns and opportunities among them.",
)
