"""The `decision_graph` stage."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from lore_pipelines.decisions import reasons, records
from lore_pipelines.decisions.corrections import Correction, Review, read_corrections
from lore_pipelines.decisions.findings import Claim, Factor, Finding
from lore_pipelines.decisions.graph import Affects, Decision, Edge, Graph, Relation, SourceKind, Status
from lore_pipelines.decisions.index import cut_spans
from lore_pipelines.decisions.linker.conflicts import find_conflicts
from lore_pipelines.decisions.linker.discussions import read_tracker
from lore_pipelines.decisions.linker.gaps import find_gaps, find_orphans, find_unexplained
from lore_pipelines.decisions.linker.merge import group_findings, make_decision, map_names
from lore_pipelines.decisions.linker.relations import make_edges, relate
from lore_pipelines.decisions.parsers.history import UPKEEP
from lore_pipelines.decisions.records import Listed, ListedEdge, PathHistory
from lore_pipelines.decisions.report.files import locate_files, render_files
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.stages.stage import Output
from lore_pipelines.storage.reports import write_files


def fingerprint_graphs(home: Home) -> dict[str, str | None]:
    lake = home.lake
    extracted, trackers = lake.read_versions("extracted_decisions"), lake.read_versions("tracker_items")
    threads = lake.read_versions("discussion_analysis"), lake.read_versions("discussion_staleness")
    fingerprints: dict[str, str | None] = {}
    for name, version in lake.read_versions("decision_sources").items():
        tracked = [
            (trackers.get(t), threads) for s in lake.read(records.SNAPSHOTS, name) if (t := s.summary.tracker)
        ]
        fingerprints[name] = hash_values(version, extracted.get(name), tracked, read_corrections(home, name))
    return fingerprints


def build_graph(home: Home, name: str) -> Output:
    lake = home.lake
    summary = lake.read(records.SNAPSHOTS, name)[0].summary
    items = lake.read(records.PULLS, name)
    findings = [*lake.read(records.FINDINGS, name), *_list_current(home, name)]
    if summary.tracker:
        items, discussed = read_tracker(home, summary.tracker, items)
        findings += discussed
    places = {sha: place for place, (sha,) in enumerate(lake.read_columns(records.COMMITS, ["sha"], [name]))}
    paths = lake.read(records.PATHS, name)
    decisions, edges, dismissed = link_findings(findings, places, paths, read_corrections(home, name))

    code = [file for file in paths if file.code_lines]
    unexplained = find_unexplained(decisions, code)
    graph = Graph(
        replace(summary, code_files=len(code), explained_files=len(code) - len(unexplained)),
        tuple(decisions),
        tuple(edges),
        tuple(find_gaps(unexplained, code)),
        tuple(find_orphans(decisions)),
        tuple(find_conflicts(decisions, edges)),
    )
    write_files(render_files(graph), locate_files(home, name))
    texts = {finding.source: finding.text for finding in findings}
    rows = [Listed(name, decision, texts.get(decision.source, "")) for decision in decisions]
    return Output(
        {
            records.DECISIONS: rows,
            records.EDGES: [ListedEdge(name, edge) for edge in edges],
            records.GAPS: graph.gaps,
            records.ORPHANS: graph.orphans,
            records.CONFLICTS: graph.conflicts,
            records.SUMMARIES: [graph.summary],
            records.ITEMS: items,
            records.DISMISSED: dismissed,
            records.SPANS: [*cut_spans(records.DECISIONS, rows), *cut_spans(records.ITEMS, items)],
        }
    )


def _list_current(home: Home, name: str) -> Iterator[Finding]:
    """Readings lag behind a sync until the next `enrich`, so their files are taken from today's passages."""
    files = dict(home.lake.read_columns(records.PASSAGES, ["source", "files"], [name]))
    for finding in home.lake.read(records.EXTRACTED, name):
        if finding.source in files:
            yield replace(finding, files=files[finding.source])


