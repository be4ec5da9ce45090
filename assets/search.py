"""The index from which questions are answered."""

from assets.stage_asset import define_asset
from lore_pipelines.catalog.stages import SEARCH_INDEX

search_index = define_asset(
    SEARCH_INDEX,
    group="search",
    description="One entry per message, tracker item and decision, and what `explain` and `why` read.",
)
