"""Recognises ADRs and decision logs among other documents, templates and fixtures, and parses them."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePosixPath

from lore_pipelines.decisions.parsers.blocks import Block, Section, flatten_blocks, group_items
from lore_pipelines.decisions.parsers.keywords import classify, compile_group
from lore_pipelines.decisions.parsers.markdown import to_plain
from lore_pipelines.decisions.parsers.markup import SUFFIXES, parse_sections
from lore_pipelines.decisions.parsers.outline import Outline, OutlinePart, find_role, make_outline
from lore_pipelines.decisions.parsers.paths import lies_in, matches_kind
from lore_pipelines.decisions.parsers.rationale import match_y_statement
from lore_pipelines.text.sentences import shorten, split_sentences

DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-/.年]?\s?(\d\d|\d(?=\D))[-/.月]?\s?(\d\d?)(?!\d)日?")
LABEL = re.compile(
    r"\[?(?:(?:[A-Z]+[-_])*[A-Z]{1,8}[ _#-]{0,2}(?:[A-Z]+-)?|(?i:decision|adr)[ _#-]*"
    r"|决策\s*)?(\d{1,4})(?:\]|\s*[.:：、)–—-](?!\d)|\s|$)[\s:–—-]*"
)

_NUMBERED = re.compile(r"(?:[a-z]++[-_]?){0,4}?(\d+)(?:[-_. ]|$|[^\x00-\x7f])", re.I)
_FRONT_PAGE = re.compile(
    r"_?(?:readme|index|toc|summary|contents|contributing|nav)(?:[._-]\w{2}(?:[_-]\w+)?)?", re.I
)
_TEMPLATE = re.compile(
    r"(?:[\W\d_]|m?adr|odh|x|n|yyyy|mm|dd|decision|record|architecture)*(?:template|skeleton|example|sample|模[板版])"
    r"(?:[\W\d_]|m?adr|bare|minimal|short|long|full|en|zh|cn)*|(?>.*?(?:xxx|nnn|yyyy)).*",
    re.I,
)
_PLACEHOLDER = re.compile(
    r"[\[{<].*[\]}>]|(?:short |adr |decision )?title(?: of .*| here)?"
    r"|(?>.*?\{\{).*|(?:决策)?标题|(?>.*?\b(?:N{3,}|X{3,})\b).*",
    re.I,
)
_LOG = re.compile(
    r"(?:(?:architectur(?:e|al)|design|technical|tech|key|project)[-_ ]?)?"
    r"(?:decisions?(?:[-_ ]?(?:log|records?))?|adrs?)|\D*[决決]策(?:记录|日志)?",
    re.I,
)
_CHAPTER = re.compile(
    r"(?i)(?:(?:key|design|architectur\w+|technical) )+decisions"
    r"|decision log|decisions|(?:关键|架构|设计|技术)+决策(?:记录)?"
)
_GENERIC_TITLE = re.compile(
    r"(?i)(?:^|^[\w ]+ - )(?:adr|(?:architectur\w+ )?decision(?: record)?)\s*(?:[:：–—-]\s*|$)"
)
_SELF_NAMED = re.compile(
    r"(?i)\[?(?:adr|(?:architectur\w+ )?decision record|(?:架构)?决策记录)[ _#-]*[\d:：]"
)
_MARKED = re.compile(
    r"(?i)(?:(?<!\s)\s++)?[(\[（]((?:super[sc]eded|deprecated|已?被|已废弃)[^)\]）]{0,1000}+)[)\]）]$"
    r"|^\[(super[sc]eded|deprecated|已废弃)\]\s*"
)
_HINT = re.compile(r"decision|decided|[决決][策定]", re.I)
_GENERATED = ".planning/decisions/"


@dataclass(frozen=True)
class Adr:
    """An architecture decision record: a whole file, or one entry of a decision log."""

    path: str
    anchor: str
    """The entry's name within a decision log. Empty for an ADR that has its own file."""
    number: int | None
    title: str
    outline: Outline
    label: str | None = None
    """The label by which Sphinx's `:ref:` refers to the ADR."""

    @property
    def name(self) -> str:
        return f"{self.path}#{self.anchor}" if self.anchor else self.path


def get_stem(path: str) -> str:
    """Returns the file name without its suffix, or the folder's name for a path like `0007-x/README.md`."""
    file = PurePosixPath(path)
    in_own_folder = _FRONT_PAGE.fullmatch(file.stem) and _NUMBERED.match(file.parent.name)
    return file.parent.name if in_own_folder else file.stem


def to_slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower()).strip("-")


