"""Finds the mail and the stored files that a request covers."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa

from lore_pipelines.config.addresses import parse_addresses
from lore_pipelines.erasure.files import list_strays, list_unreadable
from lore_pipelines.erasure.targets import Targets, parse_originals
from lore_pipelines.erasure.words import has_address
from lore_pipelines.errors import NotFoundError, StorageError, UsageError
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.mail import erased
from lore_pipelines.mail.queries import find_communication_id
from lore_pipelines.mail.records import COMMUNICATIONS, FILE_REFERENCES, FileRole
from lore_pipelines.mail.tables import contacts, mail_sightings
from lore_pipelines.matters.classification import hash_input
from lore_pipelines.matters.tables import document_files
from lore_pipelines.progress import track
from lore_pipelines.sources import Family, list_sources


class Kind(StrEnum):
    SOURCE = "source"
    ADDRESS = "address"
    MAIL = "mail"


@dataclass(frozen=True)
class Request:
    kind: Kind
    value: str

    @property
    def key(self) -> str:
        return f"{self.kind} {self.value}"


@dataclass
class Selection:
    request: Request
    targets: Targets = field(default_factory=Targets)
    keys: set[str] = field(default_factory=set)
    """What is to be marked."""
    sent: int = 0
    """How many of the messages are from the address. The others are to it."""
    in_other_sources: int = 0
    shared_files: int = 0
    naming: set[str] = field(default_factory=set)
    """The other mail whose original has the address, as in Reply-To."""


def tidy_request(home: Home, request: Request) -> Request:
    """Reads an address as it is typed or pasted, and an ID in either case."""
    if request.kind is Kind.SOURCE:
        return request
    value = request.value.strip().lower()
    if request.kind is Kind.MAIL:
        return Request(Kind.MAIL, value)
    with home.ledger.read() as connection:
        # A list's archive may scramble addresses into a form that no person would type.
        is_known = connection.scalar(sa.select(contacts.c.address).filter_by(address=value))
    addresses = [value] if is_known else parse_addresses(request.value)
    if len(addresses) != 1:
        raise UsageError("--address takes one mail address", "Run `lore forget` once for each.")
    return Request(Kind.ADDRESS, addresses[0])


def select_mail(home: Home, request: Request) -> Selection:
    """Needs `mail_archive` to be up to date. Raises `NotFoundError` if there is no such source or mail."""
    archive, selection = _Archive(home), Selection(request)
    {Kind.SOURCE: _select_source, Kind.ADDRESS: _select_address, Kind.MAIL: _select_copies}[request.kind](
        archive, selection
    )
    targets, columns = selection.targets, ["communication_id", "role", "sha256"]
    with home.ledger.read() as connection:
        uploaded = sa.select(document_files.c.sha256).filter_by(communication_id=None)
        needed = set(connection.scalars(uploaded))
    for id, role, sha256 in home.lake.read_columns(FILE_REFERENCES, columns):
        if id not in targets.mail:
            needed.add(sha256)
            continue
        targets.files.add(sha256)
        if role is FileRole.RAW and request.kind is not Kind.SOURCE:
            targets.originals.add(sha256)
        elif role is FileRole.EXTRACTED_TEXT:
            targets.texts.add(sha256)
    selection.shared_files = len(targets.files & needed)
    targets.files |= targets.originals
    targets.inputs = {hash_input(id, day) for id, day in archive.days.items() if id in targets.mail}
    selection.keys.update(map(erased.to_original_key, targets.originals), (f"id {id}" for id in targets.mail))
    for message in parse_originals(home, track(targets.originals, "reading what is to go")):
        selection.keys |= erased.list_message_keys(message)
        # A cut copy has an ID and parts of its own, which the lake no longer lists.
        targets.inputs.add(hash_input(message.id, message.date and message.date.date()))
        targets.files.update(hash_bytes(part.content) for part in message.parts)
        targets.files.update([hash_bytes(message.html.encode())] if message.html else ())
    if request.kind is Kind.SOURCE:
        for id in archive.list_simultaneous(targets.mail):
            selection.keys -= archive.read_keys(id)
    return selection


class _Archive:
    def __init__(self, home: Home) -> None:
        self.home = home
        rows = list(home.lake.read_columns(COMMUNICATIONS, ["id", "sent_at", "sent_on"]))
        self.times: dict[str, datetime | None] = {id: sent_at for id, sent_at, _ in rows}
        self.days = {id: day for id, _, day in rows}
        self.owners: dict[str, str] = {}
        self.wholes: defaultdict[str, set[str]] = defaultdict(set)
        """Each message's originals, without the cut copies."""
        columns = ["communication_id", "role", "position", "sha256"]
        for id, role, is_cut, sha256 in home.lake.read_columns(FILE_REFERENCES, columns):
            if role is FileRole.RAW:
                self.owners[sha256] = id
                self.wholes[id].update(() if is_cut else [sha256])
        self.sources: defaultdict[str, set[str]] = defaultdict(set)
        with home.ledger.read() as connection:
            for sha256, source in connection.execute(sa.select(*mail_sightings.c["sha256", "source"])):
                self.sources[sha256].add(source)
        for sha256, source in list_unreadable(home):
            self.sources[sha256].add(source)

    def list_simultaneous(self, ids: Collection[str]) -> list[str]:
        """Returns the other mail that was sent in the same second as one of these, and so may be a copy."""
        times = {self.times.get(id) for id in ids} - {None}
        return [id for id, time in self.times.items() if time in times and id not in ids]

    def read_keys(self, id: str) -> set[str]:
        messages = parse_originals(self.home, self.wholes[id])
        return {key for message in messages for key in erased.list_message_keys(message)}


