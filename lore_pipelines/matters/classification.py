"""The `mail_classification` stage's work: lists the mail for the model, and turns answers into readings."""

import re
import struct
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.llm.stage import Answer
from lore_pipelines.llm.task import Item
from lore_pipelines.mail.message import Address
from lore_pipelines.mail.records import COMMUNICATIONS, FILE_REFERENCES, FileReference, FileRole
from lore_pipelines.matters import tables
from lore_pipelines.matters.model.schema import MailReading, MailToRead
from lore_pipelines.matters.records import READINGS, Attachment, DatedQuote, Reading, TopicReading
from lore_pipelines.matters.routing.facts import select_among
from lore_pipelines.projects.records import PROJECT_HINTS
from lore_pipelines.stages.changes import replace_rows
from lore_pipelines.stages.stage import WHOLE, Changes, Output
from lore_pipelines.storage.duck import query
from lore_pipelines.storage.files import Files

_NOT_DOCUMENTS = (".vcf", ".p7s", ".asc", ".sig", ".ics", "winmail.dat")
_MIN_IMAGE_BYTES = 30_000

_CHINESE_NAME = re.compile(r"[\u3400-\u9fff]{2,4}")
_LATIN_NAME = re.compile(r"[^\W\d_\u3400-\u9fff]{2,}")
_GREETING = re.compile(
    r"(?:^|(?<=[.!?。！？；]))\s?(?:(?:hi|hello|dear) )?(\w{2,20}?)(?:[你您]好)?[,，:：]"
    r"|(?<![a-z\d])@(\w{2,20})",
    re.IGNORECASE | re.MULTILINE,
)

_DECORATION = re.compile(r"logo|signature|banner|icon|qrcode|签名|二维码", re.IGNORECASE)
_ADDRESS = re.compile(r"\[(?:cid|image):[^\]]*\]|https?://\S+")
_WORD = re.compile(r"[\u3400-\u9fff]{1,2}|[^\W\u3400-\u9fff]+")
_MAX_WORDS = 15
_MIN_SIDE, _MIN_AREA, _MAX_ASPECT = 150, 80_000, 3.5
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}

_REREAD_MONTHS = 3
_TRAINING_FIELDS = ("relevant", "matter_type")

_Answered = Sequence[tuple[Item[MailToRead], Answer[MailReading]]]
_MAIL_COLUMNS = ["id", "subject", "sender", "sent_on", "new_text", "quoted_text", "automated"]
_HEADER_COLUMNS = ["id", "sent_at", "to", "cc", "list_id"]
_KEYS = """
WITH parts AS (
    SELECT communication_id AS id, bit_xor(hash(files)) AS digest
    FROM files WHERE role IN ('attachment', 'inline') GROUP BY ALL
)
SELECT id AS key, hash(mail, digest, if(id IN (FROM decided), 'None', $retrained_at))::VARCHAR AS digest
FROM mail LEFT JOIN parts USING (id) ORDER BY id
"""
_COUNTS = """
SELECT coalesce(topics[1].matter_type, 'irrelevant') AS type, count(*) AS count
FROM readings GROUP BY ALL ORDER BY ALL
"""


def fingerprint_months(home: Home) -> dict[str, str]:
    """Fingerprints each month. Hints only select and order the mail, so hints and approvals are left out."""
    corrected_at = find_months_to_reread(home)
    versions = home.lake.read_versions("mail_archive").items()
    return {
        month: f"{version} {corrected_at[month]}" if month in corrected_at else version
        for month, version in versions
    }


def list_mail_keys(home: Home, month: str) -> pa.Table:
    """Lists a month's mail, with a digest of all that goes into its item and its reading."""
    mail = home.lake.scan(COMMUNICATIONS, list(dict.fromkeys(_MAIL_COLUMNS + _HEADER_COLUMNS)), [month])
    retrained_at = find_months_to_reread(home).get(month)
    decided = _find_decided(home, mail["id"].to_pylist()) if retrained_at else ()
    return query(
        _KEYS,
        mail=mail,
        files=home.lake.read_arrow(FILE_REFERENCES, month),
        decided=pa.table({"id": pa.array(list(decided), pa.string())}),
        retrained_at=str(retrained_at),
    )


