"""The smallest next step for an open item."""

from collections.abc import Iterator

from lore_pipelines.tracker.records import State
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

Step = tuple[str, str]
"""Its kind, and its words."""

_ABANDONED_DAYS = 180
_MOST_ASKED = 3
_WANTED = {
    Missing.DESCRIPTION: "a description",
    Missing.REPRODUCTION_STEPS: "steps to reproduce it",
    Missing.ENVIRONMENT: "the version and platform",
    Missing.EXPECTED_BEHAVIOUR: "what was expected",
    Missing.ERROR_OUTPUT: "the error output",
    Missing.USE_CASE: "the use case",
    Missing.ANSWER: "an answer to the last question",
}
_BY_TYPE = {
    ItemType.FEATURE: ("decide", "Say whether it is wanted."),
    ItemType.QUESTION: ("answer", "Answer it, or close it if it is answered."),
    ItemType.SUPPORT: ("answer", "Help with the set-up, or point to the documentation."),
    ItemType.META: ("discuss", "Put it to the maintainers."),
}
_BY_TONE = {
    Tone.FRUSTRATED: "Acknowledge the trouble first.",
    Tone.CONFUSED: "Explain patiently.",
    Tone.ENTHUSIASTIC: "Encourage the author.",
}


def name_missing(missing: tuple[str, ...]) -> str:
    """In words. What is not one of Lore's own is a heading of the project's template."""
    return ", ".join(_WANTED[Missing(each)] if each in _WANTED else f'"{each}"' for each in missing)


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
        step = situation.suggestion
    if situation.activity.turn is not Turn.AUTHOR and row.tone in _BY_TONE:
        step = f"{step} {_BY_TONE[row.tone]}"
    elif (
        situation.activity.turn is Turn.FIRST_REPLY
        and situation.is_request
        and row.standing is Standing.FIRST_TIME
    ):
        step = f"{step} Welcome a first contribution."
    return action, step


def _advise_on_state(situation: Situation) -> Iterator[Step]:
    if originals := situation.list_targets(Tie.DUPLICATE_OF, State.OPEN):
        yield "close_duplicate", f"Close it as a duplicate of {cite(*originals)}."
    if originals := situation.list_targets(Tie.DUPLICATE_OF):
        yield "check_fixed", f"It repeats {cite(*originals)}, which is closed: see whether that settles it."
    if label := situation.labels.declined:
        yield "close", f"It is labelled {label}: close it."
    if merged := situation.list_sources(Tie.FIXES, State.MERGED) or situation.list_rivals(State.MERGED):
        yield "check_fixed", f"{cite(*merged)} was merged: close this if nothing is left."
    if situation.row.actionability is Actionability.BLOCKED:
        blockers = situation.list_sources(Tie.BLOCKS, State.OPEN)
        yield (
            "unblock",
            f"Settle {cite(*blockers)} first." if blockers else "See whether what it waits for has happened.",
        )


def _advise_on_issue(situation: Situation) -> Iterator[Step]:
    row = situation.row
    if pulls := situation.list_sources(Tie.FIXES, State.OPEN):
        yield "review_fix", f"{'Choose among' if len(pulls) > 1 else 'Review the fix in'} {cite(*pulls)}."
    if row.actionability is Actionability.NEEDS_INFO:
        if Missing.ANSWER not in row.missing:
            yield "ask", f"Ask for {name_missing(row.missing[:_MOST_ASKED]) or 'what is missing'}."
        if (situation.idle_days or 0) > _ABANDONED_DAYS:
            yield "close", "The author never answered: close it."
        yield "wait", "Wait for the author's answer."
    if row.attempted_solution:
        yield "address_need", "Answer the need behind the request, which may not take what is asked for."
    yield _advise_by_type(situation)


def _advise_by_type(situation: Situation) -> Step:
    row, item = situation.row, situation.item
    if row.item_type is None:
        return "read", "Read it, or run `lore enrich issues`."
    if row.severity is Severity.CRITICAL and not item.assignees:
        return "fix", "Confirm it today, and give it an owner."
    if row.item_type in _BY_TYPE and row.item_type is not ItemType.FEATURE:
        return _BY_TYPE[row.item_type]
    if item.assignees:
        return "follow_up", f"Ask {', '.join(item.assignees)} how it is going."
    if situation.activity.voices > 1 or item.milestone:
        return "decide", "Sum up where it stands, and give it an owner or close it."
    if row.item_type is ItemType.FEATURE:
        return _BY_TYPE[row.item_type]
    if Missing.REPRODUCTION_STEPS in row.missing:
        return "reproduce", "Try to reproduce it from the description."
    return "fix", "Reproduce it as described, and turn that into a failing test."


def _advise_on_request(situation: Situation) -> Iterator[Step]:
    activity, change = situation.activity, situation.row.change
    if (situation.idle_days or 0) > _ABANDONED_DAYS and activity.turn is Turn.AUTHOR:
        yield "ping", "Ask whether the author will go on; if not, take it over or close it."
    if situation.is_draft:
        yield "wait", "Wait until it is ready, or comment on its direction."
    if rivals := situation.list_rivals(State.OPEN):
        yield "choose", f"Compare it with {cite(*rivals)}, keep one, and thank the other authors."
    if activity.objectors and activity.turn is Turn.AUTHOR:
        yield "wait", "Wait for the requested changes."
    if situation.is_vouched_for and not activity.objectors:
        yield "merge", "Give it a last review, and merge it."
    if change and change.scope is Scope.MIXED:
        yield "split", "Ask for the unrelated changes to be split off."
    if activity.turn is Turn.PROJECT:
        yield "review", "Review it again: the author has answered."
    yield (
        "review",
        "Review it, and ask for a test." if change and change.tests is Tests.NONE else "Review it.",
    )
