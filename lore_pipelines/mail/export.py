"""Copies a message's files out of the archive."""

import mimetypes
from collections.abc import Iterable
from itertools import count
from pathlib import Path, PurePosixPath

from lore_pipelines.home import Home
from lore_pipelines.mail.queries import read_mail
from lore_pipelines.mail.records import FileRole
from lore_pipelines.text.characters import to_file_name


def export_mail(home: Home, communication: str, folder: Path) -> list[Path]:
    """Writes a message's original and attachments into a folder, and returns their paths."""
    files = read_mail(home, communication).files
    original = next(file for file in files if file.role is FileRole.RAW)
    parts = [file for file in files if file.role in (FileRole.ATTACHMENT, FileRole.INLINE)]
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for file in [original, *parts]:
        filename = file.filename or f"attachment{mimetypes.guess_extension(file.content_type) or ''}"
        paths.append(write_unique_file(folder, filename, [home.files.get(file.sha256)]))
    return paths


def write_unique_file(folder: Path, filename: str, content: Iterable[bytes]) -> Path:
    """Writes a file under a safe, unused name and returns its path.

    The sender chose the name, so it must neither lead out of the folder nor replace a file in it.
    """
    name = PurePosixPath(to_file_name(filename) or "attachment")
    # Most file systems allow a name 255 bytes.
    stem = name.stem[:60].encode()[:190].decode(errors="ignore")
    endings = (f" ({copy})" if copy > 1 else "" for copy in count(1))
    candidates = (folder / to_file_name(f"{stem}{ending}{name.suffix[:12]}") for ending in endings)
    path = next(candidate for candidate in candidates if not candidate.exists())
    with path.open("xb") as file:
        file.writelines(content)
    return path
