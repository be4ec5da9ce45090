"""The tools that query a repository's decision graph."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from lore_pipelines.decisions.graph import Decision, Item
from lore_pipelines.decisions.queries.cards import open_graph
from lore_pipelines.decisions.queries.check import check_change, read_diff, read_plan
from lore_pipelines.decisions.queries.impact import find_impact
from lore_pipelines.decisions.queries.trail import Trail
from lore_pipelines.decisions.queries.why import ask_why
from lore_pipelines.errors import UsageError
from lore_pipelines.home import Home
from lore_pipelines.mcp.ask import describe_passage
from lore_pipelines.mcp.fields import SHORT_ID, Answer, Limit, cut, pick, take

Repo = Annotated[str | None, Field(description="A repository's folder or name, if not the current one.")]
Target = Annotated[str, Field(description="FILE, FILE:LINE, FILE:LINE-LINE, a function, a DEC- ID or words.")]
DecisionId = Annotated[str, Field(description="A decision's ID, which starts with DEC-.")]


@dataclass(frozen=True)
class DecisionTools:
    home: Home

    def why(self, target: Target, repo: Repo = None, limit: Limit = 5) -> Answer:
        """Explains why code is as it is. Returns the decisions behind it, best match first, with reasons,
        rejected alternatives and sources. For lines, it adds their commit, pull request and discussion.
        For words, it adds the passages of the repository and its tracker that answer them."""
        why = ask_why(open_graph(self.home, repo), target, limit)
        return {
            "repository": why.repository,
            "code": cut(why.code, 160),
            "decisions": list(map(_describe, why.decisions)),
            "more_decisions": why.total - len(why.decisions) or None,
            "passages": list(map(describe_passage, why.passages)) or None,
            "history": list(map(_describe_trail, why.trails)) or None,
            "conventions": list(map(_cite, why.conventions[:limit])) or None,
            "notes": why.notes or None,
        }

    def impact(self, id: DecisionId, repo: Repo = None, limit: Limit = 15) -> Answer:
        """Lists the decisions and files that depend on a decision, and the decisions that supersede it."""
        impact = find_impact(open_graph(self.home, repo), id)
        return {
            "decision": _describe(impact.decision),
            "superseded_by": list(map(_cite, impact.successors)) or None,
            **take("downstream", list(map(_cite, impact.decisions)), limit),
            **take("files", impact.files, 2 * limit),
            "about_the_same_files": list(map(_cite, impact.neighbours[:limit])) or None,
        }

    def check(
        self,
        paths: Annotated[list[str] | None, Field(description="Files or folders you plan to change.")] = None,
        revision: Annotated[str | None, Field(description="A branch, commit or range to check.")] = None,
        repo: Repo = None,
        min_confidence: Annotated[
            int, Field(ge=0, le=100, description="Ignore less certain decisions.")
        ] = 60,
        limit: Limit = 10,
    ) -> Answer:
        """Lists the decisions in force that a change touches, so that you can keep to them or say why not.
        With neither `paths` nor `revision`, it checks the uncommitted changes."""
        if paths and revision:
            raise UsageError("`paths` and `revision` exclude each other", "Check one, and then the other.")
        cards = open_graph(self.home, repo)
        change = read_plan(cards, (), paths) if paths else read_diff(cards.repository, revision)
        check = check_change(cards, change, min_confidence)
        touched = [
            {**_describe(each), **take("touched_by", check.touched[each.id], 5)} for each in check.decisions
        ]
        return {"checked": check.change, "paths": len(check.paths), **take("decisions", touched, limit)}


def _cite(decision: Decision) -> Answer:
    return {**pick(decision, "id", "title", "source"), "status": decision.standing}


def _describe(decision: Decision) -> Answer:
    is_repeated = decision.choice == decision.title or decision.choice in decision.context
    return {
        **pick(decision, "id", "title", "date", "author", "superseded_by", "url"),
        "status": decision.standing,
        "confidence": decision.confidence / 100,
        "decided": None if is_repeated else cut(decision.choice, 400),
        "because": cut(decision.context, 500),
        "rejected": [
            {"option": cut(each.option, 160), "because": cut(each.rejected_because, 200)}
            for each in decision.alternatives[:4]
        ],
        "costs": [cut(each.cost, 200) for each in decision.trade_offs if each.cost][:2],
        **take("sources", decision.sources, 4),
    }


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
        "thread": thread and {"said": cut(thread.summary), **pick(thread, "analysis_type", "actor", "url")},
        "mail": [{"id": each.id[:SHORT_ID], "subject": each.title} for each in trail.mail],
    }


def _cite_item(item: Item) -> Answer:
    return pick(item, "ref", "title", "url")
