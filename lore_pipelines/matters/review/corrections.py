"""A person's corrections of a mail, and the Rule Suggestions that repeated corrections lead to."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

import sqlalchemy as sa

from lore_pipelines.errors import ConflictError, NotFoundError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.matters import reasons, tables
from lore_pipelines.matters.enums import RuleStatus
from lore_pipelines.matters.queries.mail_lines import MailLine, find_mail_line
from lore_pipelines.matters.queries.matters import check_type, read_matter
from lore_pipelines.matters.queries.review import Rule, to_rule
from lore_pipelines.matters.review.lifecycle import settle_mail, unsettle_mail
from lore_pipelines.matters.tables import classification_feedback, matter_links, matters, rule_suggestions
from lore_pipelines.matters.work.writer import MatterWriter
from lore_pipelines.projects.store import record_correction
from lore_pipelines.storage.ledger.database import insert_new, upsert
from lore_pipelines.storage.ledger.tables.events import record_event
from lore_pipelines.text.given_days import check_day
from lore_pipelines.text.limits import check_fields
from lore_pipelines.text.reasons import phrase

_MARKS_FOR_RULE = 3


@dataclass(frozen=True)
class Correction:
    """What a person says about a mail. It outranks every signal, and changes only the given fields."""

    project: str | None = None
    no_project: bool = False
    matter: str | None = None
    """The Matter that the mail belongs to. Its links to other Matters are removed."""
    relevant: bool | None = None
    matter_type: str | None = None
    deadline: date | None = None
    no_deadline: bool = False
    summary: str | None = None
    note: str = ""
    """The reason for the correction. With `matter`, it becomes the Link Rationale."""
    other_projects: tuple[str, ...] = ()
    """More Projects that the mail is in, besides `project`."""
    replaces: date | None = None
    """Which of the mail's dates `deadline` or `no_deadline` is about. By default, the one that is shown."""

    @property
    def is_empty(self) -> bool:
        return self == Correction(note=self.note)

    def split(self) -> tuple["Correction", "Correction"]:
        """Returns what it says about where the mail belongs, and what it says about the mail's content."""
        place = replace(self, matter_type=None, deadline=None, no_deadline=False, summary=None, replaces=None)
        dates = Correction(deadline=self.deadline, no_deadline=self.no_deadline, replaces=self.replaces)
        return place, replace(dates, matter_type=self.matter_type, summary=self.summary, note=self.note)

    def check(self) -> None:
        check_day(self.deadline)
        check_fields({"summary": self.summary, "note": self.note})
        if self.replaces and not (self.deadline or self.no_deadline):
            raise UsageError(
                phrase("No date replaces the one that is named"), "Add --deadline DATE or --no-deadline."
            )
        if self.is_empty:
            raise UsageError(
                phrase("Nothing is corrected"),
                phrase("Name a Project, a Matter, a type, a deadline or relevance."),
            )
        if self.no_project and (self.project or self.matter):
            raise UsageError(
                phrase("A mail cannot have no Project and a Project or Matter"), phrase("Give one of them.")
            )
        if self.deadline and self.no_deadline:
            raise UsageError(phrase("A mail cannot have a deadline and none"), phrase("Give one of them."))
        if self.relevant is False and (self.matter or self.matter_type or self.deadline):
            raise UsageError(
                phrase("An irrelevant mail has no Matter, type or deadline"), phrase("Give one or the other.")
            )


def link_mail(home: Home, matter: str, communication: str, rationale: str) -> str:
    """Links a mail to a Matter, and keeps the mail's other links."""
    check_fields({"rationale": rationale})
    mail = find_mail_line(home, communication)
    with home.ledger.write() as connection:
        code = read_matter(connection, matter).code
        MatterWriter(connection).link_mail(code, mail.id, mail.subject, rationale)
        record_feedback(connection, mail, {"matter": code}, rationale)
    return mail.id


def unlink_mail(home: Home, matter: str, communication: str) -> str:
    """Removes a link. The mail is not proposed again for any Matter, unless a person corrects it."""
    mail = find_mail_line(home, communication)
    with home.ledger.write() as connection:
        code = read_matter(connection, matter).code
        if code not in read_links(connection, mail):
            raise NotFoundError(
                phrase("That mail is not linked to {matter}", matter=code),
                f"`lore matter show {code}` lists its mail.",
            )
        MatterWriter(connection).unlink_mail(code, mail.id, mail.subject)
        record_feedback(connection, mail, {"not_matter": code}, "")
        settle_mail(connection, [mail.id])
    return mail.id


