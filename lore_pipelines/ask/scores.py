"""Scores the candidates, and chooses the window of each that fits the question best.

The weights were fitted to the sets in docs/measurements.md, and then rounded. A point more makes a candidate
about e times as likely to be the answer.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from lore_pipelines.ask.candidates import Candidate
from lore_pipelines.ask.evidence import Evidence
from lore_pipelines.ask.terms import Term
from lore_pipelines.ask.windows import Window, read_window, trim_window
from lore_pipelines.search.section import Role, Standing
from lore_pipelines.search.terms import CJK


class Wording(NamedTuple):
    """The share of the question's terms that a candidate has in each place, with rare terms counting more."""

    bm25: float
    anywhere: float
    window: float
    sentence: float
    opening: float
    codes: float


class Meaning(NamedTuple):
    """A candidate's cosines, as in `Nearness`, averaged over the encoders."""

    best: float
    titled: float
    whole: float


_WORDING = Wording(bm25=1.5, anywhere=2, window=1.5, sentence=3, opening=2, codes=3)
_POWERS = Wording(bm25=1, anywhere=2, window=2, sentence=2, opening=1, codes=1)
"""Squares keep a passage with a word or two of the question from beating one that means the same."""
_MEANING = Meaning(best=4.5, titled=6, whole=4)
_ENCODER_WEIGHTS = (1, 2)
"""The sentence encoder's, and the English one's."""
_CHINESE_TRUST = 0.55
"""Meaning counts for less in Chinese, which only one encoder reads, and that one poorly for names."""
_STANDINGS = {Standing.IN_FORCE: 0.7, None: 0, Standing.PROPOSED: 0}
_KINDS = {"changelog": 1.5, "commit": -0.5}
_WRITTEN = 1.5
"""For a decision that was written as one, such as an ADR. Like a changelog, it is there to be asked."""
_UNDONE, _POST, _SETTLES, _QUOTED = -0.5, -1.5, 0.5, -0.5
_UNKNOWN_WORD, _UNKNOWN_PAIR = 0.5, 0.25
"""How much a term that is nowhere in the index counts. The more there are, the more meaning decides."""
_K1, _B, _USUAL_BYTES = 1.2, 0.75, 900
_RECENT = 2
_ASKS_PRESENT = re.compile(
    r"(?i)^\W*(?:(?:what|which|when|where|who|how)(?: \w+){0,2} )?(?:is|are|do|does|can)\b"
    r"|\b(?:still|now|current|currently|latest)\b|现在|現在|目前|最新"
)
_TRAILER = re.compile(r"[A-Z][\w-]+-[Bb]y: ")
_CHINESE = re.compile(f"[{CJK}]")


@dataclass(eq=False)
class Scored:
    evidence: Evidence
    wording: Wording
    meaning: Meaning | None
    """None if the candidate has no vectors."""
    window: int | None
    """The place of the window to quote. None is for the title."""
    score: float = 0

    @property
    def candidate(self) -> Candidate:
        return self.evidence.candidate

    @property
    def sentences(self) -> Window:
        """The sentences to quote. There are none if the title is quoted."""
        return (
            []
            if self.window is None
            else trim_window(self.candidate.text, self.evidence.windows[self.window])
        )

    @property
    def quote(self) -> str:
        """The window. One that asks or announces something runs on into the next."""
        if self.window is None:
            return self.candidate.title
        own, following = self.sentences, self.evidence.windows[self.window + 1 : self.window + 2]
        text = read_window(self.candidate.text, own)
        runs_on = following and text.endswith(tuple("?:？："))
        return read_window(self.candidate.text, own + following[0]) if runs_on else text

    def is_in_other_language(self, question: str) -> bool:
        return bool(_CHINESE.search(question)) != bool(_CHINESE.search(self.quote))


def measure_candidates(terms: Sequence[Term], found: Iterable[Evidence]) -> list[Scored]:
    shares = _share_out(terms)
    return [
        Scored(
            each, _measure_wording(each, terms, shares), _average_meaning(each), _choose_window(each, shares)
        )
        for each in found
    ]


