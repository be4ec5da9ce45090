"""Finds references to ADRs in a text, by link, file name, number or title."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from urllib.parse import unquote

from lore_pipelines.decisions.parsers.blocks import LINK
from lore_pipelines.decisions.parsers.claims import ADR_NUMBER, Reference, drop_overlaps
from lore_pipelines.decisions.parsers.documents import DATE, Adr, get_stem, to_slug
from lore_pipelines.decisions.parsers.markup import SUFFIXES
from lore_pipelines.decisions.parsers.messages import are_alike
from lore_pipelines.decisions.parsers.paths import PathResolver, lies_in

_FILE_NAME = re.compile(r"(?<![\w/.-])(?:[\w.-]+/)*(?:[A-Za-z]+-)*\d+[-_][A-Za-z][\w.-]*\w")
_BARE_NUMBER = re.compile(r"(?<![\w./-])#?(\d{1,4})(?![\w/-]|\.\d)")
_BARE_TITLE = re.compile(r"(?:(?<=by )|(?<=edes )|(?<=: ))[^:]+$")
_URL = re.compile(r"https?://[^\s)>]*\w")
_QUOTED = re.compile(r'["“《]([^"”》]{8,1000}+)["”》]')
# A decision log may have labels of its own, such as D-12.
_LOG_LABEL = re.compile(r"\b[A-Z]{1,5}-?\d{1,4}\b")
# Dates, counts and the numbers of other things.
_OTHER_NUMBER = re.compile(
    rf"{DATE.pattern}|(?i:pr|issue|section|§|version|phase) ?#?\d+|(?<!\d)\d++ [A-Z][a-z]+ \d{{4}}"
    r"|[A-Z][a-z]+ \d+, \d{4}|(?<![\w#])[1-9]\d* (?!and|in|on|for|only)[a-z]"
)


class AdrIndex:
    """A repository's ADRs, indexed by each name and number that a text can use for them."""

    def __init__(self, records: Sequence[Adr], paths: PathResolver) -> None:
        self.records, self.paths = records, paths
        self._named: dict[str | int, list[Adr]] = defaultdict(list)
        for record in records:
            stems = [record.anchor] if record.anchor else map(get_stem, paths.lineage[record.path].paths)
            for name in {*map(to_slug, stems), to_slug(record.title), record.number, record.label}:
                if name is not None:
                    self._named[name].append(record)

    @cached_property
    def _adr_paths(self) -> tuple[str, ...]:
        beside = (posixpath.dirname(r.path) + "/" for r in self.records if lies_in("records", r.path))
        return tuple({*beside, *(record.path for record in self.records)})

    def is_adr_path(self, path: str) -> bool:
        """Tells whether the path is an ADR, a file beside ADRs or a folder of ADRs, and so is not code."""
        is_above = path.endswith("/") and any(each.startswith(path) for each in self._adr_paths)
        return is_above or path.startswith(self._adr_paths)

    def make_key(self, record: Adr) -> str:
        return f"doc:{self.paths.lineage[record.path].origin}{record.name.removeprefix(record.path)}"

    def look_up(self, name: str | int, near: str = "") -> str | None:
        """Returns the key of the ADR with this name or number that is closest to `near`, unless two tie."""
        ranked = sorted(
            (
                -len(posixpath.commonprefix([near.split("/"), record.path.split("/")])),
                record.path.count("/"),
                self.make_key(record),
            )
            for record in self._named.get(name, ())
        )
        return ranked[0][2] if ranked and (len(ranked) == 1 or ranked[0][:2] != ranked[1][:2]) else None

    def find_references(self, near: str, block: str, *, bare: bool = False) -> list[Reference]:
        """Returns the references in a block. With `bare`, a number or title alone counts, as in a status."""
        found = [(link, self._resolve_link(link[1], link[2], near)) for link in LINK.finditer(block)]
        found += [(url, self._resolve_link("", url[0], near)) for url in _URL.finditer(block)]
        found += [(m, key) for m in _FILE_NAME.finditer(block) if (key := self._resolve_link("", m[0], near))]
        found += [(m, self.look_up(int(m[1]), near)) for m in ADR_NUMBER.finditer(block)]
        found += [(m, key) for m in _QUOTED.finditer(block) if (key := self.look_up(to_slug(m[1]), near))]
        found += [(m, self.look_up(to_slug(m[0]), near)) for m in _LOG_LABEL.finditer(block)]
        if bare:
            found += [(m, None) for m in _OTHER_NUMBER.finditer(block)]
            found += [(m, self.look_up(int(m[1]), near)) for m in _BARE_NUMBER.finditer(block)]
            titles = _BARE_TITLE.finditer(block, block.rfind(":") + 1)
            found += [(m, self.look_up(to_slug(m[0]), near)) for m in titles]
        # A match that names no ADR still hides the later matches that overlap it.
        references = drop_overlaps(Reference(*match.span(), key or "") for match, key in found)
        return [reference for reference in references if reference.target]

    def _resolve_link(self, text: str, target: str, near: str) -> str | None:
        path, _, anchor = unquote(target).partition("#")
        last_part = re.split("[/:]", path.rstrip("/"))[-1].removesuffix(".html")
        stem = get_stem(path) if path.lower().endswith(SUFFIXES) else last_part
        is_remote = "://" in path
        linked_path = near
        if path and not is_remote:
            linked_path = posixpath.normpath(posixpath.join(posixpath.dirname(near), path))
        key = self.look_up(to_slug(stem), linked_path) or self.look_up(to_slug(anchor), linked_path)
        # A number in a link to another site belongs to another project.
        if key or is_remote:
            return key
        # Links are seldom updated when ADRs are renumbered, so a link's words are safer than its number.
        siblings = (r for r in self.records if posixpath.dirname(r.path) == posixpath.dirname(linked_path))
        alike = [r for r in siblings if are_alike(_drop_number(stem), _drop_number(get_stem(r.path)))]
        if len(alike) == 1 and re.search(r"\d", stem):
            return self.make_key(alike[0])
        in_text = ADR_NUMBER.search(text) or re.match(r"#?(\d{1,4})(?:[.:]|$)", text)
        number = in_text or re.search(r"adrs?/(\d+)/?$", path)
        return (
            self.look_up(int(number[1]), linked_path) if number else self.look_up(to_slug(text), linked_path)
        )


def _drop_number(stem: str) -> str:
    return re.sub(r"^\D{0,12}\d[\d_-]*", "", stem)
