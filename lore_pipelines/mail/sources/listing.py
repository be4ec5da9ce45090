"""Lists the files in a folder that may hold mail, without opening any.

This must be fast, as it is all that a sync with nothing new does, and small, as there may be a million files.
"""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from lore_pipelines.errors import InputError
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.text.clutter import is_clutter

# Index and settings files that mail clients and servers keep beside the mail.
_SKIPPED_NAMES = frozenset(
    {
        ".mbsyncstate", ".mh_sequences", ".notmuch", ".subscriptions", ".uidvalidity", "courierimapacl",
        "courierimapkeywords", "courierimapsubscribed", "courierimapuiddb", "dovecot-acl", "dovecot-acl-list",
        "envelope index", "envelope index-shm", "envelope index-wal", "filterlog.html", "folders.db",
        "global-messages-db.sqlite", "info.plist", "junklog.html", "maildirfolder", "maildirsize",
        "msgfilterrules.dat", "popstate.dat", "subscriptions", "table_of_contents",
    }
)  # fmt: skip
_SKIPPED_STARTS = (
    "dovecot.index",
    "dovecot.list.",
    "dovecot.mailbox.",
    "dovecot-uid",
    "dovecot-keywords",
)
_SKIPPED_ENDS = (".msf", ".cmeta", ".ibex.index", ".ibex.index.data", ".ev-summary", ".mozmsgs", ".wdseml")
_FEWEST_FILES, _MOST_FILES = 100, 500
_CUT_ODDS = 151
_BROKEN_LINK = -1


class MailFile(NamedTuple):
    location: str
    """The path relative to the source, with forward slashes."""
    stamp: str
    """The size and modification time. While these are unchanged, the file is not read again."""
    path: str


@dataclass(frozen=True)
class FileGroup:
    """A few hundred neighbouring files, packed so that there is no object for each."""

    root: str
    names: str
    """The paths relative to `root`, separated by NUL."""
    stamps: str
    """The size and the modification time of each file in turn, separated by a comma and a space."""

    def compute_digest(self) -> str:
        return hash_bytes(os.fsencode(f"{self.root}\0{self.names}\0{self.stamps}"))

    def list_locations(self) -> list[str]:
        return _make_printable(self.names).split("\0")

    def list_files(self) -> list[MailFile]:
        numbers = list(map(int, self.stamps.split(",")))
        names, sizes, times = self.names.split("\0"), numbers[::2], numbers[1::2]
        return [
            MailFile(location, "" if size == _BROKEN_LINK else f"{size}:{time}", f"{self.root}/{name}")
            for location, name, size, time in zip(self.list_locations(), names, sizes, times, strict=True)
        ]


def list_mail_files(root: Path) -> list[MailFile]:
    """Returns every file that may hold mail, sorted by location."""
    return sorted(file for group in list_file_groups(root) for file in group.list_files())


def has_mail_files(folder: Path) -> bool:
    """Stops at the first file. Thunderbird leaves an empty file for a folder that was emptied."""
    return any(size for _, size, _ in _walk(folder))


def list_file_groups(root: Path) -> list[FileGroup]:
    try:
        status = root.stat()
        if not stat.S_ISDIR(status.st_mode):
            return list(_group(root.parent, iter([(root.name, status.st_size, status.st_mtime_ns)])))
        return list(_group(root, _walk(root)))
    except OSError as error:
        raise InputError(
            f"Cannot read mail from {_make_printable(str(error.filename or root))}: {error.strerror}",
            "Check that it exists, that its drive is connected and that you may read it.",
        ) from error


def _group(root: Path, files: Iterator[tuple[str, int, int]]) -> Iterator[FileGroup]:
    """Ends groups at files chosen by their stamps, so that one more file does not shift all later groups."""
    names: list[str] = []
    stamps: list[int] = []
    for name, size, time in files:
        names.append(name)
        stamps += size, time
        if len(names) >= (_MOST_FILES if (size + time) % _CUT_ODDS else _FEWEST_FILES):
            yield FileGroup(str(root), "\0".join(names), str(stamps)[1:-1])
            names, stamps = [], []
    if names:
        yield FileGroup(str(root), "\0".join(names), str(stamps)[1:-1])


def _walk(root: Path) -> Iterator[tuple[str, int, int]]:
    """Yields the relative path, size and modification time of each file."""
    seen: set[str] = set()
    # Symbolic links are followed last, so that a folder is listed under its real name if it has one here.
    waiting, links = [(str(root), "")], list[tuple[str, str]]()
    while waiting or links:
        folder, prefix = (waiting or links).pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        for entry in _list_entries(folder):
            try:
                status = entry.stat()
            except OSError:
                # A broken link is listed, and reported when it is read. A file that a mail client has just
                # moved is skipped.
                if entry.is_symlink():
                    yield prefix + entry.name, _BROKEN_LINK, 0
                elif os.path.lexists(entry.path) or not os.access(folder, os.X_OK):
                    raise
                continue
            if stat.S_ISREG(status.st_mode):
                yield prefix + entry.name, status.st_size, status.st_mtime_ns
            elif stat.S_ISDIR(status.st_mode):
                (links if entry.is_symlink() else waiting).append((entry.path, f"{prefix}{entry.name}/"))


def _list_entries(folder: str) -> Iterator[os.DirEntry[str]]:
    """Yields the entries that are not skipped, by name. Each is let go, as it keeps its file's status."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=attrgetter("name"), reverse=True)
    is_maildir = not {"cur", "new"}.isdisjoint(map(attrgetter("name"), entries))
    while entries:
        entry = entries.pop()
        name = entry.name
        lowered = name.lower()
        if not (
            is_clutter(lowered)
            or lowered.startswith(_SKIPPED_STARTS)
            or lowered.endswith(_SKIPPED_ENDS)
            # `subscriptions` is skipped only in lower case, as a user's folder may be called Subscriptions.
            or (lowered in _SKIPPED_NAMES and (lowered != "subscriptions" or name == lowered))
            or (is_maildir and name == "tmp")
        ):
            yield entry


def _make_printable(name: str) -> str:
    """Escapes the bytes of a file name that are not UTF-8, so that the name can be stored.

    Unzipping an archive made on Chinese Windows often leaves such names.
    """
    if name.isascii():
        return name
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
