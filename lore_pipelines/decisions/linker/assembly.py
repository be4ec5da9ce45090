"""Builds the `decision_graph` stage, and reads a stored graph back.

Each cluster of findings is linked and rendered by itself. An update keeps the rows of the unchanged ones.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.decisions import records
from lore_pipelines.decisions.anchors.stage import fingerprint_findings
from lore_pipelines.decisions.corrections import read_corrections
from lore_pipelines.decisions.findings import Finding
from lore_pipelines.decisions.graph import Decision, Edge, Graph, Orphan, Relation
from lore_pipelines.decisions.linker.bearings import Bearings
from lore_pipelines.decisions.linker.clusters import CORRECTED, list_clusters, read_clusters
from lore_pipelines.decisions.linker.conflicts import find_conflicts, may_conflict
from lore_pipelines.decisions.linker.gaps import find_gaps, find_orphans, list_explained
from lore_pipelines.decisions.linker.links import drop_lapsed_reverts, link_findings, map_current_paths
from lore_pipelines.decisions.records import DECISIONS, FINDINGS, PARTS, DecisionRow, EdgeRow, Part
from lore_pipelines.decisions.report.files import join_files, locate_files, render_fragment
from lore_pipelines.decisions.report.fragments import Report
from lore_pipelines.decisions.rewrites.heirs import add_former_ids
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.stages.stage import Changes, Output
from lore_pipelines.storage.arrow_rows import is_among, keep_rows
from lore_pipelines.storage.lake import Lake
from lore_pipelines.storage.reports import write_files


def fingerprint_graphs(home: Home) -> dict[str, str | None]:
    attention = home.lake.read_versions("decision_threads", records.ATTENTION)
    anchors = home.lake.read_versions("decision_anchors", records.FOOTPRINTS)
    return {
        name: hash_values(findings, anchors.get(name), attention.get(name), read_corrections(home, name))
        for name, findings in fingerprint_findings(home).items()
    }


def list_graph_keys(home: Home, name: str) -> pa.Table:
    lake = home.lake
    tables = (
        lake.read_arrow(FINDINGS, name),
        _read_extracted(lake, name),
        lake.read_arrow(records.THREAD_FINDINGS, name),
    )
    findings = add_former_ids(home, name, pa.concat_tables(map(FINDINGS.to_arrow, tables)))
    current_paths = map_current_paths(lake.read(records.PATHS, name))
    return list_clusters(
        findings,
        lake.read_arrow(records.COMMITS, name, ["sha"])["sha"],
        current_paths,
        read_corrections(home, name),
        Bearings.read(lake, name, current_paths).tabulate(findings),
    )


def _read_extracted(lake: Lake, name: str) -> pa.Table:
    """Returns the model's findings with their passages' files, which a sync updates before `enrich` does."""
    passages = lake.read_arrow(records.PASSAGES, name, ["source", "files"])
    rows = lake.read_arrow(records.EXTRACTED, name)
    places = compute.index_in(rows["source"], passages["source"])
    rows = rows.drop_columns("files").append_column("files", passages["files"].take(places))
    return rows.filter(places.is_valid())


@dataclass
class _Linked:
    """The rows that some clusters give, in no order."""

    decisions: pa.Table
    parts: pa.Table
    edges: list[Edge] = field(default_factory=list)
    orphans: list[Orphan] = field(default_factory=list)
    dismissed: list[Decision] = field(default_factory=list)


def build_graph(home: Home, name: str) -> Output:
    return _assemble(home, name, [_link(home, name, read_clusters(list_graph_keys(home, name)))])


def update_graph(home: Home, name: str, changes: Changes) -> Output:
    linked = _link(home, name, read_clusters(keep_rows(changes.listing, "key", changes.changed)))
    return _assemble(home, name, [_read_unchanged(home.lake, name, changes.keys), linked])


def _link(home: Home, name: str, clusters: Mapping[str, Sequence[Finding]]) -> _Linked:
    shas = home.lake.read_arrow(records.COMMITS, name, ["sha"])["sha"].to_pylist()
    positions = {sha: position for position, sha in enumerate(shas)}
    current_paths = map_current_paths(home.lake.read(records.PATHS, name))
    bearings = Bearings.read(home.lake, name, current_paths)
    rows, parts, all_edges, all_dismissed = [], [], [], []
    for key, findings in clusters.items():
        corrections = read_corrections(home, name) if key == CORRECTED else ()
        decisions, edges, dismissed = link_findings(findings, positions, current_paths, corrections)
        decisions, edges = drop_lapsed_reverts(*bearings.apply(findings, decisions, edges, corrections))
        texts = {finding.source: finding.text for finding in findings}
        tied = {id for edge in edges if edge.relation is not Relation.CITES for id in (edge.from_, edge.to)}
        for each in decisions:
            rows.append(DecisionRow(name, each, texts.get(each.source, "")))
            is_contested = each.id in tied or may_conflict(each)
            parts.append(Part(key, is_contested, list_explained(each), render_fragment(each)))
        all_edges += edges
        all_dismissed += dismissed
    orphans = list(find_orphans([row.decision for row in rows]))
    return _Linked(DECISIONS.to_arrow(rows), PARTS.to_arrow(parts), all_edges, orphans, all_dismissed)


def _read_unchanged(lake: Lake, name: str, changed: Collection[str]) -> _Linked:
    parts = PARTS.to_arrow(lake.read_arrow(PARTS, name))
    is_kept = compute.invert(is_among(parts["cluster"], changed))
    gone = set(compute.struct_field(parts["fragment"], "id").filter(compute.invert(is_kept)).to_pylist())
    return _Linked(
        DECISIONS.to_arrow(lake.read_arrow(DECISIONS, name).filter(is_kept)),
        parts.filter(is_kept),
        [row.edge for row in lake.read(records.EDGES, name) if row.edge.from_ not in gone],
        [orphan for orphan in lake.read(records.ORPHANS, name) if orphan.decision not in gone],
        [] if CORRECTED in changed else lake.read(records.DISMISSED, name),
    )


def _assemble(home: Home, name: str, linked: Sequence[_Linked]) -> Output:
    """Puts the rows in order, adds what only the whole graph shows, and writes the report files."""
    decisions = pa.concat_tables(each.decisions for each in linked)
    keys = {key: compute.struct_field(decisions["decision"], key) for key in ("date", "source", "id")}
    order = compute.sort_indices(pa.table(keys), [(key, "ascending") for key in keys])
    decisions, parts = decisions.take(order), pa.concat_tables(each.parts for each in linked).take(order)
    fragments = [fragment for (fragment,) in PARTS.to_tuples(parts, ["fragment"])]
    places = {fragment.id: place for place, fragment in enumerate(fragments)}
    edges = sorted((edge for each in linked for edge in each.edges), key=lambda edge: (edge.from_, edge.to))
    orphans = sorted((o for each in linked for o in each.orphans), key=lambda o: places[o.decision])

    contested = [row.decision for row in DECISIONS.to_records(decisions.filter(parts["may_conflict"]))]
    explained = set(compute.list_flatten(parts["explained"]).unique().to_pylist())
    code = [file for file in home.lake.read(records.PATHS, name) if file.code_lines]
    unexplained = [file for file in code if file.path not in explained]
    summary = home.lake.read(records.SNAPSHOTS, name)[0].summary
    summary = replace(summary, code_files=len(code), explained_files=len(code) - len(unexplained))
    report = Report(
        summary, fragments, edges, find_gaps(unexplained, code), orphans, find_conflicts(contested, edges)
    )
    write_files(join_files(report), locate_files(home, name))
    return Output(
        {
            DECISIONS: decisions,
            records.EDGES: [EdgeRow(name, edge) for edge in edges],
            records.GAPS: report.gaps,
            records.ORPHANS: orphans,
            records.CONFLICTS: report.conflicts,
            records.SUMMARIES: [summary],
            records.DISMISSED: [decision for each in linked for decision in each.dismissed],
            PARTS: parts,
        }
    )


def read_graph(home: Home, name: str) -> Graph:
    lake = home.lake
    return Graph(
        lake.read(records.SUMMARIES, name)[0],
        tuple(row.decision for row in lake.read(records.DECISIONS, name)),
        tuple(row.edge for row in lake.read(records.EDGES, name)),
        tuple(lake.read(records.GAPS, name)),
        tuple(lake.read(records.ORPHANS, name)),
        tuple(lake.read(records.CONFLICTS, name)),
    )
