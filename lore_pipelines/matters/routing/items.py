"""The items that one pass of routing wants, and which stored item each one is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from lore_pipelines.hashes import hash_values
from lore_pipelines.matters.enums import ReviewStatus, ReviewType
from lore_pipelines.matters.routing.proposals import Proposal
from lore_pipelines.matters.routing.questions import Question
from lore_pipelines.text.reasons import encode_reason


@dataclass(frozen=True)
class Wanted:
    """An item as this pass would have it."""

    columns: Mapping[str, object]
    """With a `digest`."""
    mail: Mapping[str, Sequence[str]]
    """The types of its topics, by Communication."""
    proposal: Proposal | None = None


def pair_items(
    wanted: Sequence[Wanted], rows: Sequence[sa.Row[Any]], held: Mapping[int, set[str]]
) -> dict[int, int]:
    """The stored item for each place in `wanted` that has one: the same, else the nearest."""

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
            for key in list_keys(row._mapping, sorted(held[row.id]), rank):
                index[key].append(row.id)
        for at, item in enumerate(wanted):
            if free and at not in ids:
                keys = list_keys(item.columns, list(item.mail), rank)
                if found := next((id for key in keys for id in index.get(key, ()) if id in free), None):
                    ids[at] = free.pop(found).id
    return ids


def want_intake(question: Question) -> Wanted:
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
    return Wanted({**columns, "coded_reason": coded, "digest": hash_values(columns, mail)}, mail)


def want_answer(question: Question, intake_id: int) -> Wanted:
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
    return Wanted({**columns, "digest": hash_values(columns, mail)}, mail)


def want_proposal(proposal: Proposal) -> Wanted:
    strand = proposal.strand
    columns = {
        "type": ReviewType.PROPOSED_CHANGE_SET,
        "priority": proposal.priority,
        "status": ReviewStatus.PENDING,
        "title": strand.title,
        "project_code": strand.project_code,
        "matter_code": strand.matter.code if strand.matter else None,
        "matter_type": strand.matter_type,
        "deadline": proposal.deadline,
        "intake_item_id": None,
        "last_mail_at": proposal.entries[-1].mail.reading.sent_at,
        "digest": proposal.digest,
    }
    mail: defaultdict[str, list[str]] = defaultdict(list)
    for entry in proposal.entries:
        mail[entry.mail.id] += [topic.matter_type for topic in entry.topics]
    return Wanted(columns, mail, proposal)
