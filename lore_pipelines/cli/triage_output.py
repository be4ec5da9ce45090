"""Prints the results of `lore triage` as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.cli.output import echo, echo_wrapped
from lore_pipelines.days import format_day
from lore_pipelines.text.sentences import squash
from lore_pipelines.triage import descriptions
from lore_pipelines.triage.delta import Delta
from lore_pipelines.triage.queries import Brief, Cluster, ItemTriage
from lore_pipelines.triage.records import Opportunity, Pattern, ProjectTriage, TriageItem

_LISTED_PATTERNS = 5


@dataclass(frozen=True)
class Overview:
    projects: Sequence[ProjectTriage]
    items: Sequence[TriageItem]
    patterns: Sequence[Pattern]
    opportunities: Sequence[Opportunity]
    reports: Sequence[Path]
    delta: Sequence[Delta] | None
    unrated_harm: Mapping[str, str]
    """By ID, the words of each open item that speaks of serious harm and has no severity."""


def show_overview(overview: Overview) -> None:
    for each in overview.projects:
        as_of = f", as of {format_day(each.as_of)}" if each.as_of else ""
        issues, mrs = _format_count(each.open_issues, "issue"), _format_count(each.open_mrs, "merge request")
        echo(f"{each.project}: {issues} and {mrs} open{as_of}", bold=True)
        if each.unread:
            echo(f"No model has read {each.unread:,} of them yet: run `lore enrich issues`.", color="yellow")
    prefix = overview.projects[0].project if len(overview.projects) == 1 else ""
    for place, row in enumerate(overview.items, 1):
        echo(f"\n{place:2}. {row.id.removeprefix(prefix)} {squash(row.title)}", bold=True)
        kind = f"{name}, " if (name := descriptions.name_kind(row)) else ""
        echo_wrapped(f"{kind}priority {row.priority}: {descriptions.explain_rank(row)}", 4, dim=True)
        echo_wrapped(f"→ {row.next_step}", 4)
    if overview.unrated_harm:
        echo(f"\n{descriptions.GRAVE_HEADING}", bold=True)
    for id, quote in list(overview.unrated_harm.items())[:_LISTED_PATTERNS]:
        echo_wrapped(f"{id.removeprefix(prefix)} {squash(quote)}", 2)
    if unlisted := max(len(overview.unrated_harm) - _LISTED_PATTERNS, 0):
        echo(f"  and {unlisted:,} more", dim=True)
    if overview.patterns:
        echo("\nPatterns", bold=True)
    for pattern in overview.patterns[:_LISTED_PATTERNS]:
        items = ", ".join(id.removeprefix(prefix) for id in pattern.item_ids)
        echo_wrapped(f"{descriptions.PATTERN_NAMES[pattern.kind]}: {items}. {pattern.action}", 2)
    more = {"more pattern": overview.patterns[_LISTED_PATTERNS:], "opportunity note": overview.opportunities}
    rest = "".join(f", {_format_count(len(each), noun)}" for noun, each in more.items() if each)
    where = ":" if overview.reports else " are not written, as the home is read-only. Add --out FOLDER."
    echo(f"\nThe whole list{rest} and the briefs{where}", dim=True)
    for path in overview.reports:
        echo(f"  {path}", dim=True)


def show_deltas(deltas: Sequence[Delta], limit: int) -> None:
    for delta in deltas:
        since = f"since {delta.since.astimezone():%Y-%m-%d %H:%M}" if delta.since else "at its first triage"
        groups = {"new": delta.new, "changed": delta.changed, "closed": delta.closed}
        counts = ", ".join(f"{len(entries):,} {name}" for name, entries in groups.items() if entries)
        echo(f"{delta.project}, {since}: {counts or 'nothing has changed'}", bold=True)
        for name, entries in groups.items():
            for each in entries[:limit]:
                rank = f" (rank {each.rank})" if each.rank else ""
                echo(f"  {name:8}{each.id.removeprefix(delta.project)} {squash(each.title)}{rank}")
                if each.differences:
                    echo_wrapped("; ".join(map(str, each.differences)), 10, dim=True)
            if entries[limit:]:
                echo(f"  {name:8}and {len(entries[limit:]):,} more, which DELTA.md lists", dim=True)


def show_item(triage: ItemTriage) -> None:
    row = triage.item
    echo(f"{row.id} {squash(row.title)}", bold=True)
    by = row.author and f"by {row.author} ({descriptions.humanize(row.standing)})"
    echo(", ".join(filter(None, [row.state, by, row.url])) + "\n", dim=True)
    for name, value, evidence in descriptions.list_findings(row):
        echo_wrapped(f"{name}: {value}")
        if evidence:
            echo_wrapped(evidence, 4, dim=True)
    if row.reasons:
        echo(f"\nRank {row.rank}, priority {row.priority}", bold=True)
        for reason in row.reasons:
            echo(f"  {reason.points:+3}  {reason.text}")
        echo_wrapped(f"→ {row.next_step}", 2)
    if related := descriptions.list_related(triage):
        echo("\nRelationships", bold=True)
    for each in related:
        why = descriptions.explain_relation(each)
        relation = f"{descriptions.RELATION_NAMES[each.relation]} {_format_brief(each, row.project)}"
        echo_wrapped(f"{relation}: {why}" if why else relation, 2)
    if similar := descriptions.list_similar(triage):
        echo("\nSimilar", bold=True)
        for near in similar:
            echo_wrapped(f"{near.likeness:.0%} {_format_brief(near, row.project)}", 2)


def show_clusters(clusters: Sequence[Cluster]) -> None:
    for cluster in clusters:
        echo(_format_brief(cluster.canonical, ""), bold=True)
        for each in cluster.duplicates:
            echo(f"  {_format_brief(each, cluster.project)}")
    if not clusters:
        echo("No duplicates were found.")


def _format_brief(brief: Brief, project: str) -> str:
    id = brief.id.removeprefix(project)
    return f"{id} {squash(brief.title)} ({brief.state})" if brief.title else brief.id


def _format_count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
