"""Recognises the format of a file in a mail folder by its content, and yields its messages."""

import gzip
import io
import re
import shutil
import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from lore_pipelines.mail.message import Original, ReadFailure, SourceItem, UnreadableMessageError
from lore_pipelines.mail.parsers import limits
from lore_pipelines.mail.parsers.content_types import MSG, OLE_SIGNATURE, TNEF_SIGNATURE, UNKNOWN, detect_type
from lore_pipelines.mail.parsers.mime import starts_like_mail
from lore_pipelines.mail.sources.listing import MailFile
from lore_pipelines.mail.sources.mbox import Bookmark, split_mbox, starts_like_mbox
from lore_pipelines.text.decoder import decode_text

_HEAD_BYTES = 64 * 1024
_EMLX_LENGTH = re.compile(rb"(\d{1,12}) *\r?\n")
_FOLDER_SUFFIX = re.compile(r"(?:\.(?:mbox|mbx|sbd|gz|txt))+$", re.IGNORECASE)
_PST_SIGNATURE = b"!BDN"
_READPST_BOUNDARY = re.compile(rb"(?<=LibPST-iamunique-)\d+")
_HOW_TO_INSTALL = (
    "it is an Outlook data file, which needs the readpst program: `apt install pst-utils` on Debian, Ubuntu "
    "or WSL, `brew install libpst` on macOS; or drag the messages from Outlook into a folder"
)


def read_mail_file(found: MailFile, bookmark: Bookmark | None = None) -> Iterator[SourceItem]:
    """Yields the messages in a file one at a time. A problem is yielded as a `ReadFailure`, never raised.

    A plain mbox is read from the bookmark on, and the bookmark is moved to its end.
    """
    path, location = Path(found.path), found.location
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
            if head.startswith(_PST_SIGNATURE):
                yield from _read_pst(path, location)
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
        yield ReadFailure(location, f"it cannot be read: {error.strerror or error}", retry=True)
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
        raise UnreadableMessageError(_explain_not_mail(head))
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


def _explain_not_mail(head: bytes) -> str:
    if not head.strip():
        return "it is empty"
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


def _read_pst(path: Path, location: str) -> Iterator[SourceItem]:
    """Reads an Outlook data file (.pst or .ost) with libpst's `readpst` program."""
    if not (program := shutil.which("readpst")):
        yield ReadFailure(location, _HOW_TO_INSTALL, retry=True)
        return
    with tempfile.TemporaryDirectory(prefix="lore-pst-") as scratch:
        # One file per message, mail only, in UTF-8, in one process.
        command = [program, "-e", "-t", "e", "-8", "-j", "0", "-q", "-o", scratch, str(path.resolve())]
        run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        written = Path(scratch).rglob("*.eml")
        for file in sorted(written, key=lambda one: (one.parent, len(one.name), one.name)):
            folder = decode_text(bytes(file.parent.relative_to(scratch))).replace("\\", "/")
            where = f"{location}#{folder}/{file.stem}"
            if file.stat().st_size > limits.MESSAGE_BYTES:
                yield ReadFailure(where, limits.TOO_LARGE)
            else:
                yield Original(folder, where, _renumber_boundaries(file.read_bytes()))
        if run.returncode:
            output = " ".join(decode_text(run.stderr + run.stdout).split())[-300:]
            reason = output or f"exit status {run.returncode}"
            yield ReadFailure(location, f"readpst could not read all of it: {reason}")


def _renumber_boundaries(content: bytes) -> bytes:
    """Renumbers readpst's random MIME boundaries, which would make each import look like new mail."""
    numbers: dict[bytes, int] = {}
    return _READPST_BOUNDARY.sub(lambda found: b"%d" % numbers.setdefault(found[0], len(numbers)), content)
