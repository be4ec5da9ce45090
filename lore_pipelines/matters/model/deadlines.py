"""Finds the dates of a statement that may be a deadline, a meeting or a coming event."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from lore_pipelines.llm.linear import LinearModel, extract_word_features
from lore_pipelines.matters.model.cues import count_concepts, fold, has_cue, is_request, locate_cue, stem
from lore_pipelines.matters.model.dates import Mention, find_dates, find_unclear_dates
from lore_pipelines.matters.model.schema import MailToRead, TopicType
from lore_pipelines.matters.model.statements import Statement

DUE, NOT_DUE = "due", "not_due"

_CONTEXT_LENGTH, _TERSE_LENGTH = 160, 400
_CLAUSE_CUES = (
    "obligation",
    "promise",
    "past",
    "future",
    "event",
    "meeting",
    "handover",
    "absence",
    "personal",
    "moved",
    "withdrawal",
)
_PAIRS = (
    ("promise", "handover"),
    ("asked", "handover"),
    ("obligation", "handover"),
    ("limit", "asks"),
    ("limit", "obligation"),
    ("limit", "promise"),
    ("limit", "personal"),
    ("limit", "handover"),
    ("limit", "future"),
)
# Chinese has no spaces, so one between two characters is where a line was wrapped.
_WRAP_GAP = re.compile(r"(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])")
_CLAUSE_BREAK = re.compile(r"[,;。]|\.{3}| - | but | so | and | because | as | since ")
_WORD = re.compile(r"[\u3400-\u9fff]|[a-z]+|\d+|[:?(]")
# "EOD" alone means today, but in "EOD Friday" it is only a time of day.
_HOUR = re.compile(r"eod|cob|eob|end.*day|close of \w+|下班前")
_NEIGHBOUR_GAP = re.compile(r"[ ,(]*(?:on |the )?|上午|下午|中午|也?就是")
_ALTERNATIVE_GAP = re.compile(r",? ?(?:or|/|或者?) ?")
_RANGE_GAP = re.compile(r" ?(?:to|until|[-–~]|,?(?:[延推提改调顺][长迟后前整延]?)?[至到为]) ?")
_RANGE_OPENING = re.compile(r"(?:from |[由从]?(?:原[定来]的?)?)$")


@dataclass(frozen=True)
class Candidate:
    """A date that may be a deadline: it has not passed, and it is not the date of a document."""

    day: date
    start: int
    end: int
    """Where the date stands in the statement's text."""
    cues: frozenset[str]
    """What the words around it show, such as `limit` for "by" or 前, and `past` for a past tense."""
    features: dict[str, float]
    lead: str
    written: str
    tail: str
    """The folded words of the date's clause: those before it, its own, and those after it."""

    def has_any(self, *names: str) -> bool:
        return not self.cues.isdisjoint(names)

    @property
    def is_limit(self) -> bool:
        return self.has_any("limit", "period")

    @property
    def is_coming(self) -> bool:
        return "future" in self.cues or "past" not in self.cues

    @property
    def is_event(self) -> bool:
        return "event" in self.cues and "today" not in self.cues and self.is_coming

    @property
    def is_meeting(self) -> bool:
        return "near_meeting" in self.cues and "limit" not in self.cues and self.is_coming

    def rate(self, model: LinearModel) -> float:
        """Returns the probability that someone has to meet the date."""
        return model.predict(self.features)[DUE]


def is_terse_business(mail: MailToRead, text: str) -> bool:
    """Returns whether the text is a short note about parts or orders, in which most dates are deadlines."""
    if len(text) > _TERSE_LENGTH:
        return False
    return not count_concepts(f"{mail.subject[:_TERSE_LENGTH]} {text}").keys().isdisjoint(TopicType)


def find_candidates(
    statement: Statement, today: date, *, asks: bool = False, is_terse: bool = False
) -> Iterator[Candidate]:
    """Yields each date that may be a deadline, with the features of the words around it.

    Set `asks` if the words are part of a request, even though they may not sound like one by themselves.
    `is_terse` is what `is_terse_business` says of the mail.
    """
    text, offsets = _fold_with_offsets(statement.text)
    if not (mentions := find_dates(text, today)):
        return
    mentions = mentions if statement.columns else _join_neighbours(mentions, text)
    asks = asks or is_request(text) or text.endswith("?")
    starts, ends = [0, *(each.end for each in mentions)], [*(each.start for each in mentions), len(text)]
    before = ""
    for mention, start, end in zip(mentions, starts, ends[1:], strict=False):
        # In "by Monday or Tuesday", both dates have the same words before them.
        if not (start and _ALTERNATIVE_GAP.fullmatch(text, start, mention.start)):
            before = text[start : mention.start][-_CONTEXT_LENGTH:]
        after = text[mention.end : end][:_CONTEXT_LENGTH]
        if headings := [name for column, name in statement.columns if column <= offsets[mention.start]]:
            before, after = f"{fold(headings[-1])}: ", ""
        if mention.day < today or _is_label(before, after):
            continue
        written = text[mention.start : mention.end]
        lead, tail = _cut_clause(before, after)
        clause = lead + written + tail
        if mention.is_period and has_cue("standing_term", clause):
            continue
        cues = {
            "limit": has_cue("due_before", before) or has_cue("due_after", written[-1] + after),
            "then": has_cue("due_then", after),
            "asked": is_request(clause),
            "asks": asks,
            "question": text.endswith("?") and clause.rstrip("?") == text.rstrip("?"),
            "terse": is_terse,
            "today": mention.day == today,
            "far": (mention.day - today).days > 60,
            "attribute": has_cue("attribute_before", before),
            "near_meeting": has_cue("meeting", before + written + after),
            "period": mention.is_period,
            mention.form: True,
            **{name: has_cue(name, clause) for name in _CLAUSE_CUES},
        }
        held = frozenset(name for name, holds in cues.items() if holds)
        pairs = ("+".join(pair) for pair in _PAIRS if held.issuperset(pair))
        features = {f"cue:{name}": 1.0 for name in (*sorted(held), *pairs)} | _extract_context_features(
            lead, tail
        )
        span = offsets[mention.start], offsets[mention.end - 1] + 1
        yield Candidate(mention.day, *span, held, features, lead, written, tail)


