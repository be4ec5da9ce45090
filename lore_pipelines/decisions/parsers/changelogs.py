"""Splits changelogs and release notes, in Markdown, reStructuredText or plain text, into releases."""

import re
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

from lore_pipelines.decisions.git.blame import blame_lines
from lore_pipelines.decisions.git.repository import Repository, TreeEntry
from lore_pipelines.decisions.parsers.paths import lies_in
from lore_pipelines.decisions.records import Release
from lore_pipelines.text.dates import MONTH_NAME, find_month
from lore_pipelines.text.decoder import decode_text

_LARGEST = 5_000_000
_NAME = r"(?:change[-_ ]?logs?|changes|news|history|releases|release[-_ ]?notes|relnotes|whats[-_]?new)"
_SUFFIX = r"(?:\.(?:md|markdown|rst|txt))?"
_NUMBER = r"\d+(?:\.\d+)+(?:[-+.]?(?:alpha|beta|rc|dev|pre|post|[ab])(?:[-.]?\d+)?(?![a-z]))*"
_PATH = re.compile(rf"(?:^|/){_NAME}(?:(?:[-_/](?:{_NAME}[-_])?)v?(?P<version>{_NUMBER}))?{_SUFFIX}$", re.I)
_VERSION = re.compile(
    rf"\W*(?:(?P<words>(?:[^\W\d][\w.@/-]*:? ++){{1,4}}?)\W*)??v?(?P<version>{_NUMBER}|unreleased\b)", re.I
)
_BARE_HEADING = re.compile(rf"(?:(?:version|release|changes in(?: version)?) )?v?{_NUMBER}(.*)", re.I)
_HASHES = re.compile(r"(#{1,6}) +(.*)")
_UNDERLINE = re.compile(r"([-=~^*+])\1{2,}\s*")
_LINK_TARGET = re.compile(r"(?<=\])\([^)]{0,1000}+\)|<[^>]{0,1000}+>")
_LINK_DEFINITION = re.compile(r"^\[[^\]\n]+\]: +\S+ *$\n?", re.M)
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>(?:19|20)\d\d)"
_DATES = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"{_YEAR}[-/.年](?P<month>\d\d?)[-/.月]{_DAY}",
        rf"\b{_DAY},? (?:of )?(?P<month>{MONTH_NAME})[.,]* {_YEAR}",
        rf"\b(?P<month>{MONTH_NAME})\.? {_DAY},? {_YEAR}",
    )
]


class _Heading(NamedTuple):
    start: int
    end: int
    """The number of the first line after it."""
    style: str
    """Its hashes or the character that underlines it. Empty for a bare line."""
    text: str


def read_releases(
    repository: Repository, blame_cache: Path, head: str, tree: Sequence[TreeEntry]
) -> list[Release]:
    files = [
        entry
        for entry in tree
        if _PATH.search(entry.path) and entry.size and entry.size <= _LARGEST
        if not (lies_in("foreign", entry.path) or lies_in("fixtures", entry.path))
    ]
    contents = repository.read_blobs([entry.blob for entry in files])
    releases = []
    for entry, content in zip(files, contents, strict=True):
        text = decode_text(content)
        parsed = parse_releases(entry.path, text)
        undated = {each.version for each in parsed if not each.date and each.version != "Unreleased"}
        lines = _locate_headings(text, undated)
        ranges = [(number, number) for number in lines.values()]
        blamed = blame_lines(repository, blame_cache, entry.path, ranges, head) if ranges else []
        days = {line.number: line.date for line in blamed}
        releases += [replace(each, date=each.date or days.get(lines.get(each.version, 0))) for each in parsed]
    return releases


def _locate_headings(text: str, versions: Set[str]) -> dict[str, int]:
    """Returns the line of each version's heading. The commit that wrote it dates an undated release."""
    headings = (
        _select_releases(list(_list_headings(text.replace("\r\n", "\n").split("\n")))) if versions else []
    )
    return {version: heading.start + 1 for heading, version in reversed(headings) if version in versions}


def parse_releases(path: str, text: str) -> list[Release]:
    """Returns a file's releases in its own order. A file that is named after a version is one release."""
    if (named := _PATH.search(path)) and named["version"]:
        return [Release(path, named["version"], None, "", text.strip())]
    lines = _LINK_DEFINITION.sub("", text.replace("\r\n", "\n")).split("\n")
    headings = _select_releases(list(_list_headings(lines)))
    releases: dict[str, Release] = {}
    ends = [*(heading.start for heading, _ in headings[1:]), len(lines)]
    for (heading, version), end in zip(headings, ends, strict=False):
        if not (body := "\n".join(lines[heading.end : end]).strip()):
            continue
        if earlier := releases.get(version):
            releases[version] = replace(earlier, text=f"{earlier.text}\n\n{body}")
        else:
            anchor = re.sub(r"[^\w -]", "", heading.text.lower()).replace(" ", "-")
            is_markdown = heading.style and path.lower().endswith((".md", ".markdown"))
            day = _find_date(heading.text)
            releases[version] = Release(path, version, day, anchor if is_markdown else "", body)
    return list(releases.values())


def _list_headings(lines: Sequence[str]) -> Iterator[_Heading]:
    is_code = False
    for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        is_code ^= line.startswith("```")
        if is_code or len(line) > 300:
            continue
        text = _LINK_TARGET.sub("", line).strip()
        if found := _HASHES.match(line):
            yield _Heading(number, number + 1, found[1], text.strip("# "))
        elif text and _UNDERLINE.fullmatch(below) and not line.startswith(("- ", "* ")):
            is_overlined = number > 0 and lines[number - 1] == below
            yield _Heading(number - is_overlined, number + 2, below[0], text)
        elif _is_bare_heading(line):
            yield _Heading(number, number + 1, "", text)


def _is_bare_heading(line: str) -> bool:
    """Tells whether a line has a version and at most a date. A wrapped sentence may begin with one too."""
    found = _BARE_HEADING.match(line)
    return bool(found and (not re.search(r"[^\W\d]", found[1]) or _find_date(line)))


def _select_releases(headings: Sequence[_Heading]) -> list[tuple[_Heading, str]]:
    """Returns the headings that name a release, each with its version."""
    named = [(heading, found) for heading in headings if (found := _VERSION.match(heading.text))]
    if any(heading.style for heading, _ in named):
        named = [(heading, found) for heading, found in named if heading.style]
    # "Drop Python 3.6" is a part of a release if the releases' own headings are of another level.
    styles = {heading.style for heading, found in named if not found["words"]}
    return [
        (heading, found["version"].capitalize() if found["version"].isalpha() else found["version"])
        for heading, found in named
        if not styles or heading.style in styles or re.search("(?i)version|release", found["words"])
    ]


def _find_date(heading: str) -> date | None:
    for pattern in _DATES:
        if found := pattern.search(heading):
            with suppress(ValueError):
                return date(int(found["year"]), find_month(found["month"]), int(found["day"]))
    return None
