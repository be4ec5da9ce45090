"""Chooses the smallest next step for an open item."""

from collections.abc import Iterator

from lore_pipelines.text.reasons import ITEMS, SENTENCES, Reason, join
from lore_pipelines.tracker.records import State
from lore_pipelines.triage import enums, reasons
from lore_pipelines.triage.enums import Actionability, ItemType, Missing, RelationKind, Tone
from lore_pipelines.triage.history import WaitingFor
from lore_pipelines.triage.item_context import ItemContext, cite

Step = tuple[str, Reason]
"""A step's kind, such as `merge`, and its text."""

_ABANDONED_DAYS = 180
_MAX_ASKED = 3
# A hosted model's suggestion replaces the text of these steps, which is general.
_GENERAL_STEPS = ("fix", "reproduce", "decide", "answer", "discuss", "ask", "review")
_MISSING_TEXTS: dict[str, Reason] = {
    Missing.DESCRIPTION: reasons.MISSING_DESCRIPTION(),
    Missing.REPRODUCTION_STEPS: reasons.MISSING_STEPS(),
    Missing.ENVIRONMENT: reasons.MISSING_ENVIRONMENT(),
    Missing.EXPECTED_BEHAVIOUR: reasons.MISSING_EXPECTATION(),
    Missing.ERROR_OUTPUT: reasons.MISSING_OUTPUT(),
    Missing.USE_CASE: reasons.MISSING_USE_CASE(),
    Missing.ANSWER: reasons.MISSING_ANSWER(),
}
_BY_TYPE = {
    ItemType.FEATURE: ("decide", reasons.DECIDE()),
    ItemType.QUESTION: ("answer", reasons.ANSWER()),
    ItemType.SUPPORT: ("answer", reasons.HELP()),
    ItemType.META: ("discuss", reasons.DISCUSS()),
}
_BY_TONE = {
    Tone.FRUSTRATED: reasons.ACKNOWLEDGE(),
    Tone.CONFUSED: reasons.EXPLAIN(),
    Tone.ENTHUSIASTIC: reasons.ENCOURAGE(),
}


def name_missing(missing: tuple[str, ...]) -> Reason:
    """Lists what an item lacks. A value that is no `Missing` is a heading of the project's template."""
    return join((_MISSING_TEXTS.get(each, f'"{each}"') for each in missing), ITEMS)


def choose_step(context: ItemContext, suggestion: str | None) -> Step:
    """Returns the step that the tracker's state calls for, else a model's suggestion, else the usual step."""
    row, waiting_for = context.row, context.activity.waiting_for
    usual = _advise_on_merge_request(context) if context.is_merge_request else _advise_on_issue(context)
    action, step = next(_advise_on_state(context), None) or next(usual)
    if suggestion and action in _GENERAL_STEPS:
        step = Reason(suggestion)
    is_first_contribution = context.is_merge_request and row.standing is enums.Standing.FIRST_TIME
    if waiting_for is not WaitingFor.AUTHOR and row.tone in _BY_TONE:
        step = join([step, _BY_TONE[row.tone]], SENTENCES)
    elif waiting_for is WaitingFor.FIRST_REPLY and is_first_contribution:
        step = join([step, reasons.WELCOME()], SENTENCES)
    return action, step


def _advise_on_state(context: ItemContext) -> Iterator[Step]:
    if originals := context.list_targets(RelationKind.DUPLICATE_OF, State.OPEN):
        yield "close_duplicate", reasons.CLOSE_DUPLICATE(items=cite(*originals))
    if originals := context.list_targets(RelationKind.DUPLICATE_OF):
        yield "check_fixed", reasons.CHECK_ORIGINAL(items=cite(*originals))
    if label := context.labels.declined:
        yield "close", reasons.CLOSE_LABELLED(label=label)
    fixes = context.list_sources(RelationKind.FIXES, State.MERGED)
    if merged := fixes or context.list_competitors(State.MERGED):
        yield "check_fixed", reasons.CHECK_MERGED(items=cite(*merged))
    if context.row.actionability is Actionability.BLOCKED:
        blockers = context.list_sources(RelationKind.BLOCKS, State.OPEN)
        step = reasons.SETTLE_BLOCKERS(items=cite(*blockers)) if blockers else reasons.CHECK_BLOCKED()
        yield "unblock", step


def _advise_on_issue(context: ItemContext) -> Iterator[Step]:
    row = context.row
    if pulls := context.list_sources(RelationKind.FIXES, State.OPEN):
        yield "review_fix", (reasons.CHOOSE_FIX if len(pulls) > 1 else reasons.REVIEW_FIX)(items=cite(*pulls))
    if row.actionability is Actionability.NEEDS_INFO:
        if Missing.ANSWER not in row.missing:
            missing = name_missing(row.missing[:_MAX_ASKED]) or reasons.MISSING_DETAILS()
            yield "ask", reasons.ASK(missing=missing)
        if (context.activity.idle_days or 0) > _ABANDONED_DAYS:
            yield "close", reasons.CLOSE_ABANDONED()
        yield "wait", reasons.AWAIT_ANSWER()
    if row.attempted_solution:
        yield "address_need", reasons.ADDRESS_NEED()
    yield _advise_by_type(context)


def _advise_by_type(context: ItemContext) -> Step:
    row, item = context.row, context.item
    if context.is_routine and not item.assignees:
        return "fix", reasons.TIDY()
    if row.item_type is None:
        return "read", reasons.READ()
    if row.severity is enums.Severity.CRITICAL and not item.assignees:
        return "fix", reasons.CONFIRM()
    if row.may_be_grave and not item.assignees:
        return "fix", reasons.RATE()
    if row.item_type in _BY_TYPE and row.item_type is not ItemType.FEATURE:
        return _BY_TYPE[row.item_type]
    if item.assignees:
        return "follow_up", reasons.FOLLOW_UP(names=", ".join(item.assignees))
    if context.activity.participants > 1 or item.milestone:
        return "decide", reasons.SUM_UP()
    if row.item_type is ItemType.FEATURE:
        return _BY_TYPE[row.item_type]
    if Missing.REPRODUCTION_STEPS in row.missing:
        return "reproduce", reasons.REPRODUCE()
    return "fix", reasons.WRITE_TEST()


def _advise_on_merge_request(context: ItemContext) -> Iterator[Step]:
    activity, change = context.activity, context.row.change
    is_approved = activity.has_trusted_approval and not (activity.objectors or context.has_lapsed)
    is_silent = (activity.idle_days or 0) > _ABANDONED_DAYS and activity.waiting_for is WaitingFor.AUTHOR
    if is_silent and not is_approved:
        yield "ping", reasons.PING()
    if context.is_draft:
        yield "wait", reasons.AWAIT_DRAFT()
    if competitors := context.list_competitors(State.OPEN):
        yield "choose", reasons.COMPARE(items=cite(*competitors))
    if activity.objectors and activity.waiting_for is WaitingFor.AUTHOR:
        yield "wait", reasons.AWAIT_CHANGES()
    if is_approved:
        yield "merge", reasons.MERGE()
    if change and change.scope is enums.Scope.MIXED:
        yield "split", reasons.SPLIT()
    if activity.waiting_for is WaitingFor.PROJECT:
        yield "review", reasons.REVIEW_AGAIN()
    is_untested = change and change.tests is enums.Tests.NONE and not context.row.upkeep
    yield "review", reasons.REVIEW_UNTESTED() if is_untested else reasons.REVIEW()
