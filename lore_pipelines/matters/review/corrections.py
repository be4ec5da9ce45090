"""A person's word on a mail. It outranks every signal, and is kept as Classification Feedback."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

import sqlalchemy as sa

from lore_pipelines.errors import ConflictError, NotFoundError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.matters import reasons, tables
from lore_pipelines.matters.enums import RuleStatus
from lore_pipelines.matters.queries.mail_lines import MailLine, find_mail_line
from lore_pipelines.matters.queries.matter_types import check_type
from lore_pipelines.matters.queries.matters import read_matter
from lore_pipelines.matters.queries.rules import Rule, to_rule
from lore_pipelines.matters.review.lifecycle import settle_mail, unsettle_mail
from lore_pipelines.matters.tables import classification_feedback, matter_links, matters, rule_suggestions
from lore_pipelines.matters.work.writer import Journal
from lore_pipelines.projects.store import record_correction
from lore_pipelines.storage.ledger.database import insert_new, upsert
from lore_pipelines.storage.ledger.tables.events import record_event
from lore_pipelines.text.reasons import phrase

_ENOUGH = 3


@dataclass(frozen=True)
class Correction:
    """What is not given stays as it is."""

    project: str | None = None
    no_project: bool = False
    matter: str | None = None
    """The Matter that it belongs to, instead of any others."""
    relevant: bool | None = None
    matter_type: str | None = None
    deadline: date | None = None
    no_deadline: bool = False
    summary: str | None = None
    note: str = ""
    """Why. For a Matter, this is the Link Rationale."""

    def check(self) -> None:
        if self == Correction(note=self.note):
            raise UsageError(
                phrase("Nothing is corrected"),
                phrase("Name a Project, a Matter, a type, a deadline or relevance."),
            )
        if self.no_project and (self.project or self.matter):
            raise UsageError(
                "A mail cannot have no Project and a Project or Matter", phrase("Give one of them.")
            )
        if self.deadline and self.no_deadline:
            raise UsageError(phrase("A mail cannot have a deadline and none"), phrase("Give one of them."))
        if self.relevant is False and (self.matter or self.matter_type or self.deadline):
            raise UsageError(
                phrase("An irrelevant mail has no Matter, type or deadline"), phrase("Give one or the other.")
            )


def correct_mail(home: Home, communication: str, correction: Correction) -> str:
    """Returns the Communication's whole ID."""
    correction.check()
    mail = find_mail_line(home, communication)
    with home.ledger.write() as connection:
        apply_correction(connection, mail, correction)
    return mail.id


def link_mail(home: Home, matter: str, communication: str, rationale: str) -> str:
    """Adds a link, beside any that the mail has."""
    mail = find_mail_line(home, communication)
    with home.ledger.write() as connection:
        code = read_matter(connection, matter).code
        Journal(connection).link_mail(code, mail.id, mail.subject, rationale)
        _give_feedback(connection, mail, {"matter": code}, rationale)
    return mail.id


def unlink_mail(home: Home, matter: str, communication: str) -> str:
    """The mail is not proposed again, for this Matter or another, unless it is corrected."""
    mail = find_mail_line(home, communication)
    with home.ledger.write() as connection:
        code = read_matter(connection, matter).code
        if code not in _read_links(connection, mail):
            raise NotFoundError(
                f"That mail is not linked to {code}", f"`lore matter show {code}` lists its mail."
            )
        Journal(connection).unlink_mail(code, mail.id, mail.subject)
        _give_feedback(connection, mail, {"not_matter": code}, "")
        settle_mail(connection, [mail.id])
    return mail.id