def read_mails(
    home: Home, month: str, ids: Collection[str] | None = None
) -> Iterator[tuple[str, MailToRead]]:
    """Yields the month's mail as the model reads it: all of it, or the mail with these IDs."""
    parts = _read_parts(home, month, ids)
    for id, subject, sender, day, text, quoted, automated in _read_columns(home, month, _MAIL_COLUMNS, ids):
        names = tuple(part.filename for part in parts[id] if part.role is FileRole.ATTACHMENT)
        yield id, MailToRead(subject, sender, day, text, quoted, names, automated)


def list_mail_items(home: Home, month: str, ids: Collection[str] | None = None) -> list[Item[MailToRead]]:
    """Lists a month's mail for the model: first the mail with a Project Hint, and newest first."""
    mails = dict(read_mails(home, month, ids))
    columns = ["communication_id", "project_code"]
    hinted = home.lake.read_arrow(PROJECT_HINTS, WHOLE, columns, ("communication_id", mails.keys()))
    hints = dict(PROJECT_HINTS.to_tuples(hinted, columns))
    retrained_at = find_months_to_reread(home).get(month)
    decided = _find_decided(home, mails.keys()) if retrained_at else ()
    items = []
    for id, mail in mails.items():
        # The key uses the ID and not the text, so that a change to the parser causes no new model calls.
        key = hash_bytes(f"{id} {mail.sent_on}".encode())
        items.append(Item(id, key, mail, hints.get(id), retrained_at=None if id in decided else retrained_at))
    items.sort(key=lambda item: (item.project is not None, item.input.sent_on or date.min), reverse=True)
    return items


def _read_columns(
    home: Home, month: str, columns: Sequence[str], ids: Collection[str] | None
) -> list[tuple[Any, ...]]:
    rows = home.lake.read_arrow(COMMUNICATIONS, month, columns, None if ids is None else ("id", ids))
    return COMMUNICATIONS.to_tuples(rows, columns)


def _read_parts(home: Home, month: str, ids: Collection[str] | None) -> defaultdict[str, list[FileReference]]:
    rows = home.lake.read_arrow(
        FILE_REFERENCES, month, match=None if ids is None else ("communication_id", ids)
    )
    parts = defaultdict(list)
    for file in FILE_REFERENCES.to_records(rows):
        if file.role in (FileRole.ATTACHMENT, FileRole.INLINE):
            parts[file.communication_id].append(file)
    return parts


def build_readings(home: Home, month: str, answered: _Answered) -> Output:
    return _to_output(READINGS.to_arrow(_list_readings(home, month, answered)).sort_by("communication_id"))


def update_readings(home: Home, month: str, answered: _Answered, changes: Changes) -> Output:
    readings = _list_readings(home, month, answered)
    return _to_output(replace_rows(home, READINGS, month, "communication_id", changes.keys, readings))


def _to_output(readings: pa.Table) -> Output:
    counts = query(_COUNTS, readings=readings.select(["topics"]))
    return Output({READINGS: readings}, {row["type"]: row["count"] for row in counts.to_pylist()})


def _list_readings(home: Home, month: str, answered: _Answered) -> list[Reading]:
    found = {item.id: (item.input, answer) for item, answer in answered}
    parts = _read_parts(home, month, found.keys())
    readings = []
    for id, sent_at, to, cc, list_id in _read_columns(home, month, _HEADER_COLUMNS, found.keys()):
        mail, answer = found[id]
        images = [part for part in parts[id] if part.content_type.startswith("image/")]
        unexplained = images if images and is_terse(mail.text) else []
        readings.append(
            Reading(
                communication_id=id,
                subject=mail.subject,
                relevant=answer.value.relevant,
                confidence=answer.value.confidence,
                summary=answer.value.summary,
                topics=_gather_topics(answer.value),
                asks_recipient=answer.value.asks_recipient,
                sent_at=sent_at,
                sent_on=mail.sent_on,
                sender=mail.sender,
                to=tuple(each.address for each in (*to, *find_greeted(cc, mail.text))),
                automated=mail.automated,
                from_list=list_id is not None,
                attachments=tuple(Attachment(p.filename, p.sha256) for p in parts[id] if _is_document(p)),
                images=tuple(image.sha256 for image in images),
                pictures=tuple(image.sha256 for image in unexplained if is_picture(image, home.files)),
                model_id=answer.model_id,
                task_version=answer.task_version,
            )
        )
    return readings


