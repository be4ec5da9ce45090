"""Reads the text in a picture with RapidOCR, which the optional extra `ocr` installs with its models."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

from lore_pipelines.errors import LoreError
from lore_pipelines.mail.message import UnreadableMessageError
from lore_pipelines.mail.parsers import limits

HOW_TO_INSTALL = (
    'Install the extra `ocr`: in Lore\'s folder, run `uv tool install --reinstall ".[ocr,pst]"`, or '
    "`uv sync --inexact --extra ocr` if you run Lore from there. Then run `lore sync`."
)

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP")
_PIXELS, _LONGEST_SIDE = 3_000_000, 8_000
"""A larger picture is scaled down to this size, which is about that of an A4 page at 175 dpi."""
_SURE, _LEGIBLE = 0.9, 0.6

Picture = Any
"""An image of Pillow's, which is installed only with the extra."""


class OcrError(LoreError):
    """OCR is installed but cannot start."""


@dataclass(frozen=True)
class _Line:
    text: str
    score: float
    left: float
    middle: float
    width: float
    height: float
    slope: float


@cache
def is_installed() -> bool:
    """Looks for the package without importing it."""
    return find_spec("rapidocr") is not None


@cache
def load_engine() -> Any:
    try:
        import rapidocr

        # Given the paths of the models in its package, the library never downloads any.
        folder = Path(rapidocr.__file__).with_name("models")
        models = {
            f"{step}.model_path": str(max(folder.glob(f"*_{step.lower()}*.onnx"))) for step in ("Det", "Rec")
        }
        options = {
            "Global.log_level": "critical",
            "Global.use_cls": False,
            "Global.text_score": 0.0,
            "Global.max_side_len": _LONGEST_SIDE,
            "Det.limit_side_len": 320,
            # Months are archived in parallel already.
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        }
        return rapidocr.RapidOCR(params=models | options)
    except (ImportError, OSError, ValueError) as error:
        raise OcrError(f"OCR cannot start: {error}", "Install the extra `ocr` again.") from error


def open_pictures(content: bytes) -> Iterator[tuple[int | None, Picture]]:
    """Yields an image, or each page of a TIFF with its number. None is decoded until it is used."""
    load_engine()
    from PIL import Image, UnidentifiedImageError

    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(content), formats=_FORMATS)
    except UnidentifiedImageError as error:
        raise UnreadableMessageError("the picture is damaged") from error
    has_pages = image.format == "TIFF" and getattr(image, "is_animated", False)
    for number in range(getattr(image, "n_frames", 1) if has_pages else 1):
        image.seek(number)
        if image.width * image.height > limits.PICTURE_PIXELS:
            raise UnreadableMessageError(f"it has more than {limits.PICTURE_PIXELS:,} pixels")
        yield number + 1 if has_pages else None, image


def find_scale(width: float, height: float) -> float:
    """Returns the factor that brings a picture to the largest size that is read."""
    return float(min((_PIXELS / (width * height)) ** 0.5, _LONGEST_SIDE / max(width, height)))


def read_picture(picture: Picture) -> str:
    """Returns a picture's text, one row to a line. A page that lies on its side or head is turned."""
    upright = _flatten(picture)
    lines = _find_lines(upright)
    if not lines:
        return ""
    if sum(line.height > 1.5 * line.width for line in lines) > len(lines) / 2:
        lines = _find_lines(upright := upright.rotate(90, expand=True))
    if _rate(lines) < _SURE:
        lines = max(lines, _find_lines(upright.rotate(180)), key=_rate)
    return _join_rows([line for line in lines if line.score >= _LEGIBLE])


def _flatten(picture: Picture) -> Picture:
    """Returns the picture as a viewer shows it on a white page, and no larger than is read."""
    from PIL import Image, ImageOps

    shown = ImageOps.exif_transpose(picture)
    shown = shown.convert("RGBA" if shown.has_transparency_data else "RGB")
    if (scale := find_scale(*shown.size)) < 1:
        shown = shown.resize([max(1, int(side * scale)) for side in shown.size])
    page = Image.new("RGB", shown.size, "white")
    page.paste(shown, mask=shown if shown.mode == "RGBA" else None)
    return page


def _find_lines(picture: Picture) -> list[_Line]:
    found = load_engine()(picture)
    if not getattr(found, "txts", None):
        return []
    lines = []
    for text, score, corners in zip(found.txts, found.scores, found.boxes.tolist(), strict=True):
        (left, top), (right, top_right), _, (_, bottom) = corners
        width = max(right - left, 1)
        lines.append(
            _Line(text, score, left, (top + bottom) / 2, width, bottom - top, (top_right - top) / width)
        )
    return lines


def _rate(lines: list[_Line]) -> float:
    """Returns the engine's confidence, in which long lines count more."""
    return sum(line.score * line.width for line in lines) / sum(line.width for line in lines) if lines else 0


def _join_rows(lines: list[_Line]) -> str:
    """Joins the pieces at one height with tabs, so that a table's row stays together on a tilted page too."""
    if not lines:
        return ""
    slope = median(line.slope for line in sorted(lines, key=lambda line: -line.width)[:5])

    def level(line: _Line) -> float:
        return line.middle - slope * line.left

    rows: list[list[_Line]] = []
    for line in sorted(lines, key=level):
        if not rows or level(line) - level(rows[-1][0]) > min(line.height, rows[-1][0].height) / 2:
            rows.append([])
        rows[-1].append(line)
    return "\n".join("\t".join(each.text for each in sorted(row, key=lambda each: each.left)) for row in rows)
