"""Answers an item by giving its mail a Project or a Matter, or by archiving it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from lore_pipelines.errors import ConflictError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.matters.enums import (
    IntakeStatus,
    ReviewStatus,
    ReviewType,
    choose_first_priority,
)
from lore_pipelines.matters.queries.intake import IntakeItem, read_intake_item, read_intake_mail
from lore_pipelines.matters.queries.mail_lines import read_mail_lines
from lore_pipelines.matters.queries.matters import read_matter
from lore_pipelines.matters.queries.read_types import find_type
from lore_pipelines.matters.queries.review import ReviewItem, read_item
from lore_pipelines.matters.queries.waiting import Waiting, WaitingItem, read_question
from lore_pipelines.matters.review import lifecycle
from lore_pipelines.matters.review.corrections import Correction, apply_correction
from lore_pipelines.matters.work.writer import MatterWriter
from lore_pipelines.projects.edits import insert_project
from lore_pipelines.projects.records import Project
from lore_pipelines.text.limits import check_count, check_fields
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
    other_projects: Sequence[str] = ()
    """More Projects that the mail is in, besides `project`."""
    all_from_sender: bool = False
    """Gives the same answer for the sender's other Intake Items that need a Project and name none."""
    new_project: Project | None = None
    """A Project to add with the answer, which `project` may then name."""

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
    also_resolved: list[str]
    """The sender's other Intake Items that got the same answer. `communication_ids` includes their mail."""
    left_waiting: list[str]
    """The sender's Intake Items that did not get it, as they are deferred or name a Project or a code."""


def resolve_item(home: Home, id: str, resolution: Resolution) -> Placement:
    """Answers a question, or says that a proposal's mail belongs elsewhere."""
    with home.ledger.write() as connection:
        return _resolve(home, connection, lifecycle.lock_item(connection, id), resolution)


def resolve_intake_item(home: Home, id: str, resolution: Resolution) -> Placement:
    with home.ledger.write() as connection:
        return apply_resolution(home, connection, lifecycle.lock_intake_item(connection, id), resolution)


def apply_resolution(
    home: Home, connection: sa.Connection, item: ReviewItem | IntakeItem, resolution: Resolution
) -> Placement:
    """Places a locked item's mail, and closes the item."""
    if isinstance(item, ReviewItem):
        return _resolve(home, connection, item, resolution)
    placement = _place(home, connection, item, read_intake_mail(connection, item.id), resolution)
    lifecycle.close_intake_item(connection, item.id, IntakeStatus.RESOLVED)
    return placement


def archive_intake_items(home: Home, ids: Sequence[str]) -> list[IntakeItem]:
    """Archives the items in one transaction. Their mail stays searchable, and makes no more work."""
    check_count(ids)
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
    intake = read_question(home, connection, item.intake_item or "")
    ambiguity = phrase("{id} has no one answer to approve. {reason}", id=item.id, reason=intake.reason)
    if not item.project_code:
        if intake.obvious_project:
            return _resolve(home, connection, item, Resolution(project=intake.obvious_project))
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
    placement = _place(home, connection, item, mail, resolution)
    if item.intake_item:
        lifecycle.close_intake_item(connection, item.intake_item, IntakeStatus.RESOLVED)
    else:
        lifecycle.close_item(connection, item.id, ReviewStatus.RESOLVED)
    return placement


def _place(
    home: Home, connection: sa.Connection, item: ReviewItem | IntakeItem, ids: list[str], given: Resolution
) -> Placement:
    given.check()
    # The title that Lore has proposed is never refused.
    check_fields({"note": given.note, "title": None if given.new_matter == item.title else given.new_matter})
    if given.new_project:
        insert_project(connection, given.new_project)
    if isinstance(item, IntakeItem):
        intake_id, review_id = item.id, item.review_item
    else:
        intake_id, review_id = item.intake_item or "", item.id
    review_type = read_item(connection, review_id).type if review_id else None
    others = _list_from_sender(home, connection, ids, intake_id) if given.all_from_sender else []
    followers = [each for each in others if each.follows_sender]
    more = [id for each in followers for id in each.mail]
    mail = read_mail_lines(home, [*ids, *more])
    if len(mail) < len(ids) + len(more):
        raise ConflictError(
            phrase("The item's mail has not been read yet"), phrase("Fetch the mail, and then try again.")
        )
    matter_code = read_matter(connection, given.matter).code if given.matter else None
    if given.new_matter is not None:
        matter_type = given.matter_type or find_type(connection, item, ids) or "other"
        matter_code = _create_matter(
            MatterWriter(connection, review_id), given, item.project_code, matter_type
        )
    correction = Correction(
        project=given.project,
        other_projects=tuple(given.other_projects),
        matter=matter_code,
        relevant=False if given.irrelevant else None,
        matter_type=given.matter_type,
        note=given.note,
    )
    # An answer about pictures or an unclear reading confirms that the mail is relevant.
    has_looked = review_type is ReviewType.VISUAL_REVIEW or (intake_id and item.project_code)
    confirmed = set(ids) if has_looked and not given.irrelevant else set()
    for line in mail:
        apply_correction(
            connection, line, replace(correction, relevant=True) if line.id in confirmed else correction
        )
    for each in followers:
        lifecycle.close_intake_item(
            connection, lifecycle.lock_intake_item(connection, each.id).id, IntakeStatus.RESOLVED
        )
    left = [each.id for each in others if not each.follows_sender]
    return Placement(item.id, matter_code, [*ids, *more], [each.id for each in followers], left)


def _list_from_sender(
    home: Home, connection: sa.Connection, ids: Sequence[str], besides: str
) -> list[WaitingItem]:
    waiting = Waiting(home, connection)
    if not (sender := waiting.find_sender(ids)):
        raise UsageError(
            phrase("The item has no mail from anybody but you"), phrase("Answer for this item alone.")
        )
    return [each for each in waiting.list_from(sender) if each.id != besides]


def _create_matter(
    writer: MatterWriter, given: Resolution, known_project: str | None, matter_type: str
) -> str:
    if not (project := given.project or known_project):
        raise UsageError(phrase("The new Matter has no Project"), "Add --project CODE.")
    priority = choose_first_priority(matter_type)
    return writer.create_matter(
        project, title=given.new_matter or "", matter_type=matter_type, priority=priority
    ).code
