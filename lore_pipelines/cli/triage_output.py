"""Triage on the terminal."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.cli.output import say, say_wrapped
from lore_pipelines.text.sentences import squash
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
from lore_pipelines.triage.queries import Brief, Cluster, ItemTriage
from lore_pipelines.triage.records import Opportunity, Pattern, ProjectTriage, TriageItem

_MOST_PATTERNS = 5


@dataclass(frozen=True)
class Overview:
    projects: Sequence[ProjectTriage]
    items: Sequence[TriageItem]
    patterns: Sequence[Pattern]
    opportunities: Sequence[Opportunity]
    reports: Sequence[Path]
    delta: Sequence[Delta] | None


def show_overview(overview: Overview) -> None:
    for each in overview.projects:
        as_of = f", as of {each.as_of:%Y-%m-%d}" if each.as_of else ""
        counts = f"{_count(each.open_issues, 'issue')} and {_count(each.open_mrs, 'merge request')}"
        say(f"{each.project}: {counts} open{as_of}", bold=True)
        if each.unread:
            say(f"No model has read {each.unread:,} of them yet: run `lore enrich issues`.", color="yellow")
    prefix = overview.projects[0].project if len(overview.projects) == 1 else ""
    for place, row in enumerate(overview.items, 1):
        say(f"\n{place:2}. {row.id.removeprefix(prefix)} {squash(row.title)}", bold=True)
        kind = f"{row.item_type}, " if row.item_type else ""
        say_wrapped(f"{kind}priority {row.priority}: {explain_rank(row)}", 4, dim=True)
        say_wrapped(f"→ {row.next_step}", 4)
    if overview.patterns:
        say("\nPatterns", bold=True)
    for pattern in overview.patterns[:_MOST_PATTERNS]:
        items = ", ".join(id.removeprefix(prefix) for id in pattern.item_ids)
        say_wrapped(f"{PATTERN_NAMES[pattern.kind]}: {items}. {pattern.action}", 2)
    more = {"more pattern": overview.patterns[_MOST_PATTERNS:], "opportunity note": overview.opportunities}
    rest = "".join(f", {_count(len(each), noun)}" for noun, each in more.items() if each)
    say(f"\nThe whole list{rest} and the briefs:", dim=True)
    for path in overview.reports:
        say(f"  {path}", dim=True)


def show_deltas(deltas: Sequence[Delta], most: int) -> None:
    for delta in deltas:
        since = f"since {delta.since.astimezone():%Y-%m-%d %H:%M}" if delta.since else "at its first triage"
        groups = {"new": delta.new, "changed": delta.changed, "closed": delta.closed}
        counts = ", ".join(f"{len(moved):,} {name}" for name, moved in groups.items() if moved)
        say(f"{delta.project}, {since}: {counts or 'nothing has changed'}", bold=True)
        for name, moved in groups.items():
            for each in moved[:most]:
                rank = f" (rank {each.rank})" if each.rank else ""
                say(f"  {name:8}{each.id.removeprefix(delta.project)} {squash(each.title)}{rank}")
                if each.differences:
                    say_wrapped("; ".join(map(str, each.differences)), 10, dim=True)
            if moved[most:]:
                say(f"  {name:8}and {len(moved[most:]):,} more, which DELTA.md lists", dim=True)


def show_item(triage: ItemTriage) -> None:
    row = triage.item
    say(f"{row.id} {squash(row.title)}", bold=True)
    by = row.author and f"by {row.author} ({spell(row.standing)})"
    say(", ".join(filter(None, [row.state, by, row.url])) + "\n", dim=True)
    for name, value, evidence in list_findings(row):
        say_wrapped(f"{name}: {value}")
        if evidence:
            say_wrapped(evidence, 4, dim=True)
    if row.reasons:
        say(f"\nRank {row.rank}, priority {row.priority}", bold=True)
        for reason in row.reasons:
            say(f"  {reason.points:+3}  {reason.text}")
        say_wrapped(f"→ {row.next_step}", 2)
    if triage.relationships:
        say("\nRelationships", bold=True)
    for each in triage.relationships:
        why = explain_relation(each)
        say_wrapped(
            f"{RELATION_NAMES[each.relation]} {_name(each, row.project)}{f': {why}' if why else ''}", 2
        )
    if similar := list_similar(triage):
        say("\nSimilar", bold=True)
        for near in similar:
            say_wrapped(f"{near.similarity:.0%} {_name(near, row.project)}", 2)


def show_clusters(clusters: Sequence[Cluster]) -> None:
    for cluster in clusters:
        say(_name(cluster.canonical, ""), bold=True)
        for each in cluster.duplicates:
            say(f"  {_name(each, cluster.project)}")
    if not clusters:
        say("No duplicates were found.")


def _name(brief: Brief, project: str) -> str:
    return (
        f"{brief.id.removeprefix(project)} {squash(brief.title)} ({brief.state})" if brief.title else brief.id
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
