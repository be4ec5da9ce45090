"""A briefing as text."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import groupby
from math import log1p

from lore_pipelines.cli.output import say, say_wrapped
from lore_pipelines.discourse.cards import Quote
from lore_pipelines.discourse.queries.briefing import Briefing, KeyDecision
from lore_pipelines.text.sentences import shorten

_TITLES = {"decision": "Decided", "question_answered": "Answered", "consensus": "Agreed"}
_MOST_LINES = 10
_MOST_MINOR = 3


def show_briefing(briefing: Briefing, sections: Collection[str], max_decisions: int) -> None:
    say(f"{briefing.entity.id}  {shorten(briefing.entity.title, 300)}", bold=True)
    parts: dict[str, Callable[[Briefing], None]] = {
        "entity": _show_entity,
        "activity": _show_activity,
        "key_decisions": partial(_show_decisions, most=max_decisions),
        "open_threads": _show_open_threads,
        "related": _show_related,
        "timeline": _show_timeline,
    }
    for name, show in parts.items():
        if name in sections:
            show(briefing)


def _show_entity(briefing: Briefing) -> None:
    entity = briefing.entity
    if entity.url:
        say(entity.url, dim=True)
    say()
    story = [f"Opened{_sign(entity.author, entity.created_at)}."]
    if entity.state == "open":
        story.append("Still open.")
    else:
        reason = f" ({_spell(entity.resolution)})" if entity.resolution not in (None, "completed") else ""
        story.append(f"{entity.state.capitalize()}{_sign(entity.closed_by, entity.closed_at)}{reason}.")
    facts = {"Labels": entity.labels, "Assigned": entity.assignees, "Milestone": [entity.milestone or ""]}
    story += [f"{name}: {', '.join(values)}." for name, values in facts.items() if any(values)]
    say_wrapped(" ".join(story))
    if entity.description_excerpt:
        say_wrapped(_tidy(entity.description_excerpt), 2, dim=True)


def _show_activity(briefing: Briefing) -> None:
    activity = briefing.activity
    if activity.notes > 1:
        names = activity.participants
        people = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
        threads = f" in {activity.discussions} threads" if activity.discussions > 1 else ""
        latest = f" Last active {activity.last_event[:10]}." if activity.last_event else ""
        say_wrapped(f"{activity.notes} notes{threads}{f', by {people}' if people else ''}.{latest}")


def _show_decisions(briefing: Briefing, most: int) -> None:
    """The item's own outcome, then choices before answers, and first the sure and much discussed."""
    _head("Key decisions")
    ranked = sorted(
        briefing.key_decisions,
        key=lambda each: (
            each != briefing.outcome,
            each.action == "question_answered",
            -(each.confidence - 0.5) * log1p(each.note_count),
        ),
    )
    weighty, minor = [each for each in ranked if not each.minor], [each for each in ranked if each.minor]
    for place, decision in enumerate(weighty[:most]):
        if place:
            say()
        _show_decision(decision)
    if weighty[most:]:
        say(f"  … and {len(weighty[most:])} more; raise --max-decisions to see them.", dim=True)
    if minor:
        if weighty:
            say()
        _show_minor(minor, min(_MOST_MINOR, most))
    if briefing.hint:
        say(f"  {briefing.hint}", color="yellow")
    elif not ranked:
        say("  None on record.", dim=True)


def _show_minor(decisions: Sequence[KeyDecision], most: int) -> None:
    paths = [path for path, _ in Counter(each.path for each in decisions if each.path).most_common()]
    more = f" and {len(paths[2:])} more" if paths[2:] else ""
    place = f", in {', '.join(paths[:2])}{more}" if paths else ""
    points = "point" if len(decisions) == 1 else "points"
    say(f"  {len(decisions)} minor review {points} settled{place}", color="green")
    lines = {_tidy(each.summary): each for each in decisions}
    # A suggestion of code, or "same here", says nothing away from its line.
    telling = sorted(lines, key=lambda line: line.startswith("`") or len(line) < 40)
    for line in telling[:most]:
        decision = lines[line]
        say(f"    {decision.actor or 'someone'}: {shorten(line, 90)}{' (stale)' if decision.stale else ''}")


