"""Splits prose into sentences, shortens it, and checks quotations against their source."""

import re
from collections.abc import Iterator

_BLOCK_BREAK = re.compile(r"\n\s*\n|\n(?=\s*(?:[-*+•]\s|\d+[.)]\s|\d+、|#+\s))")
_SENTENCE_BREAK = re.compile(
    r"(?<=[。！？；])(?![”’）」])\s*"
    r"|(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\b[MD]r\.)(?<!\bMs\.)(?<!\bNo\.)(?<!\b[Rr]ev\.)"
    r"(?<!^\d\.)(?!(?<=\b(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\.)\s\d)(?!(?<=\bSept\.)\s\d)"
    r"\s+(?![a-z]{1,3}\.)"
)


def squash(text: str) -> str:
    """Turns every run of white space into one space."""
    return " ".join(text.split())


def split_sentences(text: str) -> list[str]:
    """Splits text into sentences, each of which occurs verbatim in `squash(text)`."""
    return [
        sentence
        for block in _BLOCK_BREAK.split(text)
        for sentence in _SENTENCE_BREAK.split(squash(block))
        if sentence
    ]


def locate_sentences(text: str) -> Iterator[tuple[int, int]]:
    """Yields where each sentence starts and ends, without the white space around it."""
    breaks = sorted(
        each.span() for pattern in (_BLOCK_BREAK, _SENTENCE_BREAK) for each in pattern.finditer(text)
    )
    start = 0
    for end, following in [*breaks, (len(text), len(text))]:
        if sentence := text[start:end].strip():
            first = text.index(sentence, start)
            yield first, first + len(sentence)
        start = max(start, following)


def is_quoted_from(quotation: str, source: str) -> bool:
    """Returns whether `source` contains the quotation, ignoring line wrapping and a final `…`."""
    words = squash(quotation).removesuffix("…").rstrip()
    return bool(words) and words in squash(source)


def shorten(text: str, limit: int) -> str:
    """Returns the text as one line of at most `limit` characters, cut between words if possible."""
    line = squash(text)
    if len(line) <= limit:
        return line
    space = line.rfind(" ", limit * 2 // 3, limit)
    return line[: space if space > 0 else limit - 1] + "…"


def cut_middle(text: str, limit: int) -> str:
    """Shortens text by dropping its middle, as the ends of a pasted log usually matter most."""
    half = limit // 2
    return text if len(text) <= limit else f"{text[:half]}\n[…]\n{text[-half:]}"
