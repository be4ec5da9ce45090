"""Lists the ADRs whose status or date is in doubt, and the files among them that were not read."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from lore_pipelines.decisions.git.repository import TreeEntry
from lore_pipelines.decisions.parsers.adr_dates import parse_dates
from lore_pipelines.decisions.parsers.adr_index import AdrIndex
from lore_pipelines.decisions.parsers.adr_status import parse_status
from lore_pipelines.decisions.parsers.documents import Adr, is_status_menu, may_hold_adrs
from lore_pipelines.decisions.parsers.files import File
from lore_pipelines.decisions.parsers.markup import SUFFIXES
from lore_pipelines.decisions.parsers.paths import matches_kind
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.text.sentences import shorten

_OTHER_DOCUMENTS = (".doc", ".docx", ".odt", ".rtf", ".pages", ".pdf", ".html", ".htm", ".org", ".tex")
_NUMBERED = re.compile(r"(?i)(?:adr[-_ ]?)?0{0,9}[1-9]")
_USUAL = "Proposed, Accepted, Rejected, Deprecated or Superseded"


def list_doubts(adr_index: AdrIndex, tree: Iterable[TreeEntry], files: Iterable[File]) -> Iterator[Failure]:
    for record in adr_index.records:
        if doubt := _explain_status(record):
            yield Failure(record.name, doubt)
    read = {posixpath.splitext(file.path)[0] for file in files if file.document}
    for entry in tree:
        stem, suffix = posixpath.splitext(entry.path)
        if entry.size is not None and stem not in read and _is_named_as_adr(stem):
            if suffix.lower() in SUFFIXES:
                yield Failure(entry.path, "it is empty, an unfilled template or over 2 MB, so it is left out")
            elif suffix.lower() in _OTHER_DOCUMENTS:
                yield Failure(
                    entry.path, f"a {suffix} file is not read; if it is an ADR, save it as Markdown"
                )
    yield from (Failure(name, each.doubt) for name, each in parse_dates(adr_index).items() if each.doubt)


def _explain_status(record: Adr) -> str | None:
    """An ADR need not have a status, so only one with a heading or a field for it is in doubt."""
    if not any(part.heading for part in record.outline.select("status")) or parse_status(record):
        return None
    written = next(iter(record.outline.read("status")), "")
    if not written or is_status_menu(written):
        return f"no status is chosen, so it counts as in force; tick or write one of {_USUAL}"
    return f'its status "{shorten(written, 60)}" is unknown, so it counts as in force; put {_USUAL} before it'


def _is_named_as_adr(stem: str) -> bool:
    folder, name = posixpath.split(stem)
    is_filed = _NUMBERED.match(name) and matches_kind("records", posixpath.basename(folder))
    return bool(is_filed) and may_hold_adrs(f"{stem}.md", "")
