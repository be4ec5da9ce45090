"""Chooses the words of a note to quote as the summary of a thread's outcome.

A merge request's conversation has further rules, at the end, because most of its decisions are only asides.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.discourse.model.turns import SETTLING, Sentence, Turn
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.text.sentences import is_quoted_from, shorten, squash
from lore_pipelines.tracker.choices import (
    announces_choice,
    is_about_conduct,
    is_pointer,
    is_unsettled,
    states_choice,
    states_proposal,
)
from lore_pipelines.tracker.closings import find_cues
from lore_pipelines.tracker.records import DiscussionKind

_CUE_WEIGHTS: Mapping[AnalysisType, Mapping[str, float]] = {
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
"""For each type of thread, how much each cue makes a sentence worth quoting."""
_PROPOSAL_CUE_WEIGHTS = {"propose": 2, "alternative": 0.5, "question": 0.5, "object": 0.5}
_FILLER = re.compile(
    r"\b(?:sha|url|ref|thanks?|thank you|ok(?:ay)?|yes|yeah|yep|sure|right|oh|ah|good|nice|great|catch"
    r"|point|idea|have|ve"
    r"|done|fixed|addressed|updated|agreed?|indeed|now|in|it|this|that|the|a|i|you|for|and|as|is|be|been"
    r"|will|ll|do|s|so|makes sense|sounds|suggest\w+|should|latest|push\w*|commit|closing|let|go|with)\b"
    r"|好的|谢谢|感谢|有道理|已经?|修改|改好了|同意|就这么[定办]|按你说的|建议"
)
_WORD = re.compile(r"[a-z0-9]+|[^\W\d_a-z]{1,2}")
_ENOUGH_WORDS, _ENOUGH_TO_DECIDE = 12, 7
_MAX_LENGTH = 320

_PATTERNS = tomllib.loads(Path(__file__).with_name("verdicts.toml").read_text(encoding="utf-8"))
_VERDICT, _HEDGE, _CHORE, _DEPENDENT, _PURPOSE = (
    re.compile(_PATTERNS[name]) for name in ("verdict", "hedge", "chore", "dependent", "purpose")
)
_LAST_TURNS = 5
_MIN_WORDS, _MIN_ANSWER_WORDS = 4, 3
_NO_ANSWER = frozenset({"question", "close", "probe", "undecided", "thank"})


@dataclass(frozen=True)
class Quotation:
    text: str
    turns: tuple[Turn, ...]
    """The turns that are cited as evidence. The text is quoted from the first of them."""

    @property
    def sentences(self) -> list[Sentence]:
        return [each for each in self.turns[0].sentences if each.text[: _MAX_LENGTH // 2] in self.text]


def quote_decision(turns: Sequence[Turn], index: int, position: int, kind: DiscussionKind) -> Quotation:
    """Quotes a sentence of the turn at `index`. For a bare "Done", the proposal that it accepts is quoted."""
    turn = turns[index]
    if proposal := _find_proposal(turns, index, kind):
        return Quotation(_quote_proposal(proposal, is_review=kind is DiscussionKind.REVIEW), (proposal, turn))
    if not turn.sentences:
        return Quotation(shorten(turn.note.body, _MAX_LENGTH), (turn,))
    return Quotation(_quote_sentence(turn, position, _ENOUGH_TO_DECIDE), (turn,))


def _quote_proposal(turn: Turn, *, is_review: bool) -> str:
    text = _quote_turn(turn, _PROPOSAL_CUE_WEIGHTS)
    if "```" in text or states_proposal(text, is_review=is_review):
        return text
    stating = (
        at for at, each in enumerate(turn.sentences) if states_proposal(each.text, is_review=is_review)
    )
    return next((_quote_sentence(turn, at, _ENOUGH_TO_DECIDE) for at in stating), text)


def quote_announcement(turns: Sequence[Turn]) -> Quotation | None:
    """Quotes a choice that one of the last notes reports as made, unless a later note disputes it."""
    for turn in reversed(turns[1:][-_LAST_TURNS:]):
        for index, sentence in enumerate(turn.sentences):
            if announces_choice(sentence.text):
                return Quotation(_quote_sentence(turn, index, _MIN_WORDS), (turn,))
        if turn.cues & {"object", "undecided"}:
            break
    return None


def quote_outcome(turns: Sequence[Turn], index: int, analysis_type: AnalysisType) -> Quotation:
    """Quotes the turn at `index`, for a thread that is not a decision."""
    turn = turns[index]
    if analysis_type is AnalysisType.CONSENSUS and (approval := _quote_approval(turns, turn)):
        return approval
    return Quotation(_quote_turn(turn, _CUE_WEIGHTS[analysis_type]), (turn,))


def _quote_approval(turns: Sequence[Turn], likeliest: Turn) -> Quotation | None:
    """Quotes only the approving sentence, because logs often follow it, and cites each approver once."""
    approvals = sorted(
        (each for each in turns if each.cues & {"approve", "agree"} and not each.by_opener),
        key=lambda each: ("approve" in each.cues, each is likeliest, rate_turn(each, AnalysisType.CONSENSUS)),
    )
    if not approvals or not (turn := approvals[-1]).sentences:
        return None
    sentence = max(turn.sentences, key=lambda each: _rate(each, _CUE_WEIGHTS[AnalysisType.CONSENSUS]))
    others = {each.note.author: each for each in approvals if each.note.author != turn.note.author}
    return Quotation(shorten(sentence.text, _MAX_LENGTH), (turn, *[*others.values()][-3:]))


def _find_proposal(turns: Sequence[Turn], index: int, kind: DiscussionKind) -> Turn | None:
    """Returns the proposal that a bare "Done" or "Agreed" accepts. A rejected one is never returned."""
    turn = turns[index]
    is_review = kind is DiscussionKind.REVIEW
    is_rejected = turn.cues & {"reject", "object", "close"}
    accepting = {"done", "promise", "agree", "choose"} | ({"thank"} if is_review else set())
    is_accepted = turn.cues & accepting and not is_rejected
    if any(states_choice(each.text) for each in turn.sentences):
        return None
    if not is_accepted or count_words(turn.sentences) >= (6 if is_review else 3):
        return None
    earlier = [each for each in turns[:index] if each.note.author != turn.note.author]
    proposals = [each for each in (earlier if is_review else earlier[-1:]) if "propose" in each.cues]
    return next(iter(proposals[::-1] or (turns[:index] if is_review else ())), None)


def rate_turn(turn: Turn, analysis_type: AnalysisType) -> float:
    """Returns how plainly the turn's best sentence states an outcome of this type, or 0 if none does."""
    return max([0, *(_rate(sentence, _CUE_WEIGHTS[analysis_type]) for sentence in turn.sentences)])


