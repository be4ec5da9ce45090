"""Chooses the quotation for a merge request's conversation, in which most decisions are only asides."""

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
_LAST_TURNS = 5
_MIN_WORDS = 4


def quote_verdict(turns: Sequence[Turn]) -> Quotation | None:
    """Quotes what the last notes say will become of the merge request, unless an approval came later."""
    for turn in reversed(turns[1:][-_LAST_TURNS:]):
        for index, sentence in enumerate(turn.sentences):
            if _VERDICT.search(sentence.plain) and _is_firm(sentence):
                return Quotation(quote_sentence(turn, index), (turn,))
        if "approve" in turn.cues:
            break
    return None


def is_aside(quotation: Quotation) -> bool:
    """Returns whether the quoted sentences settle nothing, once hedges and chores are ignored."""
    if len(quotation.turns) > 1:
        return any(_CHORE.search(sentence.plain) for sentence in quotation.sentences)
    settling = [each for each in quotation.sentences if each.cues & (SETTLING | {"close"})]
    return not any(
        _is_firm(each) and count_words([each]) and not _CHORE.search(each.plain) for each in settling
    )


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
    return Quotation(quote_sentence(opening, (stating_purpose or substantial)[0]), (opening, approvals[-1]))


def _is_firm(sentence: Sentence) -> bool:
    return "question" not in sentence.cues and not _HEDGE.search(sentence.plain)