def _gather_topics(answer: MailReading) -> tuple[TopicReading, ...]:
    return tuple(
        TopicReading(
            topic.matter_type.value,
            topic.title,
            topic.evidence,
            topic.deadline,
            tuple(DatedQuote(each.request, each.due) for each in answer.actions if each.topic == place),
            tuple(DatedQuote(each.evidence, each.on) for each in answer.milestones if each.topic == place),
        )
        for place, topic in enumerate(answer.topics if answer.relevant else ())
    )


def _is_document(part: FileReference) -> bool:
    if not part.filename or part.filename.lower().endswith(_NOT_DOCUMENTS):
        return False
    if part.content_type.startswith("image/"):
        return part.role is FileRole.ATTACHMENT and part.size >= _MIN_IMAGE_BYTES
    return True


def find_greeted(copied: Iterable[Address], text: str) -> list[Address]:
    """Returns the people in Cc whom the text calls by name, as in "Hi Lin,", "林工，" and "@Lin"."""
    called = {(greeted or tagged).casefold() for greeted, tagged in _GREETING.findall(text)}
    return [each for each in copied if called & _list_names(each)]


def _list_names(person: Address) -> set[str]:
    names = set(_LATIN_NAME.findall(f"{person.name} {person.address.partition('@')[0]}".casefold()))
    for name in _CHINESE_NAME.findall(person.name):
        surname = name[0]
        names |= {name, f"小{surname}", f"老{surname}", *(surname + title for title in ("工", "总", "经理"))}
    return names


def is_terse(text: str) -> bool:
    """Tells whether the text says little more than "see the photo". Two Chinese characters are one word."""
    return len(text) < 2_000 and len(_WORD.findall(_ADDRESS.sub("", text))) <= _MAX_WORDS


def is_picture(image: FileReference, files: Files) -> bool:
    """Tells whether an image may carry the message, and is not a logo or a banner."""
    if _DECORATION.search(image.filename):
        return False
    if not (sides := _measure(files.get(image.sha256))):
        return image.size >= _MIN_IMAGE_BYTES
    width, height = sides
    return min(sides) >= _MIN_SIDE and width * height >= _MIN_AREA and width <= _MAX_ASPECT * height


def _measure(content: bytes) -> tuple[int, ...] | None:
    """Returns the width and height of a PNG, GIF or JPEG, or None for anything else."""
    try:
        if content.startswith(b"\x89PNG") and content[12:16] == b"IHDR":
            return struct.unpack_from(">II", content, 16)
        if content.startswith(b"GIF8"):
            return struct.unpack_from("<HH", content, 6)
        position = 2
        while content.startswith(b"\xff\xd8") and content[position] == 0xFF:
            marker, length = struct.unpack_from(">BH", content, position + 1)
            if marker in _JPEG_FRAMES:
                return struct.unpack_from(">HH", content, position + 5)[::-1]
            position += 2 + length
    except (struct.error, IndexError):
        pass
    return None


def find_months_to_reread(home: Home) -> dict[str, datetime]:
    """Returns the months that the local model rereads after a correction, with that correction's time."""
    feedback = tables.classification_feedback.c
    newest = sa.select(sa.func.max(feedback.given_at)).where(feedback.field.in_(_TRAINING_FIELDS))
    with home.ledger.read() as connection:
        last = connection.scalar(newest)
    months = list(home.lake.list_partitions(COMMUNICATIONS))[-_REREAD_MONTHS:] if last else []
    return dict.fromkeys(months, last)


def _find_decided(home: Home, ids: Collection[str]) -> set[str]:
    """Returns those of these mails that a person has decided on."""
    decided = (tables.settlements, tables.interpretation_edits, tables.matter_links)
    columns = (table.c.communication_id for table in decided)
    with home.ledger.read() as connection:
        return {id for each in columns for (id,) in select_among(connection, sa.select(each), each, ids)}
