"""Writes a project's triage as Markdown: a summary, a page for each item, and briefs for the top items."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from lore_pipelines.home import Home
from lore_pipelines.storage.reports import SIGNATURE, prune_files, write_files
from lore_pipelines.text.markdown import escape, make_list, make_page, make_table
from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage import descriptions, queries
from lore_pipelines.triage.delta import ChangedItem, Delta
from lore_pipelines.triage.descriptions import explain_rank, humanize
from lore_pipelines.triage.enums import Claim, Severity
from lore_pipelines.triage.queries import ItemTriage, Related, parse_id
from lore_pipelines.triage.records import Opportunity, Pattern, ProjectTriage, TriageItem

SUMMARY = "SUMMARY.md"

_MARK = f"{SIGNATURE}. Edits here are lost; use `lore triage set`. -->"
_MIN_ITEMS_FOR_A_BRIEF = 4
_TOP = 10


def name_folder(project: str) -> str:
    """Returns a folder name for a project, such as `acme+pump`. No two projects get the same name."""
    escaped = re.sub(r"[^\w ./-]", lambda found: quote(found[0]), project)
    return escaped.replace("/", "+").replace("..", "%2E%2E")


def write_report(
    home: Home, overview: ProjectTriage, ranked: Sequence[TriageItem], delta: Delta, folder: Path
) -> None:
    """Writes a page for each open item, and for each closed one that is related or in an opportunity."""
    project = overview.project
    patterns, opportunities = queries.list_patterns(home, project), queries.list_opportunities(home, project)
    triaged = {each.item.id: each for each in queries.read_items(home, [row.id for row in ranked])}
    relationships = [other for each in triaged.values() for other in each.relationships]
    linked = {other.id for other in relationships if "mention" not in other.relation}
    linked.update(id for each in opportunities for id in each.item_ids)
    others = queries.read_items(home, linked - triaged.keys())
    triaged |= {each.item.id: each for each in others if each.item.project == project}

    pages = _Pages(project, triaged.keys(), "items/")
    summary = pages.render_summary(overview, ranked, patterns, opportunities)
    _write({SUMMARY: summary, "DELTA.md": pages.render_delta(delta)}, folder)

    pages = _Pages(project, triaged.keys(), "")
    items = {_name_page(id): pages.render_item(each) for id, each in triaged.items()}

    pages, briefs = _Pages(project, triaged.keys(), "../items/"), {}
    for triage in (triaged[row.id] for row in ranked[:_TOP]):
        fix_ids = [each.id for each in triage.relationships if each.relation == "fixed_by"]
        fixes = [triaged[id].item for id in fix_ids if id in triaged]
        briefs[_name_page(triage.item.id)] = pages.render_brief(triage, fixes)
    for each in (each for each in opportunities if len(each.item_ids) >= _MIN_ITEMS_FOR_A_BRIEF):
        name = f"{each.kind.replace('_', '-')}-{_name_page(each.item_ids[-1])}"
        briefs[name] = pages.render_opportunity(each, [triaged[id].item for id in each.item_ids])
    for name, contents in [("items", items), ("briefs", briefs)]:
        _write(contents, folder / name)
        prune_files(folder / name, contents, _MARK)


def _write(pages: Mapping[str, Iterable[str]], folder: Path) -> None:
    write_files({name: make_page(_MARK, blocks) for name, blocks in pages.items()}, folder)


def _name_page(item_id: str) -> str:
    brief = parse_id(item_id)
    return f"{'pr' if brief.entity_type is EntityType.MR else 'issue'}-{brief.iid}.md"


def _make_section(title: str, items: Iterable[str]) -> str:
    return f"## {title}\n\n{make_list(items) or 'None.'}"


@dataclass(frozen=True)
class _Pages:
    """Renders the pages of one folder. Each `render_` method yields the Markdown blocks of one page."""

    project: str
    ids_with_page: Collection[str]
    folder: str
    """The relative path from the rendered page to the items' pages."""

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
        top = "\n".join(
            f"{row.rank}. {self._link(row.id)} {escape(row.title)}\n"
            f"    - Priority {row.priority}: {escape(explain_rank(row))}\n"
            f"    - Next: {escape(row.next_step)} ([brief](briefs/{_name_page(row.id)}))"
            for row in ranked[:_TOP]
        )
        yield top or "Nothing is open."
        if grave := [row for row in ranked if row.may_be_grave]:
            lines = (f"{self._link(row.id)} {escape(descriptions.quote_harm(row))}" for row in grave)
            yield _make_section(descriptions.GRAVE_HEADING, lines)
        yield _make_section("Patterns", map(self._describe_pattern, patterns))
        yield _make_section("Opportunities", map(self._describe_opportunity, opportunities))
        yield "## By type and severity"
        counts = Counter((descriptions.name_kind(row) or "not read", row.severity) for row in ranked)
        kinds = sorted({kind for kind, _ in counts})
        table = ([kind, *(counts[kind, each] for each in (*Severity, None))] for kind in kinds)
        yield make_table(["Type", *Severity, "unknown"], table)
        rest = (
            f"{self._link(row.id)} {escape(row.title)} ({row.priority}). {escape(row.next_step)}"
            for row in ranked[_TOP:]
        )
        yield _make_section("The rest", rest)

    def render_item(self, triage: ItemTriage) -> Iterator[str]:
        row = triage.item
        yield from self._render_heading(row)
        yield "## Reading"
        yield make_table(["", "Finding", "Evidence"], descriptions.list_findings(row))
        if row.reasons:
            yield f"## Rank {row.rank}, priority {row.priority}"
            yield make_table(["Points", "Because"], ((f"{each.points:+}", each.text) for each in row.reasons))
            yield "## Next step"
            yield escape(row.next_step)
        yield _make_section("Relationships", self._list_relationships(descriptions.list_related(triage)))
        if triage.patterns:
            yield _make_section("Patterns", map(self._describe_pattern, triage.patterns))
        if similar := descriptions.list_similar(triage):
            yield "## Similar"
            yield make_list(
                f"{self._link(each.id)} {escape(each.title)} ({each.state}, {each.likeness:.0%} alike)"
                for each in similar
            )

    def render_brief(self, triage: ItemTriage, fixes: Sequence[TriageItem]) -> Iterator[str]:
        """Renders the page for whoever takes the item on. `fixes` are the merge requests that address it."""
        row = triage.item
        yield from self._render_heading(row)
        yield "## The need"
        yield escape(row.need or row.title)
        yield "## Why now"
        yield f"Rank {row.rank}: {escape(explain_rank(row))}."
        yield from (f"> {escape(each.quote)}" for each in row.evidence if each.claim is Claim.SEVERITY)
        yield "## Next step"
        yield escape(row.next_step)
        if row.missing:
            yield _make_section("Not yet known", (escape(humanize(each)) for each in row.missing))
        for pull in (row, *fixes):
            if change := pull.change:
                edge_cases = " ".join(change.edge_cases) or "none stated"
                facts = vars(change) | {"edge_cases": edge_cases, "author": pull.standing}
                lines = (f"{humanize(name).capitalize()}: {escape(text)}" for name, text in facts.items())
                yield _make_section(f"What {self._link(pull.id)} teaches", lines)
        yield _make_section("Relationships", self._list_relationships(descriptions.list_related(triage)))

    def render_opportunity(self, opportunity: Opportunity, rows: Sequence[TriageItem]) -> Iterator[str]:
        yield f"# {humanize(opportunity.kind).capitalize()}: {escape(opportunity.topic)}"
        yield opportunity.note
        lines = (f"{self._link(row.id)} ({row.state}) {escape(row.need or row.title)}" for row in rows)
        yield _make_section("What people wrote", lines)

    def render_delta(self, delta: Delta) -> Iterator[str]:
        yield f"# Changes in {escape(self.project)}"
        yield f"Since {delta.since:%Y-%m-%d %H:%M} UTC." if delta.since else "This is its first triage."
        for title, changes in [("New", delta.new), ("Changed", delta.changed), ("Closed", delta.closed)]:
            yield _make_section(title, map(self._describe_change, changes))

    def _describe_change(self, change: ChangedItem) -> str:
        return f"{self._link(change.id)} {escape('; '.join([change.title, *map(str, change.differences)]))}"

    def _render_heading(self, row: TriageItem) -> Iterator[str]:
        yield f"# {self._name(row.id)} {escape(row.title)}"
        is_address = row.url and re.fullmatch(r"http[^<> \t\r\n]*", row.url)
        by = f" By {escape(row.author)} ({humanize(row.standing)})." if row.author else ""
        yield f"{row.state.capitalize()}.{by}" + (f" <{row.url}>" if is_address else "")

    def _name(self, item_id: str) -> str:
        brief = parse_id(item_id)
        if item_id[: -len(str(brief.iid)) - 1] != self.project:
            return escape(item_id)
        return f"[{'PR' if brief.entity_type is EntityType.MR else 'ISSUE'}:{brief.iid}]"

    def _link(self, item_id: str) -> str:
        return self._name(item_id) + (
            f"({self.folder}{_name_page(item_id)})" if item_id in self.ids_with_page else ""
        )

    def _list_relationships(self, relationships: Sequence[Related]) -> Iterator[str]:
        grouped = defaultdict(list)
        for each in relationships:
            why = descriptions.explain_relation(each)
            grouped[each.relation].append(self._link(each.id) + (f" ({escape(why)})" if why else ""))
        for relation, links in grouped.items():
            yield f"{descriptions.RELATION_NAMES[relation]} {', '.join(links)}"

    def _describe_pattern(self, pattern: Pattern) -> str:
        links = ", ".join(self._link(id) for id in pattern.item_ids)
        name = descriptions.PATTERN_NAMES[pattern.kind]
        return f"**{name}**: {links} ({escape(pattern.evidence)}). {escape(pattern.action)}"

    def _describe_opportunity(self, opportunity: Opportunity) -> str:
        links = ", ".join(self._link(id) for id in opportunity.item_ids)
        name = humanize(opportunity.kind).capitalize()
        return f"**{name}** ({escape(opportunity.topic)}): {links}. {opportunity.note}"