def link_findings(
    findings: Sequence[Finding],
    places: Mapping[str, int],
    paths: Sequence[PathHistory],
    corrections: Sequence[Correction],
) -> tuple[list[Decision], list[Edge], list[Decision]]:
    """The decisions from the oldest to the newest, their edges, and the decisions that people dismissed."""
    groups = group_findings(findings)
    found = [make_decision(group, places) for group in groups]
    names = map_names(groups, found)
    decisions = {decision.id: decision for decision in found}
    claims = [claim for finding in findings for claim in finding.claims]

    latest = {names.setdefault(c.seen.id, c.seen.id): c for c in corrections}
    dismissed = []
    for id, correction in latest.items():
        decision = decisions.pop(id, None) or _restore(correction.seen)
        if correction.review is Review.DISMISSED:
            dismissed.append(replace(decision, review=correction.review.value))
        else:
            decisions[id] = _apply(correction, decision)
            claims += _list_claims(id, correction)

    decisions = _drop_upkeep(decisions, make_edges(claims, names, decisions))
    edges = make_edges(claims, names, decisions)
    whereabouts = _map_whereabouts(paths)
    related = []
    for decision in relate(decisions, edges):
        if decision.id in latest and (status := latest[decision.id].edit.status):
            successor = decision.superseded_by if status is Status.SUPERSEDED else None
            decision = replace(decision, status=status, superseded_by=successor, stated_status=None)
        related.append(_place_files(decision, whereabouts))
    return sorted(related, key=lambda d: (str(d.date), d.source, d.id)), edges, dismissed


def _drop_upkeep(decisions: Mapping[str, Decision], edges: Sequence[Edge]) -> dict[str, Decision]:
    """A chain of reverts stays or goes as a whole, so that no status changes."""
    idle = {
        id
        for id, d in decisions.items()
        if d.kind is SourceKind.HISTORY and UPKEEP in d.tags and not d.review
    }
    pairs = [{edge.from_, edge.to} for edge in edges if edge.relation is not Relation.CITES]
    while needed := {id for pair in pairs if not pair <= idle for id in pair & idle}:
        idle -= needed
    return {id: decision for id, decision in decisions.items() if id not in idle}


def _restore(seen: Decision) -> Decision:
    files = (*seen.affects.files, *seen.affects.removed_files)
    return replace(seen, affects=Affects(files), status=Status.ACTIVE if seen.superseded_by else seen.status)


def _apply(correction: Correction, decision: Decision) -> Decision:
    edit, rest = correction.edit, 100 - decision.confidence
    vouched = (
        [Factor(reasons.REVIEWED(review=correction.review.capitalize()), rest).describe()] if rest else []
    )
    return replace(
        decision,
        **edit.select("title", "choice", "context", "type"),
        affects=decision.affects if edit.files is None else Affects(edit.files),
        confidence=100,
        confidence_factors=(*decision.confidence_factors, *vouched),
        review=correction.review.value,
    )


def _list_claims(id: str, correction: Correction) -> Iterator[Claim]:
    stated = {
        Relation.SUPERSEDES: correction.edit.supersedes,
        Relation.DEPENDS_ON: correction.edit.depends_on,
    }
    for relation, others in stated.items():
        yield from (Claim(id, relation, other, "Stated by a person") for other in others or ())


def _map_whereabouts(paths: Sequence[PathHistory]) -> dict[str, str]:
    """Today's path for each path of a file that is still there, and each folder that is."""
    former = {old: file.path for file in paths for old in file.former_paths}
    folders = {file.path[: end + 1] for file in paths for end, c in enumerate(file.path) if c == "/"}
    return former | {path: path for path in (*folders, *(file.path for file in paths))}


def _place_files(decision: Decision, whereabouts: Mapping[str, str]) -> Decision:
    files = decision.affects.files
    kept = {whereabouts.get(path, path) for path in files if path in whereabouts or path.startswith("**")}
    removed = (path for path in files if path not in whereabouts and path not in kept)
    return replace(
        decision, affects=replace(decision.affects, files=tuple(sorted(kept)), removed_files=tuple(removed))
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
