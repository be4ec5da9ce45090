"""What an erasure is to remove, and the words of that mail, which are read from its stored files."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from lore_pipelines.errors import StorageError
from lore_pipelines.home import Home
from lore_pipelines.mail.message import Message, UnreadableMessageError
from lore_pipelines.mail.parsers import parse_message


@dataclass
class Targets:
    """What is to go, as hashes only. The journal keeps this until the erasure has finished."""

    mail: set[str] = field(default_factory=set)
    originals: set[str] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)
    """The files with the text of attachments."""
    files: set[str] = field(default_factory=set)
    """All stored files of the mail. Those that something else needs will stay."""
    inputs: set[str] = field(default_factory=set)
    """The keys of the models' answers."""
    addresses: set[str] = field(default_factory=set)
    """The marks of the addresses that are to go wherever they are written."""
    named: set[str] = field(default_factory=set)
    """The marks of the addresses in the request. Dagster has a mailbox's as the name of a partition."""
    is_source: bool = False


@dataclass(frozen=True)
class Contents:
    messages: list[Message]
    """Without their HTML and the bytes of their parts."""
    attached: list[str]


def read_contents(home: Home, targets: Targets) -> Contents:
    """The files go late, so this finds all the words for as long as the ledger may have them."""
    messages = [
        replace(each, html=None, parts=tuple(replace(part, content=b"") for part in each.parts))
        for each in parse_originals(home, sorted(targets.originals))
    ]
    return Contents(messages, [read_text(home, sha256) for sha256 in targets.texts])


def read_text(home: Home, sha256: str) -> str:
    with suppress(StorageError):
        return home.files.get(sha256).decode(errors="replace")
    return ""


def parse_originals(home: Home, hashes: Iterable[str]) -> Iterator[Message]:
    """Skips an original that is lost or unreadable. It is erased by its hash all the same."""
    for sha256 in hashes:
        with suppress(StorageError, UnreadableMessageError):
            yield parse_message(home.files.get(sha256))
