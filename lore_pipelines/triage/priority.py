"""An open item's priority, as a sum of reasons that can each be read."""

from collections.abc import Iterator

from lore_pipelines.text.reasons import Term
from lore_pipelines.tracker.records import State
from lore_pipelines.triage import reasons
from lore_pipelines.triage.enums import Actionability, ItemType, Severity, Standing, Tie, Tone
from lore_pipelines.triage.history import Turn
from lore_pipelines.triage.item_context import Situation, cite
from lore_pipelines.triage.records import Reason

_SEVERITY = {Severity.CRITICAL: 60, Severity.HIGH: 38, Severity.MEDIUM: 22, Severity.LOW: 10, None: 10}
_FRESH = 16
_HALF_LIFE_DAYS = 30
_WAITING_DAYS = 120
_STALE_DAYS = 180
_OUTSIDERS = (Standing.FIRST_TIME, Standing.RETURNING, Standing.DRIVE_BY)


def list_reasons(situation: Situation) -> tuple[Reason, ...]:
    """The weightiest first, and what counts against it last."""
    kind = _weigh_review(situation) if situation.is_request else _weigh_reports(situation)
    factors = [*_weigh_harm(situation), *_weigh_attention(situation), *_weigh_readiness(situation), *kind]
    return tuple(sorted((each for each in factors if each.points), key=lambda each: -each.points))


def add_up(factors: tuple[Reason, ...]) -> int:
    return min(max(sum(each.points for each in factors), 1), 100)


def _weigh_harm(situation: Situation) -> Iterator[Reason]:
    row = situation.row
    worst = max(
        [row, *situation.list_targets(Tie.FIXES, State.OPEN)], key=lambda each: _SEVERITY[each.severity]
    )
    if worst is row:
        text = reasons.SEVERITY(severity=Term(row.severity)) if row.severity else reasons.UNREAD()
        yield Reason("severity", _SEVERITY[row.severity], row.severity or "", text)
    else:
        yield Reason(
            "inherited_severity",
            _SEVERITY[worst.severity],
            worst.severity or "",
            reasons.INHERITED_SEVERITY(severity=Term(str(worst.severity))),
        )
    if label := situation.labels.security:
        yield Reason("security", 10, label, reasons.LABELLED(label=label))
    if row.item_type is ItemType.BUG:
        yield Reason("bug", 5, "", reasons.BUG_FIX() if situation.is_request else reasons.BUG())
    if milestone := situation.item.milestone:
        yield Reason("milestone", 10, milestone, reasons.PLANNED(milestone=milestone))
    if waiting := situation.list_targets(Tie.BLOCKS, State.OPEN):
        yield Reason(
            "blocks", min(8 * len(waiting), 24), cite(*waiting), reasons.BLOCKS(items=cite(*waiting))
        )


def _weigh_attention(situation: Situation) -> Iterator[Reason]:
    row, activity, days = situation.row, situation.activity, situation.idle_days
    if days is not None and days < _STALE_DAYS:
        text = reasons.ACTIVE(count=days) if days else reasons.ACTIVE_TODAY()
        yield Reason("recent", round(_FRESH * 0.5 ** (days / _HALF_LIFE_DAYS)), str(days), text)
    elif days is not None:
        yield Reason(
            "stale", -min(3 * days // _STALE_DAYS, 15), str(days // 30), reasons.QUIET(count=days // 30)
        )
    if (days or 0) < _WAITING_DAYS and not situation.is_draft:
        if activity.turn is Turn.FIRST_REPLY and row.standing in _OUTSIDERS:
            waits = reasons.NEWCOMER_WAITS if row.standing is Standing.FIRST_TIME else reasons.AUTHOR_WAITS
            yield Reason("unanswered", 12, row.standing, waits())
        elif activity.turn is Turn.PROJECT and row.standing is not Standing.MAINTAINER:
            yield Reason("answered", 5, "", reasons.AUTHOR_ANSWERED())
        if row.tone is Tone.FRUSTRATED:
            yield Reason("frustrated", 8, "", reasons.FRUSTRATED())
    if activity.voices > 1:
        yield Reason(
            "voices",
            min(activity.voices, 8),
            str(activity.voices),
            reasons.OTHERS_JOINED(count=activity.voices),
        )
    if activity.reopened and not situation.is_request:
        yield Reason("reopened", 4, "", reasons.REOPENED())


def _weigh_readiness(situation: Situation) -> Iterator[Reason]:
    row = situation.row
    if row.actionability is Actionability.BLOCKED:
        yield Reason("blocked", -12, "", reasons.BLOCKED())
    elif row.actionability is Actionability.NEEDS_INFO:
        yield Reason("needs_info", -10, "", reasons.NEEDS_INFO())
    if label := situation.labels.declined:
        yield Reason("declined", -30, label, reasons.LABELLED(label=label))
    if situation.item.by_bot:
        yield Reason("bot", -8, "", reasons.BY_BOT())


def _weigh_reports(situation: Situation) -> Iterator[Reason]:
    if copies := situation.list_sources(Tie.DUPLICATE_OF):
        yield Reason(
            "duplicated",
            min(6 * len(copies), 24),
            str(len(copies) + 1),
            reasons.REPORTED(count=len(copies) + 1),
        )
    if originals := situation.list_targets(Tie.DUPLICATE_OF, State.OPEN):
        # The canonical issue stands for it in the list.
        points = -_SEVERITY[situation.row.severity] - 10
        yield Reason("duplicate", points, cite(*originals), reasons.DUPLICATE(items=cite(*originals)))
    if years := (situation.age_days or 0) // 365:
        yield Reason("known", -min(4 * years, 12), str(years), reasons.KNOWN(count=years))
    if pulls := situation.list_sources(Tie.FIXES, State.OPEN):
        yield Reason("has_fix", -8, cite(*pulls), reasons.HAS_FIX(items=cite(*pulls)))


def _weigh_review(situation: Situation) -> Iterator[Reason]:
    activity = situation.activity
    if issues := situation.list_targets(Tie.FIXES, State.OPEN):
        yield Reason("fixes", 5, cite(*issues), reasons.WOULD_CLOSE(items=cite(*issues)))
    if situation.is_draft:
        yield Reason("draft", -20, "", reasons.DRAFT())
    if names := ", ".join(activity.objectors):
        yield Reason("objected", -8, names, reasons.CHANGES_REQUESTED(names=names))
    elif names := ", ".join(activity.approvers):
        points = (12 if situation.is_vouched_for else 4) + min(3 * len(activity.approvers), 9)
        yield Reason("approved", points, names, reasons.APPROVED(names=names))
    if rivals := situation.list_rivals(State.OPEN):
        yield Reason("competing", 4, cite(*rivals), reasons.COMPETES(items=cite(*rivals)))
