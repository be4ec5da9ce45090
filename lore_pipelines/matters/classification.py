"""The `mail_classification` stage's work: lists the mail for the model, and turns answers into readings."""

import re
from collections.abc import Collection, Sequence
from datetime import date, datetime

import pyarrow as pa
import sqlalchemy as sa

from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.llm.stage import Answer
from lore_pipelines.llm.task import Item
from lore_pipelines.mail.attached_text import PARTS, read_references
from lore_pipelines.mail.passages import FoundIn
from lore_pipelines.mail.pictures import MIN_IMAGE_BYTES, is_picture
from lore_pipelines.mail.records import COMMUNICATIONS, FILE_REFERENCES, FileReference, FileRole
from lore_pipelines.matters import tables
from lore_pipelines.matters.enums import RequestKind
from lore_pipelines.matters.mail_text import MAIL_COLUMNS, read_columns, read_mails
from lore_pipelines.matters.model.schema import MailReading, MailToRead
from lore_pipelines.matters.records import (
    READINGS,
    Attachment,
    DatedQuote,
    Reading,
    Recipient,
    RequestReading,
    TopicReading,
)
from lore_pipelines.projects.records import PROJECT_HINTS
from lore_pipelines.stages.changes import replace_rows
from lore_pipelines.stages.stage import WHOLE, Changes, Output
from lore_pipelines.storage.duck import query
from lore_pipelines.storage.ledger.lookups import select_among

_NOT_DOCUMENTS = (".vcf", ".p7s", ".asc", ".sig", ".ics", "winmail.dat")

_ADDRESS = re.compile(r"\[(?:cid|image):[^\]]*\]|https?://\S+")
_WORD = re.compile(r"[\u3400-\u9fff]{1,2}|[^\W\u3400-\u9fff]+")
_MAX_WORDS = 15
_MAX_NAMES = 10

_REREAD_MONTHS = 3
_TRAINING_FIELDS = ("relevant", "matter_type")

