"""The smallest next step for an open item."""

from collections.abc import Iterator

from lore_pipelines.text.reasons import ITEMS, SENTENCES, Reason, join
from lore_pipelines.tracker.records import State
from lore_pipelines.triage import reasons
from lore_pipelines.triage.enums import (
    Actionability,
    ItemType,
    Missing,
    Scope,
    Severity,
    Standing,
    Tests,
    Tie,
    Tone,
)
from lore_pipelines.triage.history import Turn
from lore_pipelines.triage.item_context import Situation, cite

Step = tuple[str, Reason]
"""Its kind, and its words."""

_ABANDONED_DAYS = 180
_MOST_ASKED = 3
_WANTED = {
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
    """In words. What is not one of Lore's own is a heading of the project's template."""
    return join((_WANTED[Missing(each)] if each in _WANTED else f'"{each}"' for each in missing), ITEMS)


def choose_step(situation: Situation) -> Step:
    """What the tracker's state calls for, else a model's suggestion, else the usual step."""
    row = situation.row
    own = _advise_on_request(situation) if situation.is_request else _advise_on_issue(situation)
    action, step = next(_advise_on_state(situation), None) or next(own)
    if situation.suggestion and action in (
        "fix",
        "reproduce",
        "decide",
        "answer",
        "discuss",
        "ask",
        "review",
    ):
        step = Reason(situation.suggestion)
    if situation.activity.turn is not Turn.AUTHOR and row.tone in _BY_TONE:
        step = join([step, _BY_TONE[row.tone]], SENTENCES)
    elif (
        situation.activity.turn is Turn.FIRST_REPLY
        and situation.is_request
        and row.standing is Standing.FIRST_TIME
    ):
        step = join([step, reasons.WELCOME()], SENTENCES)
    return action, step


def _advise_on_state(situation: Situation) -> Iterator[Step]:
    if originals := situation.list_targets(Tie.DUPLICATE_OF, State.OPEN):
        yield "close_duplicate", reasons.CLOSE_DUPLICATE(items=cite(*originals))
    if originals := situation.list_targets(Tie.DUPLICATE_OF):
        yield "check_fixed", reasons.CHECK_ORIGINAL(items=cite(*originals))
    if label := situation.labels.declined:
        yield "close", reasons.CLOSE_LABELLED(label=label)
    if merged := situation.list_sources(Tie.FIXES, State.MERGED) or situation.list_rivals(State.MERGED):
        yield "check_fixed", reasons.CHECK_MERGED(items=cite(*merged))
    if situation.row.actionability is Actionability.BLOCKED:
        blockers = situation.list_sources(Tie.BLOCKS, State.OPEN)
        yield (
            "unblock",
            reasons.SETTLE_BLOCKERS(items=cite(*blockers)) if blockers else reasons.CHECK_BLOCKED(),
        )


def _advise_on_issue(situation: Situation) -> Iterator[Step]:
    row = situation.row
    if pulls := situation.list_sources(Tie.FIXES, State.OPEN):
        yield "review_fix", (reasons.CHOOSE_FIX if len(pulls) > 1 else reasons.REVIEW_FIX)(items=cite(*pulls))
    if row.actionability is Actionability.NEEDS_INFO:
        if Missing.ANSWER not in row.missing:
            yield (
                "ask",
                reasons.ASK(missing=name_missing(row.missing[:_MOST_ASKED]) or reasons.MISSING_DETAILS()),
            )
        if (situation.idle_days or 0) > _ABANDONED_DAYS:
            yield "close", reasons.CLOSE_ABANDONED()
        yield "wait", reasons.AWAIT_ANSWER()
    if row.attempted_solution:
        yield "address_need", reasons.ADDRESS_NEED()
    yield _advise_by_type(situation)


def _advise_by_type(situation: Situation) -> Step:
    row, item = situation.row, situation.item
    if row.item_type is None:
        return "read", reasons.READ()
    if row.severity is Severity.CRITICAL and not item.assignees:
        return "fix", reasons.CONFIRM()
    if row.item_type in _BY_TYPE and row.item_type is not ItemType.FEATURE:
        return _BY_TYPE[row.item_type]
    if item.assignees:
        return "follow_up", reasons.FOLLOW_UP(names=", ".join(item.assignees))
    if situation.activity.voices > 1 or item.milestone:
        return "decide", reasons.SUM_UP()
    if row.item_type is ItemType.FEATURE:
        return _BY_TYPE[row.item_type]
    if Missing.REPRODUCTION_STEPS in row.missing:
        return "reproduce", reasons.REPRODUCE()
    return "fix", reasons.WRITE_TEST()


def _advise_on_request(situation: Situation) -> Iterator[Step]:
    activity, change = situation.activity, situation.row.change
    if (situation.idle_days or 0) > _ABANDONED_DAYS and activity.turn is Turn.AUTHOR:
        yield "ping", reasons.PING()
    if situation.is_draft:
        yield "wait", reasons.AWAIT_DRAFT()
    if rivals := situation.list_rivals(State.OPEN):
        yield "choose", reasons.COMPARE(items=cite(*rivals))
    if activity.objectors and activity.turn is Turn.AUTHOR:
        yield "wait", reasons.AWAIT_CHANGES()
    if situation.is_vouched_for and not activity.objectors:
        yield "merge", reasons.MERGE()
    if change and change.scope is Scope.MIXED:
        yield "split", reasons.SPLIT()
    if activity.turn is Turn.PROJECT:
        yield "review", reasons.REVIEW_AGAIN()
    yield "review", reasons.REVIEW_UNTESTED() if change and change.tests is Tests.NONE else reasons.REVIEW()
