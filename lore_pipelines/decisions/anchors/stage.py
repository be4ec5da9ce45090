"""Builds the `decision_anchors` stage. An update reads only the new changes and the files that differ."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import msgspec
import pyarrow as pa

from lore_pipelines.decisions import records
from lore_pipelines.decisions.anchors import locator
from lore_pipelines.decisions.anchors.imprints import hash_line, rank_path
from lore_pipelines.decisions.anchors.listing import Listing
from lore_pipelines.decisions.anchors.marks import Imprint
from lore_pipelines.decisions.anchors.reader import Change, read_imprint
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.parsers.trailers import list_named_decisions
from lore_pipelines.decisions.records import FINDINGS, FOOTPRINTS, IMPRINTS, LINES, FileLines, Footprint
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.progress import track
from lore_pipelines.stages.stage import Changes, Output
from lore_pipelines.storage.arrow_rows import drop_rows, keep_rows
from lore_pipelines.storage.duck import query
from lore_pipelines.storage.receipt import Failure

_FILES_IN_MEMORY = 256
_THREADS = 3


def fingerprint_findings(home: Home) -> dict[str, str | None]:
    extracted = home.lake.read_versions("extracted_decisions", records.EXTRACTED)
    settled = home.lake.read_versions("decision_threads", records.THREAD_FINDINGS)
    return {
        name: hash_values(version, extracted.get(name), settled.get(name))
        for name, version in home.lake.read_versions("decision_sources").items()
    }


def _run(name: str, **inputs: object) -> pa.Table:
    return query(Path(__file__).with_name(f"{name}.sql").read_text(encoding="utf-8"), **inputs)


@dataclass(frozen=True)
class _Place:
    former: str | None
    """The marks' path for the file, or None if it is only one to which lines may have moved."""
    path: str
    blob: str


def build_anchors(home: Home, name: str, changes: Changes | None = None) -> Output:
    """With `changes`, it keeps the stored rows whose inputs are the same."""
    lake, reused = home.lake, [name] if changes else []
    snapshot = lake.read(records.SNAPSHOTS, name)[0]
    location = snapshot.location
    if not (repository := Repository.find(Path(location))):
        # `decision_sources` reports the missing repository. The graph is made from what is stored.
        return Output(
            failures=[Failure(name, f"its lines cannot be followed without {location}", transient=True)]
        )
    stored = {table: lake.scan(table, table.schema.names, reused) for table in (IMPRINTS, LINES, FOOTPRINTS)}
    commits = lake.read_arrow(records.COMMITS, name, ["sha", "parents", "changes", "message"])
    commits = commits.append_column("position", pa.array(range(len(commits)), pa.int64()))
    paths = lake.read_arrow(records.PATHS, name, ["path", "former_paths"])
    columns = ["key", "source", "title", "commits", "files"]
    tables = (FINDINGS, records.EXTRACTED, records.THREAD_FINDINGS)
    findings = pa.concat_tables(lake.scan(table, columns, [name]) for table in tables)

    wanted = _run(
        "changes",
        findings=findings,
        commits=commits,
        paths=paths,
        keepers=_list_keepers(commits),
        is_shallow=snapshot.summary.shallow,
    )
    imprints, failures = _update_imprints(repository, name, wanted, stored[IMPRINTS])
    lines = _update_lines(repository, lake.read_arrow(records.FILES, name, ["path", "blob"]), stored[LINES])
    places = _run("places", imprints=imprints, lines=lines, commits=commits, paths=paths)
    footprints = _update_footprints(repository, imprints, places, stored[FOOTPRINTS])
    footprints = _run("successors", footprints=footprints, imprints=imprints, commits=commits)
    return Output(
        {FOOTPRINTS: FOOTPRINTS.to_arrow(footprints), IMPRINTS: imprints, LINES: lines}, failures=failures
    )


