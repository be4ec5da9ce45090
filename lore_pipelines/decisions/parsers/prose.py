"""Splits a message into sentences, and tells which of them could give the reason for a change."""

import re
from dataclasses import dataclass

from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.text.sentences import shorten, split_sentences

URL = re.compile(r"https?://\S+")

_MAX_SENTENCES = 30
"""How many sentences of a body are read."""
_FULL_LINE = 65

# A question, an apology, an option that was not taken and a cost often have the words of a reason.
_NEVER_REASON = re.compile(
    r"(?i)[?？][^\w?？]*$|^\W*(?:alternatively|an(?:other)? (?:alternative|option)"
    r"|(?:one|the) (?:downside|drawback|disadvantage)"
    r"|thanks?|sorry|kudos|todo|edit:|cc\b|谢谢|感谢|代价是|缺点是)|^…|\bwork in progress\b"
)
_CODE = re.compile(r"`[^`]*`")
_PLAIN_WORD = re.compile(
    r"[(\"'“]*(?:[^\W\d_]+(?:[-'’/][^\W\d_]+)*|\d+(?:\.\d+)*[%x]?)[)\"'”.,;:!?]*|(?>.*?[\u3400-\u9fff]).*"
)
_OUTPUT = re.compile(
    r"(?:\$|>>>) |(?:warning|error|Traceback)\b\W|\[[\w^.-]+\]:? |.*(?:----|===|\+\+\+|@@|±)"
)
_UNFINISHED = re.compile(r"(?i).*\s(?:the|an?|to|of|for|that|and|or|so|we|is|it's|each|because|by|with|when)")


@dataclass(frozen=True)
class Sentence:
    text: str
    position: int
    """0 for the title, and from 1 for the body."""
    paragraph: int
    is_item: bool
    """Whether it is a whole paragraph without a full stop, as the lines of a squashed commit's list are."""

    @property
    def is_prose(self) -> bool:
        """Tells whether it has enough words to be a reason, and is not pasted code or output."""
        words = _CODE.sub("code", URL.sub("", self.text)).split()
        plain = [word for word in words if _PLAIN_WORD.fullmatch(word)]
        is_wordy = len(" ".join(plain).encode()) > 18 and len(plain) >= 0.6 * len(words)
        return is_wordy and not (self.position and _OUTPUT.match(self.text))

    @property
    def may_be_reason(self) -> bool:
        return self.is_prose and not (_NEVER_REASON.search(self.text) or _UNFINISHED.fullmatch(self.text))


def list_sentences(title: str, body: str) -> list[Sentence]:
    """Returns the title and then the body's sentences. The training labels refer to their positions."""
    sentences = [Sentence(title, 0, 0, is_item=False)]
    for number, paragraph in enumerate(body.split("\n\n"), 1):
        texts = split_sentences(paragraph)
        if number == 1 and texts and texts[0][0].islower() and _UNFINISHED.fullmatch(title):
            # The subject was wrapped, so the body starts in the middle of its last sentence.
            texts[0] = f"{split_sentences(title)[-1]} {texts[0]}"
        for text in texts:
            is_item = len(texts) == 1 and not re.search(r"[.!?:。！？]\W?$", text)
            sentences.append(Sentence(text, len(sentences), number, is_item))
        if len(sentences) > _MAX_SENTENCES:
            break
    return sentences[: _MAX_SENTENCES + 1]


def complete_title(title: str, body: str) -> str:
    """Returns a title with the rest of its sentence, if that was wrapped or cut off into the body."""
    rest = next(iter(split_sentences(body.partition("\n\n")[0])), "")
    if title.endswith("…") and rest.startswith("…"):
        return shorten(title[:-1] + rest[1:], 200)
    is_full = len(title) >= _FULL_LINE and title[0].isupper() and title[-1].isalnum()
    is_wrapped = re.match(r"[a-z]+ ", rest) and (is_full or _UNFINISHED.fullmatch(title))
    return shorten(f"{title} {rest}", 200) if is_wrapped else title


def is_argued(text: str) -> bool:
    """Tells whether a sentence names a cause, a purpose, a problem or a benefit."""
    cues = compile_group("cues")
    return any(cues[name].search(text) for name in ("reason", "purpose", "problem", "benefit"))


def quote_reason(body: str) -> str:
    """Returns the first sentences that argue for a change, or nothing. It is for where no model reads."""
    sentences = (
        each for each in list_sentences("", body) if each.may_be_reason and not each.text.endswith(":")
    )
    # With several lines like that, it is the list of a squashed commit.
    prose = [each.text for each in sentences if not each.is_item or "\n" not in body]
    return shorten(" ".join([text for text in prose[:4] if is_argued(text)][:2]), 600).lstrip(",. ")
