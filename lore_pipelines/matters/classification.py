"""The `mail_classification` stage's work: lists the mail for the model, and turns answers into readings."""

import re
import struct
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from functools import lru_cache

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
from lore_pipelines.projects.records import PROJECT_HINTS
from lore_pipelines.stages.stage import Output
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


def fingerprint_months(home: Home) -> dict[str, str]:
    """Fingerprints each month. Hints only select and order the mail, so hints and approvals are left out."""
    corrected_at = find_months_to_reread(home)
    versions = home.lake.read_versions("mail_archive").items()
    return {
        month: f"{version} {corrected_at[month]}" if month in corrected_at else version
        for month, version in versions
    }


def read_mails(home: Home, month: str) -> Iterator[tuple[str, MailToRead]]:
    parts = _read_parts(home, month)
    columns = ["id", "subject", "sender", "sent_on", "new_text", "quoted_text", "automated"]
    rows = home.lake.read_columns(COMMUNICATIONS, columns, [month])
    for id, subject, sender, day, text, quoted, automated in rows:
        names = tuple(part.filename for part in parts[id] if part.role is FileRole.ATTACHMENT)
        yield id, MailToRead(subject, sender, day, text, quoted, names, automated)


def list_mail_items(home: Home, month: str) -> list[Item[MailToRead]]:
    """Lists a month's mail for the model: first the mail with a Project Hint, and newest first."""
    hints = _read_hints(home, *home.lake.read_versions("project_hints").values())
    retrained_at = find_months_to_reread(home).get(month)
    decided = read_decided_mail(home) if retrained_at else ()
    items = []
    for id, mail in read_mails(home, month):
        # The key uses the ID and not the text, so that a change to the parser causes no new model calls.
        key = hash_bytes(f"{id} {mail.sent_on}".encode())
        items.append(Item(id, key, mail, hints.get(id), retrained_at=None if id in decided else retrained_at))
    items.sort(key=lambda item: (item.project is not None, item.input.sent_on or date.min), reverse=True)
    return items


@lru_cache(maxsize=1)
def _read_hints(home: Home, *_versions: str) -> Mapping[str, str | None]:
    return dict(home.lake.read_columns(PROJECT_HINTS, ["communication_id", "project_code"]))


def _read_parts(home: Home, month: str) -> defaultdict[str, list[FileReference]]:
    parts = defaultdict(list)
    for file in home.lake.read(FILE_REFERENCES, month):
        if file.role in (FileRole.ATTACHMENT, FileRole.INLINE):
            parts[file.communication_id].append(file)
    return parts


def build_readings(
    home: Home, month: str, answered: Sequence[tuple[Item[MailToRead], Answer[MailReading]]]
) -> Output:
    parts = _read_parts(home, month)
    found = {item.id: (item.input, answer) for item, answer in answered}
    readings = []
    columns = ["id", "sent_at", "to", "cc", "list_id"]
    for id, sent_at, to, cc, list_id in home.lake.read_columns(COMMUNICATIONS, columns, [month]):
        if id not in found:
            continue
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
    return Output({READINGS: readings}, Counter(reading.matter_type or "irrelevant" for reading in readings))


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
    query = sa.select(sa.func.max(feedback.given_at)).where(feedback.field.in_(_TRAINING_FIELDS))
    with home.ledger.read() as connection:
        last = connection.scalar(query)
    months = list(home.lake.list_partitions(COMMUNICATIONS))[-_REREAD_MONTHS:] if last else []
    return dict.fromkeys(months, last)


def read_decided_mail(home: Home) -> Collection[str]:
    decided = (tables.settlements, tables.interpretation_edits, tables.matter_links)
    with home.ledger.read() as connection:
        return set(connection.scalars(sa.union(*(sa.select(table.c.communication_id) for table in decided))))
