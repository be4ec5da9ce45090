"""Builds the `decision_sources` stage: everything that can be learnt from a repository without a model."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.decisions import records
from lore_pipelines.decisions.commit_log import CommitLog, read_log
from lore_pipelines.decisions.findings import Finding
from lore_pipelines.decisions.git.blame import locate_cache
from lore_pipelines.decisions.git.lineage import Lineage
from lore_pipelines.decisions.git.remotes import find_site
from lore_pipelines.decisions.git.repository import Repository, TreeEntry
from lore_pipelines.decisions.graph import Summary
from lore_pipelines.decisions.inputs import find_tracker, open_source, read_history, read_requests
from lore_pipelines.decisions.parsers import code
from lore_pipelines.decisions.parsers.adr_doubts import list_doubts
from lore_pipelines.decisions.parsers.adr_index import AdrIndex
from lore_pipelines.decisions.parsers.adrs import make_adr_findings
from lore_pipelines.decisions.parsers.changelogs import read_releases
from lore_pipelines.decisions.parsers.changes import ChangeHistory, MessageReader
from lore_pipelines.decisions.parsers.documents import Adr, is_index, is_translation, parse_adrs
from lore_pipelines.decisions.parsers.files import File, read_files
from lore_pipelines.decisions.parsers.history import find_couplings, find_successions
from lore_pipelines.decisions.parsers.paths import PathResolver
from lore_pipelines.decisions.parsers.pulls import find_pulls
from lore_pipelines.decisions.parsers.reverts import RevertFinder
from lore_pipelines.decisions.records import (
    COMMITS,
    FINDINGS,
    PASSAGES,
    PULLS,
    PathHistory,
    Release,
    Site,
    Snapshot,
)
from lore_pipelines.decisions.rewrites.tracking import track_rewrites
from lore_pipelines.home import Home
from lore_pipelines.sources import Family, Source, get_source
from lore_pipelines.stages.stage import Output
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.tracker.records import TRACKER_ITEMS

READER_VERSION = 8
_TREELESS = (
    "this treeless clone does not say which files its older commits changed, so only their messages are "
    "read; `git fetch --refetch --no-filter` fetches the rest"
)


@dataclass(frozen=True)
class Reading:
    """A repository at HEAD: what a full build and an update both need before they read messages."""

    snapshot: Snapshot
    log: CommitLog
    files: list[File]
    releases: list[Release]
    site: str | None
    adr_index: AdrIndex
    counts: dict[str, int]
    failures: list[Failure]

    @property
    def lineage(self) -> Lineage:
        return self.adr_index.paths.lineage

    def make_output(self, findings: pa.Table, passages: pa.Table, pulls: pa.Table) -> Output:
        edits, lineage = self.log.count_edits(self.lineage), self.lineage
        lines = {file.path: file.lines for file in self.files if file.language}
        paths = [
            PathHistory(path, tuple(lineage[path].paths[:-1]), edits[lineage[path]], lines.get(path, 0))
            for path in lineage.present
        ]
        rows: dict[Table[Any], Any] = {
            records.FINDINGS: findings,
            records.PASSAGES: passages.sort_by(records.BY_DATE),
            records.SNAPSHOTS: [self.snapshot],
            records.COMMITS: self.log.rows,
            records.FILES: self.files,
            records.PATHS: paths,
            records.PULLS: pulls,
            records.SITES: [Site(self.site)] if self.site else [],
            records.REVERTS: RevertFinder(self.log, pulls, self.site).list_undone(),
            records.RELEASES: self.releases,
        }
        return Output(rows, self.counts, self.failures)


def read_head(
    home: Home, source: Source, log: CommitLog, commits_read: int, known: Iterable[File]
) -> Reading:
    repository, head = open_source(source), log.shas[-1]
    tracker, tree = find_tracker(home, source, repository), repository.list_files(head)
    track_rewrites(home, source.name, repository, log)
    files, files_read = read_files(repository, locate_cache(home, source.name), head, tree, known)
    lineage = log.trace_files(dict.fromkeys(entry.path for entry in tree))
    day = compute.max(log.rows["authored_at"]).as_py().date()
    summary = Summary(source.name, head, day, len(log.shas), repository.is_shallow, tracker, 0, 0)
    adr_index = AdrIndex(list_adrs(files), PathResolver(lineage))
    return Reading(
        Snapshot(READER_VERSION, source.location, summary),
        log,
        files,
        read_releases(repository, locate_cache(home, source.name), head, tree),
        find_site(repository.remotes),
        adr_index,
        {"commits_read": commits_read, "files_read": files_read},
        [*_list_failures(source, repository, tracker, tree), *list_doubts(adr_index, tree, files)],
    )


def collect_sources(home: Home, name: str) -> Output:
    """Reads every message at HEAD. It asks git only for the commits and files that are not stored yet."""
    source = get_source(home, name, Family.GIT)
    repository = open_source(source)
    history, tracker = read_history(home, name, repository), find_tracker(home, source, repository)
    if not history:
        summary = Summary(name, None, None, 0, repository.is_shallow, tracker, 0, 0)
        return Output({records.SNAPSHOTS: [Snapshot(READER_VERSION, source.location, summary)]})

    reused = [name] if _is_reusable(home, name) else []
    stored = home.lake.scan(COMMITS, COMMITS.schema.names, reused)
    if _was_treeless(home, name):
        stored = stored.filter(compute.greater(compute.list_value_length(stored["changes"]), 0))
    log, new = read_log(repository, history, stored)
    # Who wrote a comment depends on the history, and not only on the file's content.
    known = (file for each in reused for file in home.lake.read(records.FILES, each) if not file.remarks)
    reading = read_head(home, source, log, len(new), known)
    commits, reader = log.select(log.shas), MessageReader(log, reading.adr_index)
    pulls = find_pulls(commits, TRACKER_ITEMS.to_records(read_requests(home, tracker)))
    items = PULLS.to_arrow(list(map(reader.to_item, pulls)))
    passages, declared = reader.read(commits, pulls)
    changes = ChangeHistory(log, reading.adr_index, items)
    findings = [
        *list_tree_findings(changes, reading.files),
        *code.find_commit_convention(commits),
        *find_successions(changes, commits, RevertFinder(log, items, reading.site)),
        *find_couplings(commits, reading.lineage),
        *sorted(declared, key=attrgetter("date", "source")),
    ]
    return reading.make_output(FINDINGS.to_arrow(findings), PASSAGES.to_arrow(passages), items)


def list_adrs(files: Iterable[File], paths: Container[str] | None = None) -> list[Adr]:
    documents = {file.path: file.document for file in files if file.document}
    originals = (path for path in documents if not is_translation(path, documents))
    chosen = (path for path in originals if paths is None or path in paths)
    return [record for path in chosen for record in parse_adrs(path, documents[path])]


def _list_failures(
    source: Source, repository: Repository, tracker: str | None, tree: Sequence[TreeEntry]
) -> Iterator[Failure]:
    if repository.missing_trees:
        yield Failure(source.name, _TREELESS)
    if absent := sum(entry.size is None for entry in tree):
        reason = f"this partial clone lacks the content of {absent:,} files; check them out"
        yield Failure(source.name, reason, transient=True)
    if source.project and not tracker:
        yield Failure(source.name, f'its tracker "{source.project}" is not a source yet')


def _was_treeless(home: Home, name: str) -> bool:
    """Tells whether stored commits may lack their changes, which the clone may have by now."""
    receipt = home.lake.read_receipts("decision_sources").get(name)
    return bool(receipt and any(failure.reason == _TREELESS for failure in receipt.failures))


def _is_reusable(home: Home, name: str) -> bool:
    """Tells whether the stored rows are complete and were written by this version of the reader."""
    receipt = home.lake.read_receipts("decision_sources").get(name)
    tables = (records.SNAPSHOTS, COMMITS, records.FILES)
    sizes = {table.name: home.lake.list_partitions(table).get(name) for table in tables}
    if not receipt or any(size != receipt.sizes.get(table) for table, size in sizes.items()):
        return False
    return list(home.lake.read_columns(records.SNAPSHOTS, ["reader_version"], [name])) == [(READER_VERSION,)]


def list_tree_findings(changes: ChangeHistory, files: Sequence[File]) -> Iterator[Finding]:
    adr_index, lineage = changes.adr_index, changes.adr_index.paths.lineage
    citing = [(adr_index.look_up(n, file.path), file.path) for file in files for n in file.cited_records]
    indexes = {file.path: file.document for file in files if file.document and is_index(file.path)}
    for adr in changes.attach_commits(list(make_adr_findings(adr_index, indexes))):
        citing_files = (path for key, path in citing if key == adr.key)
        yield replace(adr, files=tuple(sorted({*adr.files, *citing_files})))
    yield from code.list_comment_findings(files, adr_index)
    yield from code.find_settings(files, lineage)
    yield from code.find_conventions(files, lineage)
