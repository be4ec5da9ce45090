"""What an erasure did or would do, and what it leaves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from lore_pipelines.erasure import copies, journal
from lore_pipelines.erasure.index import find_naming_records
from lore_pipelines.erasure.ledger import LedgerChanges
from lore_pipelines.erasure.ledger_texts import HeldText
from lore_pipelines.erasure.selection import Kind, Selection
from lore_pipelines.home import Home
from lore_pipelines.matters.codes import DOCUMENT_PREFIX, MATTER
from lore_pipelines.matters.queries.mail_lines import read_mail_lines

_SHOWN_MAIL = 10


@dataclass(frozen=True)
class ListedMail:
    id: str
    sent_at: datetime | None
    sender: str
    subject: str
    reason: str = ""


@dataclass(frozen=True)
class Report:
    kind: Kind
    dry_run: bool
    erasure: int | None
    """The number by which its marks can be lifted."""
    already_erased: bool
    messages: int
    from_address: int | None
    to_address: int | None
    is_own_address: bool
    newest: list[ListedMail]
    """In a dry run, the latest of the messages, by which a person can tell that they are the right ones."""
    files: int
    model_answers: int
    proposed_changes: int
    documents: int
    matters: list[str]
    """The Matters that get a line in their Timeline."""
    cleaned: list[HeldText]
    ledger_copies: list[Path]
    replaced_homes: list[Path]
    kept_in_other_sources: int
    kept_shared_files: int
    quoting_mail: list[ListedMail]
    other_records: list[HeldText]
    """What else stays although it may repeat the mail or has the address."""
    not_reached: list[str]


@dataclass(frozen=True)
class Resumption:
    """What is known of interrupted erasures once they have finished. The journal has no more."""

    finished: list[int]
    quoting_mail: list[ListedMail]
    not_reached: list[str]


def describe_resumption(home: Home, ids: Sequence[int]) -> Resumption:
    listed = {mail: why for id in ids for mail, why in journal.read_listed(home, id).items()}
    return Resumption(list(ids), _list_mail(home, listed), list(copies.list_unreached(home, None, ())))


def describe_erasure(
    home: Home,
    selection: Selection,
    changes: LedgerChanges,
    quoting: Mapping[str, str],
    erasure: int | None,
    *,
    is_repeat: bool = False,
) -> Report:
    request, targets = selection.request, selection.targets
    is_address, deleted = request.kind is Kind.ADDRESS, {f"{DOCUMENT_PREFIX}{id}" for id in changes.documents}
    naming = find_naming_records(home, request.value) if is_address else ()
    return Report(
        kind=request.kind,
        dry_run=erasure is None,
        erasure=erasure,
        already_erased=is_repeat,
        messages=len(targets.mail),
        from_address=selection.sent if is_address else None,
        to_address=len(targets.mail) - selection.sent if is_address else None,
        is_own_address=is_address and request.value in home.config.mail.addresses,
        newest=_list_mail(home, dict.fromkeys(targets.mail, ""))[-_SHOWN_MAIL:],
        files=len(targets.files) - selection.shared_files,
        model_answers=changes.answers,
        proposed_changes=changes.proposals,
        documents=len(changes.documents),
        matters=sorted(changes.matters, key=MATTER.to_number),
        cleaned=changes.cleaned,
        ledger_copies=[] if is_repeat else copies.list_automatic_copies(home),
        replaced_homes=[] if is_repeat else copies.list_replaced_homes(home),
        kept_in_other_sources=selection.in_other_sources,
        kept_shared_files=selection.shared_files,
        quoting_mail=_list_mail(home, quoting),
        other_records=[*changes.repeating, *(HeldText(*row) for row in naming if row[1] not in deleted)],
        not_reached=list(copies.list_unreached(home, request, changes.hosted_models)),
    )


def _list_mail(home: Home, reasons: Mapping[str, str]) -> list[ListedMail]:
    lines = read_mail_lines(home, list(reasons))
    return [ListedMail(each.id, each.sent_at, each.sender, each.subject, reasons[each.id]) for each in lines]