def may_hold_adrs(path: str, text: str) -> bool:
    """Tells cheaply whether a file is worth parsing. It accepts every file that contains an ADR."""
    if not path.lower().endswith(SUFFIXES) or lies_in("foreign", path) or _GENERATED in path:
        return False
    folders = path.split("/")[:-1]
    adr_folder = next(
        (n for n, folder in enumerate(folders) if matches_kind("records", folder)), len(folders)
    )
    # Inside the ADR folder, a name such as "testing" is a category and does not mean test data.
    below = [
        folder for folder in folders[adr_folder:] if re.search("(?i)template|example|fixture|模板", folder)
    ]
    if any(matches_kind("specimens", folder) for folder in [*folders[:adr_folder], *below]):
        return False
    is_hinted = adr_folder < len(folders) or _HINT.search(path) or _HINT.search(text) or "adr" in path.lower()
    is_generated = "<!-- Written by Lore" in text[:99]
    return bool(is_hinted) and not is_generated and not _TEMPLATE.fullmatch(get_stem(path))


def is_index(path: str) -> bool:
    """Tells whether the file lists ADRs. Such a list may be the only place that calls one superseded."""
    stem = get_stem(path)
    return lies_in("records", path) and bool(_FRONT_PAGE.fullmatch(stem) or _LOG.fullmatch(stem))


def is_translation(path: str, others: Container[str]) -> bool:
    """Tells whether the file translates another, as `0001-x.zh-CN.md` does `0001-x.md`."""
    original = re.sub(r"[._-](?:zh|en|cn|ja|ko|de|fr|es|ru)(?:[-_][A-Za-z]{2,4})?(?=\.\w+$)", "", path)
    return original != path and original in others


def parse_adrs(path: str, text: str) -> list[Adr]:
    sections, stem = parse_sections(path, text), get_stem(path)
    outline = make_outline(sections)
    if _LOG.fullmatch(stem):
        # A file named like a log, but with an ADR's headings at the top level, is an article about ADRs.
        level = min((section.level for section in sections[2:]), default=0)
        roles = {find_role(s.heading) for s in sections if s.level == level and len(s.heading) < 15}
        return [] if {"context", "decision"} <= roles else list(_parse_log(path, sections))
    if _FRONT_PAGE.fullmatch(stem) or not _is_adr(path, outline):
        return list(_parse_chapter(path, sections))
    day = DATE.match(stem)
    numbered = re.match(r"[-_](\d+)[-_]", stem[day.end() :]) if day else _NUMBERED.match(stem)
    title, status = _split_status(re.sub(r"^[\w ]+ - (?=[\w-]*ADR-)", "", outline.title))
    outline = Outline(title, [*outline.parts, OutlinePart("status", "", blocks=[Block(status)])])
    label = LABEL.match(title)
    number = int(found[1]) if (found := numbered or label) else None
    if label and (int(label[1]) == number or label[0].strip()[-1] in ".:："):
        rest = title[label.end() :]
        title = rest if rest or title.upper().startswith("ADR") else title
    is_filed = bool(number and numbered) or (number != 0 and lies_in("records", path))
    if _is_template(title, outline, is_filed=is_filed):
        return []
    title = _GENERIC_TITLE.sub("", title) or re.sub(r"[-_]", " ", re.sub(r"^[A-Za-z-]*\d[\d\W_]*", "", stem))
    title = title[:1].upper() + title[1:] if title.islower() else title or stem
    target = re.match(r"\s*\.\. _(.+):\n", text)
    return [Adr(path, "", number, title, outline, to_slug(target[1]) if target else None)]


def _split_status(title: str) -> tuple[str, str]:
    """Splits a title into its own words and those of a mark such as "(superseded by ADR 5)"."""
    marked = _MARKED.search(title)
    return _MARKED.sub("", title), marked[1] or marked[2] if marked else ""


def _is_adr(path: str, outline: Outline) -> bool:
    stem = get_stem(path)
    prose = " ".join(outline.read(None, "proposal", "context"))
    decides = outline.has("decision") or bool(match_y_statement(prose))
    has_status = bool(classify("statuses", " ".join(outline.read("status")[:2])))
    has_context = outline.has("context")
    is_numbered = bool(re.match(r"(?i)(?:[a-z]+[-_])*(?:m?adr[-_ ]?(?:[a-z]+-)?)?\d", stem))
    is_labelled = bool(re.match(r"(?i)(?:\w+-)?adr[ _#-]*\d", stem) or _SELF_NAMED.match(outline.title))
    if lies_in("records", path):
        has_text = any(part.texts for part in outline.parts)
        return decides or (outline.has("status") and has_context) or (is_numbered and has_text)
    if is_labelled:
        return decides or any(map(outline.has, ("status", "context", "consequences")))
    return decides and (has_status + has_context + is_numbered > 1 or not outline.has("decision"))


def is_status_menu(status: str) -> bool:
    """Tells whether a status is a template's list of the statuses to choose from."""
    offered = sum(bool(pattern.search(status)) for pattern in compile_group("statuses").values())
    return offered > 2 and bool(re.search(r"[|/]|\bor\b", status))


