"""Finds the pull requests that new commits or a changed tracker touch, without reading the others."""

from collections.abc import Collection, Sequence

import pyarrow as pa

from lore_pipelines.decisions.commit_log import CommitLog
from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.parsers.pulls import PullRequest, find_pulls
from lore_pipelines.storage.duck import query
from lore_pipelines.tracker.records import TRACKER_ITEMS

_ABOUT = """
FROM tracked WHERE iid IN $numbers::BIGINT[] OR merge_commit IN $shas::TEXT[] OR head_commit IN $shas::TEXT[]
"""


def find_changed_pulls(
    log: CommitLog,
    new: Sequence[Commit],
    stored: pa.Table,
    tracked: pa.Table,
    edited: Collection[str],
    reread: Collection[str],
) -> tuple[list[PullRequest], set[str]]:
    """Returns the pull requests to read, and the refs of the stored ones that they replace or that are gone.

    `tracked` has the tracker's merge requests, and `edited` the stage's keys that changed. `reread` has
    the hashes of older commits whose pull requests must be read again.
    """
    known = set(stored["ref"].to_pylist())
    if not reread and _is_continuation(log, new):
        numbers, shas = [pull.number for pull in find_pulls(new, ())], [commit.sha for commit in new]
        items = query(_ABOUT, tracked=tracked, numbers=numbers, shas=shas)
        pulls = find_pulls(new, TRACKER_ITEMS.to_records(items))
        refs = {pull.ref for pull in pulls}
        if known.isdisjoint({*refs, *edited}) and not _has_merged(log, tracked, set(edited) - refs):
            return pulls, set()
    # Older commits may belong to other pull requests than before, which only the whole history shows.
    before = dict(zip(stored["ref"].to_pylist(), map(tuple, stored["commits"].to_pylist()), strict=True))
    pulls = find_pulls(log.select(log.shas), TRACKER_ITEMS.to_records(tracked))
    same = {
        pull.ref
        for pull in pulls
        if pull.shas == before.get(pull.ref) and pull.ref not in edited
        if not any(sha in reread for sha in pull.shas)
    }
    return [pull for pull in pulls if pull.ref not in same], known - same


def _is_continuation(log: CommitLog, new: Sequence[Commit]) -> bool:
    """Tells whether first parents lead from HEAD to the previous HEAD. Then no new merge has old commits."""
    parents = {commit.sha: commit.parents for commit in new}
    sha = log.shas[-1]
    while parents.get(sha):
        sha = parents[sha][0]
    return sha == next(old for old in reversed(log.shas) if old not in parents)


def _has_merged(log: CommitLog, tracked: pa.Table, refs: Collection[str]) -> bool:
    """Tells whether the tracker says that one of the pull requests was merged into this history."""
    sql = "SELECT merge_commit, head_commit FROM tracked WHERE state = 'merged' AND 'pr:' || iid IN $refs"
    rows = query(sql, tracked=tracked, refs=list(refs)).to_pylist() if refs else []
    return any(sha in log.positions for row in rows for sha in row.values())
