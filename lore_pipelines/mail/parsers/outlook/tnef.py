"""Reads winmail.dat files (MS-OXTNEF), which store MAPI properties as a list of attributes."""

from contextlib import suppress

from lore_pipelines.mail.message import UnreadableMessageError
from lore_pipelines.mail.parsers import limits
from lore_pipelines.mail.parsers.content_types import TNEF_SIGNATURE
from lore_pipelines.mail.parsers.outlook.mapi import Item, Tag, Value, write_mime

_NEW_ATTACHMENT, _MESSAGE_PROPERTIES, _RECIPIENTS, _ATTACHMENT_PROPERTIES = 0x9002, 0x9003, 0x9004, 0x9005
_CODE_PAGE = 0x9007
_AS_PROPERTY = {
    0x8004: Tag.SUBJECT,
    0x800C: Tag.BODY,
    0x800F: Tag.ATTACHMENT_DATA,
    0x8010: Tag.SHORT_FILENAME,
}
_OBJECT, _ANSI, _UNICODE, _BINARY, _GUID, _MANY = 0x0D, 0x1E, 0x1F, 0x102, 0x48, 0x1000
_EIGHT_BYTES = (0x05, 0x06, 0x07, 0x14, 0x40)


class _CutShortError(Exception):
    pass


class _Stream:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0

    @property
    def left(self) -> int:
        return len(self._data) - self._at

    def read(self, size: int, *, padded: bool = False) -> bytes:
        if size > self.left:
            raise _CutShortError
        start = self._at
        self._at += size + (-size % 4 if padded else 0)
        return self._data[start : start + size]

    def read_number(self, size: int = 4) -> int:
        return int.from_bytes(self.read(size), "little")


def convert_tnef(raw: bytes) -> bytes:
    return write_mime(_read_message(raw, 0))


def _read_message(raw: bytes, depth: int) -> Item:
    if depth > limits.MESSAGE_DEPTH:
        raise UnreadableMessageError(f"messages are nested more than {limits.MESSAGE_DEPTH} deep")
    message, stream = Item(), _Stream(raw[6:])
    try:
        # An attribute takes at least 11 bytes. A shorter remainder is a line end that a gateway added.
        while stream.left >= 11:
            level, name = stream.read_number(1), stream.read_number() & 0xFFFF
            data = stream.read(stream.read_number())
            stream.read(2)
            if name == _NEW_ATTACHMENT or (level == 2 and not message.attachments):
                message.attachments.append(Item())
            if len(message.attachments) > limits.PARTS:
                raise UnreadableMessageError(f"it has more than {limits.PARTS:,} parts")
            # An attribute with unreadable properties is skipped, as the attributes around it are intact.
            with suppress(_CutShortError):
                _apply(message.attachments[-1] if level == 2 else message, name, data, depth)
    except _CutShortError:
        if not any(item.properties.keys() & {Tag.ATTACHMENT_DATA} for item in message.attachments):
            raise UnreadableMessageError("it is cut short") from None
        message.is_cut_short = True
    return message


def _apply(item: Item, name: int, data: bytes, depth: int) -> None:
    if name in (_MESSAGE_PROPERTIES, _ATTACHMENT_PROPERTIES):
        _read_properties(item, _Stream(data))
        inner = item.properties.get(Tag.ATTACHMENT_DATA)
        if isinstance(inner, bytes) and inner.startswith(TNEF_SIGNATURE):
            item.embedded = _read_message(inner, depth + 1)
            del item.properties[Tag.ATTACHMENT_DATA]
    elif name == _RECIPIENTS:
        stream = _Stream(data)
        for _ in range(min(stream.read_number(), limits.PARTS)):
            _read_properties(recipient := Item(), stream)
            item.recipients.append(recipient)
    elif name == _CODE_PAGE:
        item.properties[Tag.CODE_PAGE] = int.from_bytes(data[:4], "little")
    elif name in _AS_PROPERTY:
        item.properties.setdefault(_AS_PROPERTY[name], data)


def _read_properties(item: Item, stream: _Stream) -> None:
    for _ in range(stream.read_number()):
        kind, tag = stream.read_number(2), stream.read_number(2)
        if tag >= 0x8000:
            stream.read(16)
            is_named, number = stream.read_number(), stream.read_number()
            stream.read(number if is_named else 0, padded=True)
        is_counted = kind & _MANY or kind in (_OBJECT, _ANSI, _UNICODE, _BINARY)
        for _ in range(stream.read_number() if is_counted else 1):
            item.properties[tag] = _read_value(kind & ~_MANY, stream)


def _read_value(kind: int, stream: _Stream) -> Value:
    if kind not in (_OBJECT, _ANSI, _UNICODE, _BINARY):
        return stream.read_number(16 if kind == _GUID else 8 if kind in _EIGHT_BYTES else 4)
    data = stream.read(stream.read_number(), padded=True)
    if kind == _UNICODE:
        return data.decode("utf-16-le", "replace")
    return data[16:] if kind == _OBJECT else data
