"""Gathers the text that a model reads of a mail: the sender's note, and the passages that came with it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

from lore_pipelines.home import Home
from lore_pipelines.mail.attached_text import AttachedText, TextKind, read_attached_texts, read_references
from lore_pipelines.mail.message import Message
from lore_pipelines.mail.passages import FoundIn, Passage
from lore_pipelines.mail.records import COMMUNICATIONS, FileReference, FileRole
from lore_pipelines.matters.model.schema import PASSAGES_LIMIT, MailToRead
from lore_pipelines.storage.files import Files

MAIL_COLUMNS = ["id", "subject", "sender", "sent_on", "new_text", "quoted_text", "automated", "to", "cc"]
_FILE_LIMIT = PASSAGES_LIMIT // 2
"""The characters that one file may take, so that a long one leaves room for the others."""


def read_mails(
    home: Home, month: str, ids: Collection[str] | None = None
) -> Iterator[tuple[str, MailToRead]]:
    """Yields the month's mail as the model reads it: all of it, or the mail with these IDs."""
    references = read_references(home.lake, month, ids)
    for row in read_columns(home, month, MAIL_COLUMNS, ids):
        id, subject, sender, day, text, quoted, automated, to, cc = row
        files = references[id]
        names = tuple(each.filename for each in files if each.role is FileRole.ATTACHMENT)
        read_html, attached = partial(_read_html, home.files, files), read_attached_texts(home.files, files)
        passages = _limit(_list_passages(subject, text, quoted, day, read_html, attached))
        recipients = tuple(each.address for each in (*to, *cc))
        yield id, MailToRead(subject, sender, day, text, quoted, names, automated, passages, recipients)


def from_message(message: Message) -> MailToRead:
    """Returns a message that is not in a home as the model reads it, without its attachments' text."""
    day = message.date.date() if message.date else None
    written = message.subject, message.new_text, message.quoted_text
    return MailToRead(
        subject=message.subject,
        sender=message.sender.address,
        sent_on=day,
        text=message.new_text,
        quoted=message.quoted_text,
        attachments=tuple(part.filename for part in message.parts if not part.inline),
        automated=message.automated,
        passages=_limit(_list_passages(*written, day, lambda: message.html, ())),
        recipients=tuple(each.address for each in (*message.to, *message.cc)),
    )


def read_columns(
    home: Home, month: str, columns: Sequence[str], ids: Collection[str] | None
) -> list[tuple[Any, ...]]:
    rows = home.lake.read_arrow(COMMUNICATIONS, month, columns, None if ids is None else ("id", ids))
    return COMMUNICATIONS.to_tuples(rows, columns)


def _read_html(files: Files, references: Sequence[FileReference]) -> str | None:
    return next((files.get(each.sha256).decode() for each in references if each.role is FileRole.HTML), None)


def _list_passages(
    subject: str,
    text: str,
    quoted: str,
    day: date | None,
    read_html: Callable[[], str | None],
    attached: Iterable[AttachedText],
) -> Iterator[Passage]:
    from lore_pipelines.mail.parsers.history import find_forwarded, split_history
    from lore_pipelines.mail.parsers.inline import find_inline_answers

    if answers := find_inline_answers(text, quoted, read_html):
        yield from (Passage(FoundIn.INLINE, answer, day) for answer in answers)
    else:
        for earlier in find_forwarded(subject, text, quoted, day):
            yield Passage(FoundIn.FORWARDED, earlier.text, earlier.sent_on, earlier.sender)
    for each in attached:
        if each.kind is TextKind.MESSAGE:
            for earlier in split_history(each.text, day)[:1]:
                yield Passage(FoundIn.FORWARDED, earlier.text, earlier.sent_on, earlier.sender, each.filename)
        else:
            found_in = FoundIn.PICTURE if each.kind is TextKind.PICTURE else FoundIn.ATTACHMENT
            yield Passage(found_in, each.text, day, filename=each.filename, page=each.page)


def _limit(passages: Iterable[Passage]) -> tuple[Passage, ...]:
    kept, used = [], Counter[str]()
    for passage in passages:
        room = min(PASSAGES_LIMIT - used.total(), _FILE_LIMIT - used[passage.filename])
        if text := passage.text[:room].strip():
            kept.append(replace(passage, text=text))
            used[passage.filename] += min(room, len(passage.text))
        if used.total() >= PASSAGES_LIMIT:
            break
    return tuple(kept)
