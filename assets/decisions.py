"""From a repository to its decision graph. Each git source is a partition."""

from assets.model_asset import define_model_asset
from assets.stage_asset import define_asset
from lore_pipelines.decisions.stages import DECISION_GRAPH, DECISION_SOURCES, EXTRACTED_DECISIONS

decision_sources = define_asset(
    DECISION_SOURCES,
    group="git",
    description="One row per decision that an ADR, a comment, a trailer, a convention or a revert shows, and"
    " one per commit message or pull request that a model should read. Only new commits and files are read.",
)

extracted_decisions = define_model_asset(
    EXTRACTED_DECISIONS,
    group="git",
    description="One row per commit or pull request that records a decision, with its reasons as quotations.",
)

decision_graph = define_asset(
    DECISION_GRAPH,
    group="git",
    description="One row per decision, merged from its sources and corrected by people, with the edges, gaps"
    " and conflicts between them. The four files are kept in `decisions/` in the home.",
)