def apply_correction(connection: sa.Connection, mail: MailLine, correction: Correction) -> None:
    """Places the mail and stores the edited fields. `correct_mail` also sees to its dates and its Matters."""
    values: dict[str, object] = {}
    links = read_links(connection, mail)
    kept = set() if correction.relevant is False else set(links)
    if correction.project or correction.no_project:
        projects = record_correction(connection, mail.id, correction.project, correction.other_projects)
        values["project"] = ", ".join(projects) or None
        kept = {code for code in kept if links[code] in projects}
        if len(projects) > 1:
            _reopen_parts(connection, mail, correction)
    if correction.matter:
        matter = read_matter(connection, correction.matter)
        if values.get("project", matter.project_code) != matter.project_code:
            raise ConflictError(
                phrase("{matter} is a Matter of {project}", matter=matter.code, project=matter.project_code),
                phrase("Name only the Matter."),
            )
        record_correction(connection, mail.id, matter.project_code)
        values["matter"], kept = matter.code, {matter.code}
        rationale = correction.note.strip() or reasons.USER_PLACED()
        MatterWriter(connection).link_mail(matter.code, mail.id, mail.subject, rationale)
    for code in links.keys() - kept:
        MatterWriter(connection).unlink_mail(code, mail.id, mail.subject)
    values |= _edit_interpretation(connection, mail, correction)
    # Routing looks again at a mail that moved or was turned down. A new summary alone reopens nothing, and
    # neither does a new date or type for the part of a mail that still waits.
    edited = {"summary", "deadline", "matter_type"} if _is_waiting(connection, mail.id) else {"summary"}
    if kept != links.keys() or not (kept or values.keys() <= edited):
        unsettle_mail(connection, mail.id)
    record_feedback(connection, mail, values, correction.note)


def _reopen_parts(connection: sa.Connection, mail: MailLine, correction: Correction) -> None:
    """Has routing look at each Project's part of the mail again, except those that are linked."""
    if correction.matter:
        raise UsageError(
            phrase("A mail in several Projects cannot go to one Matter"),
            phrase("Give the Projects alone, and then decide on each proposal."),
        )
    connection.execute(sa.update(tables.settlements).filter_by(communication_id=mail.id), {"topics": []})


def _is_waiting(connection: sa.Connection, mail: str) -> bool:
    holding = sa.select(tables.review_mail).filter_by(communication_id=mail).join(tables.review_items)
    return connection.execute(holding.filter_by(closed_at=None)).first() is not None


def mark_relevant(connection: sa.Connection, mail: str) -> None:
    upsert(connection, tables.interpretation_edits, [{"communication_id": mail, "relevant": True}])


def read_links(connection: sa.Connection, mail: MailLine) -> dict[str, str]:
    """Returns the Project's code for each Matter that the mail is linked to."""
    query = sa.select(matters).join(matter_links).filter_by(communication_id=mail.id)
    return {row.code: row.project_code for row in connection.execute(query)}


def _edit_interpretation(connection: sa.Connection, mail: MailLine, given: Correction) -> dict[str, object]:
    values: dict[str, object] = {}
    if given.relevant is not None:
        values["relevant"] = given.relevant
    if given.matter_type:
        values["matter_type"] = check_type(connection, given.matter_type)
    if given.deadline or given.no_deadline:
        values["deadline"] = given.deadline
    if given.summary is not None:
        values["summary"] = given.summary
    # Giving a mail a Matter, a type or a deadline implies that it is relevant.
    implied = {"relevant": True} if given.matter or given.matter_type or given.deadline else {}
    if edit := implied | {name: value for name, value in values.items() if name != "deadline"}:
        upsert(connection, tables.interpretation_edits, [{"communication_id": mail.id, **edit}])
    return values


def record_feedback(connection: sa.Connection, mail: MailLine, values: dict[str, object], note: str) -> None:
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
        for name, value in values.items()
    ]
    connection.execute(sa.insert(tables.classification_feedback), rows)
    record_event(connection, "classification_corrected", "communication", mail.id, values)
    if values.get("relevant") is False:
        suggest_rule(connection, mail.sender)


def suggest_rule(connection: sa.Connection, sender: str) -> None:
    """Suggests ignoring a sender, once, when enough of their mail has been marked as irrelevant."""
    feedback = classification_feedback.c
    marked = sa.select(sa.func.count(feedback.communication_id.distinct())).where(
        feedback.sender == sender, feedback.field == "relevant", feedback.value == str(False)
    )
    if sender and (count := connection.scalar(marked) or 0) >= _MARKS_FOR_RULE:
        row = {
            "sender": sender,
            "action": "ignore",
            "reason": f"You marked {count} of its mails as irrelevant.",
            "status": RuleStatus.SUGGESTED,
            "suggested_at": datetime.now(UTC),
        }
        insert_new(connection, rule_suggestions, [row])


def decide_rule(home: Home, id: int, status: RuleStatus) -> Rule:
    """Confirms or dismisses a rule. A confirmed rule does not affect mail that a person has decided on."""
    change = sa.update(rule_suggestions).where(rule_suggestions.c.id == id).values(status=status)
    with home.ledger.write() as connection:
        if not (row := connection.execute(change.returning(rule_suggestions)).first()):
            raise NotFoundError(phrase("There is no rule {id}", id=id), "`lore mail rule list` shows them.")
        record_event(connection, f"rule_{status}", "rule", id)
    return to_rule(row)
