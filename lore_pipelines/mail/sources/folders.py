"""Lists the mail files in a folder. This must be fast, as it is all that a sync with nothing new does."""

import os
import stat
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from lore_pipelines.errors import InputError
from lore_pipelines.mail.message import SourceItem
from lore_pipelines.mail.sources.files import read_file

# Index and settings files that mail clients, servers and operating systems keep beside the mail.
_SKIPPED_NAMES = frozenset(
    {
        ".ds_store", ".git", ".mbsyncstate", ".mh_sequences", ".notmuch", ".subscriptions", ".uidvalidity",
        "__macosx", "courierimapkeywords", "courierimapuiddb", "desktop.ini", "filterlog.html", "info.plist",
        "maildirfolder", "maildirsize", "msgfilterrules.dat", "popstate.dat", "subscriptions",
        "table_of_contents", "thumbs.db",
    }
)  # fmt: skip
_SKIPPED_STARTS = (
    "._",
    "dovecot.index",
    "dovecot.list.",
    "dovecot.mailbox.",
    "dovecot-uid",
    "dovecot-keywords",
)
_SKIPPED_ENDS = (".msf", ".cmeta", ".ibex.index", ".ibex.index.data", ".ev-summary", ".mozmsgs", ".wdseml")


class MailFile(NamedTuple):
    """A file that may hold mail. It is a tuple of strings because every sync makes one for each file."""

    location: str
    """The path relative to the source, with forward slashes."""
    stamp: str
    """The size and modification time. While these are unchanged, the file is not read again."""
    path: str


def list_mail_files(root: Path) -> list[MailFile]:
    """Returns every file that may hold mail, sorted by location, without opening any."""
    try:
        status = root.stat()
        if not stat.S_ISDIR(status.st_mode):
            return [MailFile(_make_printable(root.name), _make_stamp(status), str(root))]
        return sorted(_walk(root), key=itemgetter(0))
    except OSError as error:
        raise InputError(
            f"Cannot read mail from {_make_printable(str(error.filename or root))}: {error.strerror}",
            "Check that it exists, that its drive is connected and that you may read it.",
        ) from error


def read_mail_file(file: MailFile) -> Iterator[SourceItem]:
    """Yields the messages in a file one at a time. A problem is yielded as a `ReadFailure`, never raised."""
    return read_file(Path(file.path), file.location)


def _walk(root: Path) -> Iterator[MailFile]:
    seen: set[str] = set()
    # Symbolic links are followed last, so that a folder is listed under its real name if it has one here.
    waiting, links = [(str(root), "")], list[tuple[str, str]]()
    while waiting or links:
        folder, prefix = (waiting or links).pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        with os.scandir(folder) as listing:
            entries = {entry.name: entry for entry in listing}
        for name in sorted(entries):
            entry = entries[name]
            if _is_skipped(name) or (name == "tmp" and ("cur" in entries or "new" in entries)):
                continue
            location = prefix + _make_printable(name)
            try:
                status = entry.stat()
            except OSError:
                # A broken link is listed, and reported when it is read. A file that a mail client has just
                # moved is skipped.
                if entry.is_symlink():
                    yield MailFile(location, "", entry.path)
                elif os.path.lexists(entry.path) or not os.access(folder, os.X_OK):
                    raise
                continue
            if stat.S_ISDIR(status.st_mode):
                (links if entry.is_symlink() else waiting).append((entry.path, location + "/"))
            elif stat.S_ISREG(status.st_mode):
                yield MailFile(location, _make_stamp(status), entry.path)


def _is_skipped(name: str) -> bool:
    lowered = name.lower()
    return (
        lowered.startswith(_SKIPPED_STARTS)
        or lowered.endswith(_SKIPPED_ENDS)
        # `subscriptions` is skipped only in lower case, as a user's folder may be called Subscriptions.
        or (lowered in _SKIPPED_NAMES and (lowered != "subscriptions" or name == lowered))
    )


def _make_stamp(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"


def _make_printable(name: str) -> str:
    """Escapes the bytes of a file name that are not UTF-8, so that the name can be stored.

    Unzipping an archive made on Chinese Windows often leaves such names.
    """
    if name.isascii():
        return name
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
