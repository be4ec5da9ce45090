"""The rules by which the local solver finds an item's need, severity, tone and actionability."""

import re
from dataclasses import dataclass

from lore_pipelines.triage.duplicates.signatures import find_signatures
from lore_pipelines.triage.enums import Actionability, ItemType, Missing, Severity, Tone
from lore_pipelines.triage.model.passages import Passages, Sentence, find_first
from lore_pipelines.triage.model.schema import Submission
from lore_pipelines.triage.tokenizer import measure_length

_NUMBERED = re.compile(r"^[^\S\n]*(?:2[.)、]|#\s+\S.*\n\s*#\s)", re.MULTILINE)
_CODE = re.compile(r"```|\{code|\{noformat|^(?: {4}|\t|\$ )\S", re.MULTILINE)
_CODE_REFERENCE = re.compile(
    r"`[^`\n]+`|\{\{\S{1,500}\}\}|/blob/|\w\.[a-z]{1,4}:\d|\b[a-z]+_[a-z_]+\b|\b[A-Za-z][a-z]+[A-Z][a-z]+[A-Z(]"
)
_VERSION = re.compile(r"\d\.\d|\bv\d|(?:version|版本)\W{0,3}\d|\b(?=\d*[a-f])[0-9a-f]{7,40}\b", re.IGNORECASE)
_TRACE = re.compile(r"Traceback \(most|^[^\S\n]*at [\w$.<>]+ ?\(|^#\d+ +0x|!\[|<img", re.MULTILINE)
_SPEAKS_OF_ERROR = re.compile(r"\b(?:error|exception|crash|fail)|报错|异常|崩溃|失败", re.IGNORECASE)
_NAMES_AN_ITEM = re.compile(r"[#!]\d+|/(?:issues|pull|merge_requests)/\d+")
_WORDS_OF_A_FULL_ACCOUNT = 35
_MIN_WORDS = 8
_WORDS_OF_A_CLEAR_TITLE = 6
_EDGE_SENTENCES = 4


@dataclass(frozen=True)
class Readiness:
    """Whether work on an issue can start, what it lacks, and the sentence that shows it."""

    actionability: Actionability
    missing: tuple[Missing, ...]
    sentence: Sentence | None = None


def find_need(passages: Passages, item_type: ItemType) -> Sentence:
    """Returns the sentence that states an obstacle or a goal, or else the title."""
    sentences = [
        each for each in passages.body if measure_length(each.text) >= 5 and "aside" not in each.cues
    ]
    if item_type is ItemType.BUG:
        return find_first(sentences[:2], "goal") or passages.title
    return find_first(sentences, "obstacle") or find_first(sentences, "goal") or passages.title


def find_attempted_solution(passages: Passages, item_type: ItemType) -> Sentence | None:
    """Returns the title if it asks for a particular solution while the body describes an obstacle."""
    asks = item_type in (ItemType.FEATURE, ItemType.QUESTION, ItemType.SUPPORT)
    has_other_need = asks and "means" in passages.title.cues and find_first(passages.body, "obstacle")
    return passages.title if has_other_need else None


def assess_severity(passages: Passages, item_type: ItemType) -> tuple[Severity, Sentence | None]:
    title, sentences = passages.title, passages.opening
    if "low" in title.cues and title.cues.isdisjoint({"security", "critical", "high"}):
        return Severity.LOW, title
    if item_type is not ItemType.BUG:
        # Other types are severe only in cases such as a security upgrade, or a call for help after data loss.
        asks_for_help = item_type in (ItemType.QUESTION, ItemType.SUPPORT)
        harm = find_first([title], "security") or find_first(sentences if asks_for_help else (), "critical")
        return (Severity.HIGH, harm) if harm else (Severity.LOW, None)
    if worst := find_first(sentences, "security", "critical"):
        return Severity.CRITICAL, worst
    stated = (each for each in (*sentences, *passages.author_replies) if not each.is_question)
    workaround = find_first(stated, "workaround")
    if serious := find_first(sentences, "high"):
        return (Severity.MEDIUM, workaround) if workaround else (Severity.HIGH, serious)
    if slight := find_first(sentences, "low"):
        return Severity.LOW, slight
    return Severity.MEDIUM, workaround


def assess_tone(passages: Passages) -> tuple[Tone, Sentence | None]:
    """Returns the tone and its evidence. Frustration comes first, because it most affects how to reply."""
    # A long post shows feelings at its start and end. In between, the same words are about the subject.
    start, rest = passages.body[:_EDGE_SENTENCES], passages.body[_EDGE_SENTENCES:]
    edges = (passages.title, *start, *rest[-_EDGE_SENTENCES:])
    for tone in (Tone.FRUSTRATED, Tone.CONFUSED, Tone.ENTHUSIASTIC):
        sentences = (*passages.author_replies[:_EDGE_SENTENCES], *edges) if tone is Tone.FRUSTRATED else edges
        if found := find_first(sentences, tone):
            return tone, found
    return Tone.NEUTRAL, None


