"""Follows a commit to its pull request, its issues, the deciding thread and the mail that cites them."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lore_pipelines.decisions.git.history import Commit, look_up_commits
from lore_pipelines.decisions.git.remotes import find_site, make_commit_url, make_item_url
from lore_pipelines.decisions.graph import Decision, Item, Thread
from lore_pipelines.decisions.queries.cards import IndexedGraph
from lore_pipelines.decisions.queries.references import Reference, find_references
from lore_pipelines.decisions.tracing.changes import Change
from lore_pipelines.decisions.tracing.origins import Step
from lore_pipelines.search.queries import Filters, Result, search_index

_MOST_MAIL = 5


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
    """False if it only moved, renamed, reworded, annotated or formatted the lines."""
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
    links: tuple[Reference, ...] = ()
    """What the commit and its merge name besides `pull_request` and `issues`, since no tracker has it."""


def summarise_commit(graph: IndexedGraph, commit: Commit) -> CommitSummary:
    site = find_site(graph.repository.remotes)
    return CommitSummary(
        sha=commit.sha,
        subject=commit.subject,
        body=commit.message.partition("\n")[2].strip(),
        author=commit.author,
        date=commit.authored_at.date(),
        url=site and make_commit_url(site, commit.sha),
        references=find_references(commit.message, site),
    )


def summarise_step(graph: IndexedGraph, step: Step) -> LineCommit:
    return LineCommit(
        **vars(summarise_commit(graph, step.commit)),
        change=step.change,
        matters=step.change.matters,
        path=step.path,
        line=step.line,
        code=step.code,
    )


def follow_commit(
    graph: IndexedGraph, commit: Commit, decisions: Sequence[Decision], lines: Sequence[int] = ()
) -> Trail:
    summary = summarise_commit(graph, commit)
    pull = next(iter(graph.find_items(commit.sha)), None)
    references = summary.references
    if pull:
        pull, references = _link_pull(graph, pull, references)
    named = [f"issue:{each.number}" for each in references if each.label.startswith("#")]
    refs = list(dict.fromkeys([*(pull.issues if pull else ()), *named]))
    issues = sorted(graph.find_items(*refs), key=lambda issue: refs.index(issue.ref))
    items = [*issues, *([pull] if pull else [])]
    threads = [item.thread for item in items if item.thread]
    own = [decision for decision in decisions if commit.sha in decision.commits]
    known = {item.ref for item in items}
    return Trail(
        lines=tuple(lines),
        commit=summary,
        pull_request=pull and replace(pull, files=()),
        issues=tuple(issues),
        thread=min(threads, key=lambda thread: (not thread.is_verdict, -thread.confidence), default=None),
        mail=_find_mail(graph, list(_list_citations(graph.summary.tracker, commit.sha, items, own))),
        decisions=tuple(decision.id for decision in own),
        links=tuple(each for each in references if each.ref not in known),
    )


def _link_pull(
    graph: IndexedGraph, pull: Item, references: Sequence[Reference]
) -> tuple[Item, tuple[Reference, ...]]:
    """Gives a pull request that no tracker has its address, and adds the issues that its merge closes."""
    repository, site = graph.repository, find_site(graph.repository.remotes)
    merges = look_up_commits(
        repository, [sha for sha in pull.commits[-1:] if not pull.url and repository.resolve(sha)]
    )
    named = [each for merge in merges for each in find_references(merge.message, site)]
    if site and not pull.url:
        url = next((each.url for each in named if each.ref == pull.ref), None)
        pull = replace(pull, url=url or make_item_url(site, "pr", pull.number))
    closed = (each for each in named if each.is_closed_by_commit)
    return pull, tuple({each.label: each for each in (*references, *closed)}.values())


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
