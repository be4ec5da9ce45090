"""Queries for the Intake Items that need a Project: their senders, and the Projects to offer for them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.matters.codes import INTAKE_ITEM
from lore_pipelines.matters.enums import IntakeStatus
from lore_pipelines.matters.queries.intake import (
    IntakeDetail,
    IntakeItem,
    list_intake,
    read_intake_item,
    read_intake_mail,
    select_status,
)
from lore_pipelines.matters.queries.mail_lines import read_mail_lines
from lore_pipelines.matters.queries.pagination import ALL, Page, Window
from lore_pipelines.matters.tables import intake_items, intake_mail
from lore_pipelines.projects import reasons
from lore_pipelines.projects.queries.offers import OfferReader
from lore_pipelines.projects.senders import OfferedProject
from lore_pipelines.text.reasons import CLAUSES, Reason, join

_MAX_OFFERS = 7


@dataclass(frozen=True)
class WaitingItem:
    """An open Intake Item without a Project."""

    id: str
    mail: Sequence[str]
    senders: Sequence[str]
    """Everybody but the user who wrote in it, in date order."""
    ties: Collection[str]
    has_unknown_code: bool
    is_deferred: bool

    @property
    def follows_sender(self) -> bool:
        """Whether an answer for all of its sender's mail places it. What it names itself counts for more."""
        return not (self.ties or self.has_unknown_code or self.is_deferred)


class Waiting:
    """All open Intake Items without a Project. An item's sender is the first who wrote in it but the user."""

    def __init__(self, home: Home, connection: sa.Connection) -> None:
        self._reader, self._own = OfferReader(home, connection), home.config.mail.addresses
        query = sa.select(*intake_mail.c, select_status(intake_items).label("shown")).join(intake_items)
        rows = connection.execute(query.filter_by(closed_at=None, project_code=None)).all()
        item_of = {row.communication_id: row.intake_item_id for row in rows}
        deferred = {row.intake_item_id for row in rows if row.shown == IntakeStatus.DEFERRED}
        senders = self._reader.read_senders(item_of)
        ties, unknown = (
            self._reader.read_codes(item_of, name) for name in ("ambiguous_codes", "unknown_codes")
        )
        mail = defaultdict(list)
        for id in senders:
            mail[item_of[id]].append(id)
        self._items: dict[str, WaitingItem] = {}
        self._by_sender: defaultdict[str, list[WaitingItem]] = defaultdict(list)
        for number, ids in sorted(mail.items()):
            item = WaitingItem(
                INTAKE_ITEM.to_code(number),
                ids,
                self._list_others([senders[id] for id in ids]),
                {code for id in ids for code in ties.get(id, ())},
                any(map(unknown.get, ids)),
                number in deferred,
            )
            self._items[item.id] = item
            for sender in item.senders[:1]:
                self._by_sender[sender].append(item)

    def _list_others(self, senders: Sequence[str]) -> list[str]:
        return [each for each in dict.fromkeys(senders) if each and each not in self._own]

    def find_sender(self, mail: Collection[str]) -> str | None:
        return next(iter(self._list_others(list(self._reader.read_senders(mail).values()))), None)

    def list_from(self, sender: str) -> list[WaitingItem]:
        return self._by_sender.get(sender, [])

    def add_offers(self, items: Sequence[IntakeItem]) -> list[IntakeItem]:
        """Returns the items with their senders and the Projects to offer. Other items stay as they are."""
        waiting = [(item, self._items[item.id]) for item in items if item.id in self._items]
        offers = self._reader.offer_for_senders({sender for _, each in waiting for sender in each.senders})
        hinted = [id for item, each in waiting if item.project_candidates for id in each.mail]
        mentions = self._reader.describe_mentions(hinted)
        counts = {
            sender: sum(len(each.mail) for each in own if each.follows_sender)
            for sender, own in self._by_sender.items()
        }
        done = {}
        for item, each in waiting:
            ranked = _rank(
                item, each, [offer for sender in each.senders for offer in offers[sender]], mentions
            )
            sender = each.senders[0] if each.senders else None
            done[item.id] = replace(
                item,
                project_candidates=[offer.code for offer in ranked],
                offered_projects=ranked,
                named_projects=sorted(each.ties) if len(each.ties) <= _MAX_OFFERS else [],
                obvious_project=_find_obvious(item, each, ranked),
                sender=sender,
                more_from_sender=counts[sender] - len(each.mail) * each.follows_sender if sender else 0,
            )
        return [done.get(item.id, item) for item in items]


def _rank(
    item: IntakeItem,
    waiting: WaitingItem,
    of_senders: Sequence[OfferedProject],
    mentions: Mapping[tuple[str, str], Reason],
) -> list[OfferedProject]:
    """Orders the Projects that tie, then those that both mail and sender point to, then the sender's."""
    why: defaultdict[str, list[Reason]] = defaultdict(list)
    for offer in of_senders:
        why.setdefault(offer.code, [offer.reason])
    for code in item.project_candidates:
        found = (mentions[id, code] for id in waiting.mail if (id, code) in mentions)
        why[code].insert(0, next(found, reasons.IN_THREAD()))
    codes = sorted(why, key=lambda code: (code not in waiting.ties, -len(why[code])))
    kept = codes[: max(_MAX_OFFERS, len(waiting.ties))]
    return [OfferedProject(code, join(why[code], CLAUSES)) for code in kept]


def _find_obvious(item: IntakeItem, waiting: WaitingItem, ranked: Sequence[OfferedProject]) -> str | None:
    """Returns the only Project on offer, or the first if it is the only one that the mail points to."""
    if not ranked or waiting.has_unknown_code:
        return None
    return ranked[0].code if len(ranked) == 1 or item.project_candidates == [ranked[0].code] else None


def read_question(home: Home, connection: sa.Connection, id: str) -> IntakeItem:
    """Returns an Intake Item with the answers to offer."""
    item = read_intake_item(connection, id)
    return item if item.project_code else Waiting(home, connection).add_offers([item])[0]


def list_questions(
    home: Home, *, status: IntakeStatus | None = None, window: Window = ALL
) -> Page[IntakeItem]:
    """Does what `list_intake` does, and adds the answers to offer."""
    page = list_intake(home, status=status, window=window)
    with home.ledger.read() as connection:
        return Page(Waiting(home, connection).add_offers(page.items), page.total)


def read_offers(home: Home, ids: Collection[str]) -> dict[str, list[OfferedProject]]:
    """Returns the Projects to offer for each of these Intake Items that has any."""
    if not ids:
        return {}
    with home.ledger.read() as connection:
        items = Waiting(home, connection).add_offers([read_intake_item(connection, id) for id in ids])
    return {item.id: item.offered_projects for item in items if item.offered_projects}


def describe_intake_item(home: Home, id: str) -> IntakeDetail:
    with home.ledger.read() as connection:
        item, mail = read_question(home, connection, id), read_intake_mail(connection, id)
    return IntakeDetail(**vars(item), mail=read_mail_lines(home, mail))
