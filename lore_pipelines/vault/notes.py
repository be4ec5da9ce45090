"""Reads the notes of a vault's work log."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path, PurePosixPath

from lore_pipelines.errors import InputError
from lore_pipelines.sources import Source
from lore_pipelines.text.decoder import decode_text
from lore_pipelines.vault.dates import find_note_date

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_MOST_FOLDERS_NAMED = 20


@dataclass(frozen=True)
class Note:
    source: str
    path: str
    """The path within the vault, with forward slashes."""
    day: date | None
    text: str
    problem: str | None = None
    """Why the note could not be read, if it could not."""


def split_front_matter(text: str) -> tuple[str, str]:
    found = _FRONT_MATTER.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def find_scope(vault: Path, scope: str | None) -> Path:
    """Returns the vault's folder that `scope` names, ignoring case and accepting either kind of slash."""
    if not _list_entries(vault):
        raise InputError(f"The vault {vault} is empty", "Check that its drive is connected and synced.")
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
                f'The scope "{scope}" is not in the vault: {folder} has '
                + (f"the folders {named}" if choices else "no folders"),
                "Run `lore source add vault` with the --scope that holds the work log.",
            )
        folder /= name if name in alike else alike[0]
    return folder


def read_notes(source: Source) -> Iterator[Note]:
    """Yields every note in the source's scope.

    A folder that cannot be listed raises an error, as its notes would otherwise count as deleted.
    """
    vault = Path(source.location)
    for file in _walk(find_scope(vault, source.scope), set()):
        path = PurePosixPath(file.relative_to(vault).as_posix())
        try:
            text, problem = re.sub(r"\r\n?", "\n", decode_text(file.read_bytes())), None
        except OSError as error:
            text, problem = "", f"cannot be read: {error.strerror}"
        yield Note(source.name, str(path), find_note_date(path, split_front_matter(text)[0]), text, problem)


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in visited:
        return
    visited.add(real)
    for entry in filter(_is_visible, _list_entries(folder)):
        if entry.is_dir():
            yield from _walk(Path(entry.path), visited)
        elif entry.name.lower().endswith(".md"):
            yield Path(entry.path)


def _list_entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(
            f"The vault folder {folder} cannot be read: {error.strerror}",
            "Check its drive and permissions. If the vault has moved, remove the source and add it again.",
        ) from error


def _is_visible(entry: os.DirEntry[str]) -> bool:
    """Returns False for names that start with a dot, which Obsidian uses for its settings and trash."""
    return not entry.name.startswith(".")
