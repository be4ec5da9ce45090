"""Finds which commit reverts which, and which commits are undone at HEAD."""

import re
from collections.abc import Iterator, Sequence

import pyarrow as pa

from lore_pipelines.decisions.commit_log import CommitLog
from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.parsers.messages import PULL_SUFFIX
from lore_pipelines.decisions.records import Revert
from lore_pipelines.storage.duck import query

REVERTED_SUBJECT = re.compile(r'(?:revert|reapply):? "?(.+?)"?$', re.I)
_REVERTED = re.compile(r"(?:^|\. )(?:This )?reverts commits? ([0-9a-f]{7,64})", re.I | re.M)
_PULLS_WITH = "SELECT commits FROM pulls WHERE list_has_any(commits, $shas::TEXT[])"


def match_reverted_subject(commit: Commit) -> str | None:
    quoted = REVERTED_SUBJECT.match(PULL_SUFFIX.sub("", commit.subject))
    return PULL_SUFFIX.sub("", quoted[1]) if quoted else None


def _find_named(log: CommitLog, commit: Commit) -> list[Commit]:
    # The substring test saves time, since a full build runs this over the whole history.
    named = _REVERTED.findall(commit.message) if "reverts" in commit.message.lower() else ()
    return list(filter(None, map(log.find, named)))


def pair_reverts(log: CommitLog, commits: Sequence[Commit]) -> Iterator[tuple[Commit, Commit]]:
    """Yields each reverted commit with its revert. One that is named only by subject must be in `commits`."""
    by_subject: dict[str, Commit] = {}
    for commit in commits:
        targets = _find_named(log, commit)
        if not targets and (quoted := match_reverted_subject(commit)) in by_subject:
            targets = [by_subject[quoted]]
        by_subject[PULL_SUFFIX.sub("", commit.subject)] = commit
        if len(commit.parents) < 2:
            yield from ((target, commit) for target in targets)


def list_undone(log: CommitLog, pulls: pa.Table) -> list[Revert]:
    """Returns the commits whose revert still stands. `pulls` has the rows of `repository_pulls`.

    Reverting a pull request's merge undoes its commits, and reverting all its commits undoes its merge.
    """
    reverts = log.search("revert", "reapply")
    subjects = (match_reverted_subject(commit) for commit in reverts if not _find_named(log, commit))
    known = [*reverts, *log.search_subjects(set(filter(None, subjects)))]
    pairs = list(pair_reverts(log, log.select(commit.sha for commit in known)))
    if not pairs:
        return []
    rows = query(_PULLS_WITH, pulls=pulls, shas=[target.sha for target, _ in pairs])
    merged = {shas[-1]: shas for shas in rows["commits"].to_pylist()}
    undone: dict[str, str] = {}
    # The newest come first, so that a revert that was itself reverted undoes nothing.
    for target, revert in reversed(pairs):
        if revert.sha not in undone:
            shas = merged.get(target.sha, ()) if len(target.parents) > 1 else ()
            undone |= dict.fromkeys({target.sha, *shas} - {revert.sha}, revert.sha)
    for merge, (*own, _) in merged.items():
        if own and all(sha in undone for sha in own) and len(log.select([merge])[0].parents) > 1:
            undone.setdefault(merge, undone[own[-1]])
    return [Revert(*pair) for pair in sorted(undone.items())]
