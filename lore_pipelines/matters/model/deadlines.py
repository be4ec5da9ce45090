"""Finds the dates of a statement that may be a deadline, a meeting or a coming event."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from lore_pipelines.llm.linear import LinearModel, extract_word_features
from lore_pipelines.matters.model.cues import fold, has_cue, is_request, stem
from lore_pipelines.matters.model.dates import Mention, find_dates, find_unclear_dates
from lore_pipelines.matters.model.statements import Statement

DUE, NOT_DUE = "due", "not_due"

_CONTEXT_LENGTH = 160
_CLAUSE_CUES = ("obligation", "promise", "past", "future", "event", "meeting", "handover")
# Chinese has no spaces, so one between two characters is where a line was wrapped.
_WRAP_GAP = re.compile(r"(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])")
_CLAUSE_BREAK = re.compile(r"[,;。]| but | so | and | because | as | since ")
_WORD = re.compile(r"[\u3400-\u9fff]|[a-z]+|\d+|[:?(]")
# "EOD" alone means today, but in "EOD Friday" it is only a time of day.
_HOUR = re.compile(r"eod|cob|eob|end.*day|close of \w+|下班前")
_NEIGHBOUR_GAP = re.compile(r"[ ,(]*(?:on |the )?|上午|下午|中午|也?就是")
_RANGE_GAP = re.compile(r" ?(?:to|until|[-–~]|,?(?:[延推提改调顺][长迟后前整延]?)?[至到为]) ?")
_RANGE_OPENING = re.compile(r"(?:from |[由从]?(?:原[定来]的?)?)$")


@dataclass(frozen=True)
class Candidate:
    """A date that may be a deadline: it has not passed, and it is not the date of a document."""

    day: date
    start: int
    end: int
    """Where the date stands in the statement's text."""
    features: dict[str, float]
    is_limit: bool
    """Whether the date is worded as a limit, with "by", 前 or "within"."""
    is_period: bool
    is_event: bool
    is_meeting: bool

    def rate(self, model: LinearModel) -> float:
        """Returns the probability that someone has to meet the date."""
        return model.predict(self.features)[DUE]


def find_candidates(statement: Statement, today: date, *, asks: bool = False) -> Iterator[Candidate]:
    """Yields each date that may be a deadline, with the features of the words around it.

    Set `asks` if the words are part of a request, even though they may not sound like one by themselves.
    """
    text, offsets = _fold_with_offsets(statement.text)
    if not (mentions := _join_neighbours(find_dates(text, today), text)):
        return
    asks = asks or is_request(text) or text.endswith("?")
    starts, ends = [0, *(each.end for each in mentions)], [*(each.start for each in mentions), len(text)]
    for mention, start, end in zip(mentions, starts, ends[1:], strict=False):
        before = text[start : mention.start][-_CONTEXT_LENGTH:]
        after = text[mention.end : end][:_CONTEXT_LENGTH]
        if headings := [name for column, name in statement.columns if column <= offsets[mention.start]]:
            before, after = f"{fold(headings[-1])}: ", ""
        if mention.day < today or has_cue("revision_before", before) or has_cue("revision_after", after):
            continue
        written = text[mention.start : mention.end]
        lead, tail = _CLAUSE_BREAK.split(before)[-1], _CLAUSE_BREAK.split(after)[0]
        clause = lead + written + tail
        if has_cue("label_before", before) or has_cue("label_after", after):
            continue
        if mention.is_period and has_cue("standing_term", clause):
            continue
        cues = {
            "limit": has_cue("due_before", before) or has_cue("due_after", written[-1] + after),
            "then": has_cue("due_then", after),
            "asked": is_request(clause),
            "asks": asks,
            "today": mention.day == today,
            "far": (mention.day - today).days > 60,
            mention.form: True,
            **{name: has_cue(name, clause) for name in _CLAUSE_CUES},
        }
        is_coming = cues["future"] or not cues["past"]
        yield Candidate(
            mention.day,
            offsets[mention.start],
            offsets[mention.end - 1] + 1,
            {f"cue:{name}": 1.0 for name, holds in cues.items() if holds}
            | _extract_context_features(lead, tail),
            is_limit=cues["limit"] or mention.is_period,
            is_period=mention.is_period,
            is_event=cues["event"] and not cues["today"] and is_coming,
            is_meeting=not cues["limit"] and is_coming and has_cue("meeting", before + written + after),
        )


def find_unclear_deadline(sentence: str, today: date) -> str:
    """Returns the first date expression that is only partly understood, as it is written."""
    text, offsets = _fold_with_offsets(sentence)
    for start, end in find_unclear_dates(text, today):
        before = text[max(0, start - _CONTEXT_LENGTH) : start]
        if not has_cue("revision_before", before) and not has_cue("label_before", before):
            return sentence[offsets[start] : offsets[end - 1] + 1].strip()
    return ""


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
