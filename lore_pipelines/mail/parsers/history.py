"""Splits quoted history into the earlier messages, and finds those that a mail passes on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from lore_pipelines.mail.parsers import markers
from lore_pipelines.mail.parsers.headings import Heading, find_heading, read_day
from lore_pipelines.mail.parsers.phrases import compile_phrases
from lore_pipelines.mail.parsers.quotes import split_quotes

MOST_MESSAGES = 5
HISTORY_CHARACTERS = 200_000

_FORWARD_SUBJECT = compile_phrases(
    "forward_prefixes", r"\s*+(?:[\[【(][^\]】):：]{1,30}[\]】)]:?\s*+){0,3}\[?{} ?[:：]|.*\(fwd\)\s*+$"
)
_HAND_OVER = compile_phrases("hand_overs", "(?m){}")
_POINTER = compile_phrases("pointers")
_RECEIPT = compile_phrases("receipts")
_ANSWER_NOTE = compile_phrases("answer_notes colour_notes")
_PREFIX = re.compile(r"(?:^|[\]】] ?)\w{1,6}(?:\[\d+\])? ?[:：]")
_MARKS = re.compile(r"(?:[ \t]{0,3}>)*+")
_LONGEST_NOTE = 200
_LONGEST_POINTER = 60


@dataclass(frozen=True)
class EarlierMessage:
    sender: str
    """The address in lower case, or else the name. It is empty if the history has neither."""
    sent_on: date | None
    subject: str
    text: str
    """What the sender wrote, without `>` marks, history or signature."""


def split_history(quoted_text: str, near: date | None) -> list[EarlierMessage]:
    """Returns the messages in quoted text, newest first. `near` is the day of the mail that quotes them."""
    return [message for _, message in _read_messages(quoted_text, near)]


def find_forwarded(
    subject: str, new_text: str, quoted_text: str, sent_on: date | None
) -> list[EarlierMessage]:
    """Returns the messages that a mail passes on, newest first, or none for an ordinary reply.

    The last is the original. Any before it are the notes of those who passed it on earlier.
    """
    # A mail that is no reply, and adds nothing to the message in it, is a forward under a new subject.
    is_bare = not _PREFIX.search(subject, 0, 40) and _is_note(new_text) and not _RECEIPT.search(new_text)
    is_passed_on = _passes_on(subject, new_text) or (is_bare and _has_headers(quoted_text))
    if not (is_passed_on or _may_have_forward_divider(quoted_text)):
        return []
    found: list[EarlierMessage] = []
    for heading, message in _read_messages(quoted_text, sent_on):
        if not (is_passed_on or heading.is_forward):
            break
        found.append(message)
        if not _is_note(message.text):
            break
        is_passed_on = not message.text or _passes_on(message.subject, message.text)
    return [message for message in found[:-1] if message.text] + found[-1:]


def _has_headers(quoted_text: str) -> bool:
    found = _cut_at_heading(quoted_text[:10_000])
    return bool(found and found[0].subject)


def _may_have_forward_divider(quoted_text: str) -> bool:
    """Looks only as far as the sender's signature and footers can reach, which spares most replies."""
    lines = (line.strip("> \t") for line in quoted_text[:10_000].split("\n", 80)[:80])
    return any("Forwarded by" in line or markers.FORWARD_DIVIDER.fullmatch(line) for line in lines)


def _passes_on(subject: str, text: str) -> bool:
    return bool(_FORWARD_SUBJECT.match(subject[: markers.LONGEST_MARKER])) or _is_hand_over(text)


def _is_hand_over(text: str) -> bool:
    return len(text) <= _LONGEST_NOTE and bool(_HAND_OVER.search(text)) and not _ANSWER_NOTE.search(text)


def _is_note(text: str) -> bool:
    """Returns whether a text is empty, or does no more than point at the message below it."""
    # A word or two, or a signature.
    is_bare = (
        len(text) <= (_LONGEST_NOTE if text.isascii() else 5) and sum(map(str.islower, text.split())) <= 2
    )
    return is_bare or _is_hand_over(text) or (len(text) <= _LONGEST_POINTER and bool(_POINTER.search(text)))


def _read_messages(text: str, near: date | None) -> Iterator[tuple[Heading, EarlierMessage]]:
    text = text[:HISTORY_CHARACTERS]
    for _ in range(MOST_MESSAGES):
        if not (found := _cut_at_heading(text)):
            return
        heading, body = found
        sent_on = read_day(heading.sent, near)
        written, text = split_quotes(body)
        # Outlook Express puts `>` marks below the headers too.
        if not written and (below := _cut_at_heading(text)) and below[0].start == below[0].end:
            written, text = split_quotes(below[1])
        yield heading, EarlierMessage(heading.sender, sent_on, heading.subject, written)
        near = sent_on or near


def _cut_at_heading(text: str) -> tuple[Heading, str] | None:
    """Returns the first heading, and the text below it as its sender saw it."""
    lines = text.splitlines()
    marks = [_read_marks(line) for line in lines]
    depths = [mark.count(">") for mark in marks]
    bare = [line[len(mark) :].strip() for line, mark in zip(lines, marks, strict=True)]
    heading = find_heading(bare)
    quoted = next((at for at, depth in enumerate(depths) if depth and bare[at]), len(lines))
    if quoted < (heading.start if heading else len(lines)):
        heading, depth = Heading(quoted, quoted), 1
    elif heading:
        depth = depths[
            heading.start if heading.is_attribution or not bare[heading.end - 1] else heading.end - 1
        ]
        first = next((at for at in range(heading.end, len(lines)) if bare[at]), None)
        if first is not None and depths[first] > depth and (heading.is_attribution or not heading.subject):
            depth += 1
    else:
        return None
    # Lines with fewer marks are the signature and footers of the message that quotes this one.
    below = [at for at in range(heading.end, len(lines)) if depths[at] >= depth]
    return heading, "\n".join(lines[at].split(">", depth)[-1].removeprefix(" " * bool(depth)) for at in below)


def _read_marks(line: str) -> str:
    found = _MARKS.match(line)
    return found[0] if found and not markers.GROUPWISE.match(line) else ""
