"""The commits and the changelogs of a repository, as two sections of the search index."""

from collections.abc import Iterator
from datetime import UTC, datetime, time

import pyarrow as pa

from lore_pipelines.decisions import records
from lore_pipelines.decisions.git.remotes import make_commit_url, make_file_url
from lore_pipelines.decisions.records import COMMITS
from lore_pipelines.home import Home
from lore_pipelines.search.section import REVERT_CARD, Card, Entry, Standing
from lore_pipelines.storage.arrow_rows import keep_rows
from lore_pipelines.storage.duck import query

# A commit's hash covers its message, so the digest has only what later commits or the tracker can change.
_KEYS = """
WITH merged AS (
    SELECT sha, min($project || '!' || ref[4:]) AS request
    FROM (SELECT ref, unnest(commits) AS sha FROM pulls) GROUP BY sha
), undone AS (
    SELECT request, true AS is_request_undone FROM merged LEFT JOIN reverts USING (sha)
    GROUP BY request HAVING count(reverted_by) = count(*)
)
SELECT
    sha AS key, request, reverted_by, is_request_undone,
    hash(request, reverted_by, is_request_undone, $site::TEXT) AS digest
FROM commits LEFT JOIN merged USING (sha) LEFT JOIN reverts USING (sha) LEFT JOIN undone USING (request)
"""
_COLUMNS = ("sha", "message", "author", "authored_at")


def read_project(home: Home, name: str) -> str:
    """Returns what the IDs of a repository's pull requests start with: its tracker's name, or its own."""
    return next((each.summary.tracker for each in home.lake.read(records.SNAPSHOTS, name)), None) or name


def _read_site(home: Home, name: str) -> str | None:
    return next((site.url for site in home.lake.read(records.SITES, name)), None)


def list_commit_keys(home: Home, name: str) -> pa.Table:
    return query(
        _KEYS,
        commits=home.lake.scan(COMMITS, ["sha"], [name]),
        pulls=home.lake.scan(records.PULLS, ["ref", "commits"], [name]),
        reverts=home.lake.read_arrow(records.REVERTS, name),
        project=read_project(home, name),
        site=_read_site(home, name),
    )


def read_commits(home: Home, name: str, shas: frozenset[str]) -> Iterator[tuple[str, Entry | Card]]:
    site = _read_site(home, name)
    fates = {row["key"]: row for row in keep_rows(list_commit_keys(home, name), "key", shas).to_pylist()}
    rows = home.lake.read_arrow(COMMITS, name, _COLUMNS, ("sha", shas))
    for sha, message, author, authored_at in COMMITS.to_tuples(rows, _COLUMNS):
        subject, _, body = message.partition("\n")
        request, reverted_by = fates[sha]["request"], fates[sha]["reverted_by"]
        entry = Entry(
            kind="commit",
            id=sha,
            title=subject.strip(),
            text=body.strip(),
            author=author,
            date=authored_at,
            project=name,
            url=site and make_commit_url(site, sha),
            story=(request,) if request else (),
            standing=Standing.REVERTED if reverted_by else Standing.IN_FORCE,
            replaced_by=reverted_by,
        )
        yield sha, entry
        if fates[sha]["is_request_undone"]:
            yield sha, Card(REVERT_CARD, request, reverted_by)


def read_changelogs(home: Home, name: str) -> Iterator[Entry]:
    site = _read_site(home, name)
    for release in home.lake.read(records.RELEASES, name):
        yield Entry(
            kind="changelog",
            id=f"{name}:{release.path}#{release.version}",
            title=f"{release.path} {release.version}",
            text=release.text,
            date=datetime.combine(release.date, time(), UTC) if release.date else None,
            project=name,
            url=site and f"{make_file_url(site, release.path)}#{release.anchor}".removesuffix("#"),
        )
