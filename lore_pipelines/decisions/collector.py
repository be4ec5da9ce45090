"""The `decision_sources` stage: everything that a repository says without a model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from lore_pipelines.decisions.findings import Finding
from lore_pipelines.decisions.git.blame import locate_cache, update_cache
from lore_pipelines.decisions.git.history import read_history
from lore_pipelines.decisions.git.lineage import Lineage
from lore_pipelines.decisions.git.repository import Repository, TreeEntry
from lore_pipelines.decisions.graph import SourceKind, Summary
from lore_pipelines.decisions.parsers import code, history
from lore_pipelines.decisions.parsers.adr_index import Shelf
from lore_pipelines.decisions.parsers.adrs import read_adrs
from lore_pipelines.decisions.parsers.changes import Changes
from lore_pipelines.decisions.parsers.documents import Record, is_index, is_translation, read_records
from lore_pipelines.decisions.parsers.files import File, read_files
from lore_pipelines.decisions.parsers.paths import Paths
from lore_pipelines.decisions.parsers.pulls import read_pulls
from lore_pipelines.decisions.records import (
    COMMITS,
    FILES,
    FINDINGS,
    PASSAGES,
    PATHS,
    PULLS,
    SNAPSHOTS,
    PathHistory,
    Snapshot,
)
from lore_pipelines.errors import InputError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.sources import Family, Source, get_source, list_sources
from lore_pipelines.stages.stage import Output
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.tracker.records import TRACKER_ITEMS

READER_VERSION = 4


def fingerprint_repositories(home: Home) -> dict[str, str | None]:
    trackers = home.lake.read_versions("tracker_items")
    fingerprints: dict[str, str | None] = {}
    for source in list_sources(home, Family.GIT):
        try:
            repository = _open(source)
        except InputError:
            # Building reports it, and leaves what was read before in place.
            fingerprints[source.name] = None
            continue
        tracker = _find_tracker(home, source, repository)
        depth = repository.is_shallow and repository.ask("rev-list", "--count", "HEAD", "--")
        fingerprints[source.name] = hash_values(
            source, repository.resolve(), depth, tracker, trackers.get(tracker or "")
        )
    return fingerprints


def _open(source: Source) -> Repository:
    repository = Repository.find(Path(source.location))
    if repository is None or repository.root != Path(source.location):
        raise InputError(
            f'The git source "{source.name}" is no longer a repository at {source.location}',
            "What was read from it is kept. Put it back, or run `lore source remove"
            f" {source.name} --kind git`.",
        )
    return repository


def _find_tracker(home: Home, source: Source, repository: Repository) -> str | None:
    trackers = {tracker.name.casefold(): tracker.name for tracker in list_sources(home, Family.TRACKER)}
    remotes = [
        re.sub(r"^(?:\w+://[^/]*/|[^/]*:)|(?:\.git)?/*$", "", url) for url in repository.list_remotes()
    ]
    names = [source.project] if source.project else [*remotes, source.name]
    return next((trackers[name.casefold()] for name in names if name.casefold() in trackers), None)


def collect_sources(home: Home, name: str) -> Output:
    source = get_source(home, name, Family.GIT)
    repository = _open(source)
    head, tracker = repository.resolve(), _find_tracker(home, source, repository)
    summary = Summary(name, head, None, 0, repository.is_shallow, tracker, 0, 0)
    if head is None:
        return Output({SNAPSHOTS: [Snapshot(READER_VERSION, source.location, "", summary)]})

    known = home.lake.read(COMMITS, name) if _is_reusable(home, name) else []
    commits, new_commits = read_history(repository, head, known)
    tree, cache = repository.list_files(head), locate_cache(home, name)
    update_cache(repository, cache, head)
    has_only_grown = bool(known) and len(known) + new_commits == len(commits)
    files, new_files = read_files(
        repository, cache, head, tree, home.lake.read(FILES, name) if has_only_grown else ()
    )
    lineage = Lineage(commits, dict.fromkeys(entry.path for entry in tree))
    documents = {file.path: file.document for file in files if file.document}
    pulls = read_pulls(commits, home.lake.read(TRACKER_ITEMS, tracker) if tracker else ())
    changes = Changes(commits, pulls, Shelf(_list_records(documents), Paths(lineage)))

    tracked = home.lake.read_versions("tracker_items").get(tracker or "")
    setting = hash_values(documents, lineage.list_moves(), tracked)
    is_done = has_only_grown and home.lake.read(SNAPSHOTS, name)[0].setting == setting
    passages, declared = _read_messages(home, name, changes, {c.sha for c in known} if is_done else set())
    summary = replace(summary, date=max(c.authored_at for c in commits).date(), commits=len(commits))
    return Output(
        rows={
            FINDINGS: [*_read_findings(changes, files), *declared],
            PASSAGES: passages,
            SNAPSHOTS: [Snapshot(READER_VERSION, source.location, setting, summary)],
            COMMITS: commits,
            FILES: files,
            PATHS: _list_paths(lineage, files),
            PULLS: list(map(changes.to_item, pulls)),
        },
        counts={"commits_read": new_commits, "files_read": new_files},
        failures=list(_list_failures(source, tracker, tree)),
    )


def _list_records(documents: Mapping[str, str]) -> list[Record]:
    originals = (path for path in documents if not is_translation(path, documents))
    return [record for path in originals for record in read_records(path, documents[path])]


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
    """Not if the last build was cut short, a file of it is lost, or an older Lore made it."""
    receipt = home.lake.read_receipts("decision_sources").get(name)
    tables = (SNAPSHOTS, COMMITS, FILES, PASSAGES, FINDINGS)
    if not receipt or any(
        home.lake.list_partitions(t).get(name) != receipt.sizes.get(t.name) for t in tables
    ):
        return False
    return list(home.lake.read_columns(SNAPSHOTS, ["reader_version"], [name])) == [(READER_VERSION,)]


def _read_messages(
    home: Home, name: str, changes: Changes, done: set[str]
) -> tuple[list[Finding], list[Finding]]:
    """What was made of the commits that are done is kept. The order is that of a first run."""
    passages, declared = changes.read(done)
    if done:
        redone = {f"pr:{pull.number}" for pull in changes.pulls if pull.merge.sha not in done}
        passages += [passage for passage in home.lake.read(PASSAGES, name) if passage.source not in redone]
        findings = (finding for finding in home.lake.read(FINDINGS, name) if finding.source not in redone)
        declared += [finding for finding in findings if finding.kind in (SourceKind.COMMIT, SourceKind.PR)]
    return sorted(passages, key=attrgetter("date", "source")), sorted(
        declared, key=attrgetter("date", "source")
    )


def _read_findings(changes: Changes, files: Sequence[File]) -> Iterator[Finding]:
    shelf, lineage = changes.shelf, changes.shelf.paths.lineage
    citing = [
        (shelf.look_up(number, file.path), file.path) for file in files for number in file.cited_records
    ]
    indexes = {file.path: file.document for file in files if file.document and is_index(file.path)}
    for adr in changes.attach(list(read_adrs(shelf, indexes))):
        yield replace(
            adr, files=tuple(sorted({*adr.files, *(path for key, path in citing if key == adr.key)}))
        )
    yield from code.read_comments(files, shelf)
    yield from code.read_settings(files, lineage)
    yield from code.read_habits(files, lineage)
    yield from code.read_message_habit(changes.commits)
    yield from history.read_reverts(changes)
    yield from history.read_replacements(changes)
    yield from history.read_couplings(changes)
