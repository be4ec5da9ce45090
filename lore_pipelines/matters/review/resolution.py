"""Answers an item by giving its mail a Project or a Matter, or by archiving it."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from lore_pipelines.errors import ConflictError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.matters.enums import IntakeStatus, ReviewStatus, ReviewType
from lore_pipelines.matters.queries.intake import IntakeItem, read_intake_item, read_intake_mail
from lore_pipelines.matters.queries.mail_lines import read_mail_lines
from lore_pipelines.matters.queries.matters import read_enabled_types, read_matter
from lore_pipelines.matters.queries.review import ReviewItem, read_item
from lore_pipelines.matters.review import lifecycle
from lore_pipelines.matters.review.corrections import Correction, apply_correction
from lore_pipelines.matters.work.writer import MatterWriter
from lore_pipelines.text.reasons import phrase


@dataclass(frozen=True)
class Resolution:
    project: str | None = None
    matter: str | None = None
    new_matter: str | None = None
    """The title of a Matter to create for the mail."""
    matter_type: str | None = None
    irrelevant: bool = False
    note: str = ""

    def check(self) -> None:
        places = [self.matter, self.new_matter is not None, self.irrelevant]
        if sum(map(bool, places)) > 1 or (self.irrelevant and (self.project or self.matter_type)):
            raise UsageError(
                phrase("These answers contradict each other"),
                phrase("Give a Matter, a new one, or irrelevant."),
            )
        if not any((*places, self.project, self.matter_type)):
            raise UsageError(
                phrase("No answer is given"), "Use --project, --matter, --new-matter, --type or --irrelevant."
            )


@dataclass(frozen=True)
class Placement:
    """The item that was answered, its mail, and the Matter that the mail went to, if any."""

    id: str
    matter_code: str | None
    communication_ids: list[str]


def resolve_item(home: Home, id: str, resolution: Resolution) -> Placement:
    """Answers a question, or says that a proposal's mail belongs elsewhere."""
    with home.ledger.write() as connection:
        return _resolve(home, connection, lifecycle.lock_item(connection, id), resolution)


def resolve_intake_item(home: Home, id: str, resolution: Resolution) -> Placement:
    with home.ledger.write() as connection:
        intake = lifecycle.lock_intake_item(connection, id)
        item = read_item(connection, intake.review_item) if intake.review_item else None
        mail = read_intake_mail(connection, id)
        matter_code = _place(home, connection, mail, resolution, item)
        lifecycle.close_intake_item(connection, intake.id, IntakeStatus.RESOLVED)
    return Placement(intake.id, matter_code, mail)


def archive_intake_items(home: Home, ids: Sequence[str]) -> list[IntakeItem]:
    """Archives the items in one transaction. Their mail stays searchable, and makes no more work."""
    with home.ledger.write() as connection:
        for id in dict.fromkeys(ids):
            archive(connection, id)
        return [read_intake_item(connection, id) for id in dict.fromkeys(ids)]


def archive(connection: sa.Connection, id: str) -> None:
    intake = lifecycle.lock_intake_item(connection, id)
    lifecycle.settle_mail(connection, read_intake_mail(connection, id))
    lifecycle.close_intake_item(connection, intake.id, IntakeStatus.ARCHIVED)


def accept_suggestion(home: Home, connection: sa.Connection, item: ReviewItem) -> Placement:
    """Answers a question with its one likely Project or Matter. If there are several, it raises an error."""
    intake = read_intake_item(connection, item.intake_item or "")
    ambiguity = phrase("{id} has no one answer to approve. {reason}", id=item.id, reason=intake.reason)
    if not item.project_code:
        if len(intake.project_candidates) == 1:
            return _resolve(home, connection, item, Resolution(project=intake.project_candidates[0]))
        likely = next(iter(intake.project_candidates), "CODE")
        raise ConflictError(
            ambiguity,
            f"Say which with `lore review resolve {item.id} --project {likely}`, "
            "create its Project with `lore project add`, or reject it.",
        )
    if len(intake.matter_candidates) > 1:
        raise ConflictError(
            ambiguity,
            f"Say which with `lore review resolve {item.id} --matter {intake.matter_candidates[0]}`.",
        )
    if intake.matter_candidates:
        return _resolve(home, connection, item, Resolution(matter=intake.matter_candidates[0]))
    return _resolve(home, connection, item, Resolution(new_matter=item.title))


def _resolve(home: Home, connection: sa.Connection, item: ReviewItem, resolution: Resolution) -> Placement:
    mail = list(lifecycle.read_item_mail(connection, item.id))
    matter_code = _place(home, connection, mail, resolution, item)
    if item.intake_item:
        lifecycle.close_intake_item(connection, item.intake_item, IntakeStatus.RESOLVED)
    else:
        lifecycle.close_item(connection, item.id, ReviewStatus.RESOLVED)
    return Placement(item.id, matter_code, mail)


def _place(
    home: Home, connection: sa.Connection, ids: Sequence[str], given: Resolution, item: ReviewItem | None
) -> str | None:
    given.check()
    matter_code = read_matter(connection, given.matter).code if given.matter else None
    if given.new_matter is not None:
        matter_code = _create_matter(connection, given, item)
    mail = read_mail_lines(home, ids)
    if len(mail) < len(ids):
        raise ConflictError("The item's mail is not in the lake", "Run `lore run`, and then try again.")
    # An answer about pictures or an unclear reading confirms that the mail is relevant.
    has_looked = item and (item.type is ReviewType.VISUAL_REVIEW or (item.intake_item and item.project_code))
    correction = Correction(
        project=given.project,
        matter=matter_code,
        relevant=False if given.irrelevant else True if has_looked else None,
        matter_type=given.matter_type,
        note=given.note,
    )
    for line in mail:
        apply_correction(connection, line, correction)
    return matter_code


def _create_matter(connection: sa.Connection, given: Resolution, item: ReviewItem | None) -> str:
    if not (project := given.project or (item and item.project_code)):
        raise UsageError(phrase("The new Matter has no Project"), "Add --project CODE.")
    read_as = item.matter_type if item and item.matter_type in read_enabled_types(connection) else None
    matter_type = given.matter_type or read_as or "other"
    writer = MatterWriter(connection, item.id if item else None)
    return writer.create_matter(project, title=given.new_matter or "", matter_type=matter_type).code
