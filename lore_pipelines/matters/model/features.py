"""The features of a message for the local classifier: its words and, with the encoder, its vector."""

import re
from collections import defaultdict
from collections.abc import Sequence
from math import log1p

import numpy as np
from numpy.typing import NDArray

from lore_pipelines.llm.encoder.embeddings import DIMENSIONS, Encoder
from lore_pipelines.llm.linear import extract_word_features
from lore_pipelines.matters.model.cues import (
    count_concepts,
    fold,
    has_cue,
    is_request,
    stem,
    trim_letter,
)
from lore_pipelines.matters.model.schema import MailToRead, TopicType
from lore_pipelines.matters.model.statements import list_statements, measure_width

REPLY_PREFIX = re.compile(r"^(?:\s*(?:re|fwd?|aw|wg|sv|回[复覆]|答复|转发|轉寄)\s*[:：])+\s*", re.IGNORECASE)
WORD = "word"
"""The prefix of the features that are words or pairs of words."""

_OPENING_LENGTH = 1_500
_ENCODED_CHARACTERS = 600
_SHORT_TEXT = 250
_BARE_BYTES = 30
_NAME_WIDTH = 30
_TOPIC_CONCEPTS = {f"concept:{kind}" for kind in TopicType}
_CODE = re.compile(r"(?<![a-z])[a-z]{2,4}-\d{2,}")
_ANY_CODE = re.compile(r"[A-Z]{2,4}(?:-\d+)+")
_LIST_TAG = re.compile(
    r"\[[a-z][\w.-]*-(?:users?|dev|devel|list|help|discuss|announce)\]|\[patch|\[\w+-sig\b"
)
_AUTOMATED_SENDER = re.compile(
    r"no-?reply|newsletter|mailer-daemon|postmaster|marketing|news@|notifications?@"
)


def extract_features(mail: MailToRead) -> dict[str, float]:
    """Returns the features of a message's words, trade concepts and headers.

    A reply's subject has less weight than a new message's, because threads drift away from their subjects.
    """
    text, is_reply = _read_opening(mail), REPLY_PREFIX.match(mail.subject)
    features = defaultdict[str, float](float)
    concepts = _weigh_concepts(text)
    # The quoted history gets more weight the less the new text says about any topic.
    history_weight = 1 / (1 + 2 * sum(weight for name, weight in concepts.items() if name in _TOPIC_CONCEPTS))
    is_bare = len(text.encode(errors="replace")) <= _BARE_BYTES
    subject_weight = history_weight if is_reply else 0.8
    for group, share in (
        (extract_word_features(stem(text), WORD), 1),
        (extract_word_features(stem(REPLY_PREFIX.sub("", mail.subject)), WORD), subject_weight * 0.45),
        (extract_word_features(stem(mail.quoted[:_SHORT_TEXT] if is_bare else ""), WORD), history_weight),
        (concepts, 1),
        (_weigh_concepts(mail.subject), subject_weight),
        (_weigh_concepts(" ".join(mail.attachments)), 0.3),
        (_weigh_concepts(mail.quoted), history_weight**2 / 2),
    ):
        for name, value in group.items():
            features[name] += value * share
    return {
        **features,
        "automated": float(mail.automated or bool(_AUTOMATED_SENDER.search(mail.sender.lower()))),
        "code": 0.5 * has_code(mail),
        "list": 3.0 * bool(_LIST_TAG.search(fold(mail.subject))),
        "reply": 0.3 * bool(is_reply),
        "request": 0.2 * is_request(fold(text)),
    }


def is_cover_note(mail: MailToRead) -> bool:
    """Returns whether the mail has passages, and its own text names no business or only points to them."""
    if not mail.passages:
        return False
    statements = list_statements(mail.text[:_OPENING_LENGTH])
    said = " ".join(each.text for each in statements if not says_nothing(each.text))
    return len(said) < _SHORT_TEXT and count_concepts(said).keys().isdisjoint(TopicType)


def says_nothing(sentence: str) -> bool:
    """Returns whether this is "See attached", "FYI", a line of a signature, or the like."""
    folded = fold(sentence)
    is_name = measure_width(sentence) < _NAME_WIDTH and has_cue("name_line", sentence)
    return any(has_cue(name, folded) for name in ("pointer", "receipt", "good_wishes")) or (
        is_name and not is_request(folded)
    )


def _read_opening(mail: MailToRead) -> str:
    if not is_cover_note(mail):
        return trim_letter(mail.text[:_OPENING_LENGTH])
    texts = (trim_letter(each.text[:_OPENING_LENGTH]) for each in mail.passages)
    return "\n\n".join(texts)[:_OPENING_LENGTH]


def has_code(mail: MailToRead) -> bool:
    """Returns whether the subject has something that looks like the code of a project or a part."""
    subject = fold(mail.subject)
    return bool(_CODE.search(subject)) and not _LIST_TAG.search(subject)


def _weigh_concepts(text: str) -> dict[str, float]:
    # Concepts count for less in a long text, which has a few words of any trade by chance.
    scale = 0.5 * min(1.0, _SHORT_TEXT / (len(text) + 1)) ** 0.35
    return {f"concept:{name}": scale * log1p(count) for name, count in count_concepts(text).items()}


def encode_mails(mails: Sequence[MailToRead], encoder: Encoder) -> NDArray[np.float32]:
    """Returns a vector for each message: the mean of its opening sentences, plus a share of its subject."""
    openings = [_list_opening(_read_opening(mail)) for mail in mails]
    subjects = [_ANY_CODE.sub("", REPLY_PREFIX.sub("", mail.subject)).strip()[:_SHORT_TEXT] for mail in mails]
    texts = list({text: None for each in (subjects, *openings) for text in each if text})
    vectors = dict(zip(texts, encoder.encode(texts), strict=True))
    rows = np.zeros((len(mails), DIMENSIONS), dtype=np.float32)
    for row, mail, opening, subject in zip(rows, mails, openings, subjects, strict=True):
        for sentence in opening:
            row += vectors[sentence] * len(sentence) ** 0.5
        row /= np.linalg.norm(row) or 1
        if subject:
            row += vectors[subject] * (0.15 if REPLY_PREFIX.match(mail.subject) else 0.4)
    return rows


def _list_opening(text: str) -> list[str]:
    sentences, room = [], _ENCODED_CHARACTERS
    for statement in list_statements(text):
        if room > 0:
            sentences.append(statement.text[:_SHORT_TEXT])
            room -= len(statement.text.encode(errors="replace")[:_SHORT_TEXT])
    return sentences