def _select_source(archive: _Archive, selection: Selection) -> None:
    name, targets = selection.request.value, selection.targets
    seen = {sha256 for sha256, sources in archive.sources.items() if name in sources}
    named = [source for source in list_sources(archive.home) if source.name == name]
    # The mail of a source that has been removed is still archived under its name.
    if not (seen or any(source.family is Family.MAIL for source in named)):
        if named:
            raise UsageError(
                f'"{name}" is a {named[0].kind} source, and `lore forget` erases only mail',
                "`lore source remove` stops Lore from reading it.",
            )
        known = sorted(set().union(*archive.sources.values()))
        advice = f"The archive has mail from: {', '.join(known)}." if known else "The archive has no mail."
        raise NotFoundError(f'There is no source named "{name}"', advice)
    only_here = {sha256 for sha256 in seen if archive.sources[sha256] == {name}}
    ids = {archive.owners[sha256] for sha256 in seen if sha256 in archive.owners}
    targets.mail = {id for id in ids if archive.wholes[id] <= only_here}
    staying = ids - targets.mail
    targets.originals = {sha256 for sha256 in only_here if archive.owners.get(sha256) not in staying}
    targets.files, targets.is_source = only_here, True
    if not named:
        # Its unreadable files lost their source's name when it was removed.
        targets.files |= list_strays(archive.home)
    selection.in_other_sources = len(staying)


def _select_address(archive: _Archive, selection: Selection) -> None:
    """Reads the originals' headers, because the lake has no Bcc and nothing of an unreadable original."""
    address, targets, sent = selection.request.value, selection.targets, set[str]()
    for id, sender, to, cc in archive.home.lake.read_columns(COMMUNICATIONS, ["id", "sender", "to", "cc"]):
        if address in (sender, *(each.address for each in (*to, *cc))):
            targets.mail.add(id)
            sent.update([id] if sender == address else ())
    for sha256 in track(archive.sources, "reading addresses"):
        with suppress(StorageError):
            raw, id = archive.home.files.get(sha256), archive.owners.get(sha256)
            senders, recipients = erased.read_parties(raw)
            if address in senders | recipients or (id is None and _has_bytes(raw, address)):
                targets.originals.add(sha256)
                targets.mail.update([id] if id else ())
                sent.update([id] if id and address in senders else ())
            elif id and has_address(raw.decode(errors="replace"), address):
                selection.naming.add(id)
    for sha256 in track(list_strays(archive.home), "reading unused files"):
        with suppress(StorageError):
            targets.files.update([sha256] if _has_bytes(archive.home.files.get(sha256), address) else ())
    _add_copies(archive, targets.mail)
    selection.sent = len(sent)
    selection.keys.add(erased.to_address_key(address))


def _has_bytes(content: bytes, address: str) -> bool:
    """For what cannot be parsed. Outlook's files have their text in UTF-16."""
    return any(address.encode(encoding) in content.lower() for encoding in ("utf-8", "utf-16-le"))


def _select_copies(archive: _Archive, selection: Selection) -> None:
    selection.targets.mail.add(find_communication_id(selection.request.value, archive.times))
    _add_copies(archive, selection.targets.mail)


def _add_copies(archive: _Archive, ids: set[str]) -> None:
    others = archive.list_simultaneous(ids)
    times = {archive.times[id] for id in others}
    keys = {key for id in ids if archive.times.get(id) in times for key in archive.read_keys(id)}
    ids.update(id for id in others if keys & archive.read_keys(id))
