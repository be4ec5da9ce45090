"""Reads a file that the user named, with an error message that names the file."""

import re
from pathlib import Path

from lore_pipelines.errors import InputError

_FENCED = re.compile(rb"\s*```[\w-]*\r?\n(.*\n)```\s*", re.DOTALL)


def strip_fence(content: bytes) -> bytes:
    """Removes a code fence around the whole content, which text copied from a chat often has."""
    fenced = _FENCED.fullmatch(content)
    return fenced[1] if fenced else content


def read_bytes(path: Path, advice: str = "Check the path.") -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}", advice) from error
