"""Recognises mail that `lore forget` has erased, by marks that are salted hashes of its *keys*.

Marks are stored for good, so the way a key is made must never change.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import sqlalchemy as sa

from lore_pipelines.errors import StorageError
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.mail.message import Message, UnreadableMessageError
from lore_pipelines.mail.parsers import parse_header_summary, parse_message
from lore_pipelines.mail.parsers.addresses import parse_addresses, parse_sender
from lore_pipelines.mail.tables import erasure_marks, erasures
from lore_pipelines.mail.threads.clues import parse_subject
from lore_pipelines.storage.ledger.lookups import select_among

SKIPPED = "skipped_as_erased"
"""The name of the count of messages that a sync left out."""


def to_mark(salt: str, key: str) -> str:
    return hash_bytes(f"{salt} {key}".encode(errors="replace"))[:32]


def to_address_key(address: str) -> str:
    return f"address {address.lower()}"


def to_original_key(sha256: str) -> str:
    return f"original {sha256}"


def list_message_keys(message: Message) -> set[str]:
    """Returns the keys of which a copy has at least one, even from another format or with another ID."""
    keys = {f"id {message.id}"}
    if message.date:
        time, topic = int(message.date.timestamp()), parse_subject(message.subject)[0]
        people = [message.sender.address, *sorted({each.address for each in (*message.to, *message.cc)})]
        parts = [hash_bytes(part.content.replace(b"\r", b"")) for part in message.parts]
        content = "\0".join([*people, topic, "".join(message.text.split()), *parts])
        keys.add(f"content {time} {hash_bytes(content.encode(errors='replace'))}")
        if "@" in (message.message_id or ""):
            keys.add(f"heading {time} {message.message_id} {topic}")
    return keys


def read_parties(raw: bytes) -> tuple[set[str], set[str]]:
    """Returns the addresses that an original is from, and those that it is to. Only its headers are read."""
    headers = parse_header_summary(raw).headers

    def read(*names: bytes) -> set[str]:
        values = (value for name in names for value in headers.get_all(name))
        return {each.address for value in values for each in parse_addresses(value, None)}

    sender = parse_sender(headers.get(b"from") or headers.get(b"sender"), None)
    # A mailing list may put its own address in From, as "Ann via List", and the author's in Reply-To.
    authors = read(b"from", b"x-original-from", *([b"reply-to"] if " via " in sender.name else []))
    return {sender.address, *authors} - {""}, read(b"to", b"cc", b"bcc")


@dataclass(frozen=True)
class ErasureMarks:
    home: Home
    salt: str | None
    """None if nothing has been erased."""

    @classmethod
    def of(cls, home: Home) -> Self:
        with home.ledger.read() as connection:
            return cls(home, connection.scalar(sa.select(erasures.c.salt).limit(1)))

    def covers(self, raw: bytes) -> bool:
        """Tells whether an original is a copy of erased mail, or is from or to an erased address."""
        if self.salt is None:
            return False
        senders, recipients = read_parties(raw)
        keys = {to_original_key(hash_bytes(raw)), *map(to_address_key, senders | recipients)}
        with suppress(UnreadableMessageError):
            keys |= list_message_keys(parse_message(raw))
        return self.has_any(keys)

    def has_any(self, keys: Iterable[str]) -> bool:
        marks, column = [to_mark(self.salt or "", key) for key in keys], erasure_marks.c.mark
        with self.home.ledger.read() as connection:
            return any(select_among(connection, sa.select(column), column, marks))


def has_unfinished_erasure(home: Home) -> bool:
    with home.ledger.read() as connection:
        return bool(connection.scalar(sa.select(erasures.c.id).where(erasures.c.remaining.is_not(None))))


def check_erasures(home: Home) -> None:
    if has_unfinished_erasure(home):
        raise StorageError(
            "An erasure has not finished, so some of its mail is still stored",
            "`lore forget` finishes it, and so does the next `lore sync`.",
        )
