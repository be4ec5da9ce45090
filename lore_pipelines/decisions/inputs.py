"""What `decision_sources` is made from: a clone's commits, and its tracker's merge requests."""

import re
import shlex
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.decisions.git.blame import locate_cache, update_cache
from lore_pipelines.decisions.git.history import list_history
from lore_pipelines.decisions.git.remotes import find_site
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.errors import InputError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.sources import Family, Source, get_source, list_sources
from lore_pipelines.storage.duck import query
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.tracker.records import ITEM_DIGESTS, TRACKER_ITEMS, EntityType

SOURCE_KEY = "source"
_REQUEST_FACTS = ["state", "author", "url", "merge_commit", "head_commit"]
_REQUEST_DIGESTS = f"""
SELECT
    'pr:' || iid AS key,
    hash(title, body, commits, {", ".join(_REQUEST_FACTS)})::TEXT AS digest,
    false AS is_commit
FROM tracked
"""
_HOST_AND_SUFFIX = re.compile(r"^(?:\w+://[^/]*/|[^/]*:)|(?:\.git)?/*$")


def fingerprint_repositories(home: Home) -> dict[str, str | None]:
    fingerprints: dict[str, str | None] = {}
    for source in list_sources(home, Family.GIT):
        try:
            repository = open_source(source)
        except InputError:
            # `collect_sources` reports this error, and the rows that were stored earlier stay.
            fingerprints[source.name] = None
            continue
        tracker = find_tracker(home, source, repository)
        depth = repository.is_shallow and repository.ask("rev-list", "--count", "HEAD", "--")
        requests, site = tracker and _hash_requests(home, tracker), find_site(repository.remotes)
        facts = (source, repository.resolve(), depth, tracker, requests, site)
        fingerprints[source.name] = hash_values(*facts, *_describe_gaps(repository))
    return fingerprints


def _describe_gaps(repository: Repository) -> list[int]:
    """Returns what changes when a treeless clone gets more trees, and nothing for any other clone."""
    return [len(repository.missing_trees)] if repository.missing_trees else []


def _hash_requests(home: Home, tracker: str) -> str:
    """Hashes what is read of the merge requests. The table's version would change with every comment."""

    def read(table: Table[Any], *columns: str) -> pa.Table:
        rows = home.lake.scan(table, ["entity_type", *columns], [tracker])
        # A comparison with a Python value would make Arrow import pandas, in every sync.
        return rows.filter(compute.starts_with(rows["entity_type"], EntityType.MR.value))

    texts, facts = read(ITEM_DIGESTS, "id", "text"), read(TRACKER_ITEMS, *_REQUEST_FACTS, "commits")
    # A request's commits change only with its head, or when an export first lists them.
    sizes = compute.list_value_length(facts["commits"])
    return hash_values(texts.to_pydict(), facts.select(_REQUEST_FACTS).to_pydict(), sizes.to_pylist())


def find_source(source: Source) -> Repository | None:
    """Returns the repository at a source's location, or None if it is no longer there."""
    repository = Repository.find(Path(source.location))
    return repository if repository and repository.root == Path(source.location).absolute() else None


def open_source(source: Source) -> Repository:
    if (repository := find_source(source)) is None:
        name = shlex.quote(source.name)
        raise InputError(
            f'The git source "{source.name}" is no longer a repository at {source.location}',
            f"If it has moved, run `lore source add git NEW_FOLDER --name {name}`, which keeps its"
            f" corrections. If it is gone, run `lore source remove {name} --kind git`.",
        )
    return repository


def find_tracker(home: Home, source: Source, repository: Repository) -> str | None:
    """Returns the tracker that the source names, or else the one named like a remote or like the source."""
    trackers = {tracker.name.casefold(): tracker.name for tracker in list_sources(home, Family.TRACKER)}
    remotes = [_HOST_AND_SUFFIX.sub("", url) for url in repository.remotes]
    names = [source.project] if source.project else [*remotes, source.name]
    return next((trackers[name.casefold()] for name in names if name.casefold() in trackers), None)


def list_inputs(home: Home, name: str) -> pa.Table:
    """Lists the source itself, its tracker's merge requests as `pr:NUMBER`, and its commits in order."""
    source = get_source(home, name, Family.GIT)
    repository = open_source(source)
    tracker = find_tracker(home, source, repository)
    history = read_history(home, name, repository)
    keys = compute.list_element(compute.split_pattern(history, " ", max_splits=1), 0)
    requests = query(_REQUEST_DIGESTS, tracked=read_requests(home, tracker))
    digest = hash_values(
        source, tracker, repository.is_shallow, find_site(repository.remotes), *_describe_gaps(repository)
    )
    own = pa.table({"key": [SOURCE_KEY], "digest": [digest], "is_commit": [False]})
    commits = pa.table({"key": keys, "digest": history, "is_commit": pa.repeat(True, len(history))})
    return pa.concat_tables([own, requests, commits])


def read_history(home: Home, name: str, repository: Repository) -> pa.Array:
    if (head := repository.resolve()) is None:
        return pa.array([], pa.string())
    update_cache(repository, locate_cache(home, name), head)
    return pa.array(list_history(repository, head, locate_cache(home, name)), pa.string())


def read_requests(home: Home, tracker: str | None) -> pa.Table:
    items = home.lake.scan(TRACKER_ITEMS, TRACKER_ITEMS.schema.names, [tracker] if tracker else [])
    return items.filter(compute.equal(items["entity_type"], EntityType.MR.value))