def _show_decision(decision: KeyDecision) -> None:
    is_quoted = (decision.model_id or "local:").startswith("local:")
    facts = [
        _TITLES.get(decision.action, decision.action.capitalize()),
        (decision.timestamp or "")[:10],
        decision.path,
        f"{decision.confidence:.0%} sure" if decision.source == "enrichment" else "guessed from the timing",
        "stale: the thread has changed since" if decision.stale else None,
    ]
    summary = _tidy(decision.summary)
    say("  " + " · ".join(filter(None, facts)), color="yellow" if decision.stale else "green")
    if decision.opening and decision.opening not in decision.evidence:
        say_wrapped(f"In reply to {_cite(decision.opening)}", 4, dim=True)
    say_wrapped(f"{decision.actor or 'someone'}: “{summary}”" if is_quoted else summary, 4)
    for quote in decision.evidence[is_quoted:][:2]:
        say_wrapped(_cite(quote), 4, dim=not is_quoted)
    if decision.url:
        say(f"    {decision.url}", dim=True)


def _show_open_threads(briefing: Briefing) -> None:
    if briefing.open_threads:
        _head("Open threads")
    for thread in briefing.open_threads[:_MOST_LINES]:
        facts = [
            _spell(thread.reason).capitalize(),
            (thread.last_note_at or "")[:10],
            thread.path,
            ", ".join(thread.participants[:4]),
            "stale: the thread has changed since" if thread.stale else None,
        ]
        say("  " + " · ".join(filter(None, facts)), color="yellow")
        say_wrapped(_tidy(thread.summary), 4)
        if thread.url:
            say(f"    {thread.url}", dim=True)
    _count_rest(briefing.open_threads)


def _show_related(briefing: Briefing) -> None:
    if briefing.related:
        _head("Related")
    for other in briefing.related[:_MOST_LINES]:
        is_near = other.id.rstrip("0123456789")[:-1] == briefing.entity.project
        name = other.id.removeprefix(briefing.entity.project) if is_near else other.id
        about = f"  {shorten(other.title, 70)} ({other.state})" if other.title else ""
        say(f"  {_spell(other.relation):<14}{name}{about}")
    _count_rest(briefing.related)


def _show_timeline(briefing: Briefing) -> None:
    lines = []
    for (day, actor, kind), alike in groupby(
        briefing.timeline, lambda each: ((each.timestamp or "undated")[:10], each.actor, each.event_type)
    ):
        details = [
            each.detail[:10] if kind in ("closed", "merged") else each.detail for each in alike if each.detail
        ]
        about = f": {shorten(', '.join(details), 70)}" if details else ""
        lines.append(f"  {day:<10}  {_spell(kind)}{_sign(actor, None)}{about}")
    if len(lines) > _MOST_LINES + 1:
        lines[1 : 1 - _MOST_LINES] = [f"  … {len(lines) - _MOST_LINES} more"]
    if lines:
        _head("Timeline")
        say("\n".join(lines))


def _cite(quote: Quote) -> str:
    return f"{quote.author or 'someone'}: “{shorten(_tidy(quote.excerpt), 140)}”"


def _tidy(markdown: str) -> str:
    """Shows a link by its words, a block of code by its start, and a commit by its short hash."""
    text = re.sub(r"\[([^\]]+)\]\(https?://[^)\s]*(?:\)|$)", r"\1", markdown)
    text = re.sub(r"```(?:[a-z]+ )? ?(.*?) ?(?:```|$)", _show_code, text)
    return re.sub(r"(?<![\w/])([0-9a-f]{7})[0-9a-f]{33}\b", r"\1", text)


def _show_code(block: re.Match[str]) -> str:
    return f"`{shorten(block[1], 60)}`" if block[1] else "(delete this)"


def _head(title: str) -> None:
    say(f"\n{title}", bold=True)


def _count_rest(entries: Sequence[object]) -> None:
    if rest := len(entries[_MOST_LINES:]):
        say(f"  … and {rest} more; --json lists all.", dim=True)


def _sign(actor: str | None, timestamp: str | None) -> str:
    return (f" by {actor}" if actor else "") + (f" on {timestamp[:10]}" if timestamp else "")


def _spell(name: str | None) -> str:
    return (name or "").replace("_", " ")
