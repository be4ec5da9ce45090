"""A month's messages as items for the mail task, and its answers as readings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import lru_cache

from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.llm.stage import Answer
from lore_pipelines.llm.task import Item
from lore_pipelines.mail.records import COMMUNICATIONS, FILE_REFERENCES, FileReference, FileRole
from lore_pipelines.matters.addressees import find_called
from lore_pipelines.matters.model.schema import MailReading, MailToRead
from lore_pipelines.matters.pictures import is_picture, is_terse
from lore_pipelines.matters.reclassification import find_taught_months, read_decided_mail
from lore_pipelines.matters.records import READINGS, Attachment, DatedQuote, Reading, TopicReading
from lore_pipelines.projects.records import PROJECT_HINTS
from lore_pipelines.stages.stage import Output

_NOT_DOCUMENTS = (".vcf", ".p7s", ".asc", ".sig", ".ics", "winmail.dat")
_LEAST_IMAGE_BYTES = 30_000


def fingerprint_months(home: Home) -> dict[str, str]:
    """Hints only select and order the items, so a new one leaves every month fresh. So does an approval."""
    taught = find_taught_months(home)
    versions = home.lake.read_versions("mail_archive").items()
    return {
        month: f"{version} {taught[month]}" if month in taught else version for month, version in versions
    }


def read_mails(home: Home, month: str) -> Iterator[tuple[str, MailToRead]]:
    parts = _read_parts(home, month)
    columns = ["id", "subject", "sender", "sent_on", "new_text", "quoted_text", "automated"]
    for id, subject, sender, day, text, quoted, automated in home.lake.read_columns(
        COMMUNICATIONS, columns, [month]
    ):
        names = tuple(part.filename for part in parts[id] if part.role is FileRole.ATTACHMENT)
        yield id, MailToRead(subject, sender, day, text, quoted, names, automated)


def list_mail_items(home: Home, month: str) -> list[Item[MailToRead]]:
    """Mail with a Project Hint comes first, and then the newest."""
    hints = _read_hints(home, *home.lake.read_versions("project_hints").values())
    retrained_at = find_taught_months(home).get(month)
    decided = read_decided_mail(home) if retrained_at else ()
    items = []
    for id, mail in read_mails(home, month):
        # The ID stands for the content, so that a better parser or quote stripper costs nothing.
        key = hash_bytes(f"{id} {mail.sent_on}".encode())
        items.append(Item(id, key, mail, hints.get(id), retrained_at=None if id in decided else retrained_at))
    return sorted(
        items, key=lambda item: (item.project is not None, item.input.sent_on or date.min), reverse=True
    )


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
    for id, sent_at, to, cc, list_id in home.lake.read_columns(
        COMMUNICATIONS, ["id", "sent_at", "to", "cc", "list_id"], [month]
    ):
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
                to=tuple(each.address for each in (*to, *find_called(cc, mail.text))),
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
        return part.role is FileRole.ATTACHMENT and part.size >= _LEAST_IMAGE_BYTES
    return True
