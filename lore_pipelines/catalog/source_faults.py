"""Finds what is wrong with a source on disk, including faults that do not stop its stage."""

import os
from dataclasses import replace
from pathlib import Path

from lore_pipelines.attempts.faults import Cause, Fault
from lore_pipelines.errors import InputError, LoreError
from lore_pipelines.mail.sources.listing import has_mail_files
from lore_pipelines.sources import Family, Source
from lore_pipelines.storage.receipt import Receipt
from lore_pipelines.text.clutter import is_clutter
from lore_pipelines.text.reasons import phrase
from lore_pipelines.vault.notes import list_notes

_KEPT = "Connect its drive or put it back. What was read before is kept."


def explain_error(source: Source, error: LoreError) -> Fault:
    """Tells a folder that is gone or empty from one whose content is at fault."""
    absence = None
    if isinstance(error, InputError):
        absence = _find_absence(source) or (_find_absence(_to_scope(source)) if source.scope else None)
    return Fault(absence, error.message, error.suggestion) if absence else Fault.of(error)


def find_vault_fault(source: Source) -> Fault | None:
    """Lists one vault's notes. One stage reads all vaults, and its error does not say whose it is."""
    try:
        for _ in list_notes(source):
            pass
    except LoreError as error:
        return explain_error(source, error)
    return judge_vault(source)


def judge_vault(source: Source) -> Fault | None:
    """Returns a fault if the folder of the work log is empty, which the vault's stage takes for no notes."""
    scope = _to_scope(source)
    if _find_absence(scope) is not Cause.EMPTY:
        return None
    return Fault(Cause.EMPTY, phrase("{path} is empty", path=scope.location), "Check that it is synced.")


def find_present_fault(source: Source, receipt: Receipt | None) -> Fault | None:
    """Looks at a source on disk without reading it. `receipt` is that of its last reading."""
    if source.family is Family.VAULT:
        return find_vault_fault(source)
    absence = _find_absence(source)
    if absence is Cause.MISSING:
        return Fault(absence, phrase("{path} does not exist", path=source.location), _KEPT)
    return _to_emptied(source) if absence and _has_rows(receipt) else None


def judge_reading(source: Source, receipt: Receipt) -> Fault | None:
    """Returns the fault of a reading that ended without an error, if it did not really work.

    Items that will always fail, such as a stray file among the mail, do not make the whole source fail.
    """
    if _has_rows(receipt) and _find_absence(source) is Cause.EMPTY:
        return _to_emptied(source)
    name = Path(source.location).name
    for failure in receipt.failures:
        detail = f"{failure.item.removeprefix(f'{source.name}: ')}: {failure.reason}"
        if failure.transient and source.is_remote and source.family is Family.TRACKER:
            # A server may fail for good on one pull request's files.
            continue
        if failure.transient:
            return Fault(Cause.INCOMPLETE, detail)
        if not _has_rows(receipt):
            return Fault(Cause.UNREADABLE, detail)
        if failure.item == f"{source.name}: {name}" and Path(source.location).is_file():
            return Fault(Cause.UNREADABLE, detail)
    return None


def _to_scope(source: Source) -> Source:
    is_vault = source.family is Family.VAULT
    return replace(source, location=str(Path(source.location, source.scope or ""))) if is_vault else source


def _to_emptied(source: Source) -> Fault:
    return Fault(Cause.EMPTY, phrase("{path} is empty", path=source.location), _KEPT)


def _has_rows(receipt: Receipt | None) -> bool:
    return bool(receipt and any(receipt.counts[table] for table in receipt.sizes))


def _find_absence(source: Source) -> Cause | None:
    """An unmounted drive leaves an empty folder, in which a file manager may put hidden files of its own."""
    if source.is_remote:
        return None
    path = Path(source.location)
    try:
        if not path.is_dir():
            return None if path.stat().st_size else Cause.EMPTY
        if source.family is Family.MAIL:
            return None if has_mail_files(path) else Cause.EMPTY
        with os.scandir(path) as entries:
            is_filled = any(each.name == ".git" or not is_clutter(each.name) for each in entries)
    except (FileNotFoundError, NotADirectoryError):
        return Cause.MISSING
    except OSError:
        return None
    return None if is_filled else Cause.EMPTY
