"""Finds what one statement asks or promises, and by when."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

from lore_pipelines.llm.linear import LinearModel
from lore_pipelines.matters.enums import RequestKind
from lore_pipelines.matters.model.asking import AskingModel
from lore_pipelines.matters.model.cues import find_substance, fold, has_cue, is_request
from lore_pipelines.matters.model.deadlines import Candidate, find_candidates, find_unclear_deadline
from lore_pipelines.matters.model.statements import Statement

SURE = 0.5
UNSURE = 0.45
"""The most that a row gets if it must rank low."""
DOUBTFUL = 0.3
"""The least that a row needs to be kept."""
QUOTATION_LIMIT = 300

_POSSIBLE_DEADLINE = 0.12
_CLAUSE_END = re.compile(r"[，；]|[,;]? (?:and|but) |[,;] (?!\d)|\.{3,} ?")


@dataclass(frozen=True)
class Finding:
    """Something that is asked or promised. Its words are a span of the squashed source."""

    start: int
    end: int
    kind: RequestKind
    confidence: float
    substance: frozenset[str]
    """The words that say what it is about."""
    due: date | None = None
    unclear_date: str = ""
    is_period: bool = False

    @property
    def is_sure(self) -> bool:
        return self.confidence >= SURE

    def limit(self, confidence: float) -> "Finding":
        return replace(self, confidence=min(self.confidence, confidence))


@dataclass(frozen=True)
class _Date:
    candidate: Candidate
    certainty: float


@dataclass(frozen=True)
class StatementReader:
    asking: AskingModel
    deadlines: LinearModel

    def read(self, statement: Statement, asks: float, today: date | None, *, is_asked: bool) -> list[Finding]:
        """`asks` is the asking model's score, and `is_asked` says that a request introduces the statement."""
        candidates = find_candidates(statement, today, asks=is_asked) if today else ()
        dates = [_Date(each, each.rate(self.deadlines)) for each in candidates]
        spans = _split_points(statement.text, dates) if dates or asks >= SURE else [(0, len(statement.text))]
        findings: list[Finding] = []
        for start, end in spans:
            part = Statement(statement.text[start:end], statement.start + start)
            own = [
                replace(each, candidate=_shift(each.candidate, -start))
                for each in dates
                if start <= each.candidate.start < end
            ]
            findings += self._read_point(part, asks, own, today)
        return findings

    def _read_point(
        self, point: Statement, asks: float, dates: list[_Date], today: date | None
    ) -> Iterator[Finding]:
        folded = fold(point.text)
        is_promise = has_cue("promise", folded) and not is_request(folded) and not folded.endswith("?")
        if not (dates or is_promise or asks >= DOUBTFUL) and not has_cue("deadline_word", folded):
            return
        if has_cue("disclaimer", folded) and not dates:
            return
        kind, confidence = RequestKind.REQUEST, asks
        if is_promise and (asks < SURE or dates):
            promises = self.asking.score_promise(point.text)
            is_concrete = has_cue("handover", folded) and not has_cue("hedge", folded)
            kind, confidence = RequestKind.PROMISE, max(asks, promises if is_concrete else promises * UNSURE)
        elif has_cue("withdrawal", folded) and not is_request(folded):
            confidence = min(asks, UNSURE)
        said = _remove_dates(point.text, dates)
        whole = Finding(point.start, point.end, kind, confidence, frozenset(find_substance(fold(said))))

        dated = [found for each in dates if (found := _add_date(whole, each, point))]
        sure = [each for each in dated if each.is_sure]
        best = max((each.confidence for each in sure), default=0)
        main = min((each for each in sure if each.confidence >= best - 0.2), key=_get_due, default=None)
        if main:
            yield main
        elif today and (unclear := find_unclear_deadline(point.text, today)):
            is_set = has_cue("deadline_word", folded)
            yield replace(whole, unclear_date=unclear, confidence=max(confidence, SURE if is_set else 0))
        elif whole.is_sure or not dated:
            yield whole
        others = {each.due: each for each in sorted(dated, key=lambda each: each.confidence)}
        yield from (each.limit(UNSURE) for due, each in others.items() if not main or due != main.due)


def _get_due(finding: Finding) -> date:
    return finding.due or date.max


def _add_date(whole: Finding, found: _Date, point: Statement) -> Finding | None:
    """Returns the finding with this date, which is sure only if the date is."""
    candidate, certainty = found.candidate, found.certainty
    dated = replace(whole, due=candidate.day, is_period=candidate.is_period)
    if len(point.text) > QUOTATION_LIMIT and candidate.end > QUOTATION_LIMIT - 20:
        start = point.text.find(" ", candidate.end - QUOTATION_LIMIT * 2 // 3, candidate.start) + 1
        dated = replace(dated, start=point.start + (start or max(0, candidate.start - 60)))
    if candidate.is_meeting and not (certainty >= SURE and has_cue("handover", fold(point.text))):
        is_proposed = whole.is_sure and whole.kind is RequestKind.REQUEST
        return replace(
            dated, kind=RequestKind.MEETING, confidence=whole.confidence if is_proposed else UNSURE
        )
    if certainty >= (0.35 if whole.is_sure else SURE):
        return replace(dated, confidence=max(certainty, whole.confidence))
    if certainty >= _POSSIBLE_DEADLINE or candidate.is_limit or whole.confidence >= DOUBTFUL:
        return replace(dated, confidence=DOUBTFUL + certainty * (UNSURE - DOUBTFUL) / SURE)
    return None


def _shift(candidate: Candidate, by: int) -> Candidate:
    return replace(candidate, start=candidate.start + by, end=candidate.end + by)


def _remove_dates(text: str, dates: Sequence[_Date]) -> str:
    edges = [0, *(edge for each in dates for edge in (each.candidate.start, each.candidate.end)), len(text)]
    return " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _split_points(text: str, dates: Sequence[_Date]) -> list[tuple[int, int]]:
    """Splits a sentence such as "send containment by Friday and the 8D by 20 March" into what it asks."""
    breaks = [(0, 0), *(found.span() for found in _CLAUSE_END.finditer(text)), (len(text), len(text))]
    due = [each.candidate for each in dates if each.certainty >= SURE]
    cuts, days, asked, promised, turn = [breaks[0]], set[date](), False, False, None
    for gap, (end, _) in pairwise(breaks):
        clause = fold(text[gap[1] : end])
        own = {each.day for each in due if gap[1] <= each.start < end}
        asks = is_request(clause)
        promises = not asks and has_cue("promise", clause)
        if (asked or days) and has_cue("change_of_topic", clause[:12]):
            turn = gap
        is_new = (own and days and own != days) or (turn and asks) or (asks and promised and days)
        if is_new or (promises and own and asked):
            cuts.append(turn or gap)
            days, asked, promised, turn = set(), False, False, None
        days, asked, promised = days | own, asked or asks, promised or promises
    return [(start, end) for (_, start), (end, _) in pairwise([*cuts, breaks[-1]]) if start < end]