def find_unclear_deadline(sentence: str, today: date) -> str:
    """Returns the first date expression that is only partly understood, as it is written."""
    text, offsets = _fold_with_offsets(sentence)
    for start, end in find_unclear_dates(text, today):
        before = text[max(0, start - _CONTEXT_LENGTH) : start]
        if not _is_label(before, text[end : end + _CONTEXT_LENGTH]):
            return sentence[offsets[start] : offsets[end - 1] + 1].strip()
    return ""


def find_event_limit(sentence: str) -> str:
    """Returns a limit such as "before the holidays", as it is written."""
    text, offsets = _fold_with_offsets(sentence)
    span = locate_cue("event_limit", text)
    if (
        not span
        or _is_earliest(text[: span[0]] + "before ", "")
        or has_cue("forbidden_before", text[: span[0]])
    ):
        return ""
    return sentence[offsets[span[0]] : offsets[span[1] - 1] + 1]


def _is_earliest(before: str, after: str) -> bool:
    """Returns whether the date between these words is the first that is allowed, as in "not before"."""
    is_forbidden = has_cue("forbidden_before", before) and has_cue("plain_limit_after", after)
    return is_forbidden or has_cue("earliest_before", before)


def _is_label(before: str, after: str) -> bool:
    """Returns whether the date between these words only names or bounds something."""
    if (
        has_cue("revision_before", before)
        or has_cue("revision_after", after)
        or has_cue("label_after", after)
        or _is_earliest(before, after)
    ):
        return True
    if has_cue("possessive_after", after):
        return not has_cue("preparing_before", before)
    if not has_cue("label_before", before):
        return False
    is_limit = has_cue("plain_limit_before", before) or has_cue("plain_limit_after", after)
    return not is_limit or has_cue("superseded_before", before)


def _cut_clause(before: str, after: str) -> tuple[str, str]:
    """Returns the words of a date's clause on each side. A date set off by a comma takes the next clause."""
    leads, tails = _CLAUSE_BREAK.split(before), _CLAUSE_BREAK.split(after)
    if len(_WORD.findall(leads[-1] + tails[0])) > 1:
        return leads[-1], tails[0]
    return (leads[-1], " ".join(tails[:2])) if any(tails[1:]) else (" ".join(leads[-2:]), tails[0])


def _fold_with_offsets(text: str) -> tuple[str, Sequence[int]]:
    """Returns the folded text, and for each of its characters the place in `text` that it comes from."""
    if text.isascii():
        return text.lower(), range(len(text))
    gaps = {found.start() for found in _WRAP_GAP.finditer(text)}
    pieces = ["" if index in gaps else fold(character) for index, character in enumerate(text)]
    return "".join(pieces), [index for index, piece in enumerate(pieces) for _ in piece]


def _extract_context_features(lead: str, tail: str) -> dict[str, float]:
    before, after = ["^", *_WORD.findall(stem(lead))], [*_WORD.findall(stem(tail)), "$"]
    return {
        **{f"before:{' '.join(before[-count:])}": 0.6 for count in (1, 2)},
        **{f"after:{' '.join(after[:count])}": 0.6 for count in (1, 2)},
        **extract_word_features(stem(f"{lead} {tail}"), "clause", 1.5),
    }


def _join_neighbours(mentions: list[Mention], text: str) -> list[Mention]:
    """Merges adjacent dates: "Friday, 13 March" into the more exact, and "Monday to Friday" into the last."""
    joined: list[Mention] = []
    for mention in mentions:
        if joined and _NEIGHBOUR_GAP.fullmatch(text, joined[-1].end, mention.start):
            first = joined.pop()
            exact = max(first, mention, key=lambda each: _rate_exactness(each, text))
            mention = replace(exact, start=first.start, end=mention.end)
        elif joined and _RANGE_GAP.fullmatch(text, joined[-1].end, mention.start):
            opening = _RANGE_OPENING.sub("", text[: joined.pop().start])
            mention = replace(mention, start=len(opening))
        joined.append(mention)
    return joined


def _rate_exactness(mention: Mention, text: str) -> int:
    if _HOUR.fullmatch(text, mention.start, mention.end):
        return -1
    return 2 if mention.form in ("full_date", "figures", "day_of_month") else mention.form != "week"
