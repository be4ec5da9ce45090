"""The text of the report's pages. Each is a series of blocks."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from lore_pipelines.text.markdown import escape, make_list, make_table
from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage.delta import Delta
from lore_pipelines.triage.descriptions import (
    PATTERN_NAMES,
    RELATION_NAMES,
    explain_rank,
    explain_relation,
    list_findings,
    list_similar,
    spell,
)
from lore_pipelines.triage.enums import Claim, Severity
from lore_pipelines.triage.queries import ItemTriage, Related, parse_id
from lore_pipelines.triage.records import Opportunity, Pattern, ProjectTriage, TriageItem

TOP = 10


def name_page(item_id: str) -> str:
    brief = parse_id(item_id)
    return f"{'pr' if brief.entity_type is EntityType.MR else 'issue'}-{brief.iid}.md"


@dataclass(frozen=True)
class Pages:
    project: str
    paged: Collection[str]
    """The items that have a page."""

    def render_summary(
        self,
        overview: ProjectTriage,
        ranked: Sequence[TriageItem],
        patterns: Sequence[Pattern],
        opportunities: Sequence[Opportunity],
    ) -> Iterator[str]:
        yield f"# Triage of {escape(self.project)}"
        as_of = f" as of {overview.as_of:%Y-%m-%d}" if overview.as_of else ""
        yield f"Open{as_of}: issues {overview.open_issues}, pull requests {overview.open_mrs}."
        if overview.unread:
            yield f"No model has read {overview.unread} of them yet: run `lore enrich issues`."
        yield "## Start here"
        yield (
            "\n".join(
                f"{row.rank}. {self._tag(row.id, 'items/')} {escape(row.title)}\n"
                f"    - Priority {row.priority}: {escape(explain_rank(row))}\n"
                f"    - Next: {escape(row.next_step)} ([brief](briefs/{name_page(row.id)}))"
                for row in ranked[:TOP]
            )
            or "Nothing is open."
        )
        yield "## Patterns"
        yield make_list(self._describe_pattern(each, "items/") for each in patterns) or "None."
        yield "## Opportunities"
        yield make_list(self._describe_opportunity(each, "items/") for each in opportunities) or "None."
        yield "## By type and severity"
        counts = Counter((row.item_type or "not read", row.severity) for row in ranked)
        kinds = sorted({kind for kind, _ in counts})
        yield make_table(
            ["Type", *Severity], ([kind, *(counts[kind, each] for each in Severity)] for kind in kinds)
        )
        yield "## The rest"
        yield (
            make_list(
                f"{self._tag(row.id, 'items/')} {escape(row.title)} ({row.priority}). {escape(row.next_step)}"
                for row in ranked[TOP:]
            )
            or "None."
        )

    def render_item(self, triage: ItemTriage) -> Iterator[str]:
        row = triage.item
        yield from self._introduce(row)
        yield "## Reading"
        yield make_table(["", "Finding", "Evidence"], list_findings(row))
        if row.reasons:
            yield f"## Rank {row.rank}, priority {row.priority}"
            yield make_table(["Points", "Because"], ((f"{each.points:+}", each.text) for each in row.reasons))
            yield "## Next step"
            yield escape(row.next_step)
        yield "## Relationships"
        yield self._list_relationships(triage.relationships, "") or "None."
        if triage.patterns:
            yield "## Patterns"
            yield make_list(self._describe_pattern(each, "") for each in triage.patterns)
        if similar := list_similar(triage):
            yield "## Similar"
            yield make_list(
                f"{self._tag(each.id, '')} {escape(each.title)} ({each.state}, {each.similarity:.0%} alike)"
                for each in similar
            )

    def render_brief(self, triage: ItemTriage, fixes: Sequence[TriageItem]) -> Iterator[str]:
        """For whoever takes the item on. `fixes` are the merge requests that address it."""
        row = triage.item
        yield from self._introduce(row)
        yield "## The need"
        yield escape(row.need or row.title)
        yield "## Why now"
        yield f"Rank {row.rank}: {escape(explain_rank(row))}."
        yield from (f"> {escape(each.quote)}" for each in row.evidence if each.claim is Claim.SEVERITY)
        yield "## Next step"
        yield escape(row.next_step)
        if row.missing:
            yield "## Not yet known"
            yield make_list(escape(spell(each)) for each in row.missing)
        for pull in (row, *fixes):
            if change := pull.change:
                yield f"## What {self._tag(pull.id, '../items/')} teaches"
                lessons = vars(change) | {
                    "edge_cases": " ".join(change.edge_cases) or "none stated",
                    "author": pull.standing,
                }
                yield make_list(
                    f"{spell(name).capitalize()}: {escape(text)}" for name, text in lessons.items()
                )
        yield "## Relationships"
        yield self._list_relationships(triage.relationships, "../items/") or "None."

    def render_opportunity(self, opportunity: Opportunity, rows: Sequence[TriageItem]) -> Iterator[str]:
        yield f"# {spell(opportunity.kind).capitalize()}: {escape(opportunity.topic)}"
        yield opportunity.note
        yield "## What people wrote"
        yield make_list(
            f"{self._tag(row.id, '../items/')} ({row.state}) {escape(row.need or row.title)}" for row in rows
        )

    def render_delta(self, delta: Delta) -> Iterator[str]:
        yield f"# Changes in {escape(self.project)}"
        yield f"Since {delta.since:%Y-%m-%d %H:%M} UTC." if delta.since else "This is its first triage."
        for title, moved in [("New", delta.new), ("Changed", delta.changed), ("Closed", delta.closed)]:
            yield f"## {title}"
            yield (
                make_list(
                    f"{self._tag(each.id, 'items/')} "
                    + escape("; ".join([each.title, *map(str, each.differences)]))
                    for each in moved
                )
                or "None."
            )

    def _introduce(self, row: TriageItem) -> Iterator[str]:
        yield f"# {self._name(row.id)} {escape(row.title)}"
        is_address = (
            row.url and row.url.startswith("http") and not any(mark in row.url for mark in "<> \t\r\n")
        )
        by = f" By {escape(row.author)} ({spell(row.standing)})." if row.author else ""
        yield f"{row.state.capitalize()}.{by}" + (f" <{row.url}>" if is_address else "")

    def _name(self, item_id: str) -> str:
        brief = parse_id(item_id)
        if item_id[: -len(str(brief.iid)) - 1] != self.project:
            return escape(item_id)
        return f"[{'PR' if brief.entity_type is EntityType.MR else 'ISSUE'}:{brief.iid}]"

    def _tag(self, item_id: str, folder: str) -> str:
        return self._name(item_id) + (f"({folder}{name_page(item_id)})" if item_id in self.paged else "")

    def _list_relationships(self, relationships: Sequence[Related], folder: str) -> str:
        grouped = defaultdict(list)
        for each in relationships:
            why = explain_relation(each)
            grouped[each.relation].append(self._tag(each.id, folder) + (f" ({escape(why)})" if why else ""))
        return make_list(
            f"{RELATION_NAMES[relation]} {', '.join(tags)}" for relation, tags in grouped.items()
        )

    def _describe_pattern(self, pattern: Pattern, folder: str) -> str:
        tags = ", ".join(self._tag(id, folder) for id in pattern.item_ids)
        name = PATTERN_NAMES[pattern.kind]
        return f"**{name}**: {tags} ({escape(pattern.evidence)}). {escape(pattern.action)}"

    def _describe_opportunity(self, opportunity: Opportunity, folder: str) -> str:
        tags = ", ".join(self._tag(id, folder) for id in opportunity.item_ids)
        name = spell(opportunity.kind).capitalize()
        return f"**{name}** ({escape(opportunity.topic)}): {tags}. {opportunity.note}"
