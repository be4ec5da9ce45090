"""Writes reports into a folder that the user may keep other files in."""

import os
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path

from lore_pipelines.errors import ConflictError, StorageError

SIGNATURE = "<!-- Written by Lore"
"""The start of every Markdown file that Lore writes. A Markdown file without it is never replaced."""


def write_files(contents: Mapping[str, str], folder: Path) -> list[Path]:
    try:
        for path in (folder / name for name in contents if name.endswith(".md")):
            if path.is_file() and SIGNATURE.encode() not in path.read_bytes()[:99]:
                raise ConflictError(f"{path} was not written by Lore", "Move it, or give another --out.")
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in contents.items():
            # Renaming replaces a symbolic link, whereas writing would follow it out of the folder.
            draft = folder / f".{name}.{os.getpid()}"
            with draft.open("x", encoding="utf-8", newline="\n") as file:
                file.write(text)
            draft.replace(folder / name)
    except OSError as error:
        raise StorageError(
            f"{folder} cannot be written to: {error.strerror}",
            "Check free space and permissions, or give another --out.",
        ) from error
    return [folder / name for name in contents]


def prune_files(folder: Path, kept: Container[str], mark: str) -> None:
    """Deletes an earlier report's Markdown files: those that start with `mark` and are not in `kept`."""
    for path in (each for each in folder.glob("*.md") if each.name not in kept):
        with suppress(OSError):
            if path.read_bytes().startswith(mark.encode()):
                path.unlink()