def _list_keepers(commits: pa.Table) -> pa.Table:
    """Returns a row for each decision that a commit's `Keeps:` line names."""
    naming = query("FROM commits WHERE len(parents) = 1 AND message ILIKE '%keeps%DEC-%'", commits=commits)
    rows = [
        {"id": id, "sha": row["sha"], "position": row["position"]}
        for row in naming.to_pylist()
        for relation, id in list_named_decisions(row["message"])
        if relation is None
    ]
    return pa.Table.from_pylist(
        rows, pa.schema({"id": pa.string(), "sha": pa.string(), "position": pa.int64()})
    )


def _update_imprints(
    repository: Repository, name: str, wanted: pa.Table, stored: pa.Table
) -> tuple[pa.Table, list[Failure]]:
    missing = msgspec.convert(drop_rows(wanted, "basis", stored["basis"]).to_pylist(), list[Change])
    # Half the time goes on waiting for git, which threads can do side by side.
    with ThreadPoolExecutor(_THREADS) as pool:
        made = list(
            track(pool.map(partial(read_imprint, repository), missing), "anchoring decisions", len(missing))
        )
    unreadable = sum(each.is_unread for each in made)
    reason = f"git lacks the content of {unreadable:,} changes, so their decisions are not tied to lines"
    rows = pa.concat_tables(map(IMPRINTS.to_arrow, (keep_rows(stored, "basis", wanted["basis"]), made)))
    return rows.sort_by("key"), [Failure(name, reason)] if unreadable else []


def _update_lines(repository: Repository, files: pa.Table, stored: pa.Table) -> pa.Table:
    missing = query("FROM files ANTI JOIN stored USING (path, blob)", files=files, stored=stored).to_pydict()
    contents = zip(
        track(missing["path"], "reading lines"),
        missing["blob"],
        repository.read_blobs(missing["blob"]),
        strict=True,
    )
    made = [
        FileLines(
            path,
            blob,
            rank_path(path),
            tuple(sorted(set(map(hash_line, Listing(path, content).lines)))),
        )
        for path, blob, content in contents
    ]
    kept = query("FROM stored SEMI JOIN files USING (path, blob)", files=files, stored=stored)
    return pa.concat_tables(map(LINES.to_arrow, (kept, made))).sort_by("path")


def _update_footprints(
    repository: Repository, imprints: pa.Table, places: pa.Table, stored: pa.Table
) -> pa.Table:
    @lru_cache(_FILES_IN_MEMORY)
    def read(path: str, blob: str) -> Listing:
        return Listing(path, next(repository.read_blobs([blob])))

    missing = drop_rows(places, "basis", stored["basis"]).to_pylist()
    by_key = {
        each.key: each
        for each in IMPRINTS.to_records(keep_rows(imprints, "key", [row["key"] for row in missing]))
    }
    made = [
        _make_footprint(by_key[row["key"]], row["basis"], msgspec.convert(row["places"], list[_Place]), read)
        for row in track(missing, "following lines")
    ]
    return pa.concat_tables(map(FOOTPRINTS.to_arrow, (keep_rows(stored, "basis", places["basis"]), made)))


def _make_footprint(
    imprint: Imprint, basis: str, places: Sequence[_Place], read: Callable[[str, str], Listing]
) -> Footprint:
    if imprint.is_unread:
        return Footprint(imprint.key, basis, None, (), is_unread=True)
    listings = {place.path: read(place.path, place.blob) for place in places}
    homes = {place.former: listings[place.path] for place in places if place.former}
    sightings = locator.locate_marks(imprint.marks, homes, list(listings.values()))
    is_gone = locator.is_gone(imprint, sightings, homes)
    share = round(locator.measure_share(imprint.marks, sightings), 2) if imprint.marks else None
    footprint = Footprint(imprint.key, basis, share, tuple(listings), is_gone)
    if is_gone:
        return footprint
    return replace(
        footprint, spans=locator.list_spans(sightings), moved_to=locator.list_destinations(sightings, homes)
    )
