"""Builds the `mail_archive` stage: parses a month's originals into Communications and stores their parts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import sqlalchemy as sa

from lore_pipelines.errors import StorageError
from lore_pipelines.home import Home
from lore_pipelines.mail import records
from lore_pipelines.mail.message import Message, UnreadableMessageError
from lore_pipelines.mail.parsers import content_types, extract_document_text, parse_message
from lore_pipelines.mail.records import Communication, FileReference, FileRole
from lore_pipelines.mail.tables import contacts, mail_months, mail_sightings
from lore_pipelines.stages.stage import Output
from lore_pipelines.storage.ledger.database import insert_new
from lore_pipelines.storage.receipt import Failure

_EARLIEST = datetime.min.replace(tzinfo=UTC)


@dataclass
class _Copy:
    """One original, with the facts gathered from every place where it was found."""

    where: str = ""
    dates: list[datetime] = field(default_factory=list)
    conversation_ids: set[str] = field(default_factory=set)


def fingerprint_months(home: Home) -> dict[str, str]:
    with home.ledger.read() as connection:
        return dict(connection.execute(sa.select(*mail_months.c["month", "version"])).all())


def archive_month(home: Home, month: str) -> Output:
    found: dict[str, Communication] = {}
    files: list[FileReference] = []
    failures: list[Failure] = []
    copies = _read_copies(home, month)
    unreadable = 0
    for sha256, copy in copies.items():
        try:
            raw = home.files.get(sha256)
            message = parse_message(raw)
        except (UnreadableMessageError, StorageError) as error:
            is_transient = isinstance(error, StorageError)
            failures.append(Failure(copy.where, f"{error} (original {sha256})", is_transient))
            unreadable += 1
            continue
        files.append(FileReference(message.id, FileRole.RAW, 0, *_name_original(raw), len(raw), sha256))
        if message.id in found:
            found[message.id] = _merge(found[message.id], _to_communication(message, copy))
        else:
            found[message.id] = _to_communication(message, copy)
            warnings = list(message.warnings)
            files += _store_parts(home, message, warnings)
            failures += [Failure(copy.where, f"archived, but {warning}") for warning in warnings]
    communications = sorted(found.values(), key=lambda row: (row.sent_at or _EARLIEST, row.id))
    _add_contacts(home, communications)
    counts = {"duplicates": len(copies) - unreadable - len(found), "unreadable": unreadable}
    return Output({records.COMMUNICATIONS: communications, records.FILE_REFERENCES: files}, counts, failures)


def _name_original(raw: bytes) -> tuple[str, str]:
    """Returns a file name and a content type for an original."""
    if raw.startswith(content_types.OLE_SIGNATURE):
        return "message.msg", content_types.MSG
    if raw.startswith(content_types.TNEF_SIGNATURE):
        return "winmail.dat", content_types.TNEF
    return "message.eml", "message/rfc822"


def _read_copies(home: Home, month: str) -> dict[str, _Copy]:
    """Returns the month's originals sorted by hash, so that import order cannot decide which is used."""
    copies: dict[str, _Copy] = defaultdict(_Copy)
    query = sa.select(mail_sightings).filter_by(month=month).order_by("sha256", "source", "location")
    with home.ledger.read() as connection:
        for sighting in connection.execute(query):
            copy = copies[sighting.sha256]
            copy.where = copy.where or f"{sighting.source}: {sighting.location}"
            copy.dates += filter(None, [sighting.fallback_date])
            copy.conversation_ids.update(filter(None, [sighting.conversation_id]))
    return copies


def _to_communication(message: Message, copy: _Copy) -> Communication:
    sent_at = message.date or min(copy.dates, default=None)
    return Communication(
        id=message.id,
        sent_at=sent_at,
        sender=message.sender.address,
        subject=message.subject,
        new_text=message.new_text,
        quoted_text=message.quoted_text,
        text=message.text,
        sent_on=sent_at and sent_at.date(),
        sender_name=message.sender.name,
        to=message.to,
        cc=message.cc,
        message_id=message.message_id,
        in_reply_to=message.in_reply_to,
        references=message.references,
        thread_index=message.thread_index.hex() if message.thread_index else None,
        conversation_ids=tuple(sorted(filter(None, {*copy.conversation_ids, message.bichon_thread_id}))),
        automated=message.automated,
        list_id=message.list_id,
    )


def _merge(first: Communication, second: Communication) -> Communication:
    """Merges two copies of a message. Their content is equal, but one may have headers the other lost."""
    earlier = min(first, second, key=lambda copy: (copy.sent_at is None, copy.sent_at or _EARLIEST))
    return replace(
        first,
        sent_at=earlier.sent_at,
        sent_on=earlier.sent_on,
        in_reply_to=first.in_reply_to or second.in_reply_to,
        references=max(first.references, second.references, key=len),
        thread_index=first.thread_index or second.thread_index,
        conversation_ids=tuple(sorted({*first.conversation_ids, *second.conversation_ids})),
    )


def _store_parts(home: Home, message: Message, warnings: list[str]) -> Iterator[FileReference]:
    def store(role: FileRole, position: int, name: str, kind: str, content: bytes) -> FileReference:
        return FileReference(message.id, role, position, name, kind, len(content), home.files.put(content))

    if message.html:
        yield store(FileRole.HTML, 0, "message.html", "text/html", message.html.encode())
    for position, part in enumerate(message.parts):
        role = FileRole.INLINE if part.inline else FileRole.ATTACHMENT
        original = store(role, position, part.filename, part.content_type, part.content)
        yield replace(original, content_id=part.content_id)
        if text := extract_document_text(part, warnings.append):
            filename = f"{part.filename}.txt"
            derived = store(FileRole.EXTRACTED_TEXT, position, filename, "text/plain", text.encode())
            yield replace(derived, derived_from=original.sha256)


def _add_contacts(home: Home, communications: Sequence[Communication]) -> None:
    """Adds a placeholder Contact for each address. Its name comes only from mail that the address sent."""
    names = {to.address: "" for message in communications for to in (*message.to, *message.cc)}
    names |= {message.sender: message.sender_name for message in communications}
    rows = [
        {"address": address, "name": name, "is_placeholder": True}
        for address, name in names.items()
        if "@" in address
    ]
    named = [{"sender": row["address"], "new_name": row["name"]} for row in rows if row["name"]]
    # If an address has several names, the last in sort order is kept, so that the order in which months are
    # built does not matter.
    sorts_earlier = contacts.c.is_placeholder & (contacts.c.name < sa.bindparam("new_name"))
    with home.ledger.write() as connection:
        insert_new(connection, contacts, rows)
        if named:
            rename = sa.update(contacts).where(contacts.c.address == sa.bindparam("sender"), sorts_earlier)
            connection.execute(rename.values(name=sa.bindparam("new_name")), named)
