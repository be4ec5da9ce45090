"""The query for the Projects to offer for mail that has none, each with its reason."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.mail.records import COMMUNICATIONS
from lore_pipelines.mail.tables import contacts
from lore_pipelines.projects.matcher.hints import describe_mention
from lore_pipelines.projects.queries.projects import read_projects
from lore_pipelines.projects.records import PROJECT_HINTS, PROJECT_MENTIONS, Project
from lore_pipelines.projects.senders import OfferedProject, Senders, cut_signature
from lore_pipelines.storage.arrow_rows import keep_rows
from lore_pipelines.text.reasons import Reason

_ID = "communication_id"
_SIGNED = ["sender", "sender_name", "new_text", "quoted_text"]
_MAX_SIGNATURES = 20
"""The signatures of a sender's or a domain's latest mails are read, up to this many."""


@dataclass
class OfferReader:
    """Reads the lake when it is asked, so that an answer changes what is offered without a new routing."""

    home: Home
    connection: sa.Connection

    @cached_property
    def _mail(self) -> pa.Table:
        return self.home.lake.scan(COMMUNICATIONS, ["id", "sender", "sent_at"])

    @cached_property
    def _projects(self) -> Mapping[str, Project]:
        return read_projects(self.connection)

    @cached_property
    def _addresses(self) -> list[str]:
        return list(self._mail["sender"].unique().to_pylist())

    @cached_property
    def _senders(self) -> Senders:
        hints = keep_rows(
            self.home.lake.scan(PROJECT_HINTS, [_ID, "project_code"]), "project_code", self._projects
        )
        joined = hints.join(self._mail.select(["id", "sender"]), _ID, "id", join_type="inner")
        filed: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for row in joined.group_by(["sender", "project_code"]).aggregate([(_ID, "count")]).to_pylist():
            filed[row["sender"]][row["project_code"]] = row[f"{_ID}_count"]
        query = sa.select(*contacts.c["address", "company"]).where(contacts.c.company.is_not(None))
        companies = {row.address: row.company for row in self.connection.execute(query)}
        return Senders(self._projects, companies, filed, self._addresses, self.home.config.mail.addresses)

    def read_senders(self, ids: Collection[str]) -> dict[str, str]:
        """Returns the sender of each of these mails, in date order."""
        rows = keep_rows(self._mail, "id", ids).sort_by([("sent_at", "ascending"), ("id", "ascending")])
        return dict(zip(rows["id"].to_pylist(), rows["sender"].to_pylist(), strict=True))

    def read_codes(self, ids: Collection[str], column: str) -> dict[str, list[str]]:
        """Returns a list column of the mails' hints."""
        rows = keep_rows(self.home.lake.scan(PROJECT_HINTS, [_ID, column]), _ID, ids)
        return dict(zip(rows[_ID].to_pylist(), rows[column].to_pylist(), strict=True))

    def describe_mentions(self, ids: Collection[str]) -> dict[tuple[str, str], Reason]:
        """Returns, by mail and Project, where the mail first mentions the Project."""
        found: dict[tuple[str, str], Reason] = {}
        for month in self.home.lake.list_partitions(PROJECT_MENTIONS) if ids else ():
            rows = self.home.lake.read_arrow(PROJECT_MENTIONS, month, None, (_ID, ids))
            for mention in PROJECT_MENTIONS.to_records(rows):
                found.setdefault((mention.communication_id, mention.code), describe_mention(mention))
        return found

    def offer_for_senders(self, addresses: Collection[str]) -> dict[str, list[OfferedProject]]:
        """Returns each sender's Projects, best first. Signatures count only if nothing else tells."""
        if not addresses:
            return {}
        senders = self._senders
        offers = {address: _drop_repeats(senders.offer(address)) for address in addresses}
        unknown = [each for each in addresses if not (offers[each] or senders.is_colleague(each))]
        if unknown and any(project.company for project in self._projects.values()):
            signatures = self._read_signatures(set(map(self._find_signer, unknown)))
            for address in unknown:
                signer = self._find_signer(address)
                offers[address] = _drop_repeats(senders.offer_by_signature(signer, signatures[signer]))
        return offers

    def _find_signer(self, address: str) -> str:
        return self._senders.find_domain(address) or address

    def _read_signatures(self, signers: Collection[str]) -> defaultdict[str, list[str]]:
        signer_of = {
            each: signer for each in self._addresses if (signer := self._find_signer(each)) in signers
        }
        rows = keep_rows(self._mail, "sender", signer_of).sort_by(
            [("sent_at", "descending"), ("id", "ascending")]
        )
        ids, counts = [], Counter[str]()
        for id, sender in zip(rows["id"].to_pylist(), rows["sender"].to_pylist(), strict=True):
            counts[signer_of[sender]] += 1
            if counts[signer_of[sender]] <= _MAX_SIGNATURES:
                ids.append(id)
        signatures = defaultdict(list)
        for month in self.home.lake.list_partitions(COMMUNICATIONS):
            texts = self.home.lake.read_arrow(COMMUNICATIONS, month, ["id", *_SIGNED], ("id", ids))
            for sender, *parts in COMMUNICATIONS.to_tuples(texts, _SIGNED):
                signatures[signer_of[sender]].append(cut_signature(*parts))
        return signatures


def _drop_repeats(offers: Iterable[OfferedProject]) -> list[OfferedProject]:
    first: dict[str, OfferedProject] = {}
    for offer in offers:
        first.setdefault(offer.code, offer)
    return list(first.values())
