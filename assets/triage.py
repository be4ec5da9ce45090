"""Assets that rank a tracker's items by how much attention they need. Each tracker is a partition."""

from assets.model_asset import define_model_asset
from assets.stage_asset import define_asset
from lore_pipelines.triage.stages import DUPLICATE_CANDIDATES, ITEM_INTENT, TRIAGE

duplicate_candidates = define_asset(
    DUPLICATE_CANDIDATES,
    group="tracker",
    description="One row per pair of a tracker item and a possible duplicate: the ten items of the same"
    " kind with the most similar words and error messages.",
)
item_intent = define_model_asset(
    ITEM_INTENT,
    group="tracker",
    description="One row per issue or merge request that a model has classified: its type, need, severity,"
    " tone and actionability, with supporting quotations. The local model learns types from the project's"
    " own labels.",
)
triage = define_asset(
    TRIAGE,
    group="tracker",
    description="One row per issue or merge request, with labels and people's corrections applied: its"
    " rank, the reasons for that rank, and its next step. Other tables hold relationships, patterns and"
    " opportunities across items.",
)
