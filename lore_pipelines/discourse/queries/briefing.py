"""Builds the briefing on one issue or merge request. It reads only the search index and `config.json`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from lore_pipelines.config.file import read_config_json
from lore_pipelines.discourse.cards import THREAD, Quote, ThreadAnalysis, ThreadCard
from lore_pipelines.discourse.outcomes import weigh_analysis
from lore_pipelines.discourse.queries.closing_commits import join_commit
from lore_pipelines.errors import ConfigError
from lore_pipelines.home import Home
from lore_pipelines.tracker.cards import HISTORY, Ending, Entity, Happening, NotedChange, Related

_SETTLED_TYPES = ("decision", "question_answered", "consensus")
_HEURISTIC_CONFIDENCE = 0.5
_NIT = re.compile(r"\W*(?:\w+[ -])?(?:nits?|nitpick|typos?)\b|错别字|笔误|小问题", re.IGNORECASE)
_SHORT_THREAD_NOTES = 3
_ONE_LINE_LENGTH, _ONE_WORD_LENGTH = 100, 15


@dataclass(frozen=True)
class KeyDecision:
    timestamp: str | None
    actor: str | None
    action: str
    """The analysis type, or the change of state if the source is `heuristic`."""
    summary: str
    confidence: float
    discussion_id: str
    source: str
    """`enrichment` for a model's analysis, or `heuristic` for a note written near a change of state."""
    url: str | None
    evidence: list[Quote] = field(default_factory=list)
    path: str | None = None
    model_id: str | None = None
    stale: bool = False
    opening: Quote | None = None
    """The first note of the thread, unless the thread is the item's own conversation."""
    note_count: int = 0
    minor: bool = False
    """Whether this is a review point that was a nit or was settled in one line."""


@dataclass(frozen=True)
class OpenThread:
    discussion_id: str
    reason: str
    """`open_debate`, `unresolved` (the tracker says so) or `unanswered`."""
    summary: str
    started_by: str | None
    started_at: str | None
    last_note_at: str | None
    note_count: int
    participants: list[str]
    path: str | None
    url: str | None
    stale: bool


@dataclass(frozen=True)
class Activity:
    notes: int
    discussions: int
    participants: list[str]
    state_changes: int
    label_changes: int
    first_event: str | None
    last_event: str | None


@dataclass(frozen=True)
class Briefing:
    entity: Entity
    ending: Ending | None
    """How the item ended, or None while it is open."""
    outcome: KeyDecision | None
    """The decision of the item's own conversation, if there is one."""
    key_decisions: list[KeyDecision]
    """The decisions of all threads, in descending order of confidence."""
    hint: str | None
    activity: Activity
    open_threads: list[OpenThread]
    related: list[Related]
    timeline: list[Happening]


def build_briefing(home: Home, entity: Entity, *, since: str = "") -> Briefing:
    """Builds the briefing on an item.

    `since` is an ISO 8601 date or time in UTC. Earlier decisions, open threads and events are left out.
    """
    is_enriching, min_confidence = _read_settings(home)
    history = home.index.read_card(HISTORY, entity.id)
    timeline = [Happening(**each) for each in history["timeline"]]
    ending = _read_ending(entity, history)
    ending = ending and join_commit(home, entity, ending, timeline)
    threads = [ThreadCard.parse(card) for card in home.index.find_cards(THREAD, entity.id)]
    threads = [
        replace(each, finding=weigh_analysis(each.finding, ending))
        if each.finding and each.id == entity.id
        else each
        for each in threads
    ]
    findings = [(thread, thread.finding) for thread in threads if thread.finding]
    if findings or is_enriching:
        findings.sort(key=lambda pair: (pair[1].confidence, pair[1].analyzed_at), reverse=True)
        decisions = [
            _to_decision(entity, thread, finding)
            for thread, finding in findings
            if finding.type in _SETTLED_TYPES and finding.confidence >= min_confidence and finding.evidence
        ]
    else:
        decisions = [_guess_decision(NotedChange(**each)) for each in history["noted_changes"]]
    decisions = [each for each in decisions if (each.timestamp or "") >= since]
    own = [each for each in decisions if each.discussion_id == entity.id and each.source == "enrichment"]
    needs_analysis = any(not thread.finding or thread.finding.stale for thread in threads)
    open_threads = [each for thread in threads if (each := _to_open_thread(entity, thread, min_confidence))]
    open_threads.sort(key=lambda each: each.last_note_at or "", reverse=True)
    aim = "take in the newer notes" if findings else "populate the key decisions"
    return Briefing(
        entity=entity,
        ending=ending,
        outcome=own[0] if own else None,
        key_decisions=decisions,
        hint=f"Run 'lore enrich discussions' to {aim}." if is_enriching and needs_analysis else None,
        activity=_summarize_activity(threads, timeline),
        open_threads=[each for each in open_threads if (each.last_note_at or "") >= since],
        related=_list_related(entity, ending, history),
        timeline=[each for each in timeline if (each.timestamp or "") >= since],
    )


def _read_ending(entity: Entity, history: dict[str, Any]) -> Ending | None:
    if found := history.get("ending"):
        return Ending(**found)
    if entity.state == "open":
        return None
    # An index that an earlier release wrote has no endings until the next sync.
    ending = Ending(
        "closed", None, None, entity.url, None, entity.closed_by, entity.closed_at, entity.resolution
    )
    is_merged = entity.state == "merged"
    return replace(ending, how="merged", item_id=entity.id, title=entity.title) if is_merged else ending


