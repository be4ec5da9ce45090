"""Finds which commits came in with which pull request, from merge messages and from the tracker."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.parsers.messages import PULL_SUFFIX
from lore_pipelines.tracker.records import EntityType, State, TrackerItem

_MERGES = [
    re.compile(pattern, re.S)
    for pattern in (
        r"Merge (?:pull request |[\w./-]*)#(?P<number>\d+): (?P<title>[^\n]*)"
        r"(?:.*?\nPull request description:\n(?P<body>.*))?",
        r"Merge pull request #(?P<number>\d+)[^\n]*\s*(?P<title>(?![0-9a-f]{7} )[^\n]*|)(?P<body>.*)",
        r"Merge branch (?:[^\n]*+\s*+|[^\n]*(?=See merge request \S*!\d))"
        r"(?P<title>[^\n]*?)(?P<body>\n.*|)See merge request \S*!(?P<number>\d+)",
        r"Merged in \S+ \(pull request #(?P<number>\d+)\)\s*(?P<title>[^\n]*)(?P<body>.*)",
        r"Merged PR (?P<number>\d+): (?P<title>[^\n]*)(?P<body>.*)",
    )
]


@dataclass
class PullRequest:
    number: int
    title: str
    body: str
    merge: Commit
    """The merge commit, or the last commit if the pull request was squashed or rebased."""
    author: str | None = None
    url: str | None = None
    commits: list[Commit] = field(default_factory=list)
    """The commits other than merges, oldest first."""

    @property
    def ref(self) -> str:
        return f"pr:{self.number}"

    @property
    def date(self) -> date:
        return self.merge.authored_at.date()

    @property
    def shas(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(commit.sha for commit in [*self.commits, self.merge]))


def find_pulls(commits: Sequence[Commit], items: Iterable[TrackerItem]) -> list[PullRequest]:
    if not commits:
        return []
    by_sha = {commit.sha: commit for commit in commits}
    pulls = {pull.number: pull for pull in map(_parse_merge, reversed(commits)) if pull}
    owners: dict[str, PullRequest] = {}
    for item in items:
        if item.entity_type is EntityType.MR and (merge := _find_merge(item, pulls, by_sha)):
            pulls[item.iid] = pull = PullRequest(
                item.iid, item.title, item.body, merge, item.author, item.url
            )
            owners.update(dict.fromkeys(_list_rebased(item, merge, by_sha), pull))
    merges = {pull.merge.sha: pull for pull in pulls.values()}
    owners = {**dict(_find_owners(commits[-1], by_sha, merges)), **owners, **merges}
    for commit in commits:
        if commit.sha in owners and len(commit.parents) < 2:
            owners[commit.sha].commits.append(commit)
    for pull in pulls.values():
        first = next(iter(pull.commits), pull.merge)
        pull.author, pull.title = pull.author or first.author, pull.title or first.subject
    return sorted(pulls.values(), key=lambda pull: pull.number)


def _parse_merge(commit: Commit) -> PullRequest | None:
    if commit.message.startswith("Merge"):
        for pattern in _MERGES:
            if found := pattern.match(commit.message):
                body = (found["body"] or "").partition("\nACKs for ")[0].partition("\nTree-SHA512")[0]
                return PullRequest(
                    int(found["number"]), found["title"].strip(), textwrap.dedent(body), commit
                )
    if squashed := PULL_SUFFIX.search(commit.subject):
        return PullRequest(int(squashed[1]), commit.subject[: squashed.start()], "", commit)
    return None


def _find_merge(
    item: TrackerItem, pulls: Mapping[int, PullRequest], by_sha: Mapping[str, Commit]
) -> Commit | None:
    if item.iid in pulls:
        return pulls[item.iid].merge
    if item.state is not State.MERGED:
        return None
    return by_sha.get(item.merge_commit or "") or by_sha.get(item.head_commit or "")


def _list_rebased(item: TrackerItem, last: Commit, by_sha: Mapping[str, Commit]) -> Iterator[str]:
    """Yields the commits of a rebased pull request, which have new hashes but the old subjects."""
    subjects = {commit.message.partition("\n")[0].strip() for commit in item.commits}
    commit: Commit | None = last
    while commit and len(commit.parents) == 1 and commit.subject in subjects:
        subjects.remove(commit.subject)
        yield commit.sha
        commit = by_sha.get(commit.parents[0])


def _find_owners(
    head: Commit, by_sha: Mapping[str, Commit], merges: Mapping[str, PullRequest]
) -> Iterator[tuple[str, PullRequest]]:
    """Yields each merged commit with its pull request.

    The walk follows first parents first, so a commit that is first seen behind a second parent came in with
    that merge.
    """
    seen = set()
    waiting: list[tuple[str, PullRequest | None]] = [(head.sha, None)]
    while waiting:
        sha, owner = waiting.pop()
        if sha in seen or sha not in by_sha:
            continue
        seen.add(sha)
        if owner:
            yield sha, owner
        parents = by_sha[sha].parents
        waiting += [(parent, merges.get(sha, owner)) for parent in parents[1:]]
        waiting += [(parent, owner) for parent in parents[:1]]
