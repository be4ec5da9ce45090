"""What the user has corrected and approved, as examples for the local model."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.mail.records import COMMUNICATIONS
from lore_pipelines.matters.classification import read_mails
from lore_pipelines.matters.model.schema import IRRELEVANT, MailToRead, TopicType, UserExample
from lore_pipelines.matters.tables import interpretation_edits, matter_links, matters

_MOST_LESSONS = 1_000
_ANY_TYPE = frozenset(kind.value for kind in TopicType)


@dataclass(frozen=True)
class _Link:
    matter: str
    matter_type: str


def read_lessons(home: Home) -> list[UserExample]:
    """Where there are too many, corrections are kept before approvals, and of each the newest.

    A rejection teaches nothing: the mail may be read rightly and only be someone else's work.
    """
    edits, links = interpretation_edits.c, defaultdict(list)
    edited = sa.select(*edits["communication_id", "relevant", "matter_type"])
    linked = sa.select(matter_links.c.communication_id, *matters.c["code", "matter_type"]).join(matters)
    with home.ledger.read() as connection:
        corrected = {
            id: _to_labels(kind) if relevant else frozenset([IRRELEVANT])
            for id, relevant, kind in connection.execute(edited.where(edits.relevant.is_not(None)))
        }
        for id, *link in connection.execute(linked):
            links[id].append(_Link(*link))
    order = _find_mail(home, corrected.keys() | links.keys()) if corrected or links else {}
    starts = dict(_find_starts(order, links))
    chosen = sorted(order, key=corrected.__contains__)[-_MOST_LESSONS:]
    mails = _load(home, {id: order[id] for id in chosen})
    return [
        UserExample(mails[id], _narrow(corrected.get(id, _ANY_TYPE), starts.get(id)), id in corrected)
        for id in chosen
    ]


def _to_labels(matter_type: str | None) -> frozenset[str]:
    """The model has no name for a Matter Type of the user's own."""
    return _ANY_TYPE.intersection([matter_type]) or _ANY_TYPE


def _narrow(told: frozenset[str], started: frozenset[str] | None) -> frozenset[str]:
    return started if started and told == _ANY_TYPE else told


def _find_mail(home: Home, ids: Collection[str]) -> dict[str, str]:
    """The month of each, in the order in which they were sent."""
    found = [
        (month, sent_at.timestamp() if sent_at else 0, id)
        for month in home.lake.list_partitions(COMMUNICATIONS)
        for id, sent_at in home.lake.read_columns(COMMUNICATIONS, ["id", "sent_at"], [month])
        if id in ids
    ]
    return {id: month for month, _, id in sorted(found)}


def _find_starts(
    order: Collection[str], links: Mapping[str, list[_Link]]
) -> Iterator[tuple[str, frozenset[str]]]:
    """Only a Matter's first mail is sure to have its type: later ones take up side questions."""
    begun: set[str] = set()
    for id in order:
        its = links.get(id, [])
        if its and begun.isdisjoint(link.matter for link in its):
            yield id, frozenset().union(*(_to_labels(link.matter_type) for link in its))
        begun.update(link.matter for link in its)


def _load(home: Home, months: Mapping[str, str]) -> dict[str, MailToRead]:
    return {
        id: mail for month in set(months.values()) for id, mail in read_mails(home, month) if id in months
    }
