"""Answers a request with a file to save."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from fastapi import Request, Response

from lore_pipelines.text.characters import to_file_name
from lore_pipelines.text.workbooks import MEDIA_TYPE, Worksheet, write_workbook
from lore_pipelines.web.exports.audience import Audience
from lore_pipelines.web.renderer import read_language

_MAX_NAME = 80


def read_audience(request: Request) -> Audience:
    return Audience(read_language(request), str(request.base_url).rstrip("/"))


def offer_file(content: bytes, media_type: str, name: str, ending: str) -> Response:
    """`name` may be any text. It is made safe for the header, and for the file systems of Windows."""
    name = " ".join(to_file_name(name.strip(". "), " ").replace("%", " ").split())[:_MAX_NAME].strip(". ")
    plain = "-".join(re.findall(r"[A-Za-z0-9]+", name)) or "Lore"
    encoded = quote(name or plain, safe="", errors="replace")
    disposition = f"attachment; filename=\"{plain}.{ending}\"; filename*=UTF-8''{encoded}.{ending}"
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})


def offer_workbook(sheets: Iterable[Worksheet], audience: Audience, name: str) -> Response:
    return offer_file(write_workbook(sheets, audience.language.translate).content, MEDIA_TYPE, name, "xlsx")
