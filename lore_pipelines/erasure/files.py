"""Deletes erased mail's stored files, and the leftovers of it that nothing refers to."""

import re
from collections.abc import Iterator
from contextlib import suppress

from lore_pipelines.catalog.stored_files import list_needed_hashes
from lore_pipelines.erasure.quotations import Passages
from lore_pipelines.erasure.targets import Contents, Targets
from lore_pipelines.errors import StorageError
from lore_pipelines.home import Home
from lore_pipelines.mail.attachments import forget_extracts_except
from lore_pipelines.mail.erased import ErasureMarks, read_parties
from lore_pipelines.mail.parsers.mime import starts_like_mail
from lore_pipelines.mail.records import FILE_REFERENCES
from lore_pipelines.progress import track

KEPT_AS = re.compile(r"\(kept as ([0-9a-f]{64})\)")


def list_unreadable(home: Home) -> Iterator[tuple[str, str]]:
    """Yields the hash and the source of each file that was kept although it is not readable as mail."""
    for source, receipt in home.lake.read_receipts("mail_inventory").items():
        for failure in receipt.failures:
            yield from ((sha256, source) for sha256 in KEPT_AS.findall(failure.reason))


def _list_needed(home: Home) -> set[str]:
    return list_needed_hashes(home).union(sha256 for sha256, _ in list_unreadable(home))


def list_strays(home: Home) -> set[str]:
    """Returns the files that nothing refers to, such as the unreadable ones of a source that was removed."""
    return set(home.files.list_hashes()) - _list_needed(home)


def erase_files(home: Home, targets: Targets, contents: Contents) -> None:
    """Needs the lake and the ledger to be rid of the mail, as they tell which files must stay."""
    needed = _list_needed(home)

    def delete(sha256: str) -> None:
        if sha256 not in needed:
            home.files.delete(sha256)

    forget_extracts_except(
        home, {sha256 for (sha256,) in home.lake.read_columns(FILE_REFERENCES, ["sha256"])}, delete
    )
    if strays := set(home.files.list_hashes()) - needed - targets.files:
        texts = [*contents.attached, *(each.text for each in contents.messages)]
        passages, marks = Passages((text, None) for text in texts), ErasureMarks.of(home)
        for sha256 in track(strays, "checking unused files"):
            with suppress(StorageError):
                if _is_leftover(home.files.get(sha256), targets, passages, marks):
                    delete(sha256)
    for sha256 in track(targets.files, "deleting files"):
        delete(sha256)


def _is_leftover(content: bytes, targets: Targets, passages: Passages, marks: ErasureMarks) -> bool:
    """Finds text that an earlier release extracted, and an original that a killed sync never listed.

    Nothing says which source such an original is from. If it is from another, the next sync stores it again.
    """
    # An outline that no mail has any more may name the files in an archive.
    if content.startswith(b'{"sections":'):
        return True
    if targets.is_source and starts_like_mail(content) and all(read_parties(content)):
        return True
    return marks.covers(content) or passages.make_up(content.decode(errors="replace"))
