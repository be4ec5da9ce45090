"""Limits on the size and nesting of a message, all far above real mail. docs/mail-sources.md lists them."""

MEGABYTE = 1024 * 1024

MESSAGE_BYTES = 256 * MEGABYTE
TOO_LARGE = f"it is larger than {MESSAGE_BYTES // MEGABYTE} MB"
HEADER_BYTES = 4 * MEGABYTE
PARTS = 5_000
PART_DEPTH = 100
MESSAGE_DEPTH = 20
HTML_DEPTH = 2_000
UNPACKED_BYTES = 128 * MEGABYTE
RTF_BYTES = 32 * MEGABYTE
GZIP_RATIO = 200
TEXT_CHARACTERS = 5_000_000
PDF_PAGES = 2_000
SHEET_CELLS = 20_000_000
CALENDAR_BYTES = 2 * MEGABYTE
ARCHIVE_MEMBERS = 5_000
ARCHIVE_DEPTH = 3
PICTURES = 20
"""How many pictures and scanned pages of one attachment are read, and how many images of one message."""
PICTURE_PIXELS = 80_000_000
