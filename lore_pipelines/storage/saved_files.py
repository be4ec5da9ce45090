"""Saves one file where the user says, without losing a file of theirs that is there already."""

import errno
import os
from collections.abc import Callable
from pathlib import Path

from lore_pipelines.errors import ConflictError, StorageError, UsageError


def _check_place(path: Path, is_replaceable: Callable[[bytes], bool], *, force: bool = False) -> None:
    """Refuses a path that has a file which `is_replaceable` does not know as Lore's own, and as unedited."""
    try:
        if path.exists() and not path.is_file():
            raise UsageError(f"{path} is a folder or a device", "Give --out the name of a file.")
        found = b"" if force or not path.exists() else path.read_bytes()
    except OSError as error:
        raise _explain(path, error) from error
    if found and not is_replaceable(found):
        raise ConflictError(
            f"{path} was not written by Lore, or has been edited since",
            "Give another --out, or add --force to replace it.",
        )


def save_file(
    path: Path, content: bytes, is_replaceable: Callable[[bytes], bool], *, force: bool = False
) -> Path:
    """Writes the whole file or nothing, and returns its full path."""
    path = path.expanduser().absolute()
    _check_place(path, is_replaceable, force=force)
    # Obsidian, and Lore's reader of vaults, pass over a name that starts with a dot.
    draft = path.with_name(f".lore-{os.getpid()}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _explain(path, error) from error
    return path


def _explain(path: Path, error: OSError) -> StorageError:
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    advice = (
        "Check the free space there."
        if is_full
        else "Close it if it is open in another program, and check the path and its permissions."
    )
    return StorageError(f"{path} cannot be written: {error.strerror}", advice)
