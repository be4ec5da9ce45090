"""Computes an open item's priority as a sum of points, each with a reason that a person can read."""

from collections.abc import Iterator

from lore_pipelines.text.reasons import Term
from lore_pipelines.tracker.records import State
from lore_pipelines.triage import reasons
from lore_pipelines.triage.enums import Actionability, ItemType, RelationKind, Severity, Standing, Tone
from lore_pipelines.triage.history import WaitingFor
from lore_pipelines.triage.item_context import ItemContext, cite
from lore_pipelines.triage.records import Reason

_POINTS = {Severity.CRITICAL: 60, Severity.HIGH: 38, Severity.MEDIUM: 22, Severity.LOW: 10, None: 10}
_UPKEEP_POINTS = 2
_BUG_POINTS = 5
# A bug of unknown severity ranks with those of medium severity, which is the commonest.
_UNRATED_BUG_POINTS = _BUG_POINTS + _POINTS[Severity.MEDIUM] - _POINTS[None]
_RECENT_POINTS = 16
_HALF_LIFE_DAYS = 30
_WAITING_DAYS = 120
_STALE_DAYS = 180
_HARM_KEYS = ("severity", "upkeep", "bug")
_OUTSIDERS = (Standing.FIRST_TIME, Standing.RETURNING, Standing.DRIVE_BY)


def list_reasons(context: ItemContext) -> tuple[Reason, ...]:
    """Returns the reasons in order of their points, so that those against the item come last."""
    kind = _weigh_review(context) if context.is_merge_request else _weigh_reports(context)
    factors = [*_weigh_harm(context), *_weigh_attention(context), *_weigh_readiness(context), *kind]
    return tuple(sorted((each for each in factors if each.points), key=lambda each: -each.points))


def sum_points(factors: tuple[Reason, ...]) -> int:
    return min(max(sum(each.points for each in factors), 1), 100)


def _weigh_harm(context: ItemContext) -> Iterator[Reason]:
    row = context.row
    fixed = [each for each in context.list_targets(RelationKind.FIXES, State.OPEN) if not each.upkeep]
    worst = max([row, *(each for each in fixed if each.severity)], key=lambda each: _POINTS[each.severity])
    if worst is row and context.is_routine:
        yield Reason("upkeep", _UPKEEP_POINTS, "", reasons.UPKEEP())
    elif worst is row:
        unknown = reasons.UNRATED() if row.model_id else reasons.UNREAD()
        text = reasons.SEVERITY(severity=Term(row.severity)) if row.severity else unknown
        yield Reason("severity", _POINTS[row.severity], row.severity or "", text)
    else:
        text = reasons.INHERITED_SEVERITY(severity=Term(str(worst.severity)))
        yield Reason("inherited_severity", _POINTS[worst.severity], worst.severity or "", text)
    if label := context.labels.security:
        yield Reason("security", 10, label, reasons.LABELLED(label=label))
    if row.item_type is ItemType.BUG and not row.upkeep:
        points = _BUG_POINTS if worst.severity else _UNRATED_BUG_POINTS
        yield Reason("bug", points, "", reasons.BUG_FIX() if context.is_merge_request else reasons.BUG())
    if milestone := context.item.milestone:
        yield Reason("milestone", 10, milestone, reasons.PLANNED(milestone=milestone))
    if blocked := context.list_targets(RelationKind.BLOCKS, State.OPEN):
        names = cite(*blocked)
        yield Reason("blocks", min(8 * len(blocked), 24), names, reasons.BLOCKS(items=names))


def _weigh_attention(context: ItemContext) -> Iterator[Reason]:
    row, activity, days = context.row, context.activity, context.activity.idle_days
    if days is not None and days < _STALE_DAYS:
        text = reasons.ACTIVE(count=days) if days else reasons.ACTIVE_TODAY()
        yield Reason("recent", round(_RECENT_POINTS * 0.5 ** (days / _HALF_LIFE_DAYS)), str(days), text)
    elif days is not None:
        months = days // 30
        yield Reason("stale", -min(3 * days // _STALE_DAYS, 15), str(months), reasons.QUIET(count=months))
    if (days or 0) < _WAITING_DAYS and not context.is_draft:
        if activity.waiting_for is WaitingFor.FIRST_REPLY and row.standing in _OUTSIDERS:
            waits = reasons.NEWCOMER_WAITS if row.standing is Standing.FIRST_TIME else reasons.AUTHOR_WAITS
            yield Reason("unanswered", 12, row.standing, waits())
        elif activity.waiting_for is WaitingFor.PROJECT and row.standing is not Standing.MAINTAINER:
            yield Reason("answered", 5, "", reasons.AUTHOR_ANSWERED())
        if row.tone is Tone.FRUSTRATED:
            yield Reason("frustrated", 8, "", reasons.FRUSTRATED())
    if (count := activity.participants) > 1:
        yield Reason("voices", min(count, 8), str(count), reasons.OTHERS_JOINED(count=count))
    if activity.reopened and not context.is_merge_request:
        yield Reason("reopened", 4, "", reasons.REOPENED())


def _weigh_readiness(context: ItemContext) -> Iterator[Reason]:
    row = context.row
    if row.actionability is Actionability.BLOCKED:
        yield Reason("blocked", -12, "", reasons.BLOCKED())
    elif row.actionability is Actionability.NEEDS_INFO:
        yield Reason("needs_info", -10, "", reasons.NEEDS_INFO())
    if label := context.labels.declined:
        yield Reason("declined", -30, label, reasons.LABELLED(label=label))
    if context.item.by_bot:
        yield Reason("bot", -8, "", reasons.BY_BOT())


def _weigh_reports(context: ItemContext) -> Iterator[Reason]:
    if copies := context.list_sources(RelationKind.DUPLICATE_OF):
        reports = len(copies) + 1
        yield Reason("duplicated", min(6 * len(copies), 24), str(reports), reasons.REPORTED(count=reports))
    if originals := context.list_targets(RelationKind.DUPLICATE_OF, State.OPEN):
        # The canonical issue represents its duplicates, so they sink to the end of the list.
        points = -sum(each.points for each in _weigh_harm(context) if each.key in _HARM_KEYS) - 10
        yield Reason("duplicate", points, cite(*originals), reasons.DUPLICATE(items=cite(*originals)))
    if years := (context.activity.age_days or 0) // 365:
        yield Reason("known", -min(4 * years, 12), str(years), reasons.KNOWN(count=years))
    if pulls := context.list_sources(RelationKind.FIXES, State.OPEN):
        yield Reason("has_fix", -8, cite(*pulls), reasons.HAS_FIX(items=cite(*pulls)))


def _weigh_review(context: ItemContext) -> Iterator[Reason]:
    activity = context.activity
    if issues := context.list_targets(RelationKind.FIXES, State.OPEN):
        yield Reason("fixes", 5, cite(*issues), reasons.WOULD_CLOSE(items=cite(*issues)))
    if context.is_draft:
        yield Reason("draft", -20, "", reasons.DRAFT())
    if names := ", ".join(activity.objectors):
        yield Reason("objected", -8, names, reasons.CHANGES_REQUESTED(names=names))
    elif (names := ", ".join(activity.approvers)) and not context.has_lapsed:
        points = (12 if activity.has_trusted_approval else 4) + min(3 * len(activity.approvers), 9)
        yield Reason("approved", points, names, reasons.APPROVED(names=names))
    if competitors := context.list_competitors(State.OPEN):
        yield Reason("competing", 4, cite(*competitors), reasons.COMPETES(items=cite(*competitors)))