def _list_related(entity: Entity, ending: Ending | None, history: dict[str, Any]) -> list[Related]:
    """Lists the related items, led by the request that closed this one, which only git may have known."""
    related = [Related(**each) for each in history["related"]]
    if not (ending and ending.how == "merged" and ending.item_id and ending.item_id != entity.id):
        return related
    iid = int(ending.item_id.rpartition("!")[2])
    closer = Related("closed_by", ending.item_id, "mr", iid, ending.title, "merged", ending.url)
    return [closer, *(each for each in related if each.id != closer.id)]


def _read_settings(home: Home) -> tuple[bool, float]:
    """Returns whether discussions have a provider, and the lowest confidence that is shown.

    It reads the JSON directly, because importing pydantic would slow down `lore explain`.
    """
    section: Any = read_config_json(home.config_path).get("enrichment") or {}
    try:
        own = (section.get("tasks") or {}).get("discourse") or {}
        min_confidence = float(section.get("minConfidence", section.get("min_confidence", 0.6)))
        if 0 <= min_confidence <= 1:
            return own.get("provider", section.get("provider")) is not None, min_confidence
    except (AttributeError, TypeError, ValueError):
        pass
    raise ConfigError(
        f"{home.config_path}: enrichment must be an object, and its minConfidence a number from 0 to 1",
        "docs/configuration.md lists every setting.",
    )


def _to_decision(entity: Entity, thread: ThreadCard, finding: ThreadAnalysis) -> KeyDecision:
    first = finding.evidence[0]
    return KeyDecision(
        timestamp=first.timestamp or finding.analyzed_at,
        actor=first.author,
        action=finding.type,
        summary=finding.summary,
        confidence=finding.confidence,
        discussion_id=thread.id,
        source="enrichment",
        url=first.url,
        evidence=finding.evidence,
        path=thread.path,
        model_id=finding.model_id,
        stale=finding.stale,
        opening=None if thread.id == entity.id else thread.first,
        note_count=thread.note_count,
        minor=_is_minor(thread, finding),
    )


def _is_minor(thread: ThreadCard, finding: ThreadAnalysis) -> bool:
    if thread.kind != "review" or finding.type == "question_answered":
        return False
    replies = [quote for quote in finding.evidence if quote.note_id != thread.first.note_id] or [thread.last]
    if thread.note_count <= _SHORT_THREAD_NOTES:
        is_brief = all(len(quote.excerpt) <= _ONE_LINE_LENGTH for quote in replies)
    else:
        has_one_word_reply = any(len(quote.excerpt) <= _ONE_WORD_LENGTH for quote in replies)
        is_brief = has_one_word_reply and finding.type == "decision"
    return is_brief or bool(_NIT.match(thread.first.excerpt))


def _guess_decision(change: NotedChange) -> KeyDecision:
    return KeyDecision(
        timestamp=change.timestamp,
        actor=change.actor,
        action=change.event_type,
        summary=change.excerpt,
        confidence=_HEURISTIC_CONFIDENCE,
        discussion_id=change.discussion_id,
        source="heuristic",
        url=change.url,
        evidence=[Quote(change.note_id, change.actor, change.noted_at, change.excerpt, change.url)],
    )


def _to_open_thread(entity: Entity, thread: ThreadCard, min_confidence: float) -> OpenThread | None:
    finding = thread.finding if thread.finding and thread.finding.confidence >= min_confidence else None
    is_settled = finding and finding.type in _SETTLED_TYPES and not finding.stale
    if thread.resolved:
        return None
    if finding and finding.type == "open_debate":
        reason, summary, quote = "open_debate", finding.summary, [*finding.evidence, thread.last][0]
    elif thread.resolved is False:
        reason, summary, quote = "unresolved", thread.first.excerpt, thread.first
    elif thread.awaits_answer and entity.state == "open" and not is_settled:
        reason, summary, quote = "unanswered", thread.last.excerpt, thread.last
    else:
        return None
    return OpenThread(
        discussion_id=thread.id,
        reason=reason,
        summary=summary,
        started_by=thread.first.author,
        started_at=thread.first.timestamp,
        last_note_at=thread.last.timestamp,
        note_count=thread.note_count,
        participants=thread.participants,
        path=thread.path,
        url=quote.url,
        stale=reason == "open_debate" and bool(finding and finding.stale),
    )


def _summarize_activity(threads: Sequence[ThreadCard], timeline: Sequence[Happening]) -> Activity:
    stamps = [*(each.timestamp for each in timeline), *(thread.last.timestamp for thread in threads)]
    times = sorted(filter(None, stamps))
    return Activity(
        notes=sum(thread.note_count for thread in threads),
        discussions=len(threads),
        participants=list(dict.fromkeys(name for thread in threads for name in thread.participants)),
        state_changes=sum(each.event_type in ("closed", "reopened", "merged") for each in timeline),
        label_changes=sum(each.event_type in ("labeled", "unlabeled") for each in timeline),
        first_event=times[0] if times else None,
        last_event=times[-1] if times else None,
    )
