"""Tells the images that may carry a message, such as scans and screenshots, from logos and banners."""

import re
import struct

from lore_pipelines.mail.records import FileReference
from lore_pipelines.storage.files import Files

MIN_IMAGE_BYTES = 30_000

_DECORATION = re.compile(r"logo|signature|banner|(?<![a-z])icon|qrcode|签名|二维码", re.IGNORECASE)
_MIN_SIDE, _MIN_AREA, _MAX_ASPECT = 150, 80_000, 3.5
# Banners in signatures are made for a column of 600 pixels.
_MIN_STRIP_WIDTH, _MIN_STRIP_HEIGHT = 700, 30
_MIN_UNMEASURED_BYTES = 1_000
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def is_picture(image: FileReference, files: Files) -> bool:
    """Tells whether an image may carry the message, and is not a logo or a banner."""
    if is_decoration(image.filename):
        return False
    sides = _measure(files.get(image.sha256))
    return _is_page_like(*sides) if sides else image.size >= MIN_IMAGE_BYTES


def is_decoration(filename: str) -> bool:
    return bool(_DECORATION.search(filename))


def may_show_text(width: int, height: int) -> bool:
    """Tells whether an image is worth OCR: a picture, or a strip such as a screenshot of a table's row."""
    return _is_page_like(width, height) or (width >= _MIN_STRIP_WIDTH and height >= _MIN_STRIP_HEIGHT)


def may_be_worth_reading(content: bytes) -> bool:
    """Rules out small images without decoding them. Those that cannot be measured here are left to OCR."""
    sides = _measure(content)
    return may_show_text(*sides) if sides else len(content) >= _MIN_UNMEASURED_BYTES


def _is_page_like(width: int, height: int) -> bool:
    return min(width, height) >= _MIN_SIDE and width * height >= _MIN_AREA and width <= _MAX_ASPECT * height


def _measure(content: bytes) -> tuple[int, ...] | None:
    """Returns the width and height of a PNG, GIF or JPEG, or None for anything else."""
    try:
        if content.startswith(b"\x89PNG") and content[12:16] == b"IHDR":
            return struct.unpack_from(">II", content, 16)
        if content.startswith(b"GIF8"):
            return struct.unpack_from("<HH", content, 6)
        position = 2
        while content.startswith(b"\xff\xd8") and content[position] == 0xFF:
            marker, length = struct.unpack_from(">BH", content, position + 1)
            if marker in _JPEG_FRAMES:
                return struct.unpack_from(">HH", content, position + 5)[::-1]
            position += 2 + length
    except (struct.error, IndexError):
        pass
    return None