def apply_correction(connection: sa.Connection, mail: MailLine, correction: Correction) -> None:
    told: dict[str, object] = {}
    links = _read_links(connection, mail)
    kept = set() if correction.relevant is False else set(links)
    if correction.project or correction.no_project:
        told["project"] = record_correction(connection, mail.id, correction.project)
        kept = {code for code in kept if links[code] == told["project"]}
    if correction.matter:
        matter = read_matter(connection, correction.matter)
        if told.get("project", matter.project_code) != matter.project_code:
            raise ConflictError(
                phrase("{matter} is a Matter of {project}", matter=matter.code, project=matter.project_code),
                phrase("Name only the Matter."),
            )
        record_correction(connection, mail.id, matter.project_code)
        told["matter"], kept = matter.code, {matter.code}
        rationale = correction.note.strip() or reasons.USER_PLACED()
        Journal(connection).link_mail(matter.code, mail.id, mail.subject, rationale)
    for code in links.keys() - kept:
        Journal(connection).unlink_mail(code, mail.id, mail.subject)
    told |= _edit_interpretation(connection, mail, correction)
    # New words for a summary do not reopen what was decided; a new place or date does.
    is_moved = kept != links.keys() or (not kept and told.keys() != {"summary"})
    if is_moved or correction.deadline:
        unsettle_mail(connection, mail.id)
    _give_feedback(connection, mail, told, correction.note)


def _read_links(connection: sa.Connection, mail: MailLine) -> dict[str, str]:
    """The Project of each Matter that it is linked to."""
    query = sa.select(*matters.c["code", "project_code"]).join(matter_links)
    return {
        row.code: row.project_code
        for row in connection.execute(query.where(matter_links.c.communication_id == mail.id))
    }


def _edit_interpretation(connection: sa.Connection, mail: MailLine, given: Correction) -> dict[str, object]:
    told: dict[str, object] = {}
    if given.relevant is not None:
        told["relevant"] = given.relevant
    if given.matter_type:
        told["matter_type"] = check_type(connection, given.matter_type)
    if given.deadline or given.no_deadline:
        told["deadline"] = given.deadline
    if given.summary is not None:
        told["summary"] = given.summary
    # Whoever gives a mail a Matter, a type or a deadline has said that it is relevant.
    implied = {"relevant": True} if given.matter or given.matter_type or given.deadline else {}
    if edit := {**implied, **told, **({"sets_deadline": True} if "deadline" in told else {})}:
        upsert(connection, tables.interpretation_edits, [{"communication_id": mail.id, **edit}])
    return told


def _give_feedback(connection: sa.Connection, mail: MailLine, told: dict[str, object], note: str) -> None:
    decisions = tables.classification_decisions.c
    current = sa.select(decisions.id).where(decisions.communication_id == mail.id, decisions.is_current)
    shared = {
        "communication_id": mail.id,
        "decision_id": connection.scalar(current),
        "sender": mail.sender,
        "note": note,
        "given_at": datetime.now(UTC),
    }
    rows = [
        {**shared, "field": name, "value": None if value is None else str(value)}
        for name, value in told.items()
    ]
    connection.execute(sa.insert(tables.classification_feedback), rows)
    record_event(connection, "classification_corrected", "communication", mail.id, told)
    if told.get("relevant") is False:
        suggest_rule(connection, mail.sender)


def suggest_rule(connection: sa.Connection, sender: str) -> None:
    """Once, when enough of a sender's mail has been marked irrelevant."""
    feedback = classification_feedback.c
    marked = sa.select(sa.func.count(feedback.communication_id.distinct())).where(
        feedback.sender == sender, feedback.field == "relevant", feedback.value == str(False)
    )
    if sender and (count := connection.scalar(marked) or 0) >= _ENOUGH:
        row = {
            "sender": sender,
            "action": "ignore",
            "reason": f"You marked {count} of its mails as irrelevant.",
            "status": RuleStatus.SUGGESTED,
            "suggested_at": datetime.now(UTC),
        }
        insert_new(connection, rule_suggestions, [row])


def decide_rule(home: Home, id: int, status: RuleStatus) -> Rule:
    """A confirmed rule leaves alone the mail that a person has decided on."""
    change = sa.update(rule_suggestions).where(rule_suggestions.c.id == id).values(status=status)
    with home.ledger.write() as connection:
        if not (row := connection.execute(change.returning(rule_suggestions)).first()):
            raise NotFoundError(f"There is no rule {id}", "`lore mail rule list` shows them.")
        record_event(connection, f"rule_{status}", "rule", id)
    return to_rule(row)
