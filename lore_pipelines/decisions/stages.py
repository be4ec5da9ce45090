"""The stages that make a repository's decision graph, and the inputs and rows of the model's stage."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pyarrow as pa

from lore_pipelines.decisions import reasons, records
from lore_pipelines.decisions.collector import READER_VERSION, collect_sources
from lore_pipelines.decisions.findings import Factor, Finding
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.graph import Alternative, SourceKind, TradeOff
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
from lore_pipelines.decisions.model.schema import MessageReading, MessageToRead, MinedDecision
from lore_pipelines.decisions.model.task import DECISION_TASK
from lore_pipelines.decisions.report.files import delete_files
from lore_pipelines.decisions.updater import update_sources
from lore_pipelines.errors import UsageError
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.llm.stage import Answer, ModelIncrement, ModelStage
from lore_pipelines.llm.task import Item
from lore_pipelines.search.section import IndexSection, KeyedSection
from lore_pipelines.sources import Family, Source, resolve_path
from lore_pipelines.stages.changes import replace_rows
from lore_pipelines.stages.stage import Changes, Increment, Output, Stage
from lore_pipelines.storage.duck import query

Answered = Sequence[tuple[Item[MessageToRead], Answer[MessageReading]]]


def define_source(given: Source) -> Source:
    if given.scope or given.secret_env:
        raise UsageError("A git source takes neither --scope nor --secret-env", "Leave it out.")
    if "://" in given.location or given.location.startswith("git@"):
        raise UsageError("A git source is a folder, not a URL", "Clone the repository, and give its folder.")
    root = Repository.open(resolve_path(given.location)).root
    return replace(given, location=str(root), name=given.name or root.name.removesuffix(".git"))


def list_message_keys(home: Home, name: str) -> pa.Table:
    sql = "SELECT $name || '/' || source AS key, hash(passages) AS digest FROM passages"
    return query(sql, name=name, passages=home.lake.read_arrow(records.PASSAGES, name))


def _to_sources(name: str, ids: Iterable[str]) -> list[str]:
    return [id.removeprefix(f"{name}/") for id in ids]


def list_messages(home: Home, name: str, ids: Iterable[str] | None = None) -> list[Item[MessageToRead]]:
    """Returns a repository's messages, newest first, so that a run with a limit explains the current code."""
    projects = [snapshot.summary.tracker or name for snapshot in home.lake.read(records.SNAPSHOTS, name)]
    columns, match = (
        ["date", "source", "title", "text"],
        None if ids is None else ("source", _to_sources(name, ids)),
    )
    rows = records.PASSAGES.to_tuples(home.lake.read_arrow(records.PASSAGES, name, columns, match), columns)
    return [
        Item(
            id=f"{name}/{source}",
            input_hash=hash_bytes(f"{title}\n{text}".encode()),
            input=MessageToRead(title, text),
            project=projects[0],
            entity=("mr", int(source[3:])) if source.startswith("pr:") else None,
        )
        for _, source, title, text in sorted(rows, reverse=True)
    ]


def build_extracted(home: Home, name: str, answered: Answered) -> Output:
    return Output({records.EXTRACTED: _list_extracted(home, name, answered)})


def update_extracted(home: Home, name: str, answered: Answered, changes: Changes) -> Output:
    found, sources = _list_extracted(home, name, answered), _to_sources(name, changes.keys)
    rows = replace_rows(home, records.EXTRACTED, name, "source", sources, found)
    return Output({records.EXTRACTED: rows.sort_by(records.BY_DATE)})


def _list_extracted(home: Home, name: str, answered: Answered) -> list[Finding]:
    """Returns a finding for each message in which a model found a decision."""
    extracted = {
        item.id.removeprefix(f"{name}/"): (answer.value.decision, answer.model_id)
        for item, answer in answered
        if answer.value.decision
    }
    chosen = records.PASSAGES.to_records(
        home.lake.read_arrow(records.PASSAGES, name, match=("source", list(extracted)))
    )
    return [_make_finding(passage, *extracted[passage.source]) for passage in chosen]


def _make_finding(passage: Finding, extracted: MinedDecision, model_id: str) -> Finding:
    """Returns the passage as a finding, with the model's decision and the factors of its score."""
    is_pull = passage.kind is SourceKind.PR
    base = Factor(reasons.EXPLAINED_PULL(), 90) if is_pull else Factor(reasons.EXPLAINED_COMMIT(), 60)
    probability_points = round(max(extracted.confidence - 0.5, 0) * (6 if is_pull else 24))
    factors = [base, Factor(reasons.PROBABILITY(probability=extracted.confidence), probability_points)]
    if extracted.alternatives or extracted.trade_offs:
        factors.append(Factor(reasons.NAMES_COST(), 2 if is_pull else 5))
    if not is_pull:
        factors += passage.factors
    return replace(
        passage,
        type=extracted.type,
        choice=extracted.choice,
        context=" ".join(extracted.reasons),
        alternatives=tuple(Alternative(a.option, a.rejected_because) for a in extracted.alternatives),
        trade_offs=tuple(TradeOff(each.gain, each.cost) for each in extracted.trade_offs),
        factors=tuple(factor for factor in factors if factor.points),
        model_id=model_id,
        text="",
    )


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
    version=2,
    increment=ModelIncrement(list_message_keys, list_messages, update_extracted),
)

DECISION_THREADS = Stage(
    name="decision_threads",
    grain=Family.GIT,
    reads=("decision_sources", "tracker_items", "discussion_staleness", "discussion_analysis"),
    tables=(records.ITEMS, records.THREAD_FINDINGS),
    fingerprint=fingerprint_threads,
    build=build_threads,
    increment=Increment(list_cases, update_threads),
)

DECISION_GRAPH = Stage(
    name="decision_graph",
    grain=Family.GIT,
    reads=("decision_sources", "extracted_decisions", "decision_threads", "ledger"),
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
    version=5,
    discard=delete_files,
    increment=Increment(list_graph_keys, update_graph),
)

STAGES = (DECISION_SOURCES, EXTRACTED_DECISIONS, DECISION_THREADS, DECISION_GRAPH)
SECTIONS = (
    KeyedSection(
        name="decisions",
        reads=("decision_sources", "decision_threads", "decision_graph"),
        fingerprint=fingerprint_section,
        list_keys=list_section_keys,
        read_keys=read_section,
        version=4,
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
