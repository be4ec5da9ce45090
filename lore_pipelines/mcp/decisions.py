"""The tools that query a repository's decision graph."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from lore_pipelines.decisions.check.changes import read_diff, read_plan
from lore_pipelines.decisions.check.queries import check_change
from lore_pipelines.decisions.graph import Decision
from lore_pipelines.decisions.queries.cards import open_graph
from lore_pipelines.decisions.queries.impact import find_impact
from lore_pipelines.errors import UsageError
from lore_pipelines.home import Home
from lore_pipelines.mcp.fields import Answer, Limit, cut, pick, take

Repo = Annotated[str | None, Field(description="A repository's folder or name, if not the current one.")]
DecisionId = Annotated[str, Field(description="A decision's ID, which starts with DEC-.")]


@dataclass(frozen=True)
class DecisionTools:
    home: Home

    def impact(self, id: DecisionId, repo: Repo = None, limit: Limit = 15) -> Answer:
        """Lists the decisions and files that depend on a decision, and the decisions that supersede it."""
        impact = find_impact(open_graph(self.home, repo), id)
        return {
            "decision": describe_decision(impact.decision),
            "superseded_by": list(map(cite_decision, impact.successors)) or None,
            **take("downstream", list(map(cite_decision, impact.decisions)), limit),
            **take("files", impact.files, 2 * limit),
            "about_the_same_files": list(map(cite_decision, impact.neighbours[:limit])) or None,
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
        With neither `paths` nor `revision`, it checks the uncommitted changes. `paths` gives every decision
        about those files, and a change only those whose lines it alters."""
        if paths and revision:
            raise UsageError("`paths` and `revision` exclude each other", "Check one, and then the other.")
        cards = open_graph(self.home, repo)
        change = read_plan(cards, (), paths) if paths else read_diff(cards.repository, revision)
        check = check_change(cards, change, min_confidence)
        touched = [
            {
                **describe_decision(each),
                **take("touched_by", check.touched[each.id], 5),
                "lines": [f"{t.path}:{t.line}" for t in check.lines[each.id][:5]] or None,
            }
            for each in check.decisions
        ]
        return {
            "checked": check.change,
            "paths": len(check.paths),
            **take("decisions", touched, limit),
            "not_checked_in_a_partial_clone": list(map(cite_decision, check.unchecked[:limit])) or None,
        }


def cite_decision(decision: Decision) -> Answer:
    return {**pick(decision, "id", "title", "source"), "status": decision.standing}


def describe_decision(decision: Decision) -> Answer:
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
        **take("anchors", list(map(str, decision.anchors)), 3),
        **take("sources", decision.sources, 4),
    }
