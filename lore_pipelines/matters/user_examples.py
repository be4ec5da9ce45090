"""Turns the user's corrections and approvals into training examples for the local model."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.mail.records import COMMUNICATIONS
from lore_pipelines.matters.mail_text import read_mails
from lore_pipelines.matters.model.schema import IRRELEVANT, TopicType, UserExample
from lore_pipelines.matters.tables import interpretation_edits, matter_links, matters

_MAX_EXAMPLES = 1_000
_ANY_TYPE = frozenset(kind.value for kind in TopicType)


def read_user_examples(home: Home) -> list[UserExample]:
    """Returns the examples. If there are too many, it keeps corrections before approvals, and the newest.

    A rejection gives no example: the mail may have been read correctly and only be someone else's work.
    """
    edits = interpretation_edits.c
    edited = sa.select(*edits["communication_id", "relevant", "matter_type"])
    linked = sa.select(matter_links.c.communication_id, *matters.c["code", "matter_type"]).join(matters)
    links: defaultdict[str, dict[str, str]] = defaultdict(dict)
    with home.ledger.read() as connection:
        corrected = {
            id: _to_labels(kind) if relevant else frozenset([IRRELEVANT])
            for id, relevant, kind in connection.execute(edited.where(edits.relevant.is_not(None)))
        }
        for id, matter, matter_type in connection.execute(linked):
            links[id][matter] = matter_type
    months = _find_months(home, corrected.keys() | links.keys()) if corrected or links else {}
    labels = dict(_label_first_mails(months, links))
    labels |= {id: given for id, given in corrected.items() if given != _ANY_TYPE}
    chosen = sorted(months, key=corrected.__contains__)[-_MAX_EXAMPLES:]
    needed, ids = {months[id] for id in chosen}, set(chosen)
    mails = {id: mail for month in needed for id, mail in read_mails(home, month, ids)}
    return [UserExample(mails[id], labels.get(id, _ANY_TYPE), id in corrected) for id in chosen]


def _to_labels(matter_type: str | None) -> frozenset[str]:
    """Returns the labels that fit a Matter Type. Any label fits a type that the model does not know."""
    return _ANY_TYPE.intersection([matter_type]) or _ANY_TYPE


def _find_months(home: Home, ids: Collection[str]) -> dict[str, str]:
    """Returns the month of each mail by its ID, in the order in which the mails were sent."""
    columns = ["id", "sent_at"]
    found = [
        (month, sent_at.timestamp() if sent_at else 0, id)
        for month in home.lake.list_partitions(COMMUNICATIONS)
        for id, sent_at in COMMUNICATIONS.to_tuples(
            home.lake.read_arrow(COMMUNICATIONS, month, columns, ("id", ids)), columns
        )
    ]
    return {id: month for month, _, id in sorted(found)}


def _label_first_mails(
    ids: Collection[str], links: Mapping[str, Mapping[str, str]]
) -> Iterator[tuple[str, frozenset[str]]]:
    """Labels each Matter's first mail with the Matter's type. Later mails may be about side questions."""
    started: set[str] = set()
    for id in ids:
        types_by_matter = links.get(id, {})
        if types_by_matter and started.isdisjoint(types_by_matter):
            yield id, frozenset().union(*map(_to_labels, types_by_matter.values()))
        started.update(types_by_matter)
