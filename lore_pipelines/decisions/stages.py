"""The stages that make a repository's decision graph."""

from dataclasses import replace

from lore_pipelines.decisions import records
from lore_pipelines.decisions.anchors.stage import build_anchors, fingerprint_findings
from lore_pipelines.decisions.collector import READER_VERSION, collect_sources
from lore_pipelines.decisions.extraction import (
    build_extracted,
    list_message_keys,
    list_messages,
    update_extracted,
)
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.history_index import list_commit_keys, read_changelogs, read_commits
from lore_pipelines.decisions.index import fingerprint_section, list_section_keys, read_section
from lore_pipelines.decisions.inputs import fingerprint_repositories, list_inputs
from lore_pipelines.decisions.linker.assembly import (
    build_graph,
    fingerprint_graphs,
    list_graph_keys,
    update_graph,
)
from lore_pipelines.decisions.linker.discussions import (
    build_threads,
    fingerprint_threads,
    list_cases,
    update_threads,
)
from lore_pipelines.decisions.model.task import DECISION_TASK
from lore_pipelines.decisions.report.files import delete_files
from lore_pipelines.decisions.updater import update_sources
from lore_pipelines.errors import UsageError
from lore_pipelines.llm.stage import ModelIncrement, ModelStage
from lore_pipelines.search.section import IndexSection, KeyedSection
from lore_pipelines.sources import Family, Source, resolve_path
from lore_pipelines.stages.stage import Increment, Stage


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
        records.SITES,
        records.REVERTS,
        records.RELEASES,
    ),
    fingerprint=fingerprint_repositories,
    build=collect_sources,
    version=READER_VERSION,
    increment=Increment(list_inputs, update_sources, is_exact=False),
)

EXTRACTED_DECISIONS = ModelStage(
    name="extracted_decisions",
    target="decisions",
    grain=Family.GIT,
    reads=("decision_sources",),
    tables=(records.EXTRACTED,),
    task=DECISION_TASK,
    fingerprint=lambda home: home.lake.read_versions("decision_sources", records.PASSAGES),
    list_items=list_messages,
    build=build_extracted,
    version=3,
    increment=ModelIncrement(list_message_keys, list_messages, update_extracted),
)

DECISION_THREADS = Stage(
    name="decision_threads",
    grain=Family.GIT,
    reads=("decision_sources", "tracker_items", "discussion_staleness", "discussion_analysis"),
    tables=(records.ITEMS, records.THREAD_FINDINGS, records.ATTENTION),
    fingerprint=fingerprint_threads,
    build=build_threads,
    version=2,
    increment=Increment(list_cases, update_threads),
)

DECISION_ANCHORS = Stage(
    name="decision_anchors",
    grain=Family.GIT,
    reads=("decision_sources", "extracted_decisions", "decision_threads"),
    tables=(records.FOOTPRINTS, records.IMPRINTS, records.LINES),
    fingerprint=fingerprint_findings,
    build=build_anchors,
    increment=Increment(None, build_anchors),
)

DECISION_GRAPH = Stage(
    name="decision_graph",
    grain=Family.GIT,
    reads=("decision_sources", "extracted_decisions", "decision_threads", "decision_anchors", "ledger"),
    tables=(
        records.DECISIONS,
        records.EDGES,
        records.GAPS,
        records.ORPHANS,
        records.CONFLICTS,
        records.SUMMARIES,
        records.DISMISSED,
        records.PARTS,
    ),
    fingerprint=fingerprint_graphs,
    build=build_graph,
    version=6,
    discard=delete_files,
    increment=Increment(list_graph_keys, update_graph),
)

STAGES = (DECISION_SOURCES, EXTRACTED_DECISIONS, DECISION_THREADS, DECISION_ANCHORS, DECISION_GRAPH)
SECTIONS = (
    KeyedSection(
        name="decisions",
        reads=("decision_sources", "decision_threads", "decision_anchors", "decision_graph"),
        fingerprint=fingerprint_section,
        list_keys=list_section_keys,
        read_keys=read_section,
        version=5,
    ),
    KeyedSection(
        name="commits",
        reads=("decision_sources",),
        fingerprint=lambda home: home.lake.read_versions("decision_sources"),
        list_keys=list_commit_keys,
        read_keys=read_commits,
    ),
    IndexSection(
        name="changelogs",
        reads=("decision_sources",),
        fingerprint=lambda home: home.lake.read_versions("decision_sources", records.RELEASES, records.SITES),
        read=read_changelogs,
    ),
)
