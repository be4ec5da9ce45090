"""The stages that make a repository's decision graph."""

from dataclasses import replace

from lore_pipelines.decisions import records
from lore_pipelines.decisions.collector import READER_VERSION, collect_sources, fingerprint_repositories
from lore_pipelines.decisions.extraction import build_extracted, list_messages
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.index import fingerprint_section, read_section
from lore_pipelines.decisions.linker.assembly import build_graph, fingerprint_graphs
from lore_pipelines.decisions.model.task import DECISION_TASK
from lore_pipelines.errors import UsageError
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.search.section import IndexSection
from lore_pipelines.sources import Family, Source, resolve_path
from lore_pipelines.stages.stage import Stage


def define_source(given: Source) -> Source:
    if given.scope or given.secret_env:
        raise UsageError("A git source takes neither --scope nor --secret-env", "Leave it out.")
    if "://" in given.location or given.location.startswith("git@"):
        raise UsageError("A git source is a folder, not a URL", "Clone the repository, and give its folder.")
    root = Repository.open(resolve_path(given.location)).root
    return replace(given, location=str(root), name=given.name or root.name.removesuffix(".git"))


DECISION_SOURCES = Stage(
    name="decision_sources",
    grain=Family.GIT,
    reads=("tracker_items",),
    tables=(
        records.FINDINGS,
        records.PASSAGES,
        records.SNAPSHOTS,
        records.COMMITS,
        records.FILES,
        records.PATHS,
        records.PULLS,
    ),
    fingerprint=fingerprint_repositories,
    build=collect_sources,
    version=READER_VERSION,
)

EXTRACTED_DECISIONS = ModelStage(
    name="extracted_decisions",
    target="decisions",
    grain=Family.GIT,
    reads=("decision_sources",),
    tables=(records.EXTRACTED,),
    task=DECISION_TASK,
    fingerprint=lambda home: home.lake.read_versions("decision_sources"),
    list_items=list_messages,
    build=build_extracted,
    version=2,
)

DECISION_GRAPH = Stage(
    name="decision_graph",
    grain=Family.GIT,
    reads=(
        "decision_sources",
        "extracted_decisions",
        "tracker_items",
        "discussion_staleness",
        "discussion_analysis",
        "ledger",
    ),
    tables=(
        records.DECISIONS,
        records.EDGES,
        records.GAPS,
        records.ORPHANS,
        records.CONFLICTS,
        records.SUMMARIES,
        records.ITEMS,
        records.DISMISSED,
        records.SPANS,
    ),
    fingerprint=fingerprint_graphs,
    build=build_graph,
    version=4,
)

STAGES = (DECISION_SOURCES, EXTRACTED_DECISIONS, DECISION_GRAPH)
SECTIONS = (
    IndexSection(
        "decisions", ("decision_sources", "decision_graph"), fingerprint_section, read_section, version=2
    ),
)
