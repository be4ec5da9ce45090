"""Unwraps a message from an opaque S/MIME signature (RFC 5652). The signature is not checked."""

from lore_pipelines.mail.message import UnreadableMessageError

_SIGNED_DATA = bytes.fromhex("06092a864886f70d010702")
_DATA = bytes.fromhex("06092a864886f70d010701")
_EXPLICIT, _OCTETS, _PIECES = 0xA0, 0x04, 0x24


def unwrap_signed(raw: bytes) -> bytes:
    """Returns the signed MIME content, or empty bytes if the data is encrypted or has only certificates."""
    before, found, _ = raw[:1024].partition(_DATA)
    tag, at, end = _read_frame(raw, len(before) + len(found))
    if _SIGNED_DATA not in raw[:20] or not found or tag != _EXPLICIT:
        return b""
    pieces = []
    while at < end:
        tag, start, stop = _read_frame(raw, at)
        if tag == _PIECES:
            at = start
        elif tag == _OCTETS:
            pieces.append(raw[start:stop])
            at = stop
        else:
            break
    if at > len(raw):
        raise UnreadableMessageError("it is cut short")
    return b"".join(pieces)


def _read_frame(raw: bytes, at: int) -> tuple[int, int, int]:
    """Returns a BER value's tag, start and end. A value of indefinite length runs to the end of the data."""
    tag, length = raw[at : at + 2].ljust(2, b"\0")
    start = at + 2
    if length == 0x80:
        return tag, start, len(raw)
    if length > 0x80:
        start += length - 0x80
        length = int.from_bytes(raw[at + 2 : start])
    return tag, start, start + length
