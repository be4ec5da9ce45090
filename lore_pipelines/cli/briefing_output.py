"""Prints the briefing of `lore explain` as text."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import groupby
from math import log1p

from lore_pipelines.cli.output import echo, echo_wrapped, join_facts
from lore_pipelines.days import format_day
from lore_pipelines.discourse.cards import Quote
from lore_pipelines.discourse.queries.briefing import Briefing, KeyDecision
from lore_pipelines.text.sentences import shorten
from lore_pipelines.tracker.cards import Ending, Entity
from lore_pipelines.tracker.prose import strip_links

_TITLES = {"decision": "Decided", "question_answered": "Answered", "consensus": "Agreed"}
_MAX_LINES = 10
_MAX_MINOR = 3


def show_briefing(briefing: Briefing, sections: Collection[str], max_decisions: int) -> None:
    echo(f"{briefing.entity.id}  {shorten(briefing.entity.title, 300)}", bold=True)
    if briefing.entity.url and "entity" in sections:
        echo(briefing.entity.url, dim=True)
    ending = briefing.ending if "ending" in sections else None
    parts: dict[str, Callable[[Briefing], None]] = {
        "ending": _show_ending,
        "entity": _show_entity,
        "activity": _show_activity,
        "key_decisions": partial(_show_decisions, limit=max_decisions, ending=ending),
        "open_threads": _show_open_threads,
        "related": _show_related,
        "timeline": _show_timeline,
    }
    for name, show in parts.items():
        if name in sections:
            show(briefing)


def _show_ending(briefing: Briefing) -> None:
    entity, ending = briefing.entity, briefing.ending
    if ending is None:
        return
    echo("\nHow it ended", bold=True)
    echo_wrapped(_word_ending(entity, ending), 2)
    if ending.quote:
        echo_wrapped(f"{ending.actor or 'someone'}: “{_to_plain_text(ending.quote)}”", 4)
    if ending.url and ending.url != entity.url:
        echo(f"    {ending.url}", dim=True)


def _word_ending(entity: Entity, ending: Ending) -> str:
    byline = _format_byline(entity.closed_by, ending.date)
    if ending.item_id == entity.id:
        return f"Merged{byline}."
    name = (ending.item_id or "")[:10] if ending.how == "commit" else _name_item(ending.item_id or "", entity)
    other = f"{name} ({shorten(ending.title, 100)})" if ending.title else name
    when = _format_byline(None, ending.date)
    if ending.how == "merged":
        return f"Closed{when} by the merge of {other}."
    if ending.how == "commit":
        return f"Closed{when} by commit {other}."
    if ending.how == "duplicate":
        return f"Closed{byline} as a duplicate{f' of {other}' if other else ''}."
    closed = "Closed without merging" if entity.type == "mr" else "Closed"
    if ending.resolution == "answered":
        return f"An answer was chosen{byline}."
    reason = "" if ending.resolution in (None, "completed") else f" ({_to_words(ending.resolution)})"
    rest = f" Superseded by {other}." if other else "" if ending.quote or reason else " Nothing says why."
    return f"{closed}{byline}{reason}.{rest}"


def _show_entity(briefing: Briefing) -> None:
    entity = briefing.entity
    echo()
    sentences = [f"Opened{_format_byline(entity.author, entity.created_at)}."]
    if entity.state == "open":
        sentences.append("Still open.")
    facts = {"Labels": entity.labels, "Assigned": entity.assignees, "Milestone": [entity.milestone or ""]}
    sentences += [f"{name}: {', '.join(values)}." for name, values in facts.items() if any(values)]
    echo_wrapped(" ".join(sentences))
    if entity.description_excerpt:
        echo_wrapped(_to_plain_text(entity.description_excerpt), 2, dim=True)


def _show_activity(briefing: Briefing) -> None:
    activity = briefing.activity
    if activity.notes > 1:
        names = activity.participants
        people = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
        threads = f" in {activity.discussions} threads" if activity.discussions > 1 else ""
        latest = f" Last active {format_day(activity.last_event)}." if activity.last_event else ""
        echo_wrapped(f"{activity.notes} notes{threads}{f', by {people}' if people else ''}.{latest}")


def _show_decisions(briefing: Briefing, limit: int, ending: Ending | None) -> None:
    """Lists the item's outcome first, then choices before answers, each by confidence and thread length.

    It leaves out what `ending`, which is printed above, has already quoted.
    """
    quoted = ending.quote if ending else None
    decisions = [each for each in briefing.key_decisions if strip_links(each.summary) != quoted]
    if briefing.key_decisions and not (decisions or briefing.hint):
        return
    echo("\nKey decisions", bold=True)
    ranked = sorted(
        decisions,
        key=lambda each: (
            each != briefing.outcome,
            each.action == "question_answered",
            -(each.confidence - 0.5) * log1p(each.note_count),
        ),
    )
    major, minor = [each for each in ranked if not each.minor], [each for each in ranked if each.minor]
    for place, decision in enumerate(major[:limit]):
        if place:
            echo()
        _show_decision(decision)
    if major[limit:]:
        echo(f"  … and {len(major[limit:])} more; raise --max-decisions to see them.", dim=True)
    if minor:
        if major:
            echo()
        _show_minor(minor, min(_MAX_MINOR, limit))
    if briefing.hint:
        echo(f"  {briefing.hint}", color="yellow")
    elif not ranked:
        echo("  None on record.", dim=True)


def _show_minor(decisions: Sequence[KeyDecision], limit: int) -> None:
    paths = [path for path, _ in Counter(each.path for each in decisions if each.path).most_common()]
    more = f" and {len(paths[2:])} more" if paths[2:] else ""
    place = f", in {', '.join(paths[:2])}{more}" if paths else ""
    points = "point" if len(decisions) == 1 else "points"
    echo(f"  {len(decisions)} minor review {points} settled{place}", color="green")
    lines = {_to_plain_text(each.summary): each for each in decisions}
    # A code suggestion or a short remark such as "same here" means little without its diff, so it goes last.
    best_first = sorted(lines, key=lambda line: line.startswith("`") or len(line) < 40)
    for line in best_first[:limit]:
        decision = lines[line]
        echo(f"    {decision.actor or 'someone'}: {shorten(line, 90)}{' (stale)' if decision.stale else ''}")


def _show_decision(decision: KeyDecision) -> None:
    is_quoted = (decision.model_id or "local:").startswith("local:")
    facts = [
        _TITLES.get(decision.action, decision.action.capitalize()),
        format_day(decision.timestamp),
        decision.path,
        None if is_quoted else f"{decision.confidence:.0%} sure",
        None if decision.source == "enrichment" else "guessed from the timing",
        "stale: the thread has changed since" if decision.stale else None,
    ]
    summary = _to_plain_text(decision.summary)
    echo(f"  {join_facts(*facts)}", color="yellow" if decision.stale else "green")
    if decision.opening and decision.opening not in decision.evidence:
        echo_wrapped(f"In reply to {_format_quote(decision.opening)}", 4, dim=True)
    echo_wrapped(f"{decision.actor or 'someone'}: “{summary}”" if is_quoted else summary, 4)
    for quote in decision.evidence[is_quoted:][:2]:
        echo_wrapped(_format_quote(quote), 4, dim=not is_quoted)
    if decision.url:
        echo(f"    {decision.url}", dim=True)


def _show_open_threads(briefing: Briefing) -> None:
    if briefing.open_threads:
        echo("\nOpen threads", bold=True)
    for thread in briefing.open_threads[:_MAX_LINES]:
        facts = [
            _to_words(thread.reason).capitalize(),
            format_day(thread.last_note_at),
            thread.path,
            ", ".join(thread.participants[:4]),
            "stale: the thread has changed since" if thread.stale else None,
        ]
        echo(f"  {join_facts(*facts)}", color="yellow")
        echo_wrapped(_to_plain_text(thread.summary), 4)
        if thread.url:
            echo(f"    {thread.url}", dim=True)
    _show_remainder(briefing.open_threads)


def _show_related(briefing: Briefing) -> None:
    if briefing.related:
        echo("\nRelated", bold=True)
    for other in briefing.related[:_MAX_LINES]:
        name = _name_item(other.id, briefing.entity)
        about = f"  {shorten(other.title, 70)} ({other.state})" if other.title else ""
        echo(f"  {_to_words(other.relation):<18}{name}{about}")
    _show_remainder(briefing.related)


def _show_timeline(briefing: Briefing) -> None:
    lines = []
    groups = groupby(
        briefing.timeline, lambda e: (format_day(e.timestamp) or "undated", e.actor, e.event_type)
    )
    for (day, actor, kind), events in groups:
        length = 10 if kind in ("closed", "merged") else None  # These details are commit hashes.
        details = [event.detail[:length] for event in events if event.detail]
        about = f": {shorten(', '.join(details), 70)}" if details else ""
        lines.append(f"  {day:<10}  {_to_words(kind)}{_format_byline(actor, None)}{about}")
    if len(lines) > _MAX_LINES + 1:
        lines[1 : 1 - _MAX_LINES] = [f"  … {len(lines) - _MAX_LINES} more"]
    if lines:
        echo("\nTimeline", bold=True)
        echo("\n".join(lines))


def _name_item(id: str, explained: Entity) -> str:
    """Leaves the project out of an ID, if it is that of the item that is explained."""
    is_same_project = id.rstrip("0123456789")[:-1] == explained.project
    return id.removeprefix(explained.project) if is_same_project else id


def _format_quote(quote: Quote) -> str:
    return f"{quote.author or 'someone'}: “{shorten(_to_plain_text(quote.excerpt), 140)}”"


def _to_plain_text(markdown: str) -> str:
    """Reduces a link to its text, a code block to its start, and a commit hash to seven characters."""
    text = re.sub(r"```(?:[a-z]+ )? ?(.*?) ?(?:```|$)", _shorten_code, strip_links(markdown))
    return re.sub(r"(?<![\w/])([0-9a-f]{7})[0-9a-f]{33}\b", r"\1", text)


def _shorten_code(block: re.Match[str]) -> str:
    return f"`{shorten(block[1], 60)}`" if block[1] else "(delete this)"


def _show_remainder(entries: Sequence[object]) -> None:
    if rest := len(entries[_MAX_LINES:]):
        echo(f"  … and {rest} more; --json lists all.", dim=True)


def _format_byline(actor: str | None, timestamp: str | None) -> str:
    return (f" by {actor}" if actor else "") + (f" on {format_day(timestamp)}" if timestamp else "")


def _to_words(key: str | None) -> str:
    return (key or "").replace("_", " ")
