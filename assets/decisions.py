"""Assets that turn a git repository into a graph of decisions. Each git source is a partition."""

from assets.model_asset import define_model_asset
from assets.stage_asset import define_asset
from lore_pipelines.decisions.stages import DECISION_GRAPH, DECISION_SOURCES, EXTRACTED_DECISIONS

decision_sources = define_asset(
    DECISION_SOURCES,
    group="git",
    description="One row per decision found in an ADR, a code comment, a commit trailer, a commit"
    " convention or a revert. A second table has one row per commit message or pull request for a model to"
    " read. Only new commits and files are read.",
)

extracted_decisions = define_model_asset(
    EXTRACTED_DECISIONS,
    group="git",
    description="One row per commit or pull request in which a model found a decision, with quotations of"
    " its reasons.",
)

decision_graph = define_asset(
    DECISION_GRAPH,
    group="git",
    description="One row per decision, merged from all its sources and with people's corrections applied."
    " Other tables hold the edges, gaps and conflicts between decisions. The graph is also written as four"
    " files to `decisions/` in the home.",
)
