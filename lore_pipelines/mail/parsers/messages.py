"""Puts a `Message` or a `Postmark` together."""

import json
import re

from lore_pipelines.mail.message import Address, Message, Postmark, UnreadableMessageError
from lore_pipelines.mail.parsers import limits
from lore_pipelines.mail.parsers.addresses import read_addresses, read_sender
from lore_pipelines.mail.parsers.content_types import OLE_SIGNATURE, TNEF_SIGNATURE
from lore_pipelines.mail.parsers.contents import Contents
from lore_pipelines.mail.parsers.dates import read_dates
from lore_pipelines.mail.parsers.encodings import decode_base64
from lore_pipelines.mail.parsers.headers import (
    Headers,
    decode_words,
    read_ids,
    read_message_id,
    read_reply_ids,
)
from lore_pipelines.mail.parsers.identity import compute_id, compute_kin
from lore_pipelines.mail.parsers.mime import Entity, read_head, read_tree
from lore_pipelines.mail.parsers.outlook import convert_msg, convert_tnef
from lore_pipelines.mail.parsers.quotes import split_quotes

_ROBOT = re.compile(r"(?:mailer-daemon|postmaster|(?:no|do[-_.]?not)[-_.]?reply)(?:[-+_.][^@]*)?(?:@|$)")


def parse_message(raw: bytes) -> Message:
    """Reads MIME, an Outlook .msg or a winmail.dat. Raises only `UnreadableMessageError`."""
    if len(raw) > limits.MESSAGE_BYTES:
        raise UnreadableMessageError(limits.TOO_LARGE)
    root = read_tree(_convert_to_mime(raw))
    headers, charset = root.headers, _find_charset(root)
    contents = Contents(charset)
    body = contents.read(root)
    text = body.text[: limits.TEXT_CHARACTERS]
    if len(text) < len(body.text):
        contents.warnings.append(
            f"only the first {limits.TEXT_CHARACTERS:,} characters of the text were read"
        )
    new_text, quoted_text = split_quotes(text)
    sender = read_sender(headers.get(b"from") or headers.get(b"sender"), charset)
    list_id = headers.get(b"list-id")
    return Message(
        id=compute_id(root),
        message_id=read_message_id(headers),
        date=read_dates(headers)[0],
        sender=sender,
        to=read_addresses(b",".join(headers.get_all(b"to")), charset),
        cc=read_addresses(b",".join(headers.get_all(b"cc")), charset),
        bcc=read_addresses(b",".join(headers.get_all(b"bcc")), charset),
        subject=decode_words(headers.get(b"subject"), charset),
        text=text,
        new_text=new_text,
        quoted_text=quoted_text,
        html=body.html,
        parts=tuple(contents.parts),
        in_reply_to=read_reply_ids(headers.get(b"in-reply-to")),
        references=read_reply_ids(b" ".join(headers.get_all(b"references"))),
        thread_index=decode_base64(headers.get(b"thread-index"))[0] or None,
        automated=_is_automated(root, sender),
        list_id=next(iter(read_ids(list_id)), decode_words(list_id)).lower() or None,
        bichon_thread_id=_read_bichon_thread(headers.get(b"x-bichon-metadata")),
        warnings=tuple(dict.fromkeys(contents.warnings)),
    )


def read_postmark(raw: bytes) -> Postmark:
    """Never raises: bytes that are not a message have no dates."""
    try:
        headers = read_head(_convert_to_mime(raw, headers_only=True))
    except UnreadableMessageError:
        headers = Headers(b"")
    return Postmark(*read_dates(headers), kin=compute_kin(headers))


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
    """People write to discussion lists too, so those lists' headers alone do not count."""
    get = root.headers.get
    precedence = get(b"precedence").lower()
    return bool(
        get(b"auto-submitted").lower().startswith(b"auto")
        or get(b"x-autoreply")
        or get(b"x-autorespond")
        or precedence in (b"junk", b"auto_reply")
        or root.content_type == "multipart/report"
        or _ROBOT.match(sender.address)
        or ((precedence == b"bulk" or get(b"list-unsubscribe")) and b"mailto:" not in get(b"list-post"))
    )


def _read_bichon_thread(value: bytes) -> str | None:
    if not value:
        return None
    try:
        thread = json.loads(value if value.startswith(b"{") else decode_base64(value)[0])["thread_id"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return str(thread) if thread and isinstance(thread, int | str) and str(thread).isascii() else None
