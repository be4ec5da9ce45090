"""Writes the result of a routing pass to the ledger. Only items and decisions that differ are written."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, TypeVar

import sqlalchemy as sa

from lore_pipelines.hashes import hash_values
from lore_pipelines.matters import tables
from lore_pipelines.matters.enums import ChangeSetStatus, IntakeStatus, ReviewStatus, ReviewType
from lore_pipelines.matters.review.change_sets import DraftSet, retire_sets, store_sets
from lore_pipelines.matters.routing.decisions import Decision
from lore_pipelines.matters.routing.facts import read_ledger_version
from lore_pipelines.matters.routing.proposals import Proposal
from lore_pipelines.matters.routing.questions import Question
from lore_pipelines.storage.ledger.database import Ledger
from lore_pipelines.text.reasons import encode_reason

T = TypeVar("T")

# Batches keep each transaction short, so that a person's write does not wait long.
_ITEMS_AT_ONCE, _DECISIONS_AT_ONCE = 100, 2_000


class ConcurrentWriteError(Exception):
    """Raised when a person has decided something since this pass read the ledger."""


@dataclass(frozen=True)
class ItemDraft:
    """A Review Item or Intake Item as this pass would store it."""

    columns: Mapping[str, object]
    """The row's values, including its `digest`."""
    mail: Mapping[str, Sequence[str]]
    """The types of the topics that the item covers, for each of its mails."""
    proposal: Proposal | None = None


class QueueWriter:
    def __init__(self, ledger: Ledger, version: int, project: str | None) -> None:
        """Takes the ledger `version` that the pass read. With `project`, only its items are written."""
        self._ledger, self._version, self._project = ledger, version, project
        self._now = datetime.now(UTC)

    def _is_routed(self, table: sa.Table) -> sa.ColumnElement[bool]:
        return table.c.project_code == self._project if self._project else sa.true()

    @contextmanager
    def _write(self) -> Iterator[sa.Connection]:
        with self._ledger.write() as connection:
            if read_ledger_version(connection) != self._version:
                raise ConcurrentWriteError
            yield connection

    def store_items(
        self, proposals: Sequence[Proposal], questions: Sequence[Question]
    ) -> dict[int, Proposal]:
        """Stores the items, and returns the proposals by the ID of their change set."""
        intake = list(map(_draft_intake_item, questions))
        intake_ids = self._reconcile(tables.intake_items, tables.intake_mail, intake, IntakeStatus.RESOLVED)
        drafts = [
            *map(_draft_proposal, proposals),
            *(_draft_question(q, id) for q, id in zip(questions, intake_ids, strict=True) if q.review_type),
        ]
        item_ids = self._reconcile(tables.review_items, tables.review_mail, drafts, ReviewStatus.WITHDRAWN)
        sets = tables.change_sets.c
        with self._write() as connection:
            current = sa.select(sets.review_item_id, sets.id).where(sets.status == ChangeSetStatus.PENDING)
            set_ids = {row.review_item_id: row.id for row in connection.execute(current)}
        return {set_ids[id]: proposal for id, proposal in zip(item_ids, proposals, strict=False)}

    def _reconcile(
        self, items: sa.Table, members: sa.Table, drafts: Sequence[ItemDraft], closing: str
    ) -> list[int]:
        """Makes the open items match the drafts. An item that keeps its Matter or any mail keeps its ID."""
        owner = members.c[0]
        item_mail: defaultdict[int, set[str]] = defaultdict(set)
        with self._ledger.read() as connection:
            is_open = items.c.closed_at.is_(None) & self._is_routed(items)
            if items is tables.review_items:
                is_open &= items.c.proposed_by.is_(None)
            rows = connection.execute(sa.select(items).where(is_open).order_by(items.c.id)).all()
            query = sa.select(owner, members.c.communication_id).join(items).where(is_open)
            for item, id in connection.execute(query):
                item_mail[item].add(id)
        digests = {row.id: row.digest for row in rows}
        ids = _pair_items(drafts, rows, item_mail)
        for gone in _batch(sorted(digests.keys() - ids.values()), _DECISIONS_AT_ONCE):
            close = sa.update(items).where(items.c.id.in_(gone)).values(status=closing, closed_at=self._now)
            with self._write() as connection:
                connection.execute(close)
                if items is tables.review_items:
                    retire_sets(connection, gone)
        due = [at for at, item in enumerate(drafts) if digests.get(ids.get(at)) != item.columns["digest"]]
        for places in _batch(due, _ITEMS_AT_ONCE):
            with self._write() as connection:
                known = [at for at in places if at in ids]
                for at in known:
                    _update(connection, items, ids[at], drafts[at], item_mail[ids[at]])
                connection.execute(sa.delete(members).where(owner.in_([ids[at] for at in known])))
                ids |= self._insert(connection, items, {at: drafts[at] for at in places if at not in ids})
                _store_contents(connection, members, {ids[at]: drafts[at] for at in places}, digests)
        return [ids[at] for at in range(len(drafts))]

    def _insert(
        self, connection: sa.Connection, items: sa.Table, new: Mapping[int, ItemDraft]
    ) -> dict[int, int]:
        rows = [{**item.columns, "created_at": self._now} for item in new.values()]
        statement = sa.insert(items).returning(items.c.id, sort_by_parameter_order=True)
        return dict(zip(new, connection.scalars(statement, rows), strict=True)) if rows else {}

    def store_decisions(self, decisions: Sequence[Decision]) -> list[str]:
        """Stores the decisions that changed, keeps the old ones as history, and returns every digest."""
        table = tables.classification_decisions
        names = [field.name for field in fields(Decision)]
        values = attrgetter(*names)
        query = sa.select(table.c.digest).where(table.c.is_current, self._is_routed(table))
        with self._ledger.read() as connection:
            current = set(connection.scalars(query))
        by_digest = {hash_values(values(decision)): decision for decision in decisions}
        for batch in _batch([digest for digest in by_digest if digest not in current], _DECISIONS_AT_ONCE):
            rows = [
                dict(
                    zip(names, values(by_digest[digest]), strict=True),
                    coded_rationale=encode_reason(by_digest[digest].rationale),
                    digest=digest,
                    is_current=True,
                    decided_at=self._now,
                )
                for digest in batch
            ]
            is_old = table.c.communication_id.in_([row["communication_id"] for row in rows])
            with self._write() as connection:
                connection.execute(sa.update(table).where(is_old, table.c.is_current), {"is_current": False})
                connection.execute(sa.insert(table), rows)
        return list(by_digest)


