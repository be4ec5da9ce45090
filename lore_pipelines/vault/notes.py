"""Lists the files of a vault's work log, and reads its notes."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path, PurePosixPath

from lore_pipelines.errors import InputError
from lore_pipelines.sources import Source
from lore_pipelines.text.clutter import is_clutter, is_placeholder
from lore_pipelines.text.decoder import decode_text
from lore_pipelines.text.reasons import phrase
from lore_pipelines.vault.dates import Dating, read_dating
from lore_pipelines.vault.reports import drop_reports

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_MOST_FOLDERS_NAMED = 20
MAX_MEGABYTES = 50


@dataclass(frozen=True)
class Note:
    source: str
    path: str
    """The path within the vault, with forward slashes."""
    dating: Dating
    text: str
    problem: str | None = None
    """Why the note could not be read, if it could not."""
    is_report: bool = False
    """Whether it has nothing but Lore's weekly report. `text` never has a report."""


def split_front_matter(text: str) -> tuple[str, str]:
    found = _FRONT_MATTER.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def find_scope(vault: Path, scope: str | None) -> Path:
    """Returns the vault's folder that `scope` names, ignoring case and accepting either kind of slash."""
    if not _list_entries(vault):
        raise InputError(
            phrase("The vault {path} is empty", path=str(vault)),
            phrase("Check that its drive is connected and synced."),
        )
    given = Path((scope or "").replace("\\", "/")).expanduser()
    if given.is_absolute() and given.resolve().is_relative_to(vault):
        given = given.resolve().relative_to(vault)
    folder = vault
    for name in given.parts[bool(given.anchor) :]:
        choices = [entry.name for entry in _list_entries(folder) if _is_visible(entry) and entry.is_dir()]
        alike = [choice for choice in choices if choice.casefold() == name.casefold()]
        if not alike:
            named = ", ".join(f'"{choice}"' for choice in choices[:_MOST_FOLDERS_NAMED])
            raise InputError(
                phrase(
                    'The scope "{scope}" is not in the vault: {path} has the folders {names}',
                    scope=str(scope),
                    path=str(folder),
                    names=named,
                )
                if choices
                else phrase(
                    'The scope "{scope}" is not in the vault: {path} has no folders',
                    scope=str(scope),
                    path=str(folder),
                ),
                "Run `lore source add vault` with the --scope that holds the work log.",
            )
        folder /= name if name in alike else alike[0]
    return folder


def list_files(source: Source) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yields every visible file in the source's scope, with its path within the vault.

    A folder that cannot be listed raises an error, as its notes would otherwise count as deleted.
    """
    vault = Path(source.location)
    return _walk(find_scope(vault, source.scope), vault, set())


def list_notes(source: Source) -> Iterator[tuple[str, os.DirEntry[str]]]:
    return ((path, entry) for path, entry in list_files(source) if is_note(path))


def is_note(path: str) -> bool:
    return path.lower().endswith(".md")


def make_printable(path: str) -> str:
    return path.encode(errors="backslashreplace").decode()


def read_note(source: Source, path: str) -> Note:
    text, problem = _read_text(Path(source.location, path))
    if make_printable(path) != path:
        text, problem = "", "Its name is not UTF-8. Rename it"
    properties = split_front_matter(text)[0]
    own = drop_reports(text)
    is_report = own != text and not split_front_matter(own)[1].strip()
    return Note(source.name, path, read_dating(PurePosixPath(path), properties), own, problem, is_report)


def _read_text(path: Path) -> tuple[str, str | None]:
    """Returns the text, or the reason why there is none."""
    try:
        if path.stat().st_size > MAX_MEGABYTES * 2**20:
            return "", f"It is larger than {MAX_MEGABYTES} MB, the limit for a note"
        if not path.is_file():
            return "", "It is not an ordinary file"
        text = decode_text(path.read_bytes())
    except OSError as error:
        return "", f"cannot be read: {error.strerror}"
    # A stray NUL may be pasted into a note. A picture, a document or unmarked UTF-16 has many.
    if text.count("\0", 0, 1000) > 3:
        return "", "It is not text. If it is a note, save it as UTF-8"
    return re.sub(r"\r\n?", "\n", text), None


def _walk(folder: Path, vault: Path, visited: set[Path]) -> Iterator[tuple[str, os.DirEntry[str]]]:
    if (real := folder.resolve()) in visited:
        return
    visited.add(real)
    prefix = "".join(f"{name}/" for name in folder.relative_to(vault).parts)
    for entry in _list_entries(folder):
        if is_clutter(entry.name) or not (_is_visible(entry) or is_placeholder(entry.name)):
            continue
        if entry.is_dir():
            yield from _walk(Path(entry.path), vault, visited)
        else:
            yield prefix + entry.name, entry


def _list_entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(
            phrase(
                "The vault folder {path} cannot be read: {cause}", path=str(folder), cause=str(error.strerror)
            ),
            phrase(
                "Check its drive and permissions. If the vault has moved, give its new place in Settings."
            ),
        ) from error


def _is_visible(entry: os.DirEntry[str]) -> bool:
    """Returns False for names that start with a dot, which Obsidian uses for its settings and trash."""
    return not entry.name.startswith(".")


def find_note_date(path: PurePosixPath, properties: str) -> date | None:
    """Returns the date that a note has when taken alone, without the notes around it."""
    return read_dating(path, properties).day