_Answered = Sequence[tuple[Item[MailToRead], Answer[MailReading]]]
_HEADER_COLUMNS = ["id", "sent_at", "sender_name", "to", "cc", "list_id", "new_text", "quoted_text"]
_KEYS = """
WITH parts AS (
    SELECT communication_id AS id, bit_xor(hash(files)) AS digest
    FROM files WHERE role <> 'raw' GROUP BY ALL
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
    mail = home.lake.scan(COMMUNICATIONS, list(dict.fromkeys(MAIL_COLUMNS + _HEADER_COLUMNS)), [month])
    retrained_at = find_months_to_reread(home).get(month)
    decided = _find_decided(home, mail["id"].to_pylist()) if retrained_at else ()
    return query(
        _KEYS,
        mail=mail,
        files=home.lake.read_arrow(FILE_REFERENCES, month),
        decided=pa.table({"id": pa.array(list(decided), pa.string())}),
        retrained_at=str(retrained_at),
    )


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
        key = hash_input(id, mail.sent_on)
        items.append(Item(id, key, mail, hints.get(id), retrained_at=None if id in decided else retrained_at))
    items.sort(key=lambda item: (item.project is not None, item.input.sent_on or date.min), reverse=True)
    return items


def hash_input(id: str, sent_on: date | None) -> str:
    """Uses the ID and not the text, so that a change to the parser causes no new model calls."""
    return hash_bytes(f"{id} {sent_on}".encode())


def build_readings(home: Home, month: str, answered: _Answered) -> Output:
    return _to_output(READINGS.to_arrow(_list_readings(home, month, answered)).sort_by("communication_id"))


def update_readings(home: Home, month: str, answered: _Answered, changes: Changes) -> Output:
    readings = _list_readings(home, month, answered)
    return _to_output(replace_rows(home, READINGS, month, "communication_id", changes.keys, readings))


def _to_output(readings: pa.Table) -> Output:
    counts = query(_COUNTS, readings=readings.select(["topics"]))
    return Output({READINGS: readings}, {row["type"]: row["count"] for row in counts.to_pylist()})


def _list_readings(home: Home, month: str, answered: _Answered) -> list[Reading]:
    from lore_pipelines.matters.requests.addressees import find_calls
    from lore_pipelines.matters.requests.readings import gather_requests, read_calendars
    from lore_pipelines.matters.requests.remarks import find_remarks
    from lore_pipelines.projects.senders import cut_signature

    found = {item.id: (item.input, answer) for item, answer in answered}
    references = read_references(home.lake, month, found.keys(), PARTS)
    readings = []
    for id, sent_at, name, to, cc, list_id, *texts in read_columns(
        home, month, _HEADER_COLUMNS, found.keys()
    ):
        mail, answer = found[id]
        parts = references[id]
        calls, invitations = find_calls((*to, *cc), mail.text), read_calendars(home.files, parts)
        requests = gather_requests(mail, answer.value, calls, invitations)
        called = {address for call in calls for address in call.addresses}
        images = [part for part in parts if part.content_type.startswith("image/")]
        is_understood = any(each.is_sure and each.found_in is not FoundIn.BODY for each in requests)
        unexplained = images if images and is_terse(mail.text) and not is_understood else []
        named = [Recipient(each.address, each.name) for each in (*to, *cc) if each.name and requests]
        readings.append(
            Reading(
                communication_id=id,
                subject=mail.subject,
                relevant=answer.value.relevant,
                confidence=answer.value.confidence,
                summary=answer.value.summary,
                topics=_gather_topics(answer.value, requests),
                asks_recipient=answer.value.asks_recipient or any(each.event for each in requests),
                sent_at=sent_at,
                sent_on=mail.sent_on,
                sender=mail.sender,
                to=(*(each.address for each in to), *(each.address for each in cc if each.address in called)),
                automated=mail.automated,
                from_list=list_id is not None,
                attachments=tuple(Attachment(p.filename, p.sha256) for p in parts if _is_document(p)),
                images=tuple(image.sha256 for image in images),
                pictures=tuple(image.sha256 for image in unexplained if is_picture(image, home.files)),
                model_id=answer.model_id,
                task_version=answer.task_version,
                requests=requests,
                remarks=find_remarks(mail, requests, invitations),
                sender_name=name,
                copied=tuple(each.address for each in cc),
                recipients=tuple(named[:_MAX_NAMES]),
                signature=cut_signature(name, *texts),
            )
        )
    return readings


def _gather_topics(answer: MailReading, requests: Sequence[RequestReading]) -> tuple[TopicReading, ...]:
    """Returns the topics. An invitation's day is the main topic's deadline, unless it has another."""
    asked = [each for each in requests if each.is_sure and each.kind is RequestKind.REQUEST]
    meeting = min((each.due for each in requests if each.event and each.due), default=None)
    return tuple(
        TopicReading(
            topic.matter_type.value,
            topic.title,
            topic.evidence,
            topic.deadline or (None if place else meeting),
            tuple(DatedQuote(each.quote, each.due) for each in asked if each.topic == place),
            tuple(DatedQuote(each.evidence, each.on) for each in answer.milestones if each.topic == place),
        )
        for place, topic in enumerate(answer.topics if answer.relevant else ())
    )


def _is_document(part: FileReference) -> bool:
    if not part.filename or part.filename.lower().endswith(_NOT_DOCUMENTS):
        return False
    if part.content_type.startswith("image/"):
        return part.role is FileRole.ATTACHMENT and part.size >= MIN_IMAGE_BYTES
    return True


def is_terse(text: str) -> bool:
    """Tells whether the text says little more than "see the photo". Two Chinese characters are one word."""
    return len(text) < 2_000 and len(_WORD.findall(_ADDRESS.sub("", text))) <= _MAX_WORDS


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
