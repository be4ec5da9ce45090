"""Resolves the ways in which a text refers to a decision record."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from urllib.parse import unquote

from lore_pipelines.decisions.parsers.blocks import LINK
from lore_pipelines.decisions.parsers.claims import ADR_NUMBER, Reference
from lore_pipelines.decisions.parsers.documents import DATE, Record, get_stem, to_slug
from lore_pipelines.decisions.parsers.markup import SUFFIXES
from lore_pipelines.decisions.parsers.messages import are_alike
from lore_pipelines.decisions.parsers.paths import Paths, lies_in

_FILE_NAME = re.compile(r"(?<![\w/.-])(?:[\w.-]+/)*(?:[A-Za-z]+-)*\d+[-_][A-Za-z][\w.-]*\w")
_BARE_NUMBER = re.compile(r"(?<![\w./-])#?(\d{1,4})(?![\w/-]|\.\d)")
_COUNT = r"(?<![\w#])[1-9]\d* (?!and|in|on|for|only)[a-z]"


class Shelf:
    """A repository's records, and the ways in which one can be referred to."""

    def __init__(self, records: Sequence[Record], paths: Paths) -> None:
        self.records, self.paths = records, paths
        self._named: dict[str | int, list[Record]] = defaultdict(list)
        for record in records:
            stems = [record.anchor] if record.anchor else map(get_stem, paths.lineage[record.path].paths)
            for name in {*map(to_slug, stems), to_slug(record.title), record.number, record.label}:
                if name is not None:
                    self._named[name].append(record)

    @cached_property
    def _places(self) -> tuple[str, ...]:
        beside = (posixpath.dirname(r.path) + "/" for r in self.records if lies_in("records", r.path))
        return tuple({*beside, *(record.path for record in self.records)})

    def holds(self, path: str) -> bool:
        """Whether the path is a record, a picture beside one or a folder of them, and so is not code."""
        return path.startswith(self._places) or (
            path.endswith("/") and any(place.startswith(path) for place in self._places)
        )

    def make_key(self, record: Record) -> str:
        return f"doc:{self.paths.lineage[record.path].origin}{record.name.removeprefix(record.path)}"

    def look_up(self, name: str | int, near: str = "") -> str | None:
        """The key of the record with a name or number. Of several, the one nearest to a path, if one is."""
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
        """With `bare`, a number or a title alone is enough, as it is in a record's status."""
        found = [(link, self._follow(link[1], link[2], near)) for link in LINK.finditer(block)]
        found += [(url, self._follow("", url[0], near)) for url in re.finditer(r"https?://[^\s)>]*\w", block)]
        found += [
            (name, self._follow("", name[0], near))
            for name in _FILE_NAME.finditer(block)
            if self._follow("", name[0], near)
        ]
        found += [(n, self.look_up(int(n[1]), near)) for n in ADR_NUMBER.finditer(block)]
        found += [
            (q, key)
            for q in re.finditer(r'["“《]([^"”》]{8,})["”》]', block)
            if (key := self.look_up(to_slug(q[1]), near))
        ]
        # A log may have labels of its own, such as D-12.
        found += [
            (label, self.look_up(to_slug(label[0]), near))
            for label in re.finditer(r"\b[A-Z]{1,5}-?\d{1,4}\b", block)
        ]
        if bare:
            found += [
                (day, None)
                for day in re.finditer(
                    rf"{DATE.pattern}|(?i:pr|issue|section|§|version|phase) ?#?\d+"
                    rf"|\d+ [A-Z][a-z]+ \d{{4}}|[A-Z][a-z]+ \d+, \d{{4}}|{_COUNT}",
                    block,
                )
            ]
            found += [(n, self.look_up(int(n[1]), near)) for n in _BARE_NUMBER.finditer(block)]
            found += [
                (t, self.look_up(to_slug(t[0]), near))
                for t in re.finditer(r"(?:(?<=by )|(?<=edes )|(?<=: ))[^:]+$", block)
            ]
        taken: list[Reference] = []
        for match, key in found:
            if all(match.end() <= other.start or other.end <= match.start() for other in taken):
                taken.append(Reference(match.start(), match.end(), key or ""))
        return sorted((reference for reference in taken if reference.target), key=lambda r: r.start)

    def _follow(self, text: str, target: str, near: str) -> str | None:
        path, _, anchor = unquote(target).partition("#")
        stem = (
            get_stem(path)
            if path.lower().endswith(SUFFIXES)
            else re.split("[/:]", path.rstrip("/"))[-1].removesuffix(".html")
        )
        is_remote = "://" in path
        place = (
            near
            if is_remote or not path
            else posixpath.normpath(posixpath.join(posixpath.dirname(near), path))
        )
        key = self.look_up(to_slug(stem), place) or self.look_up(to_slug(anchor), place)
        # A number in a link to somewhere else is another project's.
        if key or is_remote:
            return key
        # Records get renumbered and links to them do not, so a link's words are surer than its number.
        alike = [
            r
            for r in self.records
            if posixpath.dirname(r.path) == posixpath.dirname(place)
            and are_alike(_drop_number(stem), _drop_number(get_stem(r.path)))
        ]
        if len(alike) == 1 and re.search(r"\d", stem):
            return self.make_key(alike[0])
        number = (
            ADR_NUMBER.search(text)
            or re.match(r"#?(\d{1,4})(?:[.:]|$)", text)
            or re.search(r"adrs?/(\d+)/?$", path)
        )
        return self.look_up(int(number[1]), place) if number else self.look_up(to_slug(text), place)


def _drop_number(stem: str) -> str:
    return re.sub(r"^\D{0,12}\d[\d_-]*", "", stem)
