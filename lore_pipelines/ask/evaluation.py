"""Scores the passages that were found for questions whose answers are known."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lore_pipelines.ask.findings import Findings, Passage, Reach
from lore_pipelines.search.queries import Result
from lore_pipelines.search.terms import join_split_words
from lore_pipelines.text.sentences import squash

DEPTH = 10
"""How many passages are scored."""
TOP = 3
_PLAIN_MARKS = str.maketrans("‘’“”–—", "''\"\"--")


@dataclass(frozen=True)
class Question:
    """A question with neither `expected` nor `words` is one whose answer is not on record."""

    text: str
    expected: frozenset[str] = frozenset()
    """The whole IDs of the records that answer it."""
    words: tuple[str, ...] = ()
    """The words or phrases that a right quotation has all of. With `expected`, both must hold."""
    project: str | None = None
    where: str | None = None
    """Its place in a file, such as `questions.csv row 14`."""

    @property
    def is_answerable(self) -> bool:
        return bool(self.expected or self.words)

    def accepts(self, id: str, quote: str) -> bool:
        is_expected = id in self.expected if self.expected else bool(self.words)
        return is_expected and all(_has_phrase(quote, phrase) for phrase in self.words)


@dataclass(frozen=True)
class Attempt:
    question: Question
    findings: Findings
    baseline: Sequence[Result] = ()
    """What `lore search` finds for the same words."""


@dataclass(frozen=True)
class Share:
    count: int
    of: int
    share: float | None


@dataclass(frozen=True)
class Miss:
    """A question whose answer is not in the top three, or that has no answer and yet got passages."""

    question: Question
    rank: int | None
    """The place of the first hit, if it is among the first ten."""
    first: Passage | None
    """None if nothing fitted."""


@dataclass(frozen=True)
class Scores:
    """A hit is a passage or a record in its story. Hits, MRR and nDCG are over the answerable questions."""

    questions: int
    top_1: Share
    top_3: Share
    top_10: Share
    top_3_leading: Share
    """Counts only the record that leads each passage."""
    search_top_3: Share
    mrr: float | None
    ndcg_10: float | None
    answerable_nothing_fits: Share
    unanswerable_nothing_fits: Share
    coverage: Reach | None
    misses: tuple[Miss, ...]


def score_attempts(attempts: Sequence[Attempt]) -> Scores:
    answerable = [each for each in attempts if each.question.is_answerable]
    unanswerable = [each for each in attempts if not each.question.is_answerable]
    ranks = [_find_rank(each) or math.inf for each in answerable]
    return Scores(
        questions=len(attempts),
        top_1=_count(rank == 1 for rank in ranks),
        top_3=_count(rank <= TOP for rank in ranks),
        top_10=_count(rank <= DEPTH for rank in ranks),
        top_3_leading=_count(
            any(each.question.accepts(it.id, it.quote) for it in each.findings.passages[:TOP])
            for each in answerable
        ),
        search_top_3=_count(
            any(each.question.accepts(it.id, it.snippet) for it in each.baseline[:TOP]) for each in answerable
        ),
        mrr=_average([1 / rank for rank in ranks]),
        ndcg_10=_average([_compute_ndcg(each) for each in answerable]),
        answerable_nothing_fits=_count(not each.findings.passages for each in answerable),
        unanswerable_nothing_fits=_count(not each.findings.passages for each in unanswerable),
        coverage=attempts[0].findings.coverage if attempts else None,
        misses=tuple(filter(None, map(_find_miss, attempts))),
    )


def _list_hits(attempt: Attempt) -> list[set[str]]:
    """Returns the IDs of the right records in each passage."""
    return [
        {it.id for it in (passage, *passage.story) if attempt.question.accepts(it.id, it.quote)}
        for passage in attempt.findings.passages[:DEPTH]
    ]


def _find_rank(attempt: Attempt) -> int | None:
    return next((rank for rank, hits in enumerate(_list_hits(attempt), 1) if hits), None)


def _compute_ndcg(attempt: Attempt) -> float:
    """Expected records that came as one story count once, so that joining them costs nothing."""
    missing = set(attempt.question.expected)
    ranks: list[int] = []
    for rank, hits in enumerate(_list_hits(attempt), 1):
        # It is not known how many records have a question's `words`, so only the first counts.
        if hits & missing or (hits and not ranks):
            ranks.append(rank)
            missing -= hits
    best = range(1, min(len(ranks) + len(missing), DEPTH) + 1)
    return _sum_gains(ranks) / _sum_gains(best) if ranks else 0


def _sum_gains(ranks: Iterable[int]) -> float:
    return sum(1 / math.log2(rank + 1) for rank in ranks)


def _find_miss(attempt: Attempt) -> Miss | None:
    rank, first = _find_rank(attempt), next(iter(attempt.findings.passages), None)
    is_right = (rank or math.inf) <= TOP if attempt.question.is_answerable else first is None
    return None if is_right else Miss(attempt.question, rank, first)


def _has_phrase(text: str, phrase: str) -> bool:
    """Returns whether the text has the phrase. A Latin word or a number must be whole: `9` is not in `19`."""
    edge = r"(?!(?<=[a-z0-9])[a-z0-9])"
    return bool(re.search(f"{edge}{re.escape(_fold(phrase))}{edge}", _fold(text)))


def _fold(text: str) -> str:
    """Evens out case, line wrapping, full-width forms and a word processor's punctuation."""
    return squash(unicodedata.normalize("NFKC", join_split_words(text))).casefold().translate(_PLAIN_MARKS)


def _count(outcomes: Iterable[bool]) -> Share:
    listed = list(outcomes)
    return Share(sum(listed), len(listed), _average(listed))


def _average(values: Sequence[float]) -> float | None:
    return round(sum(values) / len(values), 4) if values else None