def _is_template(title: str, outline: Outline, *, is_filed: bool = False) -> bool:
    """Tells whether this is an unfilled template. An ADR that is filed with others may keep some blanks."""
    has_blanks = any(map(is_status_menu, outline.read("status")[:1])) or any(
        re.fullmatch(r"\W*(?:DATE\w*|(?i:yyyy).*)\W*", day) for day in outline.read("date")
    )
    return bool(_PLACEHOLDER.fullmatch(title) or _TEMPLATE.fullmatch(title)) or (has_blanks and not is_filed)


def _parse_chapter(path: str, sections: Sequence[Section]) -> Iterator[Adr]:
    """Yields the entries of a chapter such as "Design decisions" in a README or a design document."""
    is_overview = re.search(r"(?i)architecture|design|readme|架构|设计", PurePosixPath(path).stem)
    if not is_overview or lies_in("records", path):
        return
    for start, section in enumerate(sections):
        if _CHAPTER.fullmatch(re.sub(r"^[\W\d]+", "", to_plain(section.heading))):
            yield from _parse_log(path, _take_section(sections, start))


def _take_section(sections: Sequence[Section], start: int) -> Sequence[Section]:
    later = (n for n in range(start + 1, len(sections)) if sections[n].level <= sections[start].level)
    return sections[start : next(later, len(sections))]


def _parse_log(path: str, sections: Sequence[Section]) -> Iterator[Adr]:
    """Yields a log's entries: the innermost sections, or list items and table rows if there are none."""
    guide = re.compile(
        r"(?i)\W*(?:template|format|how to|index|(?:table of )?contents|about"
        r"|overview|introduction|references|see also|模板|目录)\b"
        r"|\D*\b(?:adrs|decision records)\W*$|(?:what|when|why|how|writing|creating)\b\D*\badr\W*$"
    )
    entries: list[Sequence[Section]] = []
    headed = [n for n, section in enumerate(sections) if section.heading]
    is_titled = sum(sections[n].level <= sections[headed[0]].level for n in headed) == 1
    start = headed[0] + is_titled if headed else len(sections)
    while start < len(sections):
        entry = _take_section(sections, start)
        inner = [section for section in entry[1:] if section.level == entry[1].level]
        is_group = inner and not any(find_role(section.heading) for section in inner)
        if not is_group and not guide.match(entry[0].heading):
            entries.append(entry)
        start += 1 if is_group and not guide.match(entry[0].heading) else len(entry)
    if not entries:
        entries = [[entry] for section in sections for entry in _list_item_entries(section)]
    anchors: Counter[str] = Counter()
    for entry in entries:
        heading = to_plain(entry[0].heading)
        day = DATE.search(heading)
        title = DATE.sub("", heading).replace("()", "").replace("[]", "").strip(" :：–—-|")
        label = LABEL.match(title)
        title = re.sub(r"(?i)^decision\s*:\s*", "", title[label.end() :] if label else title)
        # An entry keeps its ID when its heading is marked as superseded.
        title, mark = _split_status(title)
        fields = [f"Date: {day[0]}" if day else "", f"Status: {mark}" if mark else ""]
        lead = Section(1, "Entry of a log", [*map(Block, fields), *entry[0].blocks])
        outline = make_outline([lead, *(Section(s.level + 1, s.heading, s.blocks) for s in entry[1:])])
        body = outline.read("decision", None, "context")
        if body and not _is_template(title or body[0], outline):
            title = title or shorten(split_sentences(body[0])[0], 100)
            number = int(label[1]) if label else None
            anchor = to_slug(label[0] if label and re.search(r"[^\W\d]", label[0]) else title)
            anchors[anchor] += 1
            anchor += f"-{anchors[anchor]}" if anchors[anchor] > 1 else ""
            yield Adr(path, anchor, number, title, Outline(title, outline.parts))


def _list_item_entries(section: Section) -> Iterator[Section]:
    """Yields a section for each table row and list item that states a decision."""
    for header, cells in ((block.rows[0], row) for block in section.blocks for row in block.rows[1:]):
        named = dict(zip(header, cells, strict=False))
        title = next((cell for name, cell in named.items() if find_role(name) == "decision"), "")
        links_to_adr = re.search(r"\]\((?:(?!\]\()[^)])*\.(?:md|rst|adoc)\)", "".join(cells))
        if title and not LABEL.fullmatch(to_plain(title)) and not links_to_adr:
            yield Section(2, title, [Block("\n".join(f"{name}: {cell}" for name, cell in named.items()))])
    for first, *rest in group_items(section.blocks):
        text = " ".join(flatten_blocks([first, *takewhile(lambda block: block.is_attached, rest)]))
        bold = re.match(r"\*\*(.{12,}?)[.:]?\*\*", text)
        # An item that is only a link belongs to a table of contents.
        if len(text) > 20 and not re.match(r"[^\[]{0,12}\[.*\]\(", text):
            heading = bold[1] if bold else shorten(split_sentences(to_plain(text))[0], 110).rstrip(".")
            yield Section(2, heading, [Block(re.sub(rf"^\W*{DATE.pattern}\W*", "", text))])
