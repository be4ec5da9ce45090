"""The tool that explains why code is as it is."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from lore_pipelines.decisions.graph import Item
from lore_pipelines.decisions.queries.cards import open_graph
from lore_pipelines.decisions.queries.trail import LineCommit, Trail
from lore_pipelines.decisions.queries.why import ask_why
from lore_pipelines.home import Home
from lore_pipelines.mcp.ask import describe_passage
from lore_pipelines.mcp.decisions import Repo, cite_decision, describe_decision
from lore_pipelines.mcp.fields import SHORT_ID, Answer, Limit, cut, pick, take

Target = Annotated[str, Field(description="FILE, FILE:LINE[-LINE], a function, a hash, a DEC- ID or words.")]

_ORIGIN_WORDS = 800
_LATER_WORDS = 160


@dataclass(frozen=True)
class WhyTools:
    home: Home

    def why(self, target: Target, repo: Repo = None, limit: Limit = 5) -> Answer:
        """Explains why code is as it is. Returns the decisions behind it, best match first, with reasons,
        rejected alternatives and sources. For lines, it adds their comment, the commit that brought their
        behaviour (`origin`) with its pull request and discussion, and later changes. For words, it adds the
        passages of the repository and its tracker that answer them."""
        why = ask_why(open_graph(self.home, repo), target, limit)
        later = [_describe_change(commit, _LATER_WORDS) for commit in why.list_later_changes()]
        return {
            "repository": why.repository,
            "code": cut(why.code, 160),
            "comment": cut(why.comment),
            "origin": why.origin and _describe_change(why.origin, _ORIGIN_WORDS),
            **(take("later_changes", later, limit) if later else {}),
            "decisions": list(map(describe_decision, why.decisions)),
            "more_decisions": why.total - len(why.decisions) or None,
            "passages": list(map(describe_passage, why.passages)) or None,
            "history": list(map(_describe_trail, why.trails)) or None,
            "conventions": list(map(cite_decision, why.conventions[:limit])) or None,
            "notes": why.notes or None,
        }


def _describe_change(commit: LineCommit, length: int) -> Answer:
    facts = pick(commit, "change", "subject", "author", "date", "url")
    return {"sha": commit.sha[:SHORT_ID], **facts, "body": cut(commit.body, length) or None}


def _describe_trail(trail: Trail) -> Answer:
    commit, thread = trail.commit, trail.thread
    return {
        "from_line": min(trail.lines, default=None),
        "commit": {
            "sha": commit.sha[:SHORT_ID],
            **pick(commit, "subject", "author", "date"),
            "body": None if trail.decisions else cut(commit.body),
        },
        "pull_request": trail.pull_request and _cite_item(trail.pull_request),
        "issues": list(map(_cite_item, trail.issues)),
        "links": [pick(link, "label", "url") for link in trail.links] or None,
        "thread": thread and {"said": cut(thread.summary), **pick(thread, "analysis_type", "actor", "url")},
        "mail": [{"id": each.id[:SHORT_ID], "subject": each.title} for each in trail.mail],
    }


def _cite_item(item: Item) -> Answer:
    return pick(item, "ref", "title", "url")
