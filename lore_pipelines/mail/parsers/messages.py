"""Assembles a `Message`, or just a `HeaderSummary`, from the other parsers' results."""

import json
import re
from dataclasses import dataclass
from datetime import datetime

from lore_pipelines.mail.message import Address, Message, UnreadableMessageError
from lore_pipelines.mail.parsers import limits
from lore_pipelines.mail.parsers.addresses import parse_addresses, parse_sender
from lore_pipelines.mail.parsers.content_types import OLE_SIGNATURE, TNEF_SIGNATURE
from lore_pipelines.mail.parsers.contents import ContentWalker
from lore_pipelines.mail.parsers.dates import parse_header_dates
from lore_pipelines.mail.parsers.encodings import decode_base64
from lore_pipelines.mail.parsers.headers import (
    Headers,
    decode_words,
    parse_ids,
    parse_message_id,
    parse_reply_ids,
)
from lore_pipelines.mail.parsers.identity import compute_id, hash_headers
from lore_pipelines.mail.parsers.mime import Entity, parse_head, parse_tree
from lore_pipelines.mail.parsers.outlook.msg import convert_msg
from lore_pipelines.mail.parsers.outlook.tnef import convert_tnef
from lore_pipelines.mail.parsers.quotes import split_quotes

_AUTOMATED_SENDER = re.compile(
    r"(?:mailer-daemon|postmaster|(?:no|do[-_.]?not)[-_.]?reply)(?:[-+_.][^@]*)?(?:@|$)"
)


@dataclass(frozen=True)
class HeaderSummary:
    """What is needed to assign a message to a month, taken from its headers without parsing the body."""

    date: datetime | None
    """The Date header, if it is usable."""
    received: datetime | None
    """The time in the newest Received header."""
    headers: Headers

    @property
    def header_hash(self) -> str:
        """A hash that is equal for all copies of one message. Different messages may share it too."""
        return hash_headers(self.headers)


def parse_message(raw: bytes) -> Message:
    """Parses MIME, an Outlook .msg or a winmail.dat. The only error raised is `UnreadableMessageError`."""
    if len(raw) > limits.MESSAGE_BYTES:
        raise UnreadableMessageError(limits.TOO_LARGE)
    root = parse_tree(_convert_to_mime(raw))
    headers, charset = root.headers, _find_charset(root)
    contents = ContentWalker(charset)
    body = contents.read(root)
    text = body.text[: limits.TEXT_CHARACTERS]
    if len(text) < len(body.text):
        warning = f"only the first {limits.TEXT_CHARACTERS:,} characters of the text were read"
        contents.warnings.append(warning)
    new_text, quoted_text = split_quotes(text)
    sender = parse_sender(headers.get(b"from") or headers.get(b"sender"), charset)
    list_id = headers.get(b"list-id")
    return Message(
        id=compute_id(root),
        message_id=parse_message_id(headers),
        date=parse_header_dates(headers)[0],
        sender=sender,
        to=parse_addresses(b",".join(headers.get_all(b"to")), charset),
        cc=parse_addresses(b",".join(headers.get_all(b"cc")), charset),
        bcc=parse_addresses(b",".join(headers.get_all(b"bcc")), charset),
        subject=decode_words(headers.get(b"subject"), charset),
        text=text,
        new_text=new_text,
        quoted_text=quoted_text,
        html=body.html,
        parts=tuple(contents.parts),
        in_reply_to=parse_reply_ids(headers.get(b"in-reply-to")),
        references=parse_reply_ids(b" ".join(headers.get_all(b"references"))),
        thread_index=decode_base64(headers.get(b"thread-index"))[0] or None,
        automated=_is_automated(root, sender),
        list_id=next(iter(parse_ids(list_id)), decode_words(list_id)).lower() or None,
        bichon_thread_id=_parse_bichon_thread(headers.get(b"x-bichon-metadata")),
        warnings=tuple(dict.fromkeys(contents.warnings)),
    )


def parse_header_summary(raw: bytes) -> HeaderSummary:
    """Parses only the headers. This never raises: bytes that are not a message give no dates."""
    try:
        headers = parse_head(_convert_to_mime(raw, headers_only=True))
    except UnreadableMessageError:
        headers = Headers(b"")
    return HeaderSummary(*parse_header_dates(headers), headers)


def _convert_to_mime(raw: bytes, *, headers_only: bool = False) -> bytes:
    if raw.startswith(OLE_SIGNATURE):
        return convert_msg(raw, headers_only=headers_only)
    return convert_tnef(raw) if raw.startswith(TNEF_SIGNATURE) else raw


def _find_charset(entity: Entity) -> str | None:
    """Returns the message's charset label, which also applies to header text that has no label of its own."""
    while entity.children and not entity.charset:
        entity = entity.children[0]
    # A body may be in UTF-16 or UTF-7, but headers never are.
    return None if (entity.charset or "").startswith("utf") else entity.charset


def _is_automated(root: Entity, sender: Address) -> bool:
    """Detects auto-replies, bounces and bulk mail. A list that people can post to is not bulk mail."""
    get = root.headers.get
    precedence = get(b"precedence").lower()
    return bool(
        get(b"auto-submitted").lower().startswith(b"auto")
        or get(b"x-autoreply")
        or get(b"x-autorespond")
        or precedence in (b"junk", b"auto_reply")
        or root.content_type == "multipart/report"
        or _AUTOMATED_SENDER.match(sender.address)
        or ((precedence == b"bulk" or get(b"list-unsubscribe")) and b"mailto:" not in get(b"list-post"))
    )


def _parse_bichon_thread(value: bytes) -> str | None:
    if not value:
        return None
    try:
        thread = json.loads(value if value.startswith(b"{") else decode_base64(value)[0])["thread_id"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return str(thread) if thread and isinstance(thread, int | str) and str(thread).isascii() else None
