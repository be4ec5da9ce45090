"""Computes a Communication's ID.

People's decisions are stored against these IDs permanently, so the results must never change, and tests pin
them. Charsets are never guessed here: text is decoded as labelled or left as bytes.
"""

import re
from collections.abc import Iterator
from hashlib import sha256

from lore_pipelines.mail.parsers.dates import parse_standard_date
from lore_pipelines.mail.parsers.encodings import decode_as_labelled
from lore_pipelines.mail.parsers.headers import Headers, decode_words, parse_message_id
from lore_pipelines.mail.parsers.mime import MESSAGE_TYPES, Entity

_LENGTH = 32
_BRACKETED_ADDRESS = re.compile(rb"<([^<>@]++@[^<>]++)>")
_BARE_ADDRESS = re.compile(rb"""(?<![^\s,;:<("'])[^\s,;:<>()"'@]++@[^\s,;<>()"']++""")


def hash_headers(headers: Headers) -> str:
    """Hashes the Message-ID, sender and date, which all copies of a message share."""
    written = headers.get(b"date")
    date = parse_standard_date(written)
    return _hash(
        _encode(parse_message_id(headers) or ""),
        _normalise_addresses(headers.get(b"from")),
        b"%d" % date.timestamp() if date else b"".join(written.split()),
    )


def compute_id(message: Entity) -> str:
    """Hashes the identifying headers, the subject, and the name and content of every part."""
    headers = message.headers
    # Without a Message-ID, the messages of a mail merge differ only in their recipients.
    recipients = b"" if parse_message_id(headers) else headers.get(b"to") + b"," + headers.get(b"cc")
    return _hash(
        hash_headers(headers).encode(),
        _normalise_words(decode_words(headers.get(b"subject"), None, decode_as_labelled)),
        b",".join(sorted(set(_BARE_ADDRESS.findall(recipients.lower())))),
        *_list_contents(message),
    )


def _list_contents(entity: Entity) -> Iterator[bytes]:
    """Yields each part's name and content. Multipart structure is ignored, as gateways rearrange it."""
    if not entity.children:
        name = _normalise_words(entity.decode_filename(None, decode_as_labelled))
        content = _normalise_content(entity)
        if name or content:
            yield from (name, content)
    elif entity.content_type in MESSAGE_TYPES:
        yield from (b"/", compute_id(entity.children[0]).encode())
    else:
        for child in entity.children:
            yield from _list_contents(child)


def _normalise_content(entity: Entity) -> bytes:
    content = entity.content
    if entity.content_type.startswith("text/") and entity.charset not in (None, "utf-8", "us-ascii"):
        content = _encode(decode_as_labelled(content, entity.charset))
    if b"\0" in content:
        return content
    # An mbox may have escaped a "From " at the start of an encoded line. After decoding, it can be anywhere
    # in a line.
    if b">From " in content:
        content = b"From ".join(piece.rstrip(b">") for piece in content.split(b"From "))
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content.rstrip()


def _normalise_addresses(value: bytes) -> bytes:
    value = value.lower()
    found = _BRACKETED_ADDRESS.findall(value) or _BARE_ADDRESS.findall(value) or [value]
    return b"".join(found[-1].split())


def _normalise_words(text: str) -> bytes:
    """Removes all white space, because refolding a header moves its spaces."""
    return _encode("".join(text.split()))


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _hash(*fields: bytes) -> str:
    digest = sha256()
    for field in fields:
        digest.update(b"%d:" % len(field))
        digest.update(field)
    return digest.hexdigest()[:_LENGTH]