def rank_candidates(question: str, scored: Sequence[Scored]) -> list[Scored]:
    """Sets the scores, and sorts by them. A candidate without vectors counts as being as near as most."""
    usual = median([_weigh(each.meaning, _MEANING) for each in scored if each.meaning] or [0])
    trust = _CHINESE_TRUST if _CHINESE.search(question) else 1
    for each in scored:
        words = _weigh(map(pow, each.wording, _POWERS), _WORDING) + _credit_translation(question, each)
        meaning = _weigh(each.meaning, _MEANING) if each.meaning else usual
        each.score = words + trust * meaning + _weigh_facts(each.candidate)
    if _ASKS_PRESENT.search(question):
        _favour_recent(scored)
    # Of two that score the same, the newer comes first.
    return sorted(scored, key=lambda s: (s.score, s.candidate.date or "", s.candidate.id), reverse=True)


def _weigh(values: Iterable[float], weights: Iterable[float]) -> float:
    return sum(value * weight for value, weight in zip(values, weights, strict=True))


def _share_out(terms: Sequence[Term]) -> list[float]:
    total = sum(t.weight * (1 if t.chunks else _UNKNOWN_WORD if t.is_word else _UNKNOWN_PAIR) for t in terms)
    return [term.weight / total for term in terms]


def _measure_wording(evidence: Evidence, terms: Sequence[Term], shares: Sequence[float]) -> Wording:
    def add_up(places: Iterable[int]) -> float:
        return sum(shares[place] for place in places)

    candidate, counts = evidence.candidate, evidence.count_terms()
    counts.update(evidence.in_title)
    damping = _K1 * (1 - _B + _B * len(f"{candidate.title}{candidate.text}".encode()) / _USUAL_BYTES)
    windows = [add_up(evidence.find_terms(each) | evidence.in_title) for each in evidence.windows or [[]]]
    codes = [place in counts for place, term in enumerate(terms) if term.is_code and term.chunks]
    return Wording(
        bm25=sum(shares[place] * count * (_K1 + 1) / (count + damping) for place, count in counts.items()),
        anywhere=add_up(counts),
        window=max(windows),
        sentence=max([add_up(evidence.in_title) / 2, *map(add_up, evidence.in_sentences.values())]),
        opening=windows[0],
        codes=sum(codes) / len(codes) if codes else 0,
    )


def _average_meaning(evidence: Evidence) -> Meaning | None:
    if not evidence.nearness:
        return None
    weights = [_ENCODER_WEIGHTS[each.encoder] for each in evidence.nearness]
    rows = [
        (max([each.title or -1, *each.windows.values()]), each.titled, each.whole)
        for each in evidence.nearness
    ]
    return Meaning(*(_weigh(column, weights) / sum(weights) for column in zip(*rows, strict=True)))


def _choose_window(evidence: Evidence, shares: Sequence[float]) -> int | None:
    """A term of the title counts for little here, as the title is shown anyway."""
    candidate = evidence.candidate
    fits: dict[int, float] = {}
    for place, window in enumerate(evidence.windows):
        terms = evidence.find_terms(window)
        if terms or not _TRAILER.match(candidate.text, window[0].start):
            words = sum(shares[t] * (0.4 if t in evidence.in_title else 1) for t in terms)
            cosines = [each.windows.get(place, 0) for each in evidence.nearness] or [0]
            is_quoted = candidate.role is Role.TEXT and candidate.text[window[0].start] == ">"
            fits[place] = words + sum(cosines) / len(cosines) - 0.2 * is_quoted
    return max(fits, key=fits.__getitem__, default=None)


def _credit_translation(question: str, scored: Scored) -> float:
    """A passage in the other language cannot have the question's words, so its nearness stands in."""
    if not scored.meaning or not scored.is_in_other_language(question):
        return 0
    return 14 * max(scored.meaning.best - 0.43, 0) * (1 - scored.wording.window)


def _favour_recent(scored: Sequence[Scored]) -> None:
    """Among the passages that fit about equally well, the later one is likelier to be still true."""
    best = max((each.score for each in scored), default=0)
    close = [each for each in scored if each.score >= best - 2 * _RECENT and each.candidate.date]
    dates = sorted({each.candidate.date or "" for each in close})
    for each in close:
        each.score += _RECENT * dates.index(each.candidate.date or "") / max(len(dates) - 1, 1)


def _weigh_facts(candidate: Candidate) -> float:
    return (
        _STANDINGS.get(candidate.standing, _UNDONE)
        + _POST * candidate.is_post
        + _SETTLES * candidate.settles
        + _QUOTED * (candidate.role is Role.QUOTED)
        + _KINDS.get(candidate.kind, 0)
        + _WRITTEN * (candidate.kind == "decision" and not candidate.story)
    )
