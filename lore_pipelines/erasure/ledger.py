"""Deletes the ledger's rows about erased mail. What people approved stays, without the mail's words."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from lore_pipelines.erasure.compaction import compact_on_server, open_and_compact
from lore_pipelines.erasure.ledger_texts import HeldText, clean_texts, list_repeating, read_loose_quotations
from lore_pipelines.erasure.targets import Contents, Targets
from lore_pipelines.erasure.words import ERASED, Cleaner
from lore_pipelines.home import Home
from lore_pipelines.llm.standings import is_local
from lore_pipelines.llm.tables import answered_items, model_answers, model_batches, model_failures
from lore_pipelines.mail.records import COMMUNICATIONS, FILE_REFERENCES, FileRole
from lore_pipelines.mail.tables import contacts, thread_edits
from lore_pipelines.matters import reasons, tables
from lore_pipelines.matters.enums import IntakeStatus, ReviewStatus, RuleStatus
from lore_pipelines.matters.review.change_sets import retire_sets
from lore_pipelines.matters.work.writer import MatterWriter
from lore_pipelines.storage.ledger.lookups import select_among, split_batches
from lore_pipelines.storage.ledger.schema import load_metadata
from lore_pipelines.storage.ledger.tables.events import events, record_event
from lore_pipelines.text.reasons import encode_reason

_EDITED = (tables.tasks, tables.proposed_changes, tables.document_files, tables.today_marks)
"""Their rows outlast their mail. A row of any other table with a `communication_id` is deleted with it."""
_WORK_ROWS = ("task-", "milestone-", "deadline-")


@dataclass
class LedgerChanges:
    answers: int = 0
    hosted_models: set[str] = field(default_factory=set)
    proposals: int = 0
    documents: set[int] = field(default_factory=set)
    """Those that are deleted, as all their files came with the mail."""
    matters: set[str] = field(default_factory=set)
    cleaned: list[HeldText] = field(default_factory=list)
    repeating: list[HeldText] = field(default_factory=list)


def erase_rows(
    home: Home, targets: Targets, contents: Contents, cleaner: Cleaner, erasure: int | None
) -> LedgerChanges:
    """Works in one transaction. Without an `erasure` it is rolled back, and only tells what would change."""
    names, carriers = _read_kept_names(home, targets), _find_carriers(home, targets)
    with home.ledger.write() as connection:
        rows = _Rows(connection, targets)
        rows.erase_answers(cleaner)
        rows.erase_proposals()
        rows.erase_documents(carriers)
        rows.erase_marks()
        rows.erase_contacts(contents, names, cleaner)
        rows.erase_links()
        changes = rows.changes
        changes.cleaned = clean_texts(connection, cleaner)
        changes.repeating += list_repeating(connection, cleaner)
        changes.matters.update(filter(None, (each.matter_code for each in changes.cleaned)))
        if erasure is None:
            connection.rollback()
            return changes
        # An erasure that was interrupted may have written its lines already.
        earlier = connection.execute(sa.select(events).filter_by(action="evidence_erased"))
        told = {row.entity_id for row in earlier if row.details.get("erasure") == erasure}
        for code in sorted(changes.matters - told):
            MatterWriter(connection).log(code, "evidence_erased", reasons.EVIDENCE_ERASED(), erasure=erasure)
        # A running server reads its Matters and Tasks again when it sees a new event.
        record_event(connection, "mail_erased", "erasure", erasure, {"messages": len(targets.mail)})
    return changes


def compact_ledger(home: Home) -> None:
    if home.ledger.engine.dialect.name == "sqlite":
        with open_and_compact(home.ledger_path):
            return
    compact_on_server(home.ledger.engine, load_metadata().tables)


def _read_kept_names(home: Home, targets: Targets) -> dict[str, str]:
    """Returns the Contacts as the mail that stays would make them."""
    names: dict[str, str] = {}
    for id, sender, name, to, cc in home.lake.read_columns(
        COMMUNICATIONS, ["id", "sender", "sender_name", "to", "cc"]
    ):
        if id not in targets.mail:
            names |= {each.address: "" for each in (*to, *cc) if each.address not in names}
            names[sender] = max(name, names.get(sender, ""))
    return names


def _find_carriers(home: Home, targets: Targets) -> dict[str, tuple[str, str]]:
    """Returns another mail that has the same bytes attached, and its name for them, by their hash."""
    columns = ["sha256", "communication_id", "filename", "role"]
    return {
        sha256: (id, filename)
        for sha256, id, filename, role in home.lake.read_columns(FILE_REFERENCES, columns)
        if sha256 in targets.files
        and id not in targets.mail
        and role in (FileRole.ATTACHMENT, FileRole.INLINE)
    }


class _Rows:
    def __init__(self, connection: sa.Connection, targets: Targets) -> None:
        self._connection, self._targets, self._mail = connection, targets, targets.mail
        self.changes = LedgerChanges()

    def _select(self, column: sa.Column[Any], values: Collection[object]) -> list[Any]:
        return list(select_among(self._connection, sa.select(column.table), column, values))

    def _delete(self, column: sa.Column[Any], values: Collection[object]) -> None:
        for batch in split_batches(values):
            self._connection.execute(sa.delete(column.table).where(column.in_(batch)))

    def _update(self, column: sa.Column[Any], values: Collection[object], **changes: object) -> None:
        for batch in split_batches(values):
            self._connection.execute(sa.update(column.table).where(column.in_(batch)).values(changes))

    def _update_row(self, table: sa.Table, row: Any, **changes: object) -> None:
        key = {each.name: getattr(row, each.name) for each in table.primary_key}
        self._connection.execute(sa.update(table).filter_by(**key).values(changes))

    def erase_answers(self, cleaner: Cleaner) -> None:
        """Also deletes the answers of `lore ask --write` and `lore eval` that quote the mail."""
        inputs = self._targets.inputs.union(
            row.input_hash for row in self._select(answered_items.c.item_id, self._mail)
        )
        inputs.update(
            key for key, quote in read_loose_quotations(self._connection) if cleaner.is_quotation(quote)
        )
        answers = self._select(model_answers.c.input_hash, inputs)
        batches = self._connection.execute(sa.select(model_batches))
        sent = [row for row in batches if any(input_hash in inputs for input_hash, _ in row.requests)]
        asked = (*answers, *sent, *self._select(model_failures.c.input_hash, inputs))
        self.changes.answers = len(answers)
        self.changes.hosted_models = {row.model_id for row in asked if not is_local(row.model_id)}
        for table in (model_answers, model_failures, answered_items):
            self._delete(table.c.input_hash, inputs)

    def erase_proposals(self) -> None:
        """Closes the items that have no other mail, and has routing write the others again."""
        changes, reason = tables.proposed_changes, reasons.MAIL_ERASED()
        why = {"reason": reason, "coded_reason": encode_reason(reason)}
        rows = self._select(changes.c.communication_id, self._mail)
        for row in rows:
            named = dict.fromkeys(row.arguments.keys() & {"subject", "sender"}, ERASED)
            self._update_row(changes, row, arguments=row.arguments | named, evidence="", **why)
        self.changes.proposals = len(rows)
        sets = self._select(tables.change_sets.c.id, {row.change_set_id for row in rows})
        items = self._select(tables.review_items.c.id, {row.review_item_id for row in sets})
        by_agents = [row for row in items if row.proposed_by and row.status != ReviewStatus.APPROVED]
        emptied = [
            *by_agents,
            *(row for row in self._release(tables.review_items, tables.review_mail) if not row.closed_at),
        ]
        now, ids = datetime.now(UTC), [row.id for row in emptied]
        self._update(tables.review_items.c.id, ids, status=ReviewStatus.WITHDRAWN, closed_at=now)
        for batch in split_batches(ids):
            retire_sets(self._connection, batch)
        for row in self._release(tables.intake_items, tables.intake_mail):
            closed = {} if row.closed_at else {"status": IntakeStatus.RESOLVED, "closed_at": now}
            self._update_row(tables.intake_items, row, project_candidates=[], **why, **closed)

    def _release(self, items: sa.Table, members: sa.Table) -> list[Any]:
        """Takes the mail out of its items, and returns the items that have none left."""
        owner = members.c[0]
        ids = {row[0] for row in self._select(members.c.communication_id, self._mail)}
        self._delete(members.c.communication_id, self._mail)
        self._update(items.c.id, ids, digest="")
        return self._select(items.c.id, ids - {row[0] for row in self._select(owner, ids)})

    def erase_documents(self, carriers: Mapping[str, tuple[str, str]]) -> None:
        files, links, ids = tables.document_files, tables.document_links, set()
        for row in self._select(files.c.communication_id, self._mail):
            if row.sha256 in carriers:
                id, filename = carriers[row.sha256]
                self._update_row(files, row, communication_id=id, filename=filename)
            else:
                ids.add(row.document_id)
        self._delete(files.c.communication_id, self._mail)
        self.changes.matters.update(
            row.matter_code for row in self._select(links.c.document_id, ids) if row.matter_code
        )
        self.changes.documents = ids - {row.document_id for row in self._select(files.c.document_id, ids)}
        self._delete(links.c.document_id, self.changes.documents)
        self._delete(tables.documents.c.id, self.changes.documents)

    def erase_marks(self) -> None:
        """A mark stays if its row of Today does: for a Task, or for a later mail that asks again."""
        marks = tables.today_marks
        for row in self._connection.execute(sa.select(marks)).all():
            anchors = tuple(each for each in row.anchors if each.communication_id not in self._mail)
            if row.communication_id not in self._mail:
                if anchors != row.anchors:
                    self._update_row(marks, row, anchors=anchors)
            elif anchors:
                first = anchors[0]
                self._update_row(
                    marks, row, anchors=anchors, communication_id=first.communication_id, quote=first.quote
                )
            elif row.writes or row.item_id.startswith(_WORK_ROWS):
                self._update_row(marks, row, anchors=(), communication_id=None, quote=ERASED)
            else:
                self._delete(marks.c.id, [row.id])

    def erase_contacts(self, contents: Contents, kept_names: Mapping[str, str], cleaner: Cleaner) -> None:
        """A Contact or a rule that a person saved goes only if its address is what is erased."""
        parties = {each.address for mail in contents.messages for each in (mail.sender, *mail.to, *mail.cc)}
        unused, gone = parties - kept_names.keys(), []
        for row in self._connection.execute(sa.select(contacts)).all():
            if cleaner.is_erased_address(row.address) or (row.is_placeholder and row.address in unused):
                gone.append(row.address)
            elif row.is_placeholder and row.address in parties and row.name != kept_names[row.address]:
                self._update_row(contacts, row, name=kept_names[row.address])
        self._delete(contacts.c.address, gone)
        saved = self._select(contacts.c.address, unused)
        self.changes.repeating += (HeldText("contact", row.address, row.name) for row in saved)
        self._update(events.c.entity_id, gone, entity_id=ERASED, details={})
        rules = tables.rule_suggestions
        for row in self._connection.execute(sa.select(rules)).all():
            if cleaner.is_erased_address(row.sender) or (
                row.sender in unused and row.status != RuleStatus.CONFIRMED
            ):
                self._delete(rules.c.id, [row.id])

    def erase_links(self) -> None:
        for table in (tables.matter_links, tables.tasks):
            rows = self._select(table.c.communication_id, self._mail)
            self.changes.matters.update(row.matter_code for row in rows if row.matter_code)
        self._update(tables.tasks.c.communication_id, self._mail, communication_id=None)
        self._update(thread_edits.c.joined_to, self._mail, joined_to=None)
        self._update(events.c.entity_id, self._mail, details={})
        # What a person gave as the reason for a link is about the mail, and goes with the link.
        linked = sa.select(events).where(events.c.action.in_(["mail_linked", "rationale_changed"]))
        for row in self._connection.execute(linked).all():
            if row.details.get("communication_id") in self._mail:
                self._update_row(events, row, details=row.details | {"rationale": ERASED})
        for table in reversed(load_metadata().sorted_tables):
            if "communication_id" in table.c and table not in _EDITED:
                self._delete(table.c.communication_id, self._mail)
