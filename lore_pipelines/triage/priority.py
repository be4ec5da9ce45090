"""An open item's priority, as a sum of reasons that can each be read."""

from collections.abc import Iterator

from lore_pipelines.tracker.records import State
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
    reasons = [*_weigh_harm(situation), *_weigh_attention(situation), *_weigh_readiness(situation), *kind]
    return tuple(sorted((each for each in reasons if each.points), key=lambda each: -each.points))


def add_up(reasons: tuple[Reason, ...]) -> int:
    return min(max(sum(each.points for each in reasons), 1), 100)


def _weigh_harm(situation: Situation) -> Iterator[Reason]:
    row = situation.row
    worst = max(
        [row, *situation.list_targets(Tie.FIXES, State.OPEN)], key=lambda each: _SEVERITY[each.severity]
    )
    if worst is row:
        text = f"{row.severity} severity" if row.severity else "not read yet"
        yield Reason("severity", _SEVERITY[row.severity], row.severity or "", text)
    else:
        yield Reason(
            "inherited_severity",
            _SEVERITY[worst.severity],
            worst.severity or "",
            f"fixes an issue of {worst.severity} severity",
        )
    if label := situation.labels.security:
        yield Reason("security", 10, label, f"labelled {label}")
    if row.item_type is ItemType.BUG:
        yield Reason("bug", 5, "", "a bug fix" if situation.is_request else "a bug")
    if milestone := situation.item.milestone:
        yield Reason("milestone", 10, milestone, f"planned for {milestone}")
    if waiting := situation.list_targets(Tie.BLOCKS, State.OPEN):
        yield Reason("blocks", min(8 * len(waiting), 24), cite(*waiting), f"blocks {cite(*waiting)}")


def _weigh_attention(situation: Situation) -> Iterator[Reason]:
    row, activity, days = situation.row, situation.activity, situation.idle_days
    if days is not None and days < _STALE_DAYS:
        text = f"active {days} day{'s' * (days != 1)} ago" if days else "active on the latest day"
        yield Reason("recent", round(_FRESH * 0.5 ** (days / _HALF_LIFE_DAYS)), str(days), text)
    elif days is not None:
        yield Reason(
            "stale", -min(3 * days // _STALE_DAYS, 15), str(days // 30), f"quiet for {days // 30} months"
        )
    if (days or 0) < _WAITING_DAYS and not situation.is_draft:
        if activity.turn is Turn.FIRST_REPLY and row.standing in _OUTSIDERS:
            who = "a newcomer" if row.standing is Standing.FIRST_TIME else "its author"
            yield Reason("unanswered", 12, row.standing, f"{who} has had no reply")
        elif activity.turn is Turn.PROJECT and row.standing is not Standing.MAINTAINER:
            yield Reason("answered", 5, "", "the author has answered and waits")
        if row.tone is Tone.FRUSTRATED:
            yield Reason("frustrated", 8, "", "the author is frustrated")
    if activity.voices > 1:
        yield Reason(
            "voices", min(activity.voices, 8), str(activity.voices), f"{activity.voices} others joined in"
        )
    if activity.reopened and not situation.is_request:
        yield Reason("reopened", 4, "", "reopened")


def _weigh_readiness(situation: Situation) -> Iterator[Reason]:
    row = situation.row
    if row.actionability is Actionability.BLOCKED:
        yield Reason("blocked", -12, "", "blocked")
    elif row.actionability is Actionability.NEEDS_INFO:
        yield Reason("needs_info", -10, "", "needs information")
    if label := situation.labels.declined:
        yield Reason("declined", -30, label, f"labelled {label}")
    if situation.item.by_bot:
        yield Reason("bot", -8, "", "opened by a bot")


def _weigh_reports(situation: Situation) -> Iterator[Reason]:
    if copies := situation.list_sources(Tie.DUPLICATE_OF):
        yield Reason(
            "duplicated", min(6 * len(copies), 24), str(len(copies) + 1), f"reported {len(copies) + 1} times"
        )
    if originals := situation.list_targets(Tie.DUPLICATE_OF, State.OPEN):
        # The canonical issue stands for it in the list.
        points = -_SEVERITY[situation.row.severity] - 10
        yield Reason("duplicate", points, cite(*originals), f"duplicate of {cite(*originals)}")
    if years := (situation.age_days or 0) // 365:
        yield Reason("known", -min(4 * years, 12), str(years), f"known for {years} year{'s' * (years != 1)}")
    if pulls := situation.list_sources(Tie.FIXES, State.OPEN):
        yield Reason("has_fix", -8, cite(*pulls), f"a fix is proposed in {cite(*pulls)}")


def _weigh_review(situation: Situation) -> Iterator[Reason]:
    activity = situation.activity
    if issues := situation.list_targets(Tie.FIXES, State.OPEN):
        yield Reason("fixes", 5, cite(*issues), f"would close {cite(*issues)}")
    if situation.is_draft:
        yield Reason("draft", -20, "", "a draft")
    if names := ", ".join(activity.objectors):
        yield Reason("objected", -8, names, f"changes requested by {names}")
    elif names := ", ".join(activity.approvers):
        points = (12 if situation.is_vouched_for else 4) + min(3 * len(activity.approvers), 9)
        yield Reason("approved", points, names, f"approved by {names}")
    if rivals := situation.list_rivals(State.OPEN):
        yield Reason("competing", 4, cite(*rivals), f"competes with {cite(*rivals)}")
