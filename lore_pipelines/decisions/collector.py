"""Builds the `decision_sources` stage: everything that can be learnt from a repository without a model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from lore_pipelines.decisions import records
from lore_pipelines.decisions.findings import Finding
from lore_pipelines.decisions.git.blame import locate_cache, update_cache
from lore_pipelines.decisions.git.history import read_history
from lore_pipelines.decisions.git.lineage import Lineage
from lore_pipelines.decisions.git.repository import Repository, TreeEntry
from lore_pipelines.decisions.graph import SourceKind, Summary
from lore_pipelines.decisions.parsers import code, history
from lore_pipelines.decisions.parsers.adr_index import AdrIndex
from lore_pipelines.decisions.parsers.adrs import make_adr_findings
from lore_pipelines.decisions.parsers.changes import ChangeHistory
from lore_pipelines.decisions.parsers.documents import Adr, is_index, is_translation, parse_adrs
from lore_pipelines.decisions.parsers.files import File, read_files
from lore_pipelines.decisions.parsers.paths import PathResolver
from lore_pipelines.decisions.parsers.pulls import find_pulls
from lore_pipelines.decisions.records import PathHistory, Snapshot
from lore_pipelines.errors import InputError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.sources import Family, Source, get_source, list_sources
from lore_pipelines.stages.stage import Output
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.tracker.records import TRACKER_ITEMS

READER_VERSION = 4
_HOST_AND_SUFFIX = re.compile(r"^(?:\w+://[^/]*/|[^/]*:)|(?:\.git)?/*$")


def fingerprint_repositories(home: Home) -> dict[str, str | None]:
    trackers = home.lake.read_versions("tracker_items")
    fingerprints: dict[str, str | None] = {}
    for source in list_sources(home, Family.GIT):
        try:
            repository = _open_source(source)
        except InputError:
            # `collect_sources` reports this error, and the rows that were stored earlier stay.
            fingerprints[source.name] = None
            continue
        tracker = _find_tracker(home, source, repository)
        depth = repository.is_shallow and repository.ask("rev-list", "--count", "HEAD", "--")
        fingerprints[source.name] = hash_values(
            source, repository.resolve(), depth, tracker, trackers.get(tracker or "")
        )
    return fingerprints


def _open_source(source: Source) -> Repository:
    repository = Repository.find(Path(source.location))
    if repository is None or repository.root != Path(source.location):
        raise InputError(
            f'The git source "{source.name}" is no longer a repository at {source.location}',
            "What was read from it is kept. Put it back, or run `lore source remove"
            f" {source.name} --kind git`.",
        )
    return repository


def _find_tracker(home: Home, source: Source, repository: Repository) -> str | None:
    """Returns the tracker that the source names, or else the one named like a remote or like the source."""
    trackers = {tracker.name.casefold(): tracker.name for tracker in list_sources(home, Family.TRACKER)}
    remotes = [_HOST_AND_SUFFIX.sub("", url) for url in repository.list_remotes()]
    names = [source.project] if source.project else [*remotes, source.name]
    return next((trackers[name.casefold()] for name in names if name.casefold() in trackers), None)


def collect_sources(home: Home, name: str) -> Output:
    """Reads the repository at HEAD, reusing the commits, files and passages that an earlier build stored."""
    source = get_source(home, name, Family.GIT)
    repository = _open_source(source)
    head, tracker = repository.resolve(), _find_tracker(home, source, repository)
    summary = Summary(name, head, None, 0, repository.is_shallow, tracker, 0, 0)
    if head is None:
        return Output({records.SNAPSHOTS: [Snapshot(READER_VERSION, source.location, "", summary)]})

    stored = home.lake.read(records.COMMITS, name) if _is_reusable(home, name) else []
    commits, new_commits = read_history(repository, head, stored)
    tree, cache = repository.list_files(head), locate_cache(home, name)
    update_cache(repository, cache, head)
    has_only_grown = bool(stored) and len(stored) + new_commits == len(commits)
    stored_files = home.lake.read(records.FILES, name) if has_only_grown else ()
    files, new_files = read_files(repository, cache, head, tree, stored_files)
    lineage = Lineage(commits, dict.fromkeys(entry.path for entry in tree))
    documents = {file.path: file.document for file in files if file.document}
    pulls = find_pulls(commits, home.lake.read(TRACKER_ITEMS, tracker) if tracker else ())
    changes = ChangeHistory(commits, pulls, AdrIndex(_list_adrs(documents), PathResolver(lineage)))

    tracker_version = home.lake.read_versions("tracker_items").get(tracker or "")
    inputs_hash = hash_values(documents, lineage.list_moves(), tracker_version)
    are_current = has_only_grown and home.lake.read(records.SNAPSHOTS, name)[0].setting == inputs_hash
    done = {commit.sha for commit in stored} if are_current else set()
    passages, declared = _collect_messages(home, name, changes, done)
    summary = replace(summary, date=max(c.authored_at for c in commits).date(), commits=len(commits))
    return Output(
        rows={
            records.FINDINGS: [*_list_findings(changes, files), *declared],
            records.PASSAGES: passages,
            records.SNAPSHOTS: [Snapshot(READER_VERSION, source.location, inputs_hash, summary)],
            records.COMMITS: commits,
            records.FILES: files,
            records.PATHS: _list_paths(lineage, files),
            records.PULLS: list(map(changes.to_item, pulls)),
        },
        counts={"commits_read": new_commits, "files_read": new_files},
        failures=list(_list_failures(source, tracker, tree)),
    )


def _list_adrs(documents: Mapping[str, str]) -> list[Adr]:
    originals = (path for path in documents if not is_translation(path, documents))
    return [record for path in originals for record in parse_adrs(path, documents[path])]


def _list_paths(lineage: Lineage, files: Sequence[File]) -> list[PathHistory]:
    code_lines = {file.path: file.lines for file in files if file.language}
    return [
        PathHistory(path, tuple(lineage[path].paths[:-1]), lineage[path].edits, code_lines.get(path, 0))
        for path in lineage.present
    ]


def _list_failures(source: Source, tracker: str | None, tree: Sequence[TreeEntry]) -> Iterator[Failure]:
    if absent := sum(entry.size is None for entry in tree):
        reason = f"this partial clone lacks the content of {absent:,} files; check them out"
        yield Failure(source.name, reason, transient=True)
    if source.project and not tracker:
        yield Failure(source.name, f'its tracker "{source.project}" is not a source yet')


def _is_reusable(home: Home, name: str) -> bool:
    """Tells whether the stored rows are complete and were written by this version of the reader."""
    receipt = home.lake.read_receipts("decision_sources").get(name)
    tables = (records.SNAPSHOTS, records.COMMITS, records.FILES, records.PASSAGES, records.FINDINGS)
    sizes = {table.name: home.lake.list_partitions(table).get(name) for table in tables}
    if not receipt or any(size != receipt.sizes.get(table) for table, size in sizes.items()):
        return False
    return list(home.lake.read_columns(records.SNAPSHOTS, ["reader_version"], [name])) == [(READER_VERSION,)]


def _collect_messages(
    home: Home, name: str, changes: ChangeHistory, done: set[str]
) -> tuple[list[Finding], list[Finding]]:
    """Returns the passages and the declared decisions, reusing those stored for the commits in `done`."""
    passages, declared = changes.read(done)
    if done:
        redone = {f"pr:{pull.number}" for pull in changes.pulls if pull.merge.sha not in done}
        passages += [each for each in home.lake.read(records.PASSAGES, name) if each.source not in redone]
        findings = (each for each in home.lake.read(records.FINDINGS, name) if each.source not in redone)
        declared += [finding for finding in findings if finding.kind in (SourceKind.COMMIT, SourceKind.PR)]
    order = attrgetter("date", "source")
    return sorted(passages, key=order), sorted(declared, key=order)


def _list_findings(changes: ChangeHistory, files: Sequence[File]) -> Iterator[Finding]:
    adr_index, lineage = changes.adr_index, changes.adr_index.paths.lineage
    citing = [(adr_index.look_up(n, file.path), file.path) for file in files for n in file.cited_records]
    indexes = {file.path: file.document for file in files if file.document and is_index(file.path)}
    for adr in changes.attach_commits(list(make_adr_findings(adr_index, indexes))):
        citing_files = (path for key, path in citing if key == adr.key)
        yield replace(adr, files=tuple(sorted({*adr.files, *citing_files})))
    yield from code.list_comment_findings(files, adr_index)
    yield from code.find_settings(files, lineage)
    yield from code.find_conventions(files, lineage)
    yield from code.find_commit_convention(changes.commits)
    yield from history.find_reverts(changes)
    yield from history.find_replacements(changes)
    yield from history.find_couplings(changes)