def find_blocker(passages: Passages) -> Sentence | None:
    """Returns the sentence that says the item is blocked, unless a later note says that it is unblocked.

    Sentences that name another item are ignored here. The link to that item is used instead, because it knows
    whether that item is still open.
    """
    for sentences in reversed([passages.opening, *(turn.sentences for turn in passages.replies)]):
        if find_first(sentences, "unblocked"):
            return None
        unlinked = (each for each in sentences if not _NAMES_AN_ITEM.search(each.text))
        if found := find_first(unlinked, "blocked"):
            return found
    return None


def assess_readiness(submission: Submission, passages: Passages, item_type: ItemType) -> Readiness:
    own_replies = [reply.body for reply in submission.replies if reply.by_author]
    text = "\n".join([submission.text, *own_replies])[:20_000]
    cues = passages.heading_cues.union(*(each.cues for each in (*passages.opening, *passages.author_replies)))
    if item_type is ItemType.BUG:
        missing, is_enough = _list_gaps_of_bug(submission.title, text, cues)
    else:
        missing, is_enough = _list_gaps_of_request(submission.title, text, cues, item_type)
    if submission.form and len(submission.form.unfilled) > 1 and not passages.author_replies:
        is_enough = False
    if blocker := find_blocker(passages):
        return Readiness(Actionability.BLOCKED, missing, blocker)
    if question := _find_open_question(passages):
        return Readiness(Actionability.NEEDS_INFO, (Missing.ANSWER, *missing), question)
    if is_enough:
        return Readiness(Actionability.ACTIONABLE, missing, find_first(passages.body, "steps"))
    return Readiness(Actionability.NEEDS_INFO, missing)


def _find_open_question(passages: Passages) -> Sentence | None:
    """Returns a request for information in the last two replies that the author has not answered."""
    for turn in reversed(passages.replies[-2:]):
        if turn.by_author:
            return None
        if found := find_first(turn.sentences, "needs_info"):
            return found
    return None


def _list_gaps_of_bug(title: str, text: str, cues: frozenset[str]) -> tuple[tuple[Missing, ...], bool]:
    """Returns what a bug report lacks, and whether work can start all the same."""
    length, whole = measure_length(text), f"{title}\n{text}"
    shows_error = bool(find_signatures(whole) or _TRACE.search(text) or _CODE.search(text))
    shows_steps = bool(_NUMBERED.search(text) or _CODE.search(text))
    has = {
        Missing.DESCRIPTION: length >= _MIN_WORDS,
        Missing.REPRODUCTION_STEPS: shows_steps or "steps" in cues,
        Missing.ENVIRONMENT: _VERSION.search(whole) or "environment" in cues,
        Missing.EXPECTED_BEHAVIOUR: shows_error or cues & {"expected", "high", "critical", "low", "visible"},
        Missing.ERROR_OUTPUT: shows_error or not _SPEAKS_OF_ERROR.search(whole),
    }
    is_enough = (
        shows_error
        or shows_steps
        or _CODE_REFERENCE.search(whole)
        or (length >= _WORDS_OF_A_FULL_ACCOUNT and cues & {"steps", "environment", "expected"})
        or length >= 3 * _WORDS_OF_A_FULL_ACCOUNT
        or (has[Missing.DESCRIPTION] and has[Missing.REPRODUCTION_STEPS] and has[Missing.ENVIRONMENT])
        or (has[Missing.DESCRIPTION] and cues & {"low", "visible", "security"})
    )
    # A fault in a text or in the source is the same on every platform.
    if is_enough and not (find_signatures(whole) or _TRACE.search(text) or "high" in cues):
        del has[Missing.ENVIRONMENT]
    return tuple(gap for gap, is_there in has.items() if not is_there), bool(is_enough)


def _list_gaps_of_request(
    title: str, text: str, cues: frozenset[str], item_type: ItemType
) -> tuple[tuple[Missing, ...], bool]:
    """Returns what an issue of any other type lacks, and whether work can start all the same."""
    length = measure_length(text)
    has = {Missing.DESCRIPTION: length >= _MIN_WORDS}
    if item_type is ItemType.FEATURE:
        has[Missing.USE_CASE] = length >= _WORDS_OF_A_FULL_ACCOUNT or bool(cues & {"goal", "cause"})
    if item_type is ItemType.SUPPORT:
        has[Missing.ENVIRONMENT] = bool(_VERSION.search(text) or "environment" in cues)
    is_enough = (
        length + measure_length(title) > _MIN_WORDS
        or measure_length(title) >= _WORDS_OF_A_CLEAR_TITLE
        or _CODE_REFERENCE.search(f"{title} {text}")
    )
    return tuple(gap for gap, is_there in has.items() if not is_there), bool(is_enough)
