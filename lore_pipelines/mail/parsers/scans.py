"""Reads PDF files and images. Pictures, and pages without a text layer, go to OCR if it is installed."""

from collections.abc import Iterator
from typing import Any

from lore_pipelines.mail.message import UnreadableMessageError
from lore_pipelines.mail.parsers import ocr
from lore_pipelines.mail.parsers.extracts import Cost, Piece, Tally, TextKind
from lore_pipelines.mail.pictures import may_show_text

_STAMP_LENGTH = 80
"""A scanned page may have this much real text, such as the scanner's name or a page number."""


def read_image(content: bytes, tally: Tally) -> Iterator[Piece]:
    if not ocr.is_installed():
        tally.needs_ocr = True
        return
    for page, picture in ocr.open_pictures(content):
        if may_show_text(*picture.size):
            tally.spend(Cost.PICTURES)
            yield Piece(ocr.read_picture(picture), page, TextKind.PICTURE)


def read_pdf(content: bytes, tally: Tally) -> Iterator[Piece]:
    """Yields the pages in order. A scanned page that cannot be read is reported after the other pages."""
    import pypdfium2

    failure: Exception | None = None
    has_text = has_unread_scans = False
    with pypdfium2.PdfDocument(content) as document:
        tally.spend(Cost.PAGES, len(document))
        for number, page in enumerate(document, 1):
            # PDFium marks a hyphen at the end of a line this way.
            text = page.get_textpage().get_text_range().replace("\ufffe", "-").replace("\x02", "-").strip()
            piece = Piece(text, number)
            if not _is_scanned(page, text):
                has_text |= bool(text)
            elif not ocr.is_installed():
                tally.needs_ocr = has_unread_scans = True
            else:
                try:
                    piece = _read_scan(page, number, tally) or piece
                except (UnreadableMessageError, ocr.OcrError) as error:
                    failure = error
            yield piece
            page.close()
    if failure:
        raise failure
    if has_unread_scans and not has_text:
        raise UnreadableMessageError("it is a scan, and the extra `ocr` is not installed")


def _is_scanned(page: Any, text: str) -> bool:
    """Tells whether a page shows something but has no text, or is mostly a picture with a stamp on it."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    if not text:
        return next(page.get_objects(), None) is not None
    if len(text) > _STAMP_LENGTH:
        return False
    boxes = (image.get_bounds() for image in page.get_objects([FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area > page.get_width() * page.get_height() / 4)


def _read_scan(page: Any, number: int, tally: Tally) -> Piece | None:
    tally.spend(Cost.PICTURES)
    ocr.load_engine()
    text = ocr.read_picture(page.render(scale=ocr.find_scale(*page.get_size())).to_pil())
    return Piece(text, number, TextKind.PICTURE) if text else None