def rate_decision(sentence: Sentence) -> float:
    return _rate(sentence, _CUE_WEIGHTS[AnalysisType.DECISION])


def _rate(sentence: Sentence, weights: Mapping[str, float]) -> float:
    return sum(weight for cue, weight in weights.items() if cue in sentence.cues)


def _quote_turn(turn: Turn, weights: Mapping[str, float]) -> str:
    sentences, body = turn.sentences, turn.note.body
    if not sentences:
        return shorten(body, _MAX_LENGTH)

    def score(index: int) -> float:
        substance = min(count_words([sentences[index]]), 6) / 3
        return _rate(sentences[index], weights) + substance - 0.15 * min(index, 8)

    return _quote_sentence(turn, max(range(len(sentences)), key=score))


def _quote_sentence(turn: Turn, start: int, enough: int = _ENOUGH_WORDS) -> str:
    """Quotes the sentence at `start`, with its neighbours if it says too little by itself."""
    sentences, body, end = turn.sentences, turn.note.body, start + 1
    if start and _DEPENDENT.match(sentences[start].plain) and _join(sentences[start - 1 : end], body):
        start -= 1
    # A short sentence needs its neighbours: its reason follows it, and its subject comes before it.
    while count_words(sentences[start:end]) < enough:
        wider = [(start, end + 1), (start - 1, end)]
        if end < len(sentences) and find_cues(sentences[end].text) == {"aside"}:
            del wider[0]
        fitting = [(a, b) for a, b in wider if a >= 0 and b <= len(sentences) and _join(sentences[a:b], body)]
        if not fitting:
            break
        start, end = fitting[0]
    text = _join(sentences[start:end], body) or sentences[start].text
    rest = squash(body).partition(text)[2]
    if text.endswith((":", "：")) or (text[-1].isalnum() and rest.startswith(" ```")):
        # The sentence introduces code or a quotation, which is not part of any sentence.
        text += rest
    return shorten(text, _MAX_LENGTH)


