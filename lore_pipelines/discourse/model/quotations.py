"""Chooses the words of a note that say what a thread came to."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lore_pipelines.discourse.model.turns import Sentence, Turn
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.text.sentences import is_quoted_from, shorten, squash
from lore_pipelines.tracker.records import DiscussionKind

_TELLING: Mapping[AnalysisType, Mapping[str, float]] = {
    AnalysisType.DECISION: {
        "choose": 3,
        "reject": 2.5,
        "done": 2,
        "promise": 2,
        "meeting": 2,
        "close": 1.5,
        "agree": 1,
        "reason": 0.7,
        "propose": 0.5,
        "question": -2,
        "undecided": -1,
    },
    AnalysisType.QUESTION_ANSWERED: {"answer": 1, "reason": 0.7, "question": -2, "close": -1},
    AnalysisType.CONSENSUS: {"approve": 3, "agree": 2, "question": -2},
    AnalysisType.OPEN_DEBATE: {"object": 2, "undecided": 2, "alternative": 1, "contrast": 0.5},
    AnalysisType.INFORMATIONAL: {"pointer": 2, "close": 1, "approve": 1},
}
_PROPOSING = {"propose": 2, "alternative": 0.5, "question": 0.5, "object": 0.5}
_FILLER = re.compile(
    r"\b(?:sha|url|ref|thanks?|thank you|ok(?:ay)?|yes|yeah|yep|sure|right|oh|ah|good|nice|great|catch"
    r"|point|idea|have|ve"
    r"|done|fixed|addressed|updated|agreed?|indeed|now|in|it|this|that|the|a|i|you|for|and|as|is|be|been"
    r"|will|ll|do|s|so|makes sense|sounds|suggest\w+|should|latest|push\w*|commit|closing|let|go|with)\b"
    r"|好的|谢谢|感谢|有道理|已经?|修改|改好了|同意|就这么[定办]|按你说的|建议"
)
_WORD = re.compile(r"[a-z0-9]+|[^\W\d_a-z]{1,2}")
_FULL_WORDS = 12
_LIMIT = 320


@dataclass(frozen=True)
class Quotation:
    text: str
    turns: tuple[Turn, ...]
    """The evidence. The text is from the first."""

    @property
    def sentences(self) -> list[Sentence]:
        return [each for each in self.turns[0].sentences if each.text[: _LIMIT // 2] in self.text]


def quote_outcome(
    turns: Sequence[Turn], place: int, analysis_type: AnalysisType, kind: DiscussionKind
) -> Quotation:
    """`place` is that of the deciding turn. If it says only "Done", the proposal that it takes is quoted."""
    turn = turns[place]
    if analysis_type is AnalysisType.DECISION and (proposal := _find_proposal(turns, place, kind)):
        return Quotation(_quote_turn(proposal, _PROPOSING), (proposal, turn))
    if analysis_type is AnalysisType.CONSENSUS and (approval := _quote_approval(turns, turn)):
        return approval
    return Quotation(_quote_turn(turn, _TELLING[analysis_type]), (turn,))


def _quote_approval(turns: Sequence[Turn], likeliest: Turn) -> Quotation | None:
    """The approving sentence alone, since logs and afterthoughts follow it. Each backer is cited once."""
    backing = sorted(
        (each for each in turns if each.cues & {"approve", "agree"} and not each.by_opener),
        key=lambda each: ("approve" in each.cues, each is likeliest, rate_turn(each, AnalysisType.CONSENSUS)),
    )
    if not backing or not (turn := backing[-1]).sentences:
        return None
    sentence = max(turn.sentences, key=lambda each: _rate(each, _TELLING[AnalysisType.CONSENSUS]))
    others = {each.note.author: each for each in backing if each.note.author != turn.note.author}
    return Quotation(shorten(sentence.text, _LIMIT), (turn, *[*others.values()][-3:]))


def _find_proposal(turns: Sequence[Turn], place: int, kind: DiscussionKind) -> Turn | None:
    """What a bare "Done" or "Agreed" takes up. A proposal that was turned down is never the outcome."""
    turn = turns[place]
    is_review = kind is DiscussionKind.REVIEW
    is_taken = turn.cues & {"done", "promise", "agree", "choose"} and not turn.cues & {
        "reject",
        "object",
        "close",
    }
    if not is_taken or count_words(turn.sentences) >= (6 if is_review else 3):
        return None
    earlier = [each for each in turns[:place] if each.note.author != turn.note.author]
    proposals = [each for each in (earlier if is_review else earlier[-1:]) if "propose" in each.cues]
    return next(iter(proposals[::-1] or (turns[:place] if is_review else ())), None)


def rate_turn(turn: Turn, analysis_type: AnalysisType) -> float:
    """How plainly its best sentence states an outcome of the type; 0 if none does."""
    return max([0, *(_rate(sentence, _TELLING[analysis_type]) for sentence in turn.sentences)])


def _rate(sentence: Sentence, weights: Mapping[str, float]) -> float:
    return sum(weight for cue, weight in weights.items() if cue in sentence.cues)


def _quote_turn(turn: Turn, weights: Mapping[str, float]) -> str:
    sentences, body = turn.sentences, turn.note.body
    if not sentences:
        return shorten(body, _LIMIT)

    def score(place: int) -> float:
        substance = min(count_words([sentences[place]]), 6) / 3
        return _rate(sentences[place], weights) + substance - 0.15 * min(place, 8)

    return quote_sentence(turn, max(range(len(sentences)), key=score))


def quote_sentence(turn: Turn, start: int) -> str:
    sentences, body, end = turn.sentences, turn.note.body, start + 1
    # A short sentence leans on its neighbours: its reason follows it, and its subject comes before.
    while count_words(sentences[start:end]) < _FULL_WORDS:
        wider = [(start, end + 1), (start - 1, end)]
        fitting = [(a, b) for a, b in wider if a >= 0 and b <= len(sentences) and _join(sentences[a:b], body)]
        if not fitting:
            break
        start, end = fitting[0]
    text = _join(sentences[start:end], body) or sentences[start].text
    rest = squash(body).partition(text)[2]
    if text.endswith((":", "：")) or (text[-1].isalnum() and rest.startswith(" ```")):
        # What it announces is code or a quotation, which no sentence holds.
        text += rest
    return shorten(text, _LIMIT)


def _join(sentences: Sequence[Sentence], body: str) -> str:
    """Empty if they are too long, or if code or a quotation stands between them in the note."""
    text = sentences[0].text
    for sentence in sentences[1:]:
        options = (f"{text}{gap}{sentence.text}" for gap in (" ", ""))
        if not (text := next((each for each in options if is_quoted_from(each, body)), "")):
            break
    return text if len(text) <= _LIMIT else ""


def count_words(sentences: Sequence[Sentence]) -> int:
    """Those that say something; two Chinese characters count as one."""
    return sum(len(_WORD.findall(_FILLER.sub(" ", sentence.plain))) for sentence in sentences)
