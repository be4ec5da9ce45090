"""Detects a part's type, by its bytes first, as senders label almost anything application/octet-stream."""

import re

from lore_pipelines.mail.parsers.mime import starts_like_mail

PDF = "application/pdf"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
XLS = "application/vnd.ms-excel"
MSG = "application/vnd.ms-outlook"
TNEF = "application/vnd.ms-tnef"
SMIME_TYPES = ("application/pkcs7-mime", "application/x-pkcs7-mime")
EML = "message/rfc822"
RTF = "application/rtf"
CALENDAR = "text/calendar"
ZIP_TYPES = ("application/zip", "application/x-zip-compressed")
CLOSED_ARCHIVES = {
    "application/vnd.rar": "rar",
    "application/x-7z-compressed": "7z",
    "application/gzip": "gzip",
    "application/x-tar": "tar",
}
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/tiff", "image/bmp")
"""The types that OCR reads."""
UNKNOWN = "application/octet-stream"

OLE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
TNEF_SIGNATURE = b"\x78\x9f\x3e\x22"

_SIGNATURES = (
    (rb"\x89PNG\r?\n", "image/png"),
    (rb"\xff\xd8\xff", "image/jpeg"),
    (rb"GIF8[79]a", "image/gif"),
    (rb"(?:\xef\xbb\xbf)?\s{0,1000}%PDF-", PDF),
    (rb"RIFF....WEBP", "image/webp"),
    (rb"II\*\0|MM\0\*", "image/tiff"),
    (rb"BM....\0\0\0\0", "image/bmp"),
    (rb"....ftyphei[cx]", "image/heic"),
    (rb"AC10\d\d\0", "image/vnd.dwg"),
    (rb"ISO-10303-21;", "model/step"),
    (re.escape(TNEF_SIGNATURE), TNEF),
    (rb"\{\\rtf", RTF),
    (rb"\x1f\x8b\x08", "application/gzip"),
    (rb"Rar!\x1a\x07", "application/vnd.rar"),
    (rb"7z\xbc\xaf\x27\x1c", "application/x-7z-compressed"),
    (rb".{257}ustar(?:\x0000|  \0)", "application/x-tar"),
)
_ANY_SIGNATURE = re.compile(b"|".join(b"(%s)" % signature for signature, _ in _SIGNATURES), re.DOTALL)
_IN_ZIP = ((b"word/document", DOCX), (b"xl/workbook", XLSX), (b"ppt/presentation", PPTX))
_IN_OLE = (
    ("__substg1.0_", MSG),
    ("WordDocument", "application/msword"),
    ("PowerPoint Document", "application/vnd.ms-powerpoint"),
    ("Workbook", XLS),
)
_BY_SUFFIX = {".csv": "text/csv", ".htm": "text/html", ".html": "text/html", ".ics": CALENDAR}
_GENERIC_TYPE = re.compile(r"octet-?stream|unknown|download|binary|/$|tnef")
_CALENDAR_START = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,100}BEGIN:VCALENDAR", re.IGNORECASE)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")


def detect_type(content: bytes, declared: str, filename: str) -> str:
    if (found := _ANY_SIGNATURE.match(content)) and found.lastindex:
        return _SIGNATURES[found.lastindex - 1][1]
    suffix = filename[filename.rfind(".") :].lower()
    if content.startswith(b"PK\x03\x04"):
        directory = _find_directory(content)
        known = next((kind for name, kind in _IN_ZIP if name in directory), None)
        is_believed = declared.startswith("application/vnd.") and suffix != ".zip"
        return known or (declared if is_believed else ZIP_TYPES[0])
    if content.startswith(OLE_SIGNATURE):
        return next((kind for name, kind in _IN_OLE if name.encode("utf-16-le") in content), declared)
    if _CALENDAR_START.match(content) and (filename or declared != "text/plain"):
        return CALENDAR
    if suffix == ".eml" and starts_like_mail(content):
        return EML
    # Windows labels CSV files as Excel's.
    if not (_GENERIC_TYPE.search(declared) or (declared == XLS and suffix == ".csv")):
        return declared
    is_text = content.startswith((b"\xff\xfe", b"\xfe\xff")) or not _CONTROL.search(content, 0, 8192)
    return _BY_SUFFIX.get(suffix, "text/plain") if content and is_text else UNKNOWN


def _find_directory(content: bytes) -> bytes:
    """Returns a zip file's own list of names, and not that of a workbook which it holds uncompressed."""
    end = content.rfind(b"PK\x05\x06")
    if end < 0:
        return content[content.find(b"PK\x01\x02") :]
    return content[max(0, end - int.from_bytes(content[end + 12 : end + 16], "little")) : end]
