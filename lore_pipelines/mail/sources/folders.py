"""Recognises the format of a file in a mail folder by its content, and yields its messages."""

import gzip
import io
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from lore_pipelines.mail.message import Original, ReadFailure, SourceItem, UnreadableMessageError
from lore_pipelines.mail.parsers import limits
from lore_pipelines.mail.parsers.content_types import MSG, OLE_SIGNATURE, TNEF_SIGNATURE, UNKNOWN, detect_type
from lore_pipelines.mail.parsers.mime import starts_like_mail
from lore_pipelines.mail.sources.foxmail import HOW_TO_EXPORT, is_foxmail_file
from lore_pipelines.mail.sources.listing import MailFile
from lore_pipelines.mail.sources.mbox import Bookmark, split_mbox, starts_like_mbox
from lore_pipelines.mail.sources.pst import read_pst
from lore_pipelines.mail.sources.readpst import run_readpst
from lore_pipelines.text.clutter import is_placeholder

_HEAD_BYTES = 64 * 1024
_EMLX_LENGTH = re.compile(rb"(\d{1,12}) *\r?\n")
_FOLDER_SUFFIX = re.compile(r"(?:\.(?:mbox|mbx|sbd|gz|txt))+$", re.IGNORECASE)
_PST_SIGNATURE = b"!BDN"
_HOW_TO_INSTALL = (
    "it is an Outlook data file, which needs Lore's extra `pst`: in Lore's folder, run "
    '`uv tool install --reinstall ".[ocr,pst]"`, or `uv sync --inexact --extra pst` if you run Lore from '
    "there; or drag the messages from Outlook into a folder"
)
_HOW_TO_UNLOCK = "it is locked, probably by Outlook, or may not be read: close Outlook, or give Lore a copy"


def read_mail_file(found: MailFile, bookmark: Bookmark | None = None) -> Iterator[SourceItem]:
    """Yields the messages in a file one at a time. A problem is yielded as a `ReadFailure`, never raised.

    A plain mbox is read from the bookmark on, and the bookmark is moved to its end.
    """
    path, location = Path(found.path), found.location
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
            if head.startswith(_PST_SIGNATURE):
                yield from _read_data_file(file, path, location)
            elif head.startswith(b"\x1f\x8b"):
                file.seek(0)
                with _BoundedGzip(file) as unpacked:
                    yield from _read_stream(unpacked, unpacked.read(_HEAD_BYTES), location)
            elif bookmark and starts_like_mbox(head):
                yield from split_mbox(file, head, _name_folder(location.split("/")), location, bookmark)
            else:
                yield from _read_stream(file, head, location)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        yield ReadFailure(location, f"its gzip packing is damaged or cut short ({error})")
    except OSError as error:
        # Windows refuses to open or read a data file while Outlook has it open.
        is_locked = isinstance(error, PermissionError) and path.suffix.lower() in (".pst", ".ost")
        reason = _HOW_TO_UNLOCK if is_locked else f"it cannot be read: {error.strerror or error}"
        yield ReadFailure(location, reason, retry=True)
    except UnreadableMessageError as error:
        yield ReadFailure(location, str(error), content=_read_if_named_as_mail(path))


def _read_if_named_as_mail(path: Path) -> bytes:
    """Returns the bytes of an unreadable file if its name or folder marks it as a message."""
    is_named_as_mail = path.suffix.lower() in (".eml", ".emlx", ".msg") or path.parent.name in ("cur", "new")
    with suppress(OSError):
        if is_named_as_mail and path.stat().st_size <= limits.MESSAGE_BYTES:
            return path.read_bytes()
    return b""


def _read_stream(stream: io.BufferedIOBase, head: bytes, location: str) -> Iterator[SourceItem]:
    # Thunderbird keeps an empty file for each empty folder.
    if not head and not PurePosixPath(location).suffix:
        return
    if starts_like_mbox(head):
        yield from split_mbox(stream, head, _name_folder(location.split("/")), location)
        return
    emlx = _EMLX_LENGTH.match(head)
    is_outlook = head.startswith((OLE_SIGNATURE, TNEF_SIGNATURE))
    if not (is_outlook or starts_like_mail(head[emlx.end() :] if emlx else head)):
        raise UnreadableMessageError(_explain_not_mail(head, PurePosixPath(location).name))
    pieces, size = [head], len(head)
    while piece := stream.read(limits.MEGABYTE):
        pieces.append(piece)
        if (size := size + len(piece)) > limits.MESSAGE_BYTES:
            raise UnreadableMessageError(limits.TOO_LARGE)
    content = b"".join(pieces)
    if emlx:
        content = content[emlx.end() : emlx.end() + int(emlx[1])]
    elif head.startswith(OLE_SIGNATURE) and detect_type(content, UNKNOWN, "") != MSG:
        raise UnreadableMessageError("it is not mail: it is an Office document or a damaged Outlook message")
    yield Original(_name_folder(location.split("/")[:-1]), location, content)


def _explain_not_mail(head: bytes, name: str) -> str:
    if is_foxmail_file(name, head):
        return f"it is part of Foxmail's own storage, which only Foxmail can read. {HOW_TO_EXPORT}"
    if is_placeholder(name):
        return "it is in iCloud, and not on this computer: download it"
    if not head.strip():
        return "it is empty"
    if name.lower().endswith(".olm"):
        return "it is an Outlook data file for Mac, which is not read: drag its messages into a folder"
    if head.startswith((b"PK\x03\x04", b"Rar!", b"7z\xbc\xaf")) or head[257:262] == b"ustar":
        return "it is not mail: if it is an archive of mail, unpack it first"
    return "it is not mail: it does not begin with mail headers such as From, Date or Subject"


def _name_folder(names: list[str]) -> str:
    """Returns the folder name that a mail client would show, without parts such as `cur` or `.mbox`."""
    if names and names[-1] in ("cur", "new"):
        names = names[:-1]
    bundles = [at for at, name in enumerate(names) if name.endswith(".mbox")]
    if bundles and names[-1] in ("mbox", "Messages"):
        names = names[: bundles[-1] + 1]
    return "/".join(_FOLDER_SUFFIX.sub("", name).lstrip(".") for name in names)


class _BoundedGzip(gzip.GzipFile):
    """A gzip reader that limits the compression ratio instead of the size, as an mbox may be any size."""

    def __init__(self, packed: io.BufferedReader) -> None:
        super().__init__(fileobj=packed)
        self._packed = packed

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        if self.tell() > max(limits.UNPACKED_BYTES, limits.GZIP_RATIO * self._packed.tell()):
            raise UnreadableMessageError(f"it unpacks to more than {limits.GZIP_RATIO} times its size")
        return data


def _read_data_file(file: BinaryIO, path: Path, location: str) -> Iterator[SourceItem]:
    """Reads an Outlook data file (.pst or .ost) with whichever reader is installed."""
    if find_spec("pypff"):
        yield from read_pst(file, location)
    elif program := shutil.which("readpst"):
        yield from run_readpst(program, path, location)
    else:
        yield ReadFailure(location, _HOW_TO_INSTALL, retry=True)
