"""Finds the files in a work log that are neither notes nor the attachments of notes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath
from urllib.parse import unquote

from lore_pipelines.storage.receipt import Failure
from lore_pipelines.text.clutter import is_placeholder
from lore_pipelines.vault.notes import is_note, make_printable

# Pictures, recordings and PDFs, and the files that Obsidian and its plug-ins keep beside the notes.
_ATTACHMENT = re.compile(
    r"(?i)\.(?:avif|bmp|gif|heic|ico|jpe?g|png|svg|tiff?|webp|3gp|flac|m4a|mp3|ogg|opus|wav|mkv|mov|mp4|ogv"
    r"|webm|pdf|base|css|excalidraw)$"
)
_ATTACHMENT_FOLDERS = frozenset({"attachments", "assets", "附件"})
_LINKED_FILE = re.compile(r"\[\[([^\[\]|#\\\n]{1,500}+)|\]\(<?([^\[\]<>\"#\n]{1,1000}?\.\w{1,8})(?=[>)# ])")
_MOST_ROWS = 5
_MOST_NAMED = 20


def find_linked_files(text: str) -> tuple[str, ...]:
    """Returns the names of the files that a note links to or embeds, if they might otherwise be strays."""
    names = {_to_name(wiki or unquote(markdown)) for wiki, markdown in _LINKED_FILE.findall(text)}
    return tuple(sorted(name for name in names if "." in name and not _is_expected(name)))


def list_strays(source: str, paths: Iterable[str], linked: Collection[str]) -> Iterator[Failure]:
    """Reports each stray file. Many of one type make one report, so that they do not bury the others."""
    by_suffix = defaultdict(list)
    for path in map(PurePosixPath, map(make_printable, paths)):
        if is_placeholder(path.name):
            if is_note(path.stem):
                by_suffix[path.suffix].append(path)
        elif not (
            _is_expected(path.name)
            or _to_name(path.name) in linked
            or any(folder.lower().strip("_") in _ATTACHMENT_FOLDERS for folder in path.parent.parts)
        ):
            by_suffix[path.suffix.lower()].append(path)
    for suffix, found in sorted(by_suffix.items()):
        reason = (
            "It is in iCloud, and not on this computer. Download it"
            if suffix == ".icloud"
            else "It is not a Markdown note, and no note links to it. If it is a note, save it as .md"
        )
        if len(found) <= _MOST_ROWS:
            yield from (Failure(f"{source}/{path}", reason) for path in found)
        else:
            others = ", ".join(map(str, found[1:_MOST_NAMED])) + (", …" if found[_MOST_NAMED:] else "")
            item = f"{source}/{found[0]} and {len(found) - 1:,} more"
            yield Failure(item, f"{reason}. The others are {others}")


def _is_expected(name: str) -> bool:
    return is_note(name) or bool(_ATTACHMENT.search(name))


def _to_name(target: str) -> str:
    return unicodedata.normalize("NFC", target.rpartition("/")[2].strip().lower())
