"""Reads Outlook .msg files (MS-OXMSG), which store MAPI properties as streams in an OLE compound file."""

import io
import struct
from typing import TYPE_CHECKING, Any

from lore_pipelines.mail.message import UnreadableMessageError
from lore_pipelines.mail.parsers import limits
from lore_pipelines.mail.parsers.outlook.mapi import Item, Tag, write_mime

if TYPE_CHECKING:
    from olefile import OleFileIO

_PROPERTIES = "__properties_version1.0"
_VALUE = "__substg1.0_"
_EMBEDDED = "__substg1.0_3701000d"
_INTEGER, _TIME, _UNICODE = 0x0003, 0x0040, "001f"
_USED_STREAMS = frozenset(f"{_VALUE}{tag:04x}{kind}" for tag in Tag for kind in ("001e", _UNICODE, "0102"))


def convert_msg(raw: bytes, *, headers_only: bool = False) -> bytes:
    from olefile import OleFileIO

    try:
        with OleFileIO(io.BytesIO(raw)) as file:
            if not file.exists(_PROPERTIES):
                raise UnreadableMessageError("it is an Office document, not an Outlook message")
            item = _Reader(file, len(raw), headers_only).read(file.root, [], 32)
    except UnreadableMessageError:
        raise
    except Exception as error:  # olefile lets many kinds of error escape from a damaged file.
        raise UnreadableMessageError(f"it is a damaged Outlook message ({error})") from error
    return write_mime(item)


class _Reader:
    def __init__(self, file: "OleFileIO[Any]", size: int, headers_only: bool) -> None:
        self._file = file
        self._bytes_left = 2 * size
        self._headers_only = headers_only

    def read(self, storage: Any, path: list[str], header_size: int) -> Item:
        if len(path) > 2 * limits.MESSAGE_DEPTH + 1:
            raise UnreadableMessageError(f"messages are nested more than {limits.MESSAGE_DEPTH} deep")
        if len(storage.kids) > limits.PARTS:
            raise UnreadableMessageError(f"it has more than {limits.PARTS:,} parts")
        item = Item()
        for entry in sorted(storage.kids, key=lambda kid: kid.name):
            name, inner = entry.name.lower(), [*path, entry.name]
            if name == _PROPERTIES:
                table = self._read_stream(entry, inner)[header_size:]
                for kind, tag, value in struct.iter_unpack("<HH4xQ", table[: len(table) // 16 * 16]):
                    if kind in (_INTEGER, _TIME):
                        item.properties[tag] = value if kind == _TIME else value & 0xFFFFFFFF
            elif name in _USED_STREAMS:
                tag = int(name[-8:-4], 16)
                if not (self._headers_only and tag in (Tag.BODY, Tag.RTF, Tag.HTML)):
                    data = self._read_stream(entry, inner)
                    is_unicode = name.endswith(_UNICODE)
                    item.properties[tag] = data.decode("utf-16-le", "replace") if is_unicode else data
            elif not self._headers_only:
                self._read_child(item, entry, inner)
        return item

    def _read_child(self, item: Item, entry: Any, path: list[str]) -> None:
        name = entry.name.lower()
        if name.startswith("__recip_version1.0_"):
            item.recipients.append(self.read(entry, path, 8))
        elif name.startswith("__attach_version1.0_"):
            item.attachments.append(self.read(entry, path, 8))
        elif name == _EMBEDDED and self._file.exists([*path, _PROPERTIES]):
            item.embedded = self.read(entry, path, 24)
        elif name == _EMBEDDED and entry.kids:
            # An OLE object, such as a picture pasted into rich text: its largest stream is its content.
            largest = max(entry.kids, key=lambda kid: kid.size)
            if largest.size:
                item.properties[Tag.ATTACHMENT_DATA] = self._read_stream(largest, [*path, largest.name])

    def _read_stream(self, entry: Any, path: list[str]) -> bytes:
        # In a crafted file streams can share sectors, so that a small file yields a huge amount of data.
        self._bytes_left -= entry.size
        if self._bytes_left < 0:
            raise UnreadableMessageError(
                "it is a damaged Outlook message (its parts are larger than the file)"
            )
        return self._file.openstream(path).read()
