"""Chooses the quotation for a merge request's conversation, where most sentences that decide are asides."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from lore_pipelines.discourse.model.quotations import Quotation, count_words, quote_sentence
from lore_pipelines.discourse.model.turns import SETTLING, Sentence, Turn

_PATTERNS = tomllib.loads(Path(__file__).with_name("verdicts.toml").read_text(encoding="utf-8"))
_VERDICT, _HEDGE, _CHORE, _PURPOSE = (
    re.compile(_PATTERNS[name]) for name in ("verdict", "hedge", "chore", "purpose")
)
_ENDING = 5
_TELLING_WORDS = 4


def quote_verdict(turns: Sequence[Turn]) -> Quotation | None:
    """What the last notes say becomes of the merge request, unless approvals came after it."""
    for turn in reversed(turns[1:][-_ENDING:]):
        for place, sentence in enumerate(turn.sentences):
            if _VERDICT.search(sentence.plain) and _is_firm(sentence):
                return Quotation(quote_sentence(turn, place), (turn,))
        if "approve" in turn.cues:
            break
    return None


def is_aside(quotation: Quotation) -> bool:
    """Whether no quoted sentence settles anything, but for hedges and chores."""
    if len(quotation.turns) > 1:
        return any(_CHORE.search(sentence.plain) for sentence in quotation.sentences)
    settling = [each for each in quotation.sentences if each.cues & (SETTLING | {"close"})]
    return not any(
        _is_firm(each) and count_words([each]) and not _CHORE.search(each.plain) for each in settling
    )


def quote_approved_change(turns: Sequence[Turn]) -> Quotation | None:
    """What the description proposes, with the approval that the conversation ends in."""
    opening = turns[0]
    approvals = [turn for turn in turns[-_ENDING:] if "approve" in turn.cues and not turn.by_opener]
    telling = [
        place for place, sentence in enumerate(opening.sentences) if count_words([sentence]) >= _TELLING_WORDS
    ]
    if not (opening.is_opening and approvals and telling):
        return None
    own = [place for place in telling if _PURPOSE.search(opening.sentences[place].plain)]
    return Quotation(quote_sentence(opening, (own or telling)[0]), (opening, approvals[-1]))


def _is_firm(sentence: Sentence) -> bool:
    return "question" not in sentence.cues and not _HEDGE.search(sentence.plain)
