"""Extracts from each message the headers, subject markers and other marks that threading uses."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from zlib import crc32

import msgspec
import pyarrow as pa
from pyarrow import compute

from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.mail.parsers.content_types import CALENDAR
from lore_pipelines.mail.parsers.invitations import list_series
from lore_pipelines.mail.records import (
    COMMUNICATIONS,
    FILE_REFERENCES,
    THREAD_CLUES,
    FileReference,
    FileRole,
    ThreadClues,
)
from lore_pipelines.mail.threads.membership import list_link_names
from lore_pipelines.stages.stage import Changes, Output
from lore_pipelines.storage.arrow_rows import keep_rows
from lore_pipelines.storage.duck import query
from lore_pipelines.storage.files import Files
from lore_pipelines.text.sentences import squash

_REPLY = "re|aw|sv|antw|odp|ynt|res|rif|回复|回覆|答复|答覆|返信|회신|ответ"
_FORWARD = "fwd?|wg|tr|rv|enc|转发|轉發|转寄|轉寄|転送|전달"
_PREFIX = re.compile(
    rf"\s*(?:(?:(?P<reply>{_REPLY})|(?P<forward>{_FORWARD}))\s?(?:\[\d+\]|\(\d+\)|\*\d+)?\s?:"
    r"|(?P<tag>\[[^\[\]]{0,60}\]|【[^【】]{0,60}】))"
)
# Tencent's gateway appends `(Internet mail)` to outside mail, and Pine appends `(fwd)` to a forward.
_SUFFIX = re.compile(r"\((?:internet mail|fwd)\)")
# Programs write <null> or <unknown> where they have no ID, which would tie unrelated mail together.
_REAL_ID = re.compile(r"[@\d]")
_COLUMNS = (
    "id", "sent_at", "message_id", "subject", "in_reply_to", "references", "thread_index", "conversation_ids",
    "sender", "to", "cc", "list_id",
)  # fmt: skip
_BATCH_SIZE = 5000
_MOST_MEETINGS = 20
"""A mail with more meetings than this has somebody's whole calendar, and is about none of them."""
# The text and the calendars are read from the message's files, so those stand for them.
_DIGESTS = """
WITH stored AS (
    SELECT communication_id AS id, bit_xor(hash(sha256, role, position)) AS files FROM files GROUP BY id
)
SELECT id AS key, hash(row(*COLUMNS(* EXCLUDE sent_at))::VARCHAR, epoch_us(sent_at)) AS digest
FROM mail LEFT JOIN stored USING (id) ORDER BY id
"""
_SPLICE = """
FROM old ANTI JOIN outdated USING (communication_id) UNION ALL FROM added
ORDER BY sent_at NULLS FIRST, communication_id
"""


def parse_subject(subject: str) -> tuple[str, bool, bool]:
    """Returns the topic, whether the subject has a reply prefix, and whether it starts as a forward."""
    text = _SUFFIX.sub("", unicodedata.normalize("NFKC", subject).casefold())
    marks, kept, position = [], [], 0
    while prefix := _PREFIX.match(text, position):
        position = prefix.end()
        if prefix.lastgroup != "tag":
            marks.append(prefix.lastgroup)
        # `[PRJ-23-0017]` and `[PATCH 2/3]` are part of what the mail is about; `[users]` and `[EXT]` are not.
        elif re.search(r"\d\d|\d/\d", prefix["tag"]) and prefix["tag"] not in kept:
            kept.append(prefix["tag"])
    return squash(" ".join([*kept, text[position:]])), "reply" in marks, marks[:1] == ["forward"]


def list_messages(home: Home, month: str) -> pa.Table:
    files = home.lake.scan(FILE_REFERENCES, ["communication_id", "role", "position", "sha256"], [month])
    return query(_DIGESTS, mail=home.lake.scan(COMMUNICATIONS, _COLUMNS, [month]), files=files)


def collect_clues(home: Home, month: str) -> Output:
    return _to_output(
        _find_clues(home, month, home.lake.scan(COMMUNICATIONS, ["id"], [month])["id"].to_pylist())
    )


def update_clues(home: Home, month: str, changes: Changes) -> Output:
    added = _find_clues(home, month, sorted(changes.changed))
    old = home.lake.read_arrow(THREAD_CLUES, month)
    outdated = pa.table({"communication_id": pa.array(changes.keys, pa.string())})
    return _to_output(query(_SPLICE, old=old, outdated=outdated, added=added))


def _to_output(clues: pa.Table) -> Output:
    has_ancestors = compute.greater(compute.list_value_length(clues["ancestors"]), 0)
    return Output({THREAD_CLUES: clues}, {"with_reply_headers": compute.sum(has_ancestors).as_py() or 0})


def _find_clues(home: Home, month: str, ids: Sequence[str]) -> pa.Table:
    files = home.lake.read_arrow(
        FILE_REFERENCES, month, match=("role", [FileRole.ATTACHMENT, FileRole.INLINE])
    )
    batches = [THREAD_CLUES.to_arrow([])]
    for start in range(0, len(ids), _BATCH_SIZE):
        batch = ids[start : start + _BATCH_SIZE]
        parts = defaultdict(list)
        for part in FILE_REFERENCES.to_records(keep_rows(files, "communication_id", batch)):
            parts[part.communication_id].append(part)
        mail = home.lake.read_arrow(COMMUNICATIONS, month, (*_COLUMNS, "text"), ("id", batch))
        rows = COMMUNICATIONS.to_tuples(mail, (*_COLUMNS, "text"))
        batches.append(THREAD_CLUES.to_arrow([_read_clues(row, parts[row[0]], home.files) for row in rows]))
    return pa.concat_tables(batches)


def _list_meetings(parts: Sequence[FileReference], files: Files) -> tuple[str, ...]:
    calendars = (files.get(part.sha256) for part in parts if part.content_type == CALENDAR)
    uids = {uid for calendar in calendars for uid in list_series(calendar)}
    return tuple(sorted(uids)) if len(uids) <= _MOST_MEETINGS else ()


def _read_clues(row: tuple[Any, ...], parts: Sequence[FileReference], files: Files) -> ThreadClues:
    id, sent_at, message_id, subject, answered, references, index, bichon, sender, to, cc, list_id, text = row
    topic, is_reply, is_forward = parse_subject(subject)
    recipients = {recipient.address for recipient in (*to, *cc)}
    # Some clients put an address before the ID: "Message from Ann <address> of Monday <ID>".
    parents = [each for each in answered if each.lower() not in {sender, *recipients}]
    ancestors = dict.fromkeys(filter(_REAL_ID.search, [*parents[:1], *reversed(references)]))
    content = (
        sent_at,
        sender,
        sorted(recipients),
        squash(subject),
        squash(text),
        [part.sha256 for part in parts],
    )
    clues = ThreadClues(
        communication_id=id,
        sent_at=sent_at,
        message_id=message_id,
        topic=topic,
        is_reply=is_reply,
        is_forward=is_forward,
        ancestors=tuple(ancestor for ancestor in ancestors if ancestor != message_id),
        thread_index=index,
        conversation_ids=bichon,
        sender=sender,
        recipients=tuple(sorted(recipients)),
        list_id=list_id,
        calendar_uids=_list_meetings(parts, files),
        # Without a time, one alert that was sent twice could not be told from a copy.
        copy_key=hash_bytes(msgspec.msgpack.encode(content))[:24] if sent_at else None,
    )
    link_keys = tuple(crc32(name.encode()) for name in list_link_names(clues))
    return replace(clues, link_keys=link_keys, digest=int(hash_bytes(msgspec.msgpack.encode(clues))[:15], 16))
