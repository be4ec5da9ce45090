"""Cuts a chunk of the index into windows: runs of sentences that are short enough to encode and to quote.

A window's vector is stored under a hash of its text, so a change here means encoding again. Increase the
version of the stage `passage_vectors` with it.
"""

import re
from collections.abc import Iterator
from itertools import dropwhile
from typing import NamedTuple

from lore_pipelines.search.section import Role
from lore_pipelines.text.sentences import locate_sentences, squash

_SIZE = 320
"""The most bytes of UTF-8 in a window, which is about 80 tokens in English and in Chinese alike."""
_LEAST_ITEM = 40
_WIDEST_GAP = 100
_LEAST_LETTERS = 12
_BULLET = re.compile(r"[-*+•]\s")
_HEADER = re.compile(
    r"[> ]*(?:-{3}[^\n]*+\n[> ]*)?(?:From|Sent|To|Cc|Subject|发件人|寄件者)[:：]|-{3,} ?Forwarded"
)
_HEADING = re.compile(r"#+ .*")
_URL = re.compile(r"https?://\S+")
_QUOTE_MARKS = re.compile(r"(?m)^[> \t]+")
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_FORWARD = re.compile(r"(?i)\s*(?:\[[^\]]*\]\s*)?(?:fwd?|转发|轉寄|轉發|wg|tr)\s*[:：]")
_REPLY_PREFIXES = re.compile(r"(?i)^(?:\s*(?:re|fwd?|回复|答复|转发|回覆|轉寄)\s*[:：])+")
_MAX_ENCODED = {Role.TEXT: 1000, Role.ATTACHMENT: 30, Role.QUOTED: 3}
"""How many of an entry's chunks in each role get vectors. The rest are found by their words."""


class Span(NamedTuple):
    start: int
    end: int


Window = list[Span]


def cut_windows(text: str, overlap: int | None) -> list[Window]:
    """Returns the sentences of each window, except those that the chunk before holds whole."""
    windows: list[Window] = []
    size = _SIZE
    for sentence in locate_sentences(text):
        for span in _cut_long(text, *sentence):
            if span.end > (overlap or 0):
                size += (length := len(text[span.start : span.end].encode()))
                # The items of a list, such as a changelog's, are seldom about the same thing.
                is_item = size - length >= _LEAST_ITEM and _BULLET.match(text, span.start)
                is_far = windows and span.start - windows[-1][-1].end > _WIDEST_GAP
                if size > _SIZE or is_item or is_far:
                    windows.append([])
                    size = length
                windows[-1].append(span)
    return windows


def _cut_long(text: str, start: int, end: int) -> Iterator[Span]:
    while len(encoded := text[start:end].encode()) > _SIZE:
        limit = start + len(encoded[:_SIZE].decode(errors="ignore"))
        earliest = (start + limit) // 2
        places = (text.rfind(mark, earliest, limit) + 1 for mark in ("，", ", ", "\n", " "))
        cut = next(filter(None, places), limit)
        if piece := text[start:cut].rstrip():
            yield Span(start, start + len(piece))
        start = end - len(text[cut:end].lstrip())
    yield Span(start, end)


def read_window(text: str, window: Window) -> str:
    return text[window[0].start : window[-1].end]


def trim_window(text: str, window: Window) -> Window:
    """Leaves out a mail's header at the start and a heading at the end, unless that leaves nothing."""
    kept = list(dropwhile(lambda span: _HEADER.match(text, span.start), window))
    if kept and _HEADING.fullmatch(text, *kept[-1]):
        kept.pop()
    return kept or window


def to_prose(text: str) -> str:
    """Returns what the encoder reads of a window. It is empty for figures, addresses and the like."""
    prose = squash(_URL.sub(" ", _QUOTE_MARKS.sub("", text)))
    letters = len(_NOT_LETTERS.sub("", prose).encode())
    return prose if letters >= max(_LEAST_LETTERS, len(prose.encode()) / 3) else ""


def to_topic(title: str) -> str:
    """Returns what the encoder reads of a title, which is the same for all mail of a thread."""
    return squash(_REPLY_PREFIXES.sub("", title))[:_SIZE]


def is_encoded(role: Role, title: str, earlier: int) -> bool:
    """Tells whether a chunk gets vectors, given how many earlier ones of its entry have the same role.

    A reply's quoted history is another mail's text, but what is forwarded is often nowhere else.
    """
    return earlier < _MAX_ENCODED[role] and (role is not Role.QUOTED or bool(_FORWARD.match(title)))
