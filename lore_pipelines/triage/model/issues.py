"""The local reading of an item's need, severity, tone and actionability, once its type is known."""

import re
from dataclasses import dataclass

from lore_pipelines.triage.duplicates.signatures import find_signatures
from lore_pipelines.triage.enums import Actionability, ItemType, Missing, Severity, Tone
from lore_pipelines.triage.model.passages import Passages, Sentence, find_first
from lore_pipelines.triage.model.schema import Submission
from lore_pipelines.triage.tokenizer import measure_length

_NUMBERED = re.compile(r"^\s*(?:2[.)、]|#\s+\S.*\n\s*#\s)", re.MULTILINE)
_CODE = re.compile(r"```|\{code|\{noformat|^(?: {4}|\t|\$ )\S", re.MULTILINE)
_POINTER = re.compile(
    r"`[^`\n]+`|\{\{\S+\}\}|/blob/|\w\.[a-z]{1,4}:\d|\b[a-z]+_[a-z_]+\b|\b[A-Za-z][a-z]+[A-Z][a-z]+[A-Z(]"
)
_VERSION = re.compile(r"\d\.\d|\bv\d|(?:version|版本)\W{0,3}\d|\b(?=\d*[a-f])[0-9a-f]{7,40}\b", re.IGNORECASE)
_TRACE = re.compile(r"Traceback \(most|^\s*at [\w$.<>]+ ?\(|^#\d+ +0x|!\[|<img", re.MULTILINE)
_SPEAKS_OF_ERROR = re.compile(r"\b(?:error|exception|crash|fail)|报错|异常|崩溃|失败", re.IGNORECASE)
_NAMES_AN_ITEM = re.compile(r"[#!]\d+|/(?:issues|pull|merge_requests)/\d+")
_WORDS_OF_A_FULL_ACCOUNT = 35
_FEWEST_WORDS = 8
_WORDS_OF_A_CLEAR_TITLE = 6
_FRAMING = 4


@dataclass(frozen=True)
class Readiness:
    actionability: Actionability
    missing: tuple[Missing, ...]
    sentence: Sentence | None = None


def find_need(passages: Passages, item_type: ItemType) -> Sentence:
    """A stated obstacle or purpose, else the title."""
    told = [each for each in passages.body if measure_length(each.text) >= 5]
    if item_type is ItemType.BUG:
        return find_first(told[:2], "goal") or passages.title
    return find_first(told, "obstacle") or find_first(told, "goal") or passages.title


def find_attempted_solution(passages: Passages, item_type: ItemType) -> Sentence | None:
    """The title, if it asks for a means while the body tells of another trouble behind it."""
    asks = item_type in (ItemType.FEATURE, ItemType.QUESTION, ItemType.SUPPORT)
    is_detour = asks and "means" in passages.title.cues and find_first(passages.body, "obstacle")
    return passages.title if is_detour else None


def assess_severity(passages: Passages, item_type: ItemType) -> tuple[Severity, Sentence | None]:
    title, said = passages.title, passages.opening
    if item_type is not ItemType.BUG:
        # Such as an upgrade that closes a known hole, or a plea for help after a loss.
        is_plea = item_type in (ItemType.QUESTION, ItemType.SUPPORT)
        harm = find_first([title], "security") or find_first(said if is_plea else (), "critical")
        return (Severity.HIGH, harm) if harm else (Severity.LOW, None)
    if "low" in title.cues and title.cues.isdisjoint({"security", "critical", "high"}):
        return Severity.LOW, title
    if worst := find_first(said, "security", "critical"):
        return Severity.CRITICAL, worst
    stated = (each for each in (*said, *passages.replied) if not each.is_question)
    workaround = find_first(stated, "workaround")
    if serious := find_first(said, "high"):
        return (Severity.MEDIUM, workaround) if workaround else (Severity.HIGH, serious)
    if slight := find_first(said, "low"):
        return Severity.LOW, slight
    return Severity.MEDIUM, workaround


def assess_tone(passages: Passages) -> tuple[Tone, Sentence | None]:
    """Frustration outranks the rest, as it changes most how to answer."""
    # In a long post the feelings are at either end, and such words between them are about the subject.
    framing = (passages.title, *passages.body[:_FRAMING], *passages.body[_FRAMING:][-_FRAMING:])
    for tone in (Tone.FRUSTRATED, Tone.CONFUSED, Tone.ENTHUSIASTIC):
        said = (*passages.replied[:_FRAMING], *framing) if tone is Tone.FRUSTRATED else framing
        if found := find_first(said, tone):
            return tone, found
    return Tone.NEUTRAL, None


