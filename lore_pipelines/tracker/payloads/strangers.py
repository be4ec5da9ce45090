"""Says what a file in an export is, if it holds no issues."""

import re

from lore_pipelines.text.decoder import decode_text
from lore_pipelines.text.spreadsheets import WORKBOOK_SIGNATURES
from lore_pipelines.tracker.drafts import NotAnExportError

_HEAD_BYTES = 4096
_WEB_PAGE = re.compile(r"(?i)<(?:!doctype html|html|head|body|table)\b")
_PAGE_TITLE = re.compile(r"(?i)<(?:title|h1)>([^<]{1,200})<")
_SERVER_MESSAGE = re.compile(r'"(?:message|error|errorMessages)": ?\[? ?"([^"]{1,200})"')
_HEADINGS = "Summary and Issue key, Issue id or Bug ID"


class StrangeFileError(NotAnExportError):
    def __init__(self, name: str, reason: str = "") -> None:
        super().__init__(name)
        self.name, self.reason = name, reason
        self.message = f"{self.message}. {reason}"
        self.args = (self.message,)


def explain_content(content: bytes) -> str:
    if content.startswith(WORKBOOK_SIGNATURES):
        return f"No sheet has a header with {_HEADINGS}"
    head = decode_text(content[:_HEAD_BYTES]).lstrip("\ufeff").strip()
    text = " ".join(head.split())
    if not text:
        return "It is empty. Export it again"
    if "\0" in text or text.startswith("%PDF"):
        return "It is not text. Export the issues as CSV or JSON"
    if text.startswith("<") and _WEB_PAGE.search(text):
        title = f' ("{_shorten(found[1])}")' if (found := _PAGE_TITLE.search(text)) else ""
        return f"It is a web page{title}, perhaps an error or a sign-in page. Export the issues again as CSV"
    if text.startswith("<"):
        return "It is XML. Export the issues as CSV"
    if not text.startswith(("{", "[")):
        return (
            f'It has no header with {_HEADINGS}: it begins "'
            f'{_shorten(head.splitlines()[0])}". If it holds issues, export it in English, with those columns'
        )
    if '"fields"' in text or '"bugs"' in text:
        return "It is JSON from Jira or Bugzilla. Export the issues as CSV"
    if len(content) < _HEAD_BYTES and (found := _SERVER_MESSAGE.search(text)):
        return f'It is a message from the server ("{_shorten(found[1])}"). Export the issues again'
    return "It is JSON, but no object in it has an issue's number and title"


def _shorten(text: str) -> str:
    return "".join(filter(str.isprintable, text.strip().replace("\t", " ")[:80]))