def _join(sentences: Sequence[Sentence], body: str) -> str:
    """Joins sentences as the note has them. Returns "" if they are too long, or not adjacent in the note."""
    text = sentences[0].text
    for sentence in sentences[1:]:
        options = (f"{text}{gap}{sentence.text}" for gap in (" ", ""))
        if not (text := next((each for each in options if is_quoted_from(each, body)), "")):
            break
    return text if len(text) <= _MAX_LENGTH else ""


def count_words(sentences: Sequence[Sentence]) -> int:
    """Counts the words that are not filler. Two Chinese characters count as one word."""
    return sum(len(_WORD.findall(_FILLER.sub(" ", sentence.plain))) for sentence in sentences)


def match_verdicts(sentence: Sentence) -> list[str]:
    """Names the patterns of `verdicts.toml` that are features, and that the sentence matches."""
    patterns = {"verdict": _VERDICT, "hedge": _HEDGE, "chore": _CHORE}
    return [name for name, pattern in patterns.items() if pattern.search(sentence.plain)]


def can_decide(sentence: Sentence) -> bool:
    """Returns False for a question, and for a remark about the conversation itself that closes nothing."""
    is_conduct = is_about_conduct(sentence.text) and "close" not in sentence.cues
    return not is_conduct and "question" not in sentence.cues


def quote_verdict(turns: Sequence[Turn]) -> Quotation | None:
    """Quotes what the last notes say will become of the merge request, unless an approval came later."""
    for turn in reversed(turns[1:][-_LAST_TURNS:]):
        for index, sentence in enumerate(turn.sentences):
            if _VERDICT.search(sentence.plain) and _is_firm(sentence):
                return Quotation(_quote_sentence(turn, index, _ENOUGH_TO_DECIDE), (turn,))
        if "approve" in turn.cues:
            break
    return None


def states_decision(quotation: Quotation, deciding: Sentence) -> bool:
    """Returns whether a sentence of a conversation really decides something, and the quotation says what.

    A conversation is full of small fixes, opinions and pointers, which together can look like a decision.
    """
    if any(_CHORE.search(each.plain) for each in quotation.sentences):
        return False
    if len(quotation.turns) > 1:
        is_accepted = deciding.cues & {"agree", "choose"} and not is_unsettled(deciding.text)
        return bool(is_accepted) and states_proposal(quotation.text)
    return states_choice(deciding.text)


def settles_review(quotation: Quotation) -> bool:
    """Returns whether the quotation is a review point that was taken, or a reply that says what was done."""
    sentences = quotation.sentences
    if len(quotation.turns) > 1:
        return "```" in quotation.text or states_proposal(quotation.text, is_review=True)
    return count_words(sentences) >= _MIN_WORDS and any(
        states_choice(each.text)
        or (each.cues & SETTLING and count_words([each]) > 1 and not is_unsettled(each.text))
        for each in sentences
    )


def states_answer(quotation: Quotation, turns: Sequence[Turn], kind: DiscussionKind) -> bool:
    """Returns whether the quotation replies to someone else, and tells more than yes, no or where to go."""
    turn, sentences = quotation.turns[0], quotation.sentences
    earlier = [each for each in turns[: turns.index(turn)] if each.note.author != turn.note.author]
    telling = [
        each
        for each in sentences
        if not (each.cues & _NO_ANSWER or is_pointer(each.text) or _HEDGE.search(each.plain))
    ]
    # A review's question is shown above its answer, so fewer words will do.
    if not earlier or count_words(telling) < (1 if kind is DiscussionKind.REVIEW else _MIN_ANSWER_WORDS):
        return False
    # Late in a thread, a remark may reply to anything.
    return not turn.by_opener and (len(earlier) == 1 or any("answer" in each.cues for each in telling))


def quote_approved_change(turns: Sequence[Turn]) -> Quotation | None:
    """Quotes the change that the description proposes, if the conversation ends in an approval."""
    opening = turns[0]
    approvals = [turn for turn in turns[-_LAST_TURNS:] if "approve" in turn.cues and not turn.by_opener]
    substantial = [
        index for index, sentence in enumerate(opening.sentences) if count_words([sentence]) >= _MIN_WORDS
    ]
    if not (opening.is_opening and approvals and substantial):
        return None
    stating_purpose = [index for index in substantial if _PURPOSE.search(opening.sentences[index].plain)]
    return Quotation(_quote_sentence(opening, (stating_purpose or substantial)[0]), (opening, approvals[-1]))


def _is_firm(sentence: Sentence) -> bool:
    return "question" not in sentence.cues and not _HEDGE.search(sentence.plain)
