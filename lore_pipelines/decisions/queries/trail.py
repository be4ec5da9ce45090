"""Follows a commit to its pull request, its issues, the deciding thread and the mail that cites them."""

import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.graph import Decision, Item, Thread
from lore_pipelines.decisions.queries.cards import IndexedGraph
from lore_pipelines.decisions.tracing.changes import Change
from lore_pipelines.search.queries import Filters, Result, search_index

_MOST_MAIL = 5


@dataclass(frozen=True)
class Reference:
    """An issue or a pull request that a commit's message names."""

    label: str
    """As it is written: `#7`, `!7` or `acme/shop#7`."""
    kind: str
    """`issue` or `pr`. On GitHub, an issue's address also opens a pull request with that number."""
    number: int
    is_closed_by_commit: bool
    url: str | None


@dataclass(frozen=True)
class CommitSummary:
    sha: str
    subject: str
    body: str
    author: str
    date: datetime.date
    url: str | None = None
    references: tuple[Reference, ...] = ()


@dataclass(frozen=True, kw_only=True)
class LineCommit(CommitSummary):
    """A commit in the history of some lines."""

    change: Change
    matters: bool
    """False if it only moved, renamed, annotated or formatted the lines."""
    path: str
    """The file in which it left the lines."""
    line: int
    code: str
    """The first of the lines that it touched, as it left it."""


@dataclass(frozen=True)
class Trail:
    lines: tuple[int, ...]
    """The lines in question that this commit wrote."""
    commit: CommitSummary
    pull_request: Item | None
    issues: tuple[Item, ...]
    thread: Thread | None
    """The best thread of the issues and the pull request: one that states a decision, if any does."""
    mail: tuple[Result, ...]
    decisions: tuple[str, ...]


def follow_commit(
    graph: IndexedGraph, commit: Commit, decisions: Sequence[Decision], lines: Sequence[int] = ()
) -> Trail:
    pull = next(iter(graph.find_items(commit.sha)), None)
    named = [f"issue:{number}" for number in re.findall(r"(?<![\w/])#(\d+)", commit.message)]
    refs = list(dict.fromkeys([*(pull.issues if pull else ()), *named]))
    issues = sorted(graph.find_items(*refs), key=lambda issue: refs.index(issue.ref))
    items = [*issues, *([pull] if pull else [])]
    threads = [item.thread for item in items if item.thread]
    own = [decision for decision in decisions if commit.sha in decision.commits]
    body = commit.message.partition("\n")[2].strip()
    return Trail(
        lines=tuple(lines),
        commit=CommitSummary(commit.sha, commit.subject, body, commit.author, commit.authored_at.date()),
        pull_request=pull and replace(pull, files=()),
        issues=tuple(issues),
        thread=min(threads, key=lambda thread: (not thread.is_verdict, -thread.confidence), default=None),
        mail=_find_mail(graph, list(_list_citations(graph.summary.tracker, commit.sha, items, own))),
        decisions=tuple(decision.id for decision in own),
    )


def _list_citations(
    project: str | None, sha: str, items: Sequence[Item], decisions: Sequence[Decision]
) -> Iterator[str]:
    """Yields the ways to cite the change. A bare `#9` or an all-digit hash is too ambiguous to count."""
    yield from (sha[:length] for length in (7, 8, 9, 10, 12, len(sha)) if not sha[:length].isdigit())
    yield from (id for decision in decisions for id in (decision.id, *decision.aliases))
    for item in items:
        if item.url:
            yield item.url.partition("://")[2]
        if project:
            yield f"{project}#{item.number}"


def _find_mail(graph: IndexedGraph, citations: Sequence[str]) -> tuple[Result, ...]:
    """Returns the mail whose own text has a citation, leaving out replies that only quote one."""
    query = " ".join(f'"{citation}"' for citation in citations)
    found = search_index(graph.home, query, Filters(kinds=["mail"]), _MOST_MAIL, any_word=True)
    citing = (mail for mail in found if mail.matched_in != "quoted")
    return tuple(sorted(citing, key=lambda mail: mail.date or ""))