def find_obstruction(passages: Passages) -> Sentence | None:
    """The latest word on it counts. Waiting for another item is left to the link, which knows its state."""
    for sentences in reversed([passages.opening, *(turn.sentences for turn in passages.replies)]):
        if find_first(sentences, "unblocked"):
            return None
        if found := find_first(
            (each for each in sentences if not _NAMES_AN_ITEM.search(each.text)), "blocked"
        ):
            return found
    return None


def assess_readiness(submission: Submission, passages: Passages, item_type: ItemType) -> Readiness:
    text = "\n".join([submission.text, *(reply.body for reply in submission.replies if reply.by_author)])[
        :20_000
    ]
    said = passages.answered.union(*(each.cues for each in (*passages.opening, *passages.replied)))
    if item_type is ItemType.BUG:
        missing, is_enough = _list_gaps_of_bug(submission.title, text, said)
    else:
        missing, is_enough = _list_gaps_of_request(submission.title, text, said, item_type)
    if submission.form and len(submission.form.unfilled) > 1 and not passages.replied:
        is_enough = False
    if obstruction := find_obstruction(passages):
        return Readiness(Actionability.BLOCKED, missing, obstruction)
    if question := _find_open_question(passages):
        return Readiness(Actionability.NEEDS_INFO, (Missing.ANSWER, *missing), question)
    if is_enough:
        return Readiness(Actionability.ACTIONABLE, missing, find_first(passages.body, "steps"))
    return Readiness(Actionability.NEEDS_INFO, missing)


def _find_open_question(passages: Passages) -> Sentence | None:
    for turn in reversed(passages.replies[-2:]):
        if turn.by_author:
            return None
        if found := find_first(turn.sentences, "needs_info"):
            return found
    return None


def _list_gaps_of_bug(title: str, text: str, said: frozenset[str]) -> tuple[tuple[Missing, ...], bool]:
    """What the report lacks, and whether work can start all the same."""
    length, whole = measure_length(text), f"{title}\n{text}"
    shows_error = bool(find_signatures(whole) or _TRACE.search(text) or _CODE.search(text))
    shows_steps = bool(_NUMBERED.search(text) or _CODE.search(text))
    has = {
        Missing.DESCRIPTION: length >= _FEWEST_WORDS,
        Missing.REPRODUCTION_STEPS: shows_steps or "steps" in said,
        Missing.ENVIRONMENT: _VERSION.search(whole) or "environment" in said,
        Missing.EXPECTED_BEHAVIOUR: shows_error or said & {"expected", "high", "critical", "low"},
        Missing.ERROR_OUTPUT: shows_error or not _SPEAKS_OF_ERROR.search(whole),
    }
    is_enough = (
        shows_error
        or shows_steps
        or _POINTER.search(whole)
        or (length >= _WORDS_OF_A_FULL_ACCOUNT and said & {"steps", "environment", "expected"})
        or length >= 3 * _WORDS_OF_A_FULL_ACCOUNT
        or (has[Missing.DESCRIPTION] and has[Missing.REPRODUCTION_STEPS] and has[Missing.ENVIRONMENT])
        or (has[Missing.DESCRIPTION] and said & {"low", "security"})
    )
    return tuple(gap for gap, is_there in has.items() if not is_there), bool(is_enough)


def _list_gaps_of_request(
    title: str, text: str, said: frozenset[str], item_type: ItemType
) -> tuple[tuple[Missing, ...], bool]:
    length = measure_length(text)
    has = {Missing.DESCRIPTION: length >= _FEWEST_WORDS}
    if item_type is ItemType.FEATURE:
        has[Missing.USE_CASE] = length >= _WORDS_OF_A_FULL_ACCOUNT or bool(said & {"goal", "cause"})
    if item_type is ItemType.SUPPORT:
        has[Missing.ENVIRONMENT] = bool(_VERSION.search(text) or "environment" in said)
    is_enough = (
        length + measure_length(title) > _FEWEST_WORDS
        or measure_length(title) >= _WORDS_OF_A_CLEAR_TITLE
        or _POINTER.search(f"{title} {text}")
    )
    return tuple(gap for gap, is_there in has.items() if not is_there), bool(is_enough)
