"""The asset for the search index."""

from assets.stage_asset import define_asset
from lore_pipelines.catalog.stages import SEARCH_INDEX

search_index = define_asset(
    SEARCH_INDEX,
    group="search",
    description="One entry per message, tracker item, decision and interview, in an SQLite full-text index."
    " It also holds the precomputed answers that `lore explain` and `lore why` read.",
)