def _update(
    connection: sa.Connection, items: sa.Table, id: int, item: ItemDraft, item_mail: set[str]
) -> None:
    # New mail ends a deferral.
    reset = {} if item_mail.issuperset(item.mail) else {"deferred_until": None}
    connection.execute(sa.update(items).where(items.c.id == id), {**item.columns, **reset})


def _store_contents(
    connection: sa.Connection, members: sa.Table, items: Mapping[int, ItemDraft], older: Container[int]
) -> None:
    owner = members.c[0].name
    rows = [
        {owner: id, "communication_id": mail, "topics": topics}
        for id, item in items.items()
        for mail, topics in item.mail.items()
    ]
    connection.execute(sa.insert(members), rows)
    sets = [
        DraftSet(id, item.proposal.target.matter_code, item.proposal.changes, is_first=id not in older)
        for id, item in items.items()
        if item.proposal
    ]
    store_sets(connection, sets)


def _batch(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _pair_items(
    drafts: Sequence[ItemDraft], rows: Sequence[sa.Row[Any]], item_mail: Mapping[int, set[str]]
) -> dict[int, int]:
    """Returns the ID of the stored item for each index in `drafts` that has one.

    Items are paired by digest first, then by Matter, then by a shared mail with the same Matter Type, and
    last by a shared mail alone.
    """

    def list_keys(columns: Mapping[Any, object], mail: Sequence[str], rank: int) -> list[object]:
        if rank == 0:
            return [columns["digest"]]
        if rank == 1:
            return [columns["matter_code"]] if columns.get("matter_code") else []
        return [(columns.get("type"), columns.get("matter_type") if rank == 2 else None, id) for id in mail]

    ids: dict[int, int] = {}
    free = {row.id: row for row in rows}
    for rank in range(4):
        index = defaultdict(list)
        for row in free.values():
            for key in list_keys(row._mapping, sorted(item_mail[row.id]), rank):
                index[key].append(row.id)
        for at, item in enumerate(drafts):
            if free and at not in ids:
                keys = list_keys(item.columns, list(item.mail), rank)
                if found := next((id for key in keys for id in index.get(key, ()) if id in free), None):
                    ids[at] = free.pop(found).id
    return ids


def _draft_intake_item(question: Question) -> ItemDraft:
    columns = {
        "status": question.status,
        "title": question.title,
        "reason": question.reason,
        "project_code": question.mail[0].project_code,
        "project_candidates": question.projects,
        "matter_candidates": question.matters,
        "last_mail_at": question.mail[-1].reading.sent_at,
    }
    mail: dict[str, Sequence[str]] = {each.id: () for each in question.mail}
    # Stored digests cover only the reason's text, so its code must stay out of them.
    coded = encode_reason(question.reason)
    return ItemDraft({**columns, "coded_reason": coded, "digest": hash_values(columns, mail)}, mail)


def _draft_question(question: Question, intake_id: int) -> ItemDraft:
    readings = [mail.reading for mail in question.mail]
    columns = {
        "type": question.review_type,
        "priority": question.priority,
        "status": ReviewStatus.PENDING,
        "title": question.title,
        "project_code": question.mail[0].project_code,
        "matter_code": None,
        "matter_type": next((each.matter_type for each in readings if each.matter_type), None),
        "deadline": next((each.deadline for each in reversed(readings) if each.deadline), None),
        "intake_item_id": intake_id,
        "last_mail_at": readings[-1].sent_at,
    }
    mail: dict[str, Sequence[str]] = {each.id: () for each in question.mail}
    return ItemDraft({**columns, "digest": hash_values(columns, mail)}, mail)


def _draft_proposal(proposal: Proposal) -> ItemDraft:
    target = proposal.target
    columns = {
        "type": ReviewType.PROPOSED_CHANGE_SET,
        "priority": proposal.priority,
        "status": ReviewStatus.PENDING,
        "title": target.title,
        "project_code": target.project_code,
        "matter_code": target.matter_code,
        "matter_type": target.matter_type,
        "deadline": proposal.deadline,
        "intake_item_id": None,
        "last_mail_at": proposal.entries[-1].mail.reading.sent_at,
        "digest": proposal.digest,
    }
    mail: defaultdict[str, list[str]] = defaultdict(list)
    for entry in proposal.entries:
        mail[entry.mail.id] += [topic.matter_type for topic in entry.topics]
    return ItemDraft(columns, mail, proposal)
