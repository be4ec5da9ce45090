"""Finds which commit reverts which, and which commits are undone at HEAD."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from lore_pipelines.decisions.commit_log import CommitLog
from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.parsers.messages import PULL_SUFFIX
from lore_pipelines.decisions.parsers.revert_claims import VERB, RevertClaim, parse_reverts
from lore_pipelines.decisions.records import Revert
from lore_pipelines.storage.duck import query

REVERTED_SUBJECT = re.compile(r'(?:revert|reapply):? "?(.+?)"?$', re.I)
_QUOTED_PULL = re.compile(r'Revert "(?:Merge (?:pull request )?#(\d{1,9})\b.*|[^"]* \(#(\d{1,9})\))"')
_PULLS_WITH = "SELECT commits FROM pulls WHERE list_has_any(commits, $shas::TEXT[])"


@dataclass(frozen=True)
class Reversal:
    target: Commit
    revert: Commit
    is_partial: bool = False


def match_reverted_subject(commit: Commit) -> str | None:
    quoted = REVERTED_SUBJECT.match(PULL_SUFFIX.sub("", commit.subject))
    return PULL_SUFFIX.sub("", quoted[1]) if quoted else None


def find_reverting(log: CommitLog, numbers: Iterable[int]) -> list[Commit]:
    """Returns the commits that say they revert one of these pull requests."""
    wanted = set(numbers)
    reverts = log.search(VERB) if wanted else ()
    return [c for c in reverts if any(claim.number in wanted for claim in parse_reverts(c.message))]


class RevertFinder:
    """`pulls` has the rows of `repository_pulls`, and `site` is the repository's home page if it has one."""

    def __init__(self, log: CommitLog, pulls: pa.Table, site: str | None) -> None:
        self._log, self._pulls, self._site = log, pulls, site

    @cached_property
    def _pull_rows(self) -> dict[str, int]:
        return {ref: row for row, ref in enumerate(self._pulls["ref"].to_pylist())}

    def _list_pull_commits(self, number: int, revert: Commit) -> list[Commit]:
        """Returns a pull request's merge, or all its commits if it was squashed or rebased."""
        row = self._pull_rows.get(f"pr:{number}")
        commits = self._log.select([] if row is None else self._pulls["commits"][row].as_py())
        if not commits or self._log.positions[commits[-1].sha] >= self._log.positions[revert.sha]:
            return []
        return commits[-1:] if len(commits[-1].parents) > 1 else commits

    def _resolve(self, claim: RevertClaim, revert: Commit) -> list[Commit]:
        if claim.number is None:
            return list(filter(None, [self._log.find(claim.sha or "")]))
        # The owner is left out of the comparison, as a fork and a transfer change it.
        names = {path.rpartition("/")[2].casefold() for path in (claim.project, self._site) if path}
        return self._list_pull_commits(claim.number, revert) if len(names) < 2 else []

    def _find_named(self, revert: Commit) -> list[Reversal]:
        found: dict[str, Reversal] = {}
        for claim in parse_reverts(revert.message):
            for target in self._resolve(claim, revert):
                # "Revert the timeout of abc1234. This reverts commit abc1234." leaves nothing of it.
                if target.sha not in found or not claim.is_partial:
                    found[target.sha] = Reversal(target, revert, claim.is_partial)
        return list(found.values())

    def pair(self, commits: Sequence[Commit]) -> Iterator[Reversal]:
        """Yields the commits' reverts. A target that is named only by its subject must be in `commits`."""
        by_subject: dict[str, Commit] = {}
        for commit in commits:
            if len(commit.parents) < 2:
                found = self._find_named(commit)
                if not found and (quoted := match_reverted_subject(commit)) in by_subject:
                    found = [Reversal(by_subject[quoted], commit)]
                if not found and (pull := _QUOTED_PULL.match(commit.subject)):
                    targets = self._list_pull_commits(int(pull[1] or pull[2]), commit)
                    found = [Reversal(target, commit) for target in targets]
                yield from found
            by_subject[PULL_SUFFIX.sub("", commit.subject)] = commit

    def list_undone(self) -> list[Revert]:
        """Returns the commits whose revert still stands. A partial revert does not count.

        Reverting a pull request's merge undoes its commits, and reverting all its commits undoes its merge.
        """
        log = self._log
        reverts = log.search(VERB, "reapply")
        subjects = (match_reverted_subject(commit) for commit in reverts if not self._find_named(commit))
        known = [*reverts, *log.search_subjects(set(filter(None, subjects)))]
        found = self.pair(log.select(commit.sha for commit in known))
        pairs = [(each.target, each.revert) for each in found if not each.is_partial]
        if not pairs:
            return []
        rows = query(_PULLS_WITH, pulls=self._pulls, shas=[target.sha for target, _ in pairs])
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
